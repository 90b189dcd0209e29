"""NOT IN over a list that holds a NULL, which is true for no row."""

from collections.abc import Iterator

from sqlglot import exp

from zasql.core.evidence import Finding
from zasql.tools.checks.inspection import Inspection, is_known


def not_in_null(inspection: Inspection) -> Iterator[Finding]:
    for membership in inspection.nodes(exp.In):
        negated = isinstance(membership.find_ancestor(exp.Not, exp.Select), exp.Not)
        if not negated:
            continue
        corrected = membership.copy()
        if subquery := membership.args.get("query"):
            if not _may_be_null(inspection, subquery.unnest()):
                continue
            corrected.set("query", _without_nulls(subquery.unnest()))
        elif any(isinstance(item, exp.Null) for item in membership.expressions):
            known = [item for item in corrected.expressions if not isinstance(item, exp.Null)]
            corrected.set("expressions", known)
        else:
            continue
        if inspection.result_changes(membership, corrected):
            shown = inspection.shown(membership.this)
            yield Finding(
                "not_in_null",
                f"The list after {shown} NOT IN holds a NULL, so no row passes the test. "
                "Without the NULL the result is different.",
                f"The list after {shown} NOT IN holds a NULL, so the test is never true. "
                "Use NOT EXISTS, or keep NULLs out of the list with IS NOT NULL.",
            )


def _may_be_null(inspection: Inspection, inner: exp.Expr) -> bool:
    if not isinstance(inner, exp.Select):
        return True
    stored = inspection.stored(inner.selects[0].unalias())
    outer_join = any(join.side for join in inspection.nodes(exp.Join))
    return stored is None or stored[1].nullable or outer_join


def _without_nulls(inner: exp.Query) -> exp.Subquery:
    inner = inner.copy()
    first = inner.selects[0]
    if isinstance(inner, exp.Select) and isinstance(first.unalias(), exp.Column):
        # In place, since MySQL lets no derived table see the outer query.
        return inner.where(is_known(first.unalias())).subquery()
    first.replace(first.unalias().as_("item"))
    known = exp.select("item").from_(inner.subquery("items")).where(is_known(exp.column("item")))
    return known.subquery()
