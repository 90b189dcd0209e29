"""Numbers stored as text and put in order as text, where '9' comes after '10'."""

import re
from collections.abc import Iterator

from sqlglot import exp

from zasql.core.evidence import Finding
from zasql.tools.checks.inspection import Inspection
from zasql.tools.checks.trees import bounds, group_keys, is_aggregate, selected

_SAMPLED_ROWS = 5_000
_NUMBER = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?")  # a leading zero marks a code
_PLACEHOLDERS = 2  # such as '' and 'n/a', which do not make a column any less numeric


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
        if number := _as_number(inspection, key):
            corrected = ordered.copy()
            corrected.set("this", number)
            corrected.set("nulls_first", False)
            if inspection.result_changes(ordered, corrected):
                yield key


def _compared(inspection: Inspection) -> Iterator[exp.Expr]:
    for comparison in inspection.nodes(exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Between):
        sides = list(bounds(comparison))
        for subject in dict.fromkeys(side[0] for side in sides):
            limits = [(operator, bound) for side, operator, bound in sides if side is subject]
            if any(bound.is_string and not _NUMBER.fullmatch(bound.name) for _, bound in limits):
                continue
            if number := _as_number(inspection, subject):
                parts = (
                    operator(this=number.copy(), expression=exp.cast(bound, "double"))
                    for operator, bound in limits
                )
                if inspection.result_changes(comparison, exp.paren(exp.and_(*parts))):
                    yield subject


def _extremes(inspection: Inspection) -> Iterator[exp.Expr]:
    for call in inspection.nodes(exp.Min, exp.Max):
        select = call.parent_select
        if select and is_aggregate(call) and (number := _as_number(inspection, call.this)):
            as_text = exp.cast(call, "double")
            probe = inspection.rows_under(select, as_text, type(call)(this=number))
            groups = inspection.rows(probe.group_by(*group_keys(select))) or ()
            if any(true is not None and found != true for found, true in groups):
                yield call.this


def _as_number(inspection: Inspection, node: exp.Expr) -> exp.Expr | None:
    """`node` cast to a number, if it is a text column that holds numbers."""
    stored = inspection.stored(node)
    if stored is None or stored[1].kind != "text" or stored[1].enum_labels:
        return None
    values = inspection.stored_values(stored[0])[1].limit(_SAMPLED_ROWS).subquery("sampled")
    rows = inspection.rows(exp.select("*").distinct().from_(values).limit(200)) or ()
    texts = [row[0] for row in rows if isinstance(row[0], str)]
    others = [text for text in texts if not _NUMBER.fullmatch(text)]
    if len(others) > _PLACEHOLDERS or len(texts) <= 2 * len(others):
        return None
    if any(character.isdigit() for text in others for character in text):
        return None
    number = exp.cast(node, "double")
    return exp.case().when(exp.not_(node.isin(*others)), number) if others else number
