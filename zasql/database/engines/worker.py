"""The process in which a SQLite or DuckDB file is read.

Neither engine can be stopped inside one function call, nor held to a memory limit there, so they
run where the operating system can do both. This file runs as a script and imports nothing of ours.

A request is SQL, or None to end the transaction. SQL is answered by ("columns", names), any number
of ("rows", batch) and then ("end", None), unless ("error", (kind, message, before_reading)) cuts
that short. The end of a transaction is answered by ("end", None).
"""

import os
import pickle
import signal
import sys
import time
from pathlib import Path
from queue import SimpleQueue
from threading import Event, Thread
from typing import Any, BinaryIO

OUT_OF_MEMORY = 86  # an exit status
ROW_MEGABYTES = 64
_ROW_BYTES = ROW_MEGABYTES * 2**20
_BATCH_BYTES = 2**18


def file_stamp(path: str) -> tuple[tuple[int, int, int] | None, ...]:
    """Inode, size and time of change of a database file and of its write-ahead log."""
    stamps: list[tuple[int, int, int] | None] = []
    for name in (path, f"{path}-wal", f"{path}.wal"):
        try:
            status = Path(name).stat()
        except OSError:
            stamps.append(None)
        else:
            stamps.append((status.st_ino, status.st_size, status.st_mtime_ns))
    return tuple(stamps)


class ChangedWhileReadError(Exception):
    pass


class SQLiteReader:
    def __init__(self, path: str, memory_bytes: int, is_live: bool):
        self._is_live = is_live
        self._path = path
        self._memory_bytes = memory_bytes
        self._connection: Any = None
        self._stamp: Any = None
        self._unlocked = False

    def begin(self) -> None:
        stamp = file_stamp(self._path)
        if stamp != self._stamp:
            self._open(has_log=stamp[1] is not None)
            self._stamp = stamp
        self._connection.execute("BEGIN")

    def execute(self, sql: str) -> Any:
        return self._connection.execute(sql)

    def failed_before_reading(self, sql: str, error: Exception) -> bool:
        import sqlite3

        try:
            self._connection.execute(f"EXPLAIN {sql}")
        except sqlite3.Error:
            return True
        return False

    def verify(self) -> None:
        if self._unlocked and file_stamp(self._path)[0] != self._stamp[0]:
            raise ChangedWhileReadError("it changed while it was being read")

    def end(self) -> None:
        self._connection.rollback()

    def _open(self, has_log: bool) -> None:
        import sqlite3

        if self._connection:
            self._connection.close()
        self._stamp = None
        with Path(self._path).open("rb") as file:
            # Even a reader creates -wal and -shm files beside an idle database in WAL mode,
            # unless it takes no locks. `verify` stands in for them.
            self._unlocked = file.read(19)[18:] == b"\x02" and not (has_log or self._is_live)
        escaped = "".join(f"%{byte:02x}" for byte in os.fsencode(self._path))
        connection = sqlite3.connect(
            f"file:{escaped}?mode=ro&immutable={self._unlocked:d}", uri=True, isolation_level=None
        )
        connection.text_factory = lambda raw: raw.decode(errors="replace")
        connection.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
        connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _ROW_BYTES)
        connection.execute("PRAGMA query_only = ON")
        connection.execute(f"PRAGMA hard_heap_limit = {self._memory_bytes}")
        reads = {
            sqlite3.SQLITE_SELECT,
            sqlite3.SQLITE_READ,
            sqlite3.SQLITE_FUNCTION,
            sqlite3.SQLITE_RECURSIVE,
            sqlite3.SQLITE_TRANSACTION,
        }
        descriptive = {"data_version", "table_xinfo", "table_list", "foreign_key_list"}

        def authorize(action: int, subject: str | None, *_: object) -> int:
            allowed = (
                action in reads
                or (action == sqlite3.SQLITE_PRAGMA and subject in descriptive)
                # Virtual tables such as json_each ask for this as they load; nothing is written.
                or (action == sqlite3.SQLITE_UPDATE and subject == "sqlite_master")
            )
            return sqlite3.SQLITE_OK if allowed else sqlite3.SQLITE_DENY

        connection.set_authorizer(authorize)
        self._connection = connection


