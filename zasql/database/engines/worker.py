"""The process in which a SQLite or DuckDB file is read.

Neither engine can be stopped inside one function call, nor held to a memory limit there, so they
run where the operating system can do both. This file runs as a script and imports nothing of ours.

A request is SQL, or None to end the transaction. SQL is answered by ("columns", names), any number
of ("rows", batch) and then ("end", None), unless ("error", (kind, message)) cuts that short.
"""

import os
import pickle
import signal
import sys
from _thread import start_new_thread
from pathlib import Path
from queue import SimpleQueue

TYPE_CHECKING = False  # importing typing would add a third to this process's start-up
if TYPE_CHECKING:
    from typing import Any

MEMORY_BYTES = 2**30
VALUE_BYTES = 64 * 2**20
_BATCH_BYTES = 2**20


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
    def __init__(self, path: str):
        self._path = path
        self._connection: Any = None
        self._stamp: Any = None
        self._unlocked = False

    def begin(self) -> None:
        stamp = file_stamp(self._path)
        if stamp != self._stamp:
            self._open(has_log=stamp[1] is not None)
            self._stamp = stamp
        self._connection.execute("BEGIN")

    def execute(self, sql: str) -> "Any":
        return self._connection.execute(sql)

    def verify(self) -> None:
        if self._unlocked and file_stamp(self._path)[0] != self._stamp[0]:
            raise ChangedWhileReadError("it changed while it was being read")

    def end(self) -> None:
        self._connection.rollback()

    def _open(self, has_log: bool) -> None:
        import sqlite3

        if self._connection:
            self._connection.close()
        with Path(self._path).open("rb") as file:
            # Even a reader creates -wal and -shm files beside an idle database in WAL mode,
            # unless it takes no locks. `verify` stands in for them.
            self._unlocked = file.read(19)[18:] == b"\x02" and not has_log
        escaped = "".join(f"%{byte:02x}" for byte in os.fsencode(self._path))
        connection = sqlite3.connect(
            f"file:{escaped}?mode=ro&immutable={self._unlocked:d}", uri=True, isolation_level=None
        )
        connection.text_factory = lambda raw: raw.decode(errors="replace")
        connection.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
        connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, VALUE_BYTES)
        connection.execute("PRAGMA query_only = ON")
        connection.execute(f"PRAGMA hard_heap_limit = {MEMORY_BYTES // 4}")
        reads = {
            sqlite3.SQLITE_SELECT,
            sqlite3.SQLITE_READ,
            sqlite3.SQLITE_FUNCTION,
            sqlite3.SQLITE_RECURSIVE,
            sqlite3.SQLITE_TRANSACTION,
        }
        descriptive = {"data_version", "table_xinfo", "foreign_key_list", "index_list"}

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


def send(kind: str, content: object) -> int:
    message = pickle.dumps((kind, content), pickle.HIGHEST_PROTOCOL)
    if len(message) > 2 * VALUE_BYTES:
        raise MemoryError
    sys.stdout.buffer.write(message)
    if kind != "columns":
        sys.stdout.buffer.flush()
    return len(message)


def send_result(cursor: "Any") -> None:
    send("columns", tuple(column[0] for column in cursor.description or ()))
    count = 32
    while batch := cursor.fetchmany(count):
        count = max(1, min(count * 4, count * _BATCH_BYTES // send("rows", batch), 4096))


def receive(requests: "SimpleQueue[str | None]") -> None:
    """Listens even while a query runs, so that no query outlives the process that asked for it."""
    try:
        while True:
            requests.put(pickle.load(sys.stdin.buffer))
    finally:
        os._exit(0)


def serve(dialect: str, path: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    requests: SimpleQueue[str | None] = SimpleQueue()
    start_new_thread(receive, (requests,))
    reader = SQLiteReader(path)
    in_transaction = False
    while True:
        sql = requests.get()
        if sql is None:
            if in_transaction:
                reader.end()
            in_transaction = False
            continue
        try:
            if not in_transaction:
                reader.begin()
                in_transaction = True
            try:
                send_result(reader.execute(sql))
            finally:
                reader.verify()
            send("end", None)
        except Exception as error:  # noqa: BLE001  (the parent decides what each one means)
            send("error", (getattr(error, "sqlite_errorname", type(error).__name__), str(error)))


if __name__ == "__main__":
    serve(*sys.argv[1:])
