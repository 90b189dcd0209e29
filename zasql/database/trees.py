"""Questions about a syntax tree that need no catalog and no data."""

from collections.abc import Iterator

from sqlglot import exp

COMPARISONS = (exp.EQ, exp.GT, exp.GTE, exp.LT, exp.LTE)
_MIRRORED: dict[type[exp.Expr], type[exp.Expr]] = {
    exp.EQ: exp.EQ,
    exp.GT: exp.LT,
    exp.GTE: exp.LTE,
    exp.LT: exp.GT,
    exp.LTE: exp.GTE,
}


def conjuncts(condition: exp.Expr | None) -> list[exp.Expr]:
    """The parts of a condition that must all hold."""
    if condition is None:
        return []
    parts = condition.dfs(prune=lambda node: not isinstance(node, exp.And | exp.Paren | exp.Where))
    return [part for part in parts if not isinstance(part, exp.And | exp.Paren | exp.Where)]


def bounds(comparison: exp.Expr) -> Iterator[tuple[exp.Expr, type[exp.Expr], exp.Expr]]:
    """A comparison as (subject, operator, bound), from either side; BETWEEN as >= and <=."""
    if isinstance(comparison, exp.Between):
        yield comparison.this.unnest(), exp.GTE, comparison.args["low"]
        yield comparison.this.unnest(), exp.LTE, comparison.args["high"]
    else:
        yield comparison.this.unnest(), type(comparison), comparison.expression
        if mirrored := _MIRRORED.get(type(comparison)):
            yield comparison.expression.unnest(), mirrored, comparison.this


def own_columns(node: exp.Expr) -> list[exp.Column]:
    """The columns in an expression, leaving out those of its subqueries."""
    parts = node.dfs(prune=lambda part: isinstance(part, exp.Query))
    return [part for part in parts if isinstance(part, exp.Column) and not part.is_star]


def is_aggregate(node: exp.Expr) -> bool:
    """Whether this call folds a group of rows; a window function and `max(a, b)` do not."""
    if not isinstance(node, exp.AggFunc):
        return False
    if isinstance(node, exp.Min | exp.Max) and node.expressions:
        return False
    call = node.parent if isinstance(node.parent, exp.Filter | exp.IgnoreNulls) else node
    return not (isinstance(call.parent, exp.Window) and call.arg_key == "this")


def has_aggregate(node: exp.Expr) -> bool:
    return any(map(is_aggregate, node.dfs(prune=lambda part: isinstance(part, exp.Query))))


def selected(select: exp.Select, key: exp.Expr) -> exp.Expr:
    """What a key of ORDER BY or GROUP BY stands for, if it is a position or an alias."""
    key = key.unnest() if isinstance(key, exp.Paren) else key
    if key.is_int and 0 < int(key.name) <= len(select.selects) and not select.is_star:
        return select.selects[int(key.name) - 1].unalias()
    if isinstance(key, exp.Column) and not key.table:
        for item in select.selects:
            if item.alias_or_name.lower() == key.name.lower():
                return item.unalias()
    return key


def group_keys(select: exp.Select) -> list[exp.Expr]:
    group = select.args.get("group")
    if group and group.args.get("all"):
        return [item.unalias() for item in select.selects if not has_aggregate(item)]
    return [selected(select, key) for key in group.expressions] if group else []


def row_limit(select: exp.Select) -> int | None:
    """The number in LIMIT or FETCH FIRST, unless it is computed or ties are kept."""
    limit = select.args.get("limit")
    if limit is None:
        return None
    options = limit.args.get("limit_options")
    if options and (options.args.get("with_ties") or options.args.get("percent")):
        return None
    count = limit.args.get("count") or limit.expression or exp.Literal.number(1)
    return int(count.name) if isinstance(count, exp.Literal) and count.is_int else None


def visible_ctes(node: exp.Expr) -> exp.With | None:
    """A copy of the CTEs that `node` can read, outermost first."""
    ctes: list[exp.CTE] = []
    recursive = False
    inside: exp.Expr | None = None  # the CTE that the walk outwards has just left
    ancestor: exp.Expr | None = node
    while ancestor is not None:
        if isinstance(ancestor, exp.CTE):
            inside = ancestor
        elif isinstance(clause := ancestor.args.get("with_"), exp.With):
            recursive = recursive or clause.recursive
            within = inside is not None and inside.parent is clause and not clause.recursive
            ctes[:0] = clause.expressions[: inside.index if inside and within else None]
        ancestor = ancestor.parent
    return exp.With(expressions=[cte.copy() for cte in ctes], recursive=recursive) if ctes else None


def twin(node: exp.Expr, original: exp.Expr, copy: exp.Expr) -> exp.Expr:
    """The node that stands in `copy` where `node` stands in `original`."""
    return next(new for old, new in zip(original.walk(), copy.walk(), strict=True) if old is node)
