"""Names that the catalog spells a little differently: `singers`, or `singer_name` for `name`."""

from collections.abc import Iterator

from sqlglot import exp

from zasql.core.catalog import Table
from zasql.database.names import quote, table_sql
from zasql.database.query import Edit, Query, span
from zasql.database.words import words


def rename_tables(query: Query) -> Iterator[Edit]:
    dialect = query.catalog.dialect
    for scope in query.scopes:
        for source in query.sources(scope).values():
            if not isinstance(source, exp.Table) or not source.name or query.table_of(source):
                continue
            alike = [it for it in query.catalog.tables if _joined(it.name) == _joined(source.name)]
            if len(alike) == 1:
                # Columns may be qualified by the old name.
                used = any(it.table.lower() == source.name.lower() for it in scope.columns)
                alias = f" AS {quote(source.name, dialect)}" if used and not source.alias else ""
                yield Edit(*span(source), table_sql(alike[0], dialect) + alias)


def rename_columns(query: Query) -> Iterator[Edit]:
    for column in query.tree.find_all(exp.Column):
        scope = query.scope_of(column)
        if scope is None or not is_stray(query, column):
            continue
        tables = [table for it in query.sources(scope).values() if (table := query.table_of(it))]
        if any(table.column(column.name) for table in tables):
            continue
        owner = query.owner(column)
        named = query.table_of(owner) if owner else None
        for table in [named] if named else tables:
            core = _core(column.name, table)
            if alike := [it for it in table.columns if _core(it.name, table) == core]:
                yield Edit(*span(column.this), quote(alike[0].name, query.catalog.dialect))
                break


def is_stray(query: Query, column: exp.Column) -> bool:
    """Whether the engine will fail to find this column."""
    if column.is_star or (column.this.args.get("quoted") and not column.table):
        return False  # SQLite reads "Bob" as text
    if column.name.lower() in ("rowid", "oid", "_rowid_"):
        return False
    if owner := query.owner(column):
        table = query.table_of(owner)
        return table is not None and table.column(column.name) is None
    aliases = {alias.alias.lower() for alias in query.tree.find_all(exp.Alias)}
    names_output = not column.table and column.name.lower() in aliases
    return not names_output or isinstance(column.find_ancestor(exp.Alias, exp.Select), exp.Alias)


def _joined(name: str) -> str:
    return "".join(words(name))


def _core(column: str, table: Table) -> str:
    """A column's name without its table's."""
    return "".join(word for word in words(column) if word not in words(table.name)) or "name"
