"""SQLite."""

from collections.abc import Hashable
from contextlib import suppress
from itertools import groupby
from operator import itemgetter

from sqlglot import exp

from zasql.core.catalog import Table
from zasql.core.errors import QueryError, ZasqlError
from zasql.database.engines.base import ConnectionLostError, Fetch, Inventory, Session
from zasql.database.engines.file import FileEngine, WorkerSession
from zasql.database.engines.listing import Listing
from zasql.database.engines.probes import probes_by_key
from zasql.database.engines.worker import ChangedWhileReadError
from zasql.database.names import quote, table_sql, text_literal
from zasql.database.query import parse_statement

_OBJECTS = r"""
    SELECT name, type, sql, rootpage = 0 FROM sqlite_master
    WHERE type IN ('table', 'view') AND name NOT LIKE 'sqlite\_%' ESCAPE '\'
"""
_UNSAFE_FUNCTIONS = ("load_extension", "fts3_tokenizer", "optimize", "sqlite_log")
_COUNTED_ROWS = 20_000
_VIRTUAL_TABLE_HANDLE, _GENERATED = 1, (2, 3)  # values of table_xinfo's `hidden`


class SQLite(FileEngine):
    dialect = "sqlite"
    python_options = ("-I", "-S")
    file_errors = tuple(
        f"SQLITE_{name}" for name in ("NOTADB", "CORRUPT", "CANTOPEN", "BUSY", "IOERR", "READONLY")
    )
    memory_errors = ("SQLITE_TOOBIG",)
    _is_live = False  # a writer has been seen at work, so reading without locks will not do

    def connect(self) -> Session:
        return WorkerSession(self, "live" if self._is_live else "idle")

    def explain(self, kind: str, message: str, before_reading: bool) -> ZasqlError:
        if kind == ChangedWhileReadError.__name__:
            self._is_live = True
            return ConnectionLostError(f"Cannot read {self.label}: {message}.")
        return super().explain(kind, message, before_reading)

    def schema_version(self, fetch: Fetch) -> Hashable:
        return hash(tuple(fetch(_OBJECTS)))

    def inventory(self, fetch: Fetch) -> Inventory:
        listing = Listing("sqlite", ["main"])
        # Full-text indexes keep their data in shadow tables.
        shadows = {row[1] for row in fetch("PRAGMA table_list") if row[2] == "shadow"}
        for name, kind, sql, is_derived in fetch(_OBJECTS):
            if name not in shadows:
                with suppress(QueryError):  # a view of a dropped table, or a missing extension
                    _add_table(listing, fetch, name, kind, sql, is_derived)
        return listing.inventory(unsafe=_UNSAFE_FUNCTIONS)

    def scattered_rows(self, table: Table, count: int) -> str | None:
        if table.kind != "table" or table.column("_rowid_"):
            return None
        return probes_by_key(table_sql(table, "sqlite"), "_rowid_", count)

    def shortened(self, name: str, length: int) -> str:
        # Any column can hold a value of any type.
        return f"iif(typeof({name}) IN ('text', 'blob'), substr({name}, 1, {length}), {name})"


def _add_table(
    listing: Listing, fetch: Fetch, name: str, kind: str, sql: str, is_derived: bool
) -> None:
    place, literal = ("main", name), text_literal(name, "sqlite")
    columns = fetch(f"PRAGMA table_xinfo({literal})")
    listing.add_table(
        place,
        "view" if kind == "view" else "table",
        rows=None if is_derived else _estimate_rows(fetch, quote(name, "sqlite")),
        definition=sql if is_derived else None,
    )
    for _, column, declared, required, _, key_position, hidden in columns:
        if hidden != _VIRTUAL_TABLE_HANDLE:
            formula = _formula(sql, column) if hidden in _GENERATED else None
            listing.add_column(
                place, column, declared, not (required or key_position), formula=formula
            )
    listing.add_primary_key(place, (it[1] for it in sorted(columns, key=itemgetter(5)) if it[5]))
    # SQLite numbers foreign keys from the last declared.
    references = sorted(fetch(f"PRAGMA foreign_key_list({literal})"), key=lambda r: (-r[0], r[1]))
    for (_, target), parts in groupby(references, itemgetter(0, 2)):
        own, theirs = zip(*(part[3:5] for part in parts), strict=True)
        listing.add_foreign_key(place, own, ("main", target), theirs if all(theirs) else ())


def _estimate_rows(fetch: Fetch, table: str) -> int | None:
    [(count,)] = fetch(f"SELECT count(*) FROM (SELECT 1 FROM {table} LIMIT {_COUNTED_ROWS})")
    if count < _COUNTED_ROWS:
        return int(count)
    try:
        [(spread,)] = fetch(
            f"SELECT max(_rowid_) - (SELECT min(_rowid_) FROM {table}) FROM {table}"
        )
    except QueryError:  # WITHOUT ROWID
        return None
    return int(spread) + 1


def _formula(table_definition: str, column: str) -> str:
    """What computes a generated column. Failing that, the text that holds it."""
    with suppress(QueryError):
        for definition in parse_statement(table_definition, "sqlite").find_all(exp.ColumnDef):
            if definition.name == column:
                return definition.sql("sqlite")
    return table_definition
