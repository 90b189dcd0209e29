"""Mends what small models get wrong about a schema: names, aliases and joins."""

from zasql.database.query import Query
from zasql.tools.mend.joins import rejoin
from zasql.tools.mend.names import rename_columns, rename_tables


def mend(query: Query) -> Query:
    """Edits only what the engine would reject, so a query that runs keeps its meaning."""
    for step in (rename_tables, rename_columns):
        if edits := list(step(query)):
            query = query.edited(edits)
    for at in range(len(query.scopes)):
        if edits := rejoin(query, query.scopes[at]):
            query = query.edited(edits)
    return query
