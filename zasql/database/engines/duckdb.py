"""DuckDB."""

from collections.abc import Hashable
from pathlib import Path
from tempfile import TemporaryDirectory

from zasql.core.catalog import Table
from zasql.core.errors import ZasqlError
from zasql.database.engines.base import Fetch, Inventory, Session, require_driver
from zasql.database.engines.file import FileEngine, WorkerSession
from zasql.database.engines.listing import Listing
from zasql.database.engines.probes import PROBES
from zasql.database.names import table_sql

_OURS = "database_name = current_database()"
_TABLES = f"""
    SELECT schema_name, table_name, 'table', comment, estimated_size, NULL
    FROM duckdb_tables() WHERE {_OURS}
    UNION ALL
    SELECT schema_name, view_name, 'view', comment, NULL, sql
    FROM duckdb_views() WHERE {_OURS} AND NOT internal
"""
_COLUMNS = f"""
    SELECT schema_name, table_name, column_name, data_type, is_nullable, comment,
        generation_expression
    FROM duckdb_columns() WHERE {_OURS} AND NOT internal ORDER BY column_index
"""
_KEYS = f"""
    SELECT schema_name, table_name, constraint_column_names, referenced_table,
        referenced_column_names
    FROM duckdb_constraints()
    WHERE {_OURS} AND constraint_type IN ('PRIMARY KEY', 'FOREIGN KEY') ORDER BY constraint_index
"""
_FUNCTIONS = """
    SELECT DISTINCT function_name, coalesce(has_side_effects, false) FROM duckdb_functions()
    WHERE has_side_effects AND NOT regexp_matches(function_name, 'uuid|^random$|^error$')
        OR function_type = 'macro' AND (NOT internal OR macro_definition ILIKE '%select %')
"""
_REVEALING_FUNCTIONS = ("current_setting", "getenv", "getvariable", "json_serialize_plan")


class DuckDB(FileEngine):
    dialect = "duckdb"
    python_options = ("-P",)  # or this file would be imported in place of the driver
    file_errors = ("IOException", "SerializationException", "FatalException")
    memory_errors = ("OutOfMemoryException",)

    def __init__(self, path: Path, megabytes: int):
        require_driver("duckdb", "duckdb")
        super().__init__(path, megabytes)

    def connect(self) -> Session:
        return _SpillingSession(self)

    def explain(self, kind: str, message: str, before_reading: bool) -> ZasqlError:
        # DuckDB's term for a subquery would give away that a table has hidden columns.
        return super().explain(kind, message.replace("Values list", "Table"), before_reading)

    def schema_version(self, fetch: Fetch) -> Hashable:
        return self.data_version(fetch)

    def inventory(self, fetch: Fetch) -> Inventory:
        listing = Listing("duckdb", ["main"])
        for schema, name, kind, comment, rows, sql in fetch(_TABLES):
            listing.add_table((schema, name), kind, comment=comment, rows=rows, definition=sql)
        for schema, table, *column in fetch(_COLUMNS):
            listing.add_column((schema, table), *column)
        for schema, table, columns, target, target_columns in fetch(_KEYS):
            if target:
                listing.add_foreign_key((schema, table), columns, (schema, target), target_columns)
            else:
                listing.add_primary_key((schema, table), columns)
        functions = fetch(_FUNCTIONS)
        return listing.inventory(
            unsafe=[*_REVEALING_FUNCTIONS, *(name for name, unsafe in functions if unsafe)],
            reading=(name for name, unsafe in functions if not unsafe),
        )

    def scattered_rows(self, table: Table, count: int) -> str | None:
        if not table.estimated_rows or table.column("rowid"):
            return None
        ends = (table.estimated_rows * step // PROBES for step in range(1, PROBES + 1))
        stretches = (
            f"FROM {table_sql(table, 'duckdb')} "
            f"WHERE rowid >= {end - count // PROBES} AND rowid < {end}"
            for end in ends
        )
        return f"({' UNION ALL '.join(stretches)})"


class _SpillingSession(WorkerSession):
    """Gives DuckDB a private folder for big sorts, which it would make beside the user's file."""

    def __init__(self, engine: FileEngine):
        self._folder = TemporaryDirectory(prefix="zasql-")
        super().__init__(engine, self._folder.name)

    def close(self) -> None:
        super().close()
        self._folder.cleanup()
