"""SQLite."""

from collections import defaultdict
from dataclasses import replace

from zasql.core.catalog import Catalog, Column, ForeignKey, Table
from zasql.core.errors import DatabaseError, QueryError, ZasqlError
from zasql.core.result import Row
from zasql.database.engines.base import ConnectionLostError, Fetch, Inventory
from zasql.database.engines.column_kinds import kind_of
from zasql.database.engines.file import FileEngine
from zasql.database.names import text_literal

_OBJECTS = r"""
    SELECT name, type, sql, rootpage FROM sqlite_master
    WHERE type IN ('table', 'view') AND name NOT LIKE 'sqlite\_%' ESCAPE '\'
"""


class SQLite(FileEngine):
    dialect = "sqlite"
    python_options = ("-I", "-S")

    def explain(self, kind: str, message: str) -> ZasqlError:
        if kind == "ChangedWhileReadError":
            return ConnectionLostError(f"Cannot read {self.label}: {message}.")
        if kind.startswith(("SQLITE_NOTADB", "SQLITE_CORRUPT", "SQLITE_CANTOPEN", "SQLITE_BUSY")):
            return DatabaseError(f"Cannot read {self.label}: {message}.")
        return QueryError("invalid", message)

    def inventory(self, fetch: Fetch) -> Inventory:
        tables = []
        for name, kind, _, _ in fetch(_OBJECTS):
            try:
                rows = fetch(f"PRAGMA table_xinfo({text_literal(name, 'sqlite')})")
            except QueryError:
                continue
            columns = tuple(Column(r[1], r[2], kind_of(r[2]), not r[3]) for r in rows if r[6] != 1)
            key = tuple(r[1] for r in sorted(rows, key=lambda r: r[5]) if r[5])
            tables.append(Table(name, columns, kind=kind, primary_key=key))
        catalog = Catalog("sqlite", tuple(tables))
        return Inventory(
            tuple(replace(t, foreign_keys=_keys(fetch, t, catalog)) for t in tables), ("main",)
        )

    def scattered_rows(self, table: Table, columns: str, count: int) -> str | None:
        return None


def _keys(fetch: Fetch, table: Table, catalog: Catalog) -> tuple[ForeignKey, ...]:
    parts: dict[int, list[Row]] = defaultdict(list)
    for row in fetch(f"PRAGMA foreign_key_list({text_literal(table.name, 'sqlite')})"):
        parts[row[0]].append(row)
    keys = []
    for rows in reversed(parts.values()):
        if target := catalog.table(rows[0][2]):
            names = [r[4] for r in rows] if rows[0][4] else target.primary_key
            found = tuple(c.name for name in names if (c := target.column(name)))
            if len(found) == len(rows):
                keys.append(ForeignKey(tuple(r[3] for r in rows), target.id, found))
    return tuple(keys)
