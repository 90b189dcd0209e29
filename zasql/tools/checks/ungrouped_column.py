"""A column that is neither grouped nor aggregated, so the engine picks one of its values."""

from collections.abc import Iterator

from sqlglot import exp

from zasql.core.evidence import Finding
from zasql.database.trees import group_keys, is_aggregate, selected
from zasql.tools.checks.inspection import Inspection, without


def ungrouped_column(inspection: Inspection) -> Iterator[Finding]:
    if inspection.dialect not in ("sqlite", "mysql"):  # the other engines refuse such a query
        return
    for select in inspection.nodes(exp.Select):
        if isinstance(select.parent, exp.Exists):
            continue
        for column, chooses_groups in _loose_columns(inspection, select):
            if count := _values_in_a_group(inspection, select, column, chooses_groups):
                shown = inspection.shown(column)
                yield Finding(
                    "ungrouped_column",
                    f"{shown} is neither grouped nor aggregated. One group holds {count:,} "
                    "different values of it, and the engine picks any one of them.",
                    f"{shown} is neither in GROUP BY nor inside an aggregate, and it varies "
                    "within a group. Group by it, aggregate it, or drop the grouping.",
                )
                break


def _loose_columns(inspection: Inspection, select: exp.Select) -> Iterator[tuple[exp.Expr, bool]]:
    """Each such column, and whether it has a say in which groups are returned."""
    order, having = select.args.get("order"), select.args.get("having")
    choosing = [selected(select, key.this) for key in order.expressions] if order else []
    choosing += [having] if having else []
    keys = group_keys(select)
    aggregates = {
        node
        for part in (*select.selects, *choosing)
        for node in part.dfs(prune=lambda node: isinstance(node, exp.Query))
        if is_aggregate(node)
    }
    # SQLite takes such columns from the row that holds a lone minimum or maximum.
    extremes = sum(isinstance(node, exp.Min | exp.Max) for node in aggregates)
    if not (keys or aggregates) or (inspection.dialect == "sqlite" and extremes == 1):
        return
    joins = inspection.joins(select)
    grouped = set(filter(None, map(joins.field, keys)))
    fixed = joins.fixed_by(grouped)

    def is_settled(node: exp.Expr) -> bool:
        opaque = isinstance(node, exp.Filter | exp.Query | exp.Anonymous)  # it may aggregate
        return opaque or is_aggregate(node) or node in keys

    for parts, chooses_groups in ((choosing, True), (select.selects, False)):
        for node in (node for part in parts for node in part.dfs(prune=is_settled)):
            field = joins.field(node)
            if field and not node.is_star and field not in grouped and field.source not in fixed:
                grouped.add(field)
                yield node, chooses_groups


def _values_in_a_group(
    inspection: Inspection, select: exp.Select, column: exp.Expr, chooses_groups: bool
) -> int | None:
    """How many values the column has in a group that matters, if more than one."""
    if inspection.is_correlated(select):
        return None
    count = exp.Count(this=exp.Distinct(expressions=[column.copy()]))
    probe = inspection.alone(select).select(count.copy())
    if chooses_groups:
        without(probe, "having", "limit", "offset")
    if select.args.get("group") and not probe.args.get("limit"):
        probe = without(probe, "order").having(count > 1).limit(1)
    return next((row[-1] for row in inspection.rows(probe) or () if row[-1] > 1), None)
