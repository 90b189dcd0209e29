"""A date without its quotes, which is a subtraction: 2024-03-01 is 2020."""

import re
from collections.abc import Iterator

from sqlglot import exp

from zasql.core.evidence import Finding
from zasql.database.trees import COMPARISONS, bounds
from zasql.tools.checks.inspection import Inspection

_DAY = re.compile(r"\d{4} - \d\d - \d\d")


def unquoted_date(inspection: Inspection) -> Iterator[Finding]:
    for comparison in inspection.nodes(exp.Between, *COMPARISONS):
        for subject, _, bound in bounds(comparison):
            if not (isinstance(bound, exp.Sub) and _DAY.fullmatch(written := bound.sql())):
                continue
            day = exp.Literal.string(written.replace(" ", ""))
            if inspection.result_changes(bound, day):
                message = (
                    f"{inspection.shown(subject)} is compared with {day.name}, which without "
                    "quotes is a subtraction."
                )
                yield Finding("unquoted_date", message, f"Write the date as {day.sql()}.")
