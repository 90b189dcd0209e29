"""Reads what a query's ORDER BY promises, so that tied rows can be told from misplaced ones."""

from collections.abc import Hashable, Sequence

from sqlglot import exp

from zasql.core.result import Ordering
from zasql.database.query import Query
from zasql.database.trees import selected


def ordering_of(query: Query, columns: Sequence[str]) -> Ordering | None:
    """None unless the outermost query orders its rows. `columns` are the names of its result."""
    tree = query.tree
    order = tree.args.get("order") or tree.unnest().args.get("order")
    if order is None:
        return None
    select = tree.unnest()
    terms = order.expressions
    positions = [_position(query, select, term.this, columns) for term in terms]
    shown = tuple(position for position in positions if position is not None)
    keys = tuple(_key(query, select, term) for term in terms)
    return Ordering(shown if len(shown) == len(terms) else None, () if None in keys else keys)


def _position(query: Query, select: exp.Expr, key: exp.Expr, columns: Sequence[str]) -> int | None:
    """Which column of the result holds a sort key."""
    if isinstance(key, exp.Literal) and key.is_int:
        return int(key.name) - 1 if 1 <= int(key.name) <= len(columns) else None
    names = [name.lower() for name in columns]
    if isinstance(key, exp.Column) and not key.table and names.count(key.name.lower()) == 1:
        return names.index(key.name.lower())
    if not isinstance(select, exp.Select):
        return None
    if not select.is_star:
        meanings = [_meaning(query, item.unalias()) for item in select.selects]
        wanted = _meaning(query, key)
        return meanings.index(wanted) if wanted in meanings else None
    if isinstance(key, exp.Column) and names.count(key.name.lower()) == 1:
        stars = [item.text("table").lower() for item in select.selects if item.is_star]
        if "" in stars or key.table.lower() in stars:
            return names.index(key.name.lower())
    return None


def _key(query: Query, select: exp.Expr, term: exp.Expr) -> Hashable | None:
    """A value that is equal for two sort keys only if they rank the same rows alike."""
    scope = query.scope_of(select)
    if scope is None or not isinstance(select, exp.Select):
        return None
    tables = [query.table_of(source) for source in query.sources(scope).values()]
    ids = frozenset(table.id for table in tables if table)
    if len(ids) < len(tables):  # a subquery or a self-join: one name can mean several things
        return None
    key = selected(select, term.this)
    if isinstance(key, exp.Literal):  # a position among the columns of a star
        return None
    meaning = (_meaning(query, key), bool(term.args.get("desc")), term.args.get("nulls_first"))
    if isinstance(key, exp.Column) and query.origin(key):
        return meaning
    # A computed key, such as count(*), also depends on which rows go into it.
    joins = select.args.get("joins") or []
    clauses = [select.args.get(name) for name in ("where", "group")]
    clauses += [join.args.get("on") for join in joins]
    inputs = frozenset(_meaning(query, clause) for clause in clauses if clause)
    return meaning, ids, inputs, tuple(join.side for join in joins)


def _meaning(query: Query, expression: exp.Expr) -> Hashable:
    """An expression without its spelling: the case of names, and whether they are qualified."""
    parts: list[Hashable] = []
    for node in expression.dfs(prune=lambda node: isinstance(node, exp.Column)):
        if isinstance(node, exp.Column):
            parts.append((_source_name(query, node), node.name.lower()))
        else:
            plain = (v for v in node.args.values() if v and not isinstance(v, exp.Expr | list))
            parts.append((node.key, *map(str, plain)))
    return tuple(parts)


def _source_name(query: Query, column: exp.Column) -> str:
    """The table behind a column; its alias where the query reads that table more than once."""
    owner = query.owner(column)
    if not isinstance(owner, exp.Table):
        return column.table.lower()
    name = owner.name.lower()
    uses = sum(table.name.lower() == name for table in query.tree.find_all(exp.Table))
    return name if uses == 1 else f"{name} {owner.alias.lower()}"