class DuckDBReader:
    """Holds the file only during a transaction, since even a reader locks out every writer."""

    def __init__(self, path: str, memory_bytes: int, spill_folder: str):
        self._path = path
        self._config: dict[str, Any] = {
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "python_enable_replacements": False,
            "memory_limit": f"{memory_bytes}B",
            "temp_directory": spill_folder,
        }
        self._open = Event()
        Thread(target=self._watch_memory, args=(memory_bytes,), daemon=True).start()

    def begin(self) -> None:
        import duckdb

        self._connection = duckdb.connect(self._path, read_only=True, config=self._config)
        self._connection.execute(
            "SET enable_external_access = false; SET lock_configuration = true; BEGIN"
        )
        self._open.set()

    def execute(self, sql: str) -> Any:
        import duckdb

        kinds = [statement.type for statement in self._connection.extract_statements(sql)]
        # A PIVOT is of the second kind: it first makes a temporary type.
        if kinds not in ([duckdb.StatementType.SELECT], [duckdb.StatementType.MULTI]):
            raise ValueError("Only one SELECT may run.")
        return self._connection.execute(sql)

    def failed_before_reading(self, sql: str, error: Exception) -> bool:
        import duckdb

        static = duckdb.ParserException | duckdb.BinderException | duckdb.CatalogException
        # A PIVOT makes column names of stored values.
        return isinstance(error, static) and "pivot" not in sql.lower()

    def verify(self) -> None:
        pass

    def end(self) -> None:
        self._open.clear()
        self._connection.close()

    def _watch_memory(self, memory_bytes: int) -> None:
        """DuckDB's own limit leaves out what functions allocate."""
        import psutil

        process = psutil.Process()
        ceiling = memory_bytes * 1.25 + 200 * 2**20
        while self._open.wait():
            if process.memory_info().rss > ceiling:
                os._exit(OUT_OF_MEMORY)
            time.sleep(0.01)


class Worker:
    def __init__(self, reader: SQLiteReader | DuckDBReader, replies: BinaryIO):
        self._reader = reader
        self._replies = replies
        self._in_transaction = False

    def answer(self, sql: str | None) -> None:
        try:
            if sql is not None:
                self._run(sql)
            elif self._in_transaction:
                self._in_transaction = False
                self._reader.end()
            self._send("end", None)
        except Exception as error:  # noqa: BLE001  (the engine's module knows what each one means)
            kind = getattr(error, "sqlite_errorname", type(error).__name__)
            early = sql and self._in_transaction and self._reader.failed_before_reading(sql, error)
            self._send("error", (kind, str(error), bool(early)))
        self._replies.flush()

    def _run(self, sql: str) -> None:
        if not self._in_transaction:
            self._reader.begin()
            self._in_transaction = True
        try:
            cursor = self._reader.execute(sql)
            self._send("columns", tuple(column[0] for column in cursor.description or ()))
            self._send_rows(cursor)
        finally:
            self._reader.verify()

    def _send_rows(self, cursor: Any) -> None:
        batch, size = [], 0
        for row in iter(cursor.fetchone, None):
            batch.append(row)
            size += sum(map(sys.getsizeof, row))
            if size > _BATCH_BYTES:
                self._send("rows", batch)
                self._replies.flush()
                batch, size = [], 0
        if batch:
            self._send("rows", batch)

    def _send(self, kind: str, content: object) -> None:
        message = pickle.dumps((kind, content), pickle.HIGHEST_PROTOCOL)
        if len(message) > _ROW_BYTES:
            raise MemoryError
        self._replies.write(message)


def _listen(requests: SimpleQueue[str | None]) -> None:
    """Listens even while a query runs, so that no query outlives the process that asked for it."""
    try:
        while True:
            requests.put(pickle.load(sys.stdin.buffer))
    finally:
        os._exit(0)


def main(dialect: str, path: str, megabytes: str, option: str) -> None:
    """`option` is "live" or "idle" for SQLite, and a folder to spill into for DuckDB."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # Whatever an engine prints, such as a progress bar, must stay out of the replies.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    requests: SimpleQueue[str | None] = SimpleQueue()
    Thread(target=_listen, args=(requests,), daemon=True).start()
    memory_bytes = int(megabytes) * 2**20
    worker = Worker(
        SQLiteReader(path, memory_bytes, option == "live")
        if dialect == "sqlite"
        else DuckDBReader(path, memory_bytes, option),
        replies,
    )
    while True:
        worker.answer(requests.get())


if __name__ == "__main__":
    main(*sys.argv[1:])
