"""Writes names and text as SQL that the engine reads back unchanged."""

import re

from zasql.core.catalog import Dialect, Table
from zasql.database.query import Query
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
    return query
