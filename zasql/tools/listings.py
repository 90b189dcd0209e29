"""Answers the plainest questions about the schema from the catalog, with no model."""

from zasql.core.answer import Answer
from zasql.core.catalog import Catalog, Table
from zasql.database.words import words

# A message is a request for a listing only if it has no words but these and the table's name.
_FILLERS = frozenset(
    words("""
        a all are available can contain data database db describe do does exist give has have here
        i in is it list me my of on our please query s schema see show tell the there this we what
        which you
    """)
)
_ABOUT_COLUMNS = frozenset(words("columns fields describe schema"))


def listing_for(text: str, catalog: Catalog) -> Answer | None:
    """The tables, or one table's columns, if that is all that `text` asks for."""
    said = set(words(text))
    asked = said - _FILLERS
    ours = said & {"table", "column", "field"}
    if ours and any(ours.intersection(words(table.name)[-1:]) for table in catalog.tables):
        return None  # a restaurant has tables of its own
    if asked == {"table"} or (not asked and said & {"schema", "database"}):
        rows = [[it.id, ", ".join(column.name for column in it.columns)] for it in catalog.tables]
        return Answer("answered", columns=["table", "columns"], rows=rows)
    if said & _ABOUT_COLUMNS:
        name = asked - _ABOUT_COLUMNS - {"table"}
        for table in catalog.tables if name else ():
            if name == set(words(table.id)) - _FILLERS:
                return _columns(table)
    return None


def _columns(table: Table) -> Answer:
    targets = {name: key.target for key in table.foreign_keys for name in key.columns}
    rows = [[it.name, it.type, targets.get(it.name, ""), it.comment] for it in table.columns]
    return Answer("answered", columns=["column", "type", "refers to", "comment"], rows=rows)
