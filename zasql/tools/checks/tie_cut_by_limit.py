"""A LIMIT that keeps one row and drops another that ranks the same."""

from collections.abc import Iterator

from sqlglot import exp

from zasql.core.evidence import Finding
from zasql.database.trees import row_limit, selected
from zasql.tools.checks.inspection import Inspection

_LOOKAHEAD = 10  # rows that tie and look the same do no harm, so the next one may not tell


def tie_cut_by_limit(inspection: Inspection) -> Iterator[Finding]:
    for select in inspection.nodes(exp.Select):
        order, limit = select.args.get("order"), row_limit(select)
        if not (order and limit):
            continue
        result = inspection.result
        if select is inspection.query.tree and len(result.rows) < limit and not result.truncated:
            continue
        keys = [selected(select, key.this) for key in order.expressions]
        if _may_tie(inspection, select, keys) and _cuts_a_tie(inspection, select, keys, limit):
            shown = ", ".join(map(inspection.shown, keys))
            yield Finding(
                "tie_cut_by_limit",
                f"LIMIT {limit} cuts through a tie: a row that was left out has the same {shown} "
                "as the last one kept.",
                f"Rows tie on {shown} at the LIMIT. If all of them are wanted, use RANK().",
                suspect=False,
            )


def _may_tie(inspection: Inspection, select: exp.Select, keys: list[exp.Expr]) -> bool:
    """Whether rows with the same keys can differ in what is selected."""
    if any(key.is_int for key in keys):  # a position among the columns of a star
        return False
    if all(item.unalias() in keys for item in select.selects):
        return False
    joins = inspection.joins(select)
    return joins.fixed_by(filter(None, map(joins.field, keys))) != set(joins.sources)


def _cuts_a_tie(
    inspection: Inspection, select: exp.Select, keys: list[exp.Expr], limit: int
) -> bool:
    offset = select.args.get("offset")
    if inspection.is_correlated(select) or (offset and not offset.expression.is_int):
        return False
    last = limit - 1 + (int(offset.expression.name) if offset else 0)
    labelled = (inspection.spelt_out(select, key).as_(f"zasql_{at}") for at, key in enumerate(keys))
    rows = inspection.rows(
        inspection.alone(select).select(*labelled).limit(_LOOKAHEAD).offset(last)
    )
    if not rows:
        return False
    kept, *dropped = rows
    return any(row != kept and row[-len(keys) :] == kept[-len(keys) :] for row in dropped)
