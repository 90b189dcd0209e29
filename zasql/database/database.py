"""The one way to reach a user's database."""

import threading
import weakref
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from sqlglot import exp

from zasql.core.catalog import Catalog, Table, ValueSample
from zasql.core.errors import DatabaseError, QueryError
from zasql.core.result import Result, Row
from zasql.core.settings import Settings
from zasql.database.compare import collect
from zasql.database.engines.base import Stream
from zasql.database.engines.sqlite import SQLite
from zasql.database.names import quote, table_sql
from zasql.database.pool import Cancellation, Pool, Snapshot
from zasql.database.query import Query


class Database:
    def __init__(self, location: str | Path, settings: Settings):
        path = Path(str(location).removeprefix("sqlite:///"))
        if not path.is_file():
            raise DatabaseError(f"There is no file {path}.")
        self._engine = SQLite(path)
        self._settings = settings
        self._pool = Pool(self._engine, settings.max_connections)
        weakref.finalize(self, self._pool.close)
        self._lock = threading.Lock()
        self._version: Hashable = None
        self._catalog = Catalog("sqlite", (), "main")
        self.dialect = self._engine.dialect
        self.label = self._engine.label
        self.identity = self._engine.identity(self._fetch)
        self.role = ""

    def catalog(self) -> Catalog:
        with self._lock:
            if (version := self.version()) != self._version:
                tables = self._engine.inventory(self._fetch).tables
                if tables != self._catalog.tables:
                    self._catalog = Catalog("sqlite", tables, "main")
                self._version = version
            return self._catalog

    def admit(self, sql: str) -> Query:
        """The query as it will run."""
        query = Query.parse(sql, self.catalog())
        if not isinstance(query.tree, exp.Query | exp.Values):
            raise QueryError("refused", "Only a query that reads may run.")
        return query

    def run(
        self,
        sql: str,
        *,
        seconds: float | None = None,
        max_rows: int | None = None,
        cancellation: Cancellation | None = None,
    ) -> Result:
        query = self.admit(sql)
        return self._pool.read(lambda it: self._collect(it, query, seconds, max_rows), cancellation)

    def run_together(self, sqls: Sequence[str]) -> list[Result | QueryError]:
        outcomes: list[Result | QueryError] = []
        for sql in sqls:
            try:
                outcomes.append(self.run(sql))
            except QueryError as error:
                outcomes.append(error)
        return outcomes

    @contextmanager
    def stream(self, sql: str) -> Iterator[Stream]:
        text = self.admit(sql).text
        with self._pool.snapshot() as it, it.stream(text, self._settings.query_seconds) as stream:
            yield stream

    def version(self) -> Hashable | None:
        return self._engine.data_version(self._fetch)

    def sample_values(self, table: Table, count: int) -> dict[str, ValueSample]:
        names = ", ".join(quote(column.name, self.dialect) for column in table.columns)
        rows = self._fetch(f"SELECT {names} FROM {table_sql(table, self.dialect)} LIMIT 1000")
        samples = {}
        for at, column in enumerate(table.columns):
            seen = dict.fromkeys(row[at] for row in rows if isinstance(row[at], str | int | float))
            complete = len(rows) < 1000 and len(seen) <= count
            samples[column.name] = ValueSample(tuple(seen)[:count], complete)
        return samples

    def close(self) -> None:
        self._pool.close()

    def _collect(
        self, snapshot: Snapshot, query: Query, seconds: float | None, max_rows: int | None
    ) -> Result:
        with snapshot.stream(query.text, seconds or self._settings.query_seconds) as stream:
            return collect(query, stream.columns, stream.rows, max_rows or self._settings.max_rows)

    def _fetch(self, sql: str) -> list[Row]:
        with self._pool.snapshot() as it, it.stream(sql, self._settings.query_seconds) as stream:
            return list(stream.rows)
