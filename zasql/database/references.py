"""Which stored table each name in a FROM clause reads, by the engine's own rules.

Privacy rests on this, so a name counts as a CTE only where the engine is sure to read it so.
"""

from collections.abc import Iterator, Sequence

from sqlglot import exp

from zasql.core.catalog import Catalog, Dialect, Table
from zasql.database.query import Query


def table_references(query: Query) -> Iterator[exp.Table]:
    """The nodes that name a table or view, whether or not it exists."""
    dialect = query.catalog.dialect
    for node in query.tree.find_all(exp.Table):
        is_name = isinstance(node.this, exp.Identifier) or (
            isinstance(node.this, exp.Dot) and not isinstance(node.this.expression, exp.Func)
        )
        if is_name and not _is_dual(node, dialect) and (node.db or not _is_cte(node, dialect)):
            yield node


def resolve(node: exp.Table, catalog: Catalog, search_path: Sequence[str]) -> Table | None:
    if not isinstance(node.this, exp.Identifier):
        return None
    dialect = catalog.dialect
    name = _spelling(node.this, dialect)
    for schema in [_spelling(node.args["db"], dialect)] if node.db else search_path:
        table = catalog.table(name, schema)
        if table is None:
            continue
        found = (table.schema or catalog.default_schema or "", table.name)
        if dialect == "postgres" and found != (schema, name):
            continue
        # An id alone cannot tell a table named "a.b" from table b of schema a.
        if table.name.casefold() == name.casefold():
            return table
    return None


def _spelling(identifier: exp.Expr, dialect: Dialect) -> str:
    """What the engine compares. Those that ignore case do so for ASCII letters only."""
    if dialect == "mysql" or (dialect == "postgres" and identifier.args.get("quoted")):
        return identifier.name
    return identifier.name.encode(errors="replace").lower().decode()


def _is_dual(node: exp.Table, dialect: Dialect) -> bool:
    plain = not node.db and not node.this.args.get("quoted")
    return dialect == "mysql" and plain and node.name.lower() == "dual"


def _is_cte(node: exp.Table, dialect: Dialect) -> bool:
    name = _spelling(node.this, dialect)
    path: list[exp.Expr] = [node]
    while (ancestor := path[-1].parent) is not None:
        if any(
            _spelling(cte.args["alias"].this, dialect) == name
            for cte in _ctes_in_sight(ancestor, path, dialect)
        ):
            return True
        path.append(ancestor)
    return False


def _ctes_in_sight(ancestor: exp.Expr, path: list[exp.Expr], dialect: Dialect) -> list[exp.CTE]:
    """Those of the ancestor's CTEs that can be named from the start of `path`."""
    if not isinstance(ancestor, exp.With):
        clause = ancestor.args.get("with_")
        return clause.expressions if clause and clause is not path[-1] else []
    ctes: list[exp.CTE] = ancestor.expressions
    if dialect == "sqlite" or (dialect == "postgres" and ancestor.recursive):
        return ctes
    body = path[-1].this
    # MySQL lets any number of branches recur, and DuckDB only the last.
    repeats = dialect == "mysql" or (
        isinstance(body, exp.Union) and any(step is body.expression for step in path)
    )
    return ctes[: (path[-1].index or 0) + (ancestor.recursive and repeats)]
