"""Numbers stored as text and put in order as text, where '9' comes after '10'."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from math import isclose

from sqlglot import exp

from zasql.core.evidence import Finding
from zasql.database.trees import bounds, group_keys, is_aggregate, selected
from zasql.tools.checks.inspection import Inspection
from zasql.tools.checks.probes import PROBE_ROWS

_SAMPLED_ROWS = 5_000
_NUMBER = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?")  # a leading zero marks a code
_PLACEHOLDERS = 2  # such as '' and 'n/a', which do not make a column any less numeric


@dataclass(frozen=True)
class _TextNumbers:
    """A text column, and a sample that shows it to hold numbers."""

    column: exp.Expr
    numbers: list[str]
    placeholders: list[str]

    def cast(self) -> exp.Expr:
        number = exp.cast(self.column, "double")
        if not self.placeholders:
            return number
        return exp.case().when(exp.not_(self.column.isin(*self.placeholders)), number)

    @property
    def sort_well_as_text(self) -> bool:
        return not self.placeholders and sorted(self.numbers) == sorted(self.numbers, key=float)


def numbers_as_text(inspection: Inspection) -> Iterator[Finding]:
    for column in (*_sorted(inspection), *_compared(inspection), *_extremes(inspection)):
        shown = inspection.shown(column)
        yield Finding(
            "numbers_as_text",
            f"{shown} holds numbers as text and is compared as text, where '9' is greater than "
            "'10'. Compared as numbers, the result is different.",
            f"{shown} holds numbers as text. Cast it to a number wherever it is sorted, compared "
            "or given to MIN or MAX, leaving out values that are not numbers.",
        )


def _sorted(inspection: Inspection) -> Iterator[exp.Expr]:
    for ordered in inspection.nodes(exp.Ordered):
        owner = ordered.parent.parent
        key = selected(owner, ordered.this) if isinstance(owner, exp.Select) else ordered.this
        if (text := _text_numbers(inspection, key)) and not text.sort_well_as_text:
            corrected = ordered.copy()
            corrected.set("this", text.cast())
            corrected.set("nulls_first", ordered.args.get("nulls_first") and not text.placeholders)
            if inspection.result_changes(ordered, corrected):
                yield key


def _compared(inspection: Inspection) -> Iterator[exp.Expr]:
    for comparison in inspection.nodes(exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Between):
        sides = list(bounds(comparison))
        if any(bound.is_string and not _NUMBER.fullmatch(bound.name) for *_, bound in sides):
            continue
        for subject in dict.fromkeys(side[0] for side in sides):
            if text := _text_numbers(inspection, subject):
                parts = (
                    operator(this=text.cast(), expression=exp.cast(bound, "double"))
                    for side, operator, bound in sides
                    if side is subject
                )
                if inspection.result_changes(comparison, exp.paren(exp.and_(*parts))):
                    yield subject


def _extremes(inspection: Inspection) -> Iterator[exp.Expr]:
    for call in inspection.nodes(exp.Min, exp.Max):
        select = call.parent_select
        if not (select and is_aggregate(call)):
            continue
        if (text := _text_numbers(inspection, call.this)) and not text.sort_well_as_text:
            probe = inspection.rows_under(select, call, type(call)(this=text.cast()))
            groups = inspection.rows(probe.group_by(*group_keys(select))) or ()
            if any(true is not None and not _spells(str(found), true) for found, true in groups):
                yield call.this


def _spells(text: str, number: float) -> bool:
    return bool(_NUMBER.fullmatch(text)) and isclose(float(text), number)


def _text_numbers(inspection: Inspection, node: exp.Expr) -> _TextNumbers | None:
    stored = inspection.stored(node)
    if stored is None or stored[1].kind != "text" or stored[1].enum_labels:
        return None
    values = inspection.stored_values(stored[0])[1].limit(_SAMPLED_ROWS).subquery("sampled")
    rows = inspection.rows(exp.select("*").distinct().from_(values).limit(PROBE_ROWS)) or ()
    if not all(isinstance(value, str) for (value,) in rows):
        return None
    numbers = [value for (value,) in rows if _NUMBER.fullmatch(value)]
    others = [value for (value,) in rows if not _NUMBER.fullmatch(value)]
    if len(others) > _PLACEHOLDERS or len(others) >= len(numbers):
        return None
    if any(character.isdigit() for value in others for character in value):
        return None
    return _TextNumbers(node, numbers, others)
