"""A sum, average or count that takes a row several times because a join repeats it."""

from collections.abc import Iterator

from sqlglot import exp

from zasql.core.evidence import Finding
from zasql.core.result import Row
from zasql.tools.checks.inspection import Inspection, is_known, without
from zasql.tools.checks.trees import group_keys, is_aggregate, own_columns

# Which groups are distorted, given how often (n) each row occurs in them. Counting one parent row
# once for each child is a common way to count children, and even repeats leave a mean as it is.
_DISTORTED = {
    exp.Sum: "MAX(n) > 1",
    exp.Avg: "MAX(n) > MIN(n)",
    exp.Count: "MAX(n) > 1 AND COUNT(*) > 1",
}


def inflated_aggregate(inspection: Inspection) -> Iterator[Finding]:
    for call in inspection.nodes(*_DISTORTED):
        select = call.parent_select
        if not (select and select.args.get("joins") and is_aggregate(call)):
            continue
        if call.this is None or isinstance(call.this, exp.Distinct):
            continue
        joins = inspection.joins(select)
        sources = {joins.source_of(column) for column in _measured_columns(call.this)}
        if not sources:
            yield from _counted_pairs(inspection, select, call)
        elif None not in sources:
            yield from _repeated_rows(inspection, select, call, sorted(filter(None, sources)))


def _measured_columns(value: exp.Expr) -> list[exp.Column]:
    """The columns whose values are aggregated, as against those that only choose rows."""
    if isinstance(value, exp.Case):
        branches = [*value.args["ifs"], value.args.get("default")]
    elif isinstance(value, exp.If):
        branches = [value.args.get("true"), value.args.get("false")]
    else:
        return [] if isinstance(value, exp.Predicate) else own_columns(value)
    return [column for branch in branches if branch for column in _measured_columns(branch)]


def _repeated_rows(
    inspection: Inspection, select: exp.Select, call: exp.Expr, sources: list[str]
) -> Iterator[Finding]:
    if _occur_once(inspection, select, sources):
        return
    if counts := _repeats(inspection, select, call, sources, _DISTORTED[type(call)]):
        shown = inspection.shown(call)
        names = " and ".join(map(inspection.joins(select).name, sources))
        yield Finding(
            "inflated_aggregate",
            f"A join repeats rows of {names}, so {shown} takes some more than once: "
            f"{int(counts[0]):,} rows in place of {int(counts[1]):,}"
            f"{' in one group' if select.args.get('group') else ''}.",
            f"A one-to-many join repeats rows of {names} under {shown}. Take each row once: "
            "filter with EXISTS or IN in place of the join, aggregate the other table in a "
            "subquery first, or count DISTINCT keys.",
        )


def _counted_pairs(inspection: Inspection, select: exp.Select, call: exp.Expr) -> Iterator[Finding]:
    """COUNT(*) is right as long as it counts the rows of some one table."""
    joins = inspection.joins(select)
    names = [joins.name(alias) for alias in joins.sources]
    counts_pairs_on_purpose = len(set(names)) < len(names) or len(joins.islands()) > 1
    if counts_pairs_on_purpose or isinstance(call, exp.Avg):
        return
    if any(_occur_once(inspection, select, [alias]) for alias in joins.sources):
        return
    if all(_repeats(inspection, select, call, [alias], "MAX(n) > 1") for alias in joins.sources):
        shown = inspection.shown(call)
        yield Finding(
            "inflated_aggregate",
            f"The joins repeat rows of each of {', '.join(names)}, so {shown} counts "
            "combinations, not the rows of any one table.",
            f"The joins multiply each other under {shown}. Count the DISTINCT keys of the table "
            "that is asked about, or count each table in its own subquery.",
        )


def _occur_once(inspection: Inspection, select: exp.Select, sources: list[str]) -> bool:
    """Whether the declared keys alone show that no group repeats a row of these sources."""
    joins = inspection.joins(select)
    fields = filter(None, map(joins.field, group_keys(select)))
    return joins.fixed_by(fields, sources) == set(joins.sources)


def _repeats(
    inspection: Inspection, select: exp.Select, call: exp.Expr, sources: list[str], distorted: str
) -> Row | None:
    """For one distorted group: how many rows the call takes, and how many different ones."""
    if inspection.is_correlated(select):
        return None
    keys = group_keys(select)
    labels = [f"key_{position}" for position in range(len(keys))]
    outputs = [key.as_(label) for key, label in zip(keys, labels, strict=True)]
    rows = inspection.rows_under(select, *outputs, exp.Count(this=exp.Star()).as_("n"))
    identities = [part for alias in sources for part in _identity(inspection, select, alias, rows)]
    rows = rows.where(*_contributing(call)).group_by(*keys, *identities)
    ctes = rows.args.get("with_")
    probe = exp.select("SUM(n)", "COUNT(*)").from_(without(rows, "with_").subquery("taken"))
    probe.set("with_", ctes)
    if labels:
        return inspection.first(probe.group_by(*labels).having(distorted))
    return inspection.first(probe.having(distorted))


def _contributing(call: exp.Expr) -> Iterator[exp.Expr]:
    """The conditions under which a row makes a difference to the call."""
    if isinstance(call.parent, exp.Filter):
        yield call.parent.expression.this
    if isinstance(call, exp.Sum):
        yield exp.paren(call.this).neq(0)
    elif not call.this.is_star:
        yield is_known(exp.paren(call.this))


def _identity(
    inspection: Inspection, select: exp.Select, alias: str, probe: exp.Select
) -> list[exp.Expr]:
    """Columns that tell a source's rows apart. Lacking a key, it gets row numbers in `probe`."""
    joins = inspection.joins(select)
    node, table = joins.node(alias), joins.tables[alias]
    name = node.args["alias"].this if node.alias else node.this
    if table and table.primary_key:
        return [exp.column(exp.to_identifier(key, quoted=True), name) for key in table.primary_key]
    # Naming the visible columns keeps hidden ones out of the probe.
    columns = [exp.column(c.name, name, quoted=True) for c in table.columns] if table else ["*"]
    numbered = exp.select(*columns, "ROW_NUMBER() OVER () AS zasql_row").from_(node.copy())
    for clause in [probe.args["from_"], *probe.args["joins"]]:
        if clause.this.alias_or_name.lower() == alias:
            clause.set("this", numbered.subquery(name.copy()))
    return [exp.column("zasql_row", name)]
