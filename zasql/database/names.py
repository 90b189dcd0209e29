"""Writes names and text as SQL that the engine reads back unchanged."""

import re
from collections.abc import Iterator

from sqlglot import exp

from zasql.core.catalog import Dialect, Table
from zasql.database.query import Edit, Query, span
from zasql.database.reserved_words import RESERVED_WORDS

_PLAIN = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")


def quote(name: str, dialect: Dialect) -> str:
    """`name` as an identifier, in quotes only if it needs them."""
    folded_away = dialect == "postgres" and name != name.lower()
    if _PLAIN.fullmatch(name) and not folded_away and name.lower() not in RESERVED_WORDS[dialect]:
        return name
    mark = "`" if dialect == "mysql" else '"'
    return mark + name.replace(mark, mark * 2) + mark


def table_sql(table: Table, dialect: Dialect) -> str:
    return ".".join(quote(part, dialect) for part in (table.schema, table.name) if part)


def text_literal(text: str, dialect: Dialect) -> str:
    if dialect == "mysql":
        text = text.replace("\\", "\\\\")
    return "'" + text.replace("'", "''") + "'"


def quote_names(query: Query) -> Query:
    """Quotes the bare or wrongly cased names that the engine would not find."""
    dialect = query.catalog.dialect
    edits = [
        Edit(*span(identifier), quote(name, dialect))
        for identifier, name in _stored_spellings(query)
        if "start" in identifier.meta and not _finds(identifier, name, dialect)
    ]
    return query.edited(edits) if edits else query


def _stored_spellings(query: Query) -> Iterator[tuple[exp.Expr, str]]:
    """Each identifier that stands for something in the catalog, with that thing's name."""
    for scope in query.scopes:
        sources = query.sources(scope).values()
        tables = [(it, table) for it in sources if (table := query.table_of(it))]
        for source, table in tables:
            assert isinstance(source, exp.Table)
            yield source.this, table.name
            if source.db and table.schema:
                yield source.args["db"], table.schema
        for join in scope.expression.args.get("joins") or []:
            for key in join.args.get("using") or []:
                named = (table.column(key.name) for _, table in tables)
                if stored := next(filter(None, named), None):
                    yield key, stored.name
    aliases = {alias.alias.lower() for alias in query.tree.find_all(exp.Alias)}
    for column in query.tree.find_all(exp.Column):
        owner = query.owner(column)
        if isinstance(owner, exp.Table) and (table := query.table_of(owner)):
            if column.table and not owner.alias:
                yield column.args["table"], table.name
            if column.db and table.schema:
                yield column.args["db"], table.schema
        # An alias is spelt as the query spells it, and ORDER BY prefers one to a column.
        sees_aliases = not isinstance(owner, exp.Table) or (
            not column.table and isinstance(column.parent, exp.Ordered)
        )
        origin = query.origin(column)
        is_alias = sees_aliases and column.name.lower() in aliases
        if origin and origin.column.lower() == column.name.lower() and not is_alias:
            yield column.this, origin.column


def _finds(identifier: exp.Expr, name: str, dialect: Dialect) -> bool:
    written, quoted = identifier.name, identifier.args.get("quoted")
    if not quoted and quote(name.lower(), dialect) != name.lower() and name.isascii():
        return False
    if dialect == "postgres":
        return (written if quoted else written.lower()) == name
    names_a_column = isinstance(identifier.parent, exp.Join) or (
        isinstance(identifier.parent, exp.Column) and identifier.arg_key == "this"
    )
    return dialect != "mysql" or names_a_column or written == name
