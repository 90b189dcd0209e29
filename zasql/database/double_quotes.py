"""SQLite reads a double-quoted name that it cannot find as a string, and reports no error."""

import re
from collections.abc import Iterator

from sqlglot import exp

from zasql.database.names import text_literal
from zasql.database.query import Edit, Query, span

_COMPARISONS = (exp.EQ, exp.NEQ, exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Is, exp.Like, exp.Glob)
# The parser leaves printf, julianday and datetime anonymous.
_TAKE_TEXT = (exp.TimeToStr, exp.TsOrDsToTimestamp, exp.Date, exp.Format, exp.Anonymous)
_FORMAT_OR_DATE = re.compile(r"%[-.,\d]*[A-Za-z]|^\d{4}-\d\d-\d\d")


def settle_double_quotes(query: Query) -> Query:
    """Makes a string of what is plainly meant as one, such as `name = "Bob"`."""
    edits = [
        Edit(*span(column), text_literal(column.name, "sqlite"))
        for column in _double_quoted(query)
        if _is_unknown(query, column) and _is_meant_as_text(query, column)
    ]
    return query.edited(edits) if edits else query


def with_strict_names(query: Query) -> Query:
    """Puts backticks, which only ever make a name, around those that may not be found."""
    edits = [
        Edit(*span(column), "`" + column.name.replace("`", "``") + "`")
        for column in _double_quoted(query)
        if not _is_surely_found(query, column)
    ]
    return query.edited(edits) if edits else query


def _double_quoted(query: Query) -> Iterator[exp.Column]:
    if query.catalog.dialect == "sqlite" and '"' in query.text:
        for column in query.tree.find_all(exp.Column):
            start = column.this.meta.get("start")
            if not column.table and start is not None and query.text[start] == '"':
                yield column


def _is_surely_found(query: Query, column: exp.Column) -> bool:
    scope = query.scope_of(column)
    return scope is not None and any(
        (table := query.table_of(source)) and table.column(column.name)
        for source in query.sources(scope).values()
    )


def _is_unknown(query: Query, column: exp.Expr) -> bool:
    if not isinstance(column, exp.Column) or column.table or query.owner(column):
        return False
    aliases = (alias.alias.lower() for alias in query.tree.find_all(exp.Alias))
    return not _is_surely_found(query, column) and column.name.lower() not in aliases


def _is_meant_as_text(query: Query, column: exp.Column) -> bool:
    if not any(map(str.isalnum, column.name)):
        return True  # a separator or a wildcard
    # Anywhere else, "%Change" and "2020-01-31" are as likely to be columns.
    if isinstance(column.parent, _TAKE_TEXT) and _FORMAT_OR_DATE.search(column.name):
        return True
    node: exp.Expr = column
    while isinstance(node.parent, exp.Paren | exp.Lower | exp.Upper):
        node = node.parent
    parent = node.parent
    if isinstance(parent, (*_COMPARISONS, exp.In, exp.Between)) and node is not parent.this:
        return True
    if isinstance(parent, exp.EQ | exp.NEQ):  # "Bob" = name
        other = parent.expression
        return isinstance(other, exp.Column) and not _is_unknown(query, other)
    return False
