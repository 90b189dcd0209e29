"""A capped set of connections, and the clock that stops what runs on them."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from zasql.core.errors import DatabaseError, QueryError, ZasqlError
from zasql.core.result import Row
from zasql.database.engines.base import ConnectionLostError, Engine, Session, Stream, out_of_time

T = TypeVar("T")

_LONGEST_SECONDS = 2_000_000  # servers count milliseconds in 32 bits


class Cancellation:
    """Lets one thread abandon the queries that another runs with it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._cancelled = False
        self._snapshots: set[Snapshot] = set()

    def cancel(self) -> None:
        """Returns at once, so an event loop may call it."""
        with self._lock:
            self._cancelled = True
            for snapshot in self._snapshots:
                threading.Thread(target=snapshot.stop, args=(_abandoned(),)).start()

    @contextmanager
    def watching(self, snapshot: "Snapshot") -> Iterator[None]:
        with self._lock:
            if self._cancelled:
                raise _abandoned()
            self._snapshots.add(snapshot)
        try:
            yield
        finally:
            with self._lock:
                self._snapshots.remove(snapshot)


def _abandoned() -> QueryError:
    return QueryError("timeout", "The query was stopped because its result is no longer needed.")


class Snapshot:
    """One read-only transaction."""

    def __init__(self, session: Session):
        self._session = session
        self._lock = threading.Lock()
        self._stopped_by: ZasqlError | None = None
        self._ended = False

    @contextmanager
    def stream(self, sql: str, seconds: float) -> Iterator[Stream]:
        seconds = min(seconds, _LONGEST_SECONDS)
        alarm = threading.Timer(seconds, self.stop, (out_of_time(seconds),))
        alarm.daemon = True
        alarm.start()
        try:
            if self._stopped_by:
                raise self._stopped_by
            yield self._session.execute(sql, seconds)
            # An interrupted MySQL function returns a value as if nothing had happened.
            if self._stopped_by:
                raise self._stopped_by
        except (QueryError, DatabaseError) as error:
            raise self._stopped_by or error from None
        finally:
            alarm.cancel()

    def fetch(self, sql: str, seconds: float) -> list[Row]:
        with self.stream(sql, seconds) as stream:
            return list(stream.rows)

    def stop(self, reason: ZasqlError) -> None:
        with self._lock:
            if not self._ended and not self._stopped_by:
                self._stopped_by = reason
                self._session.interrupt()

    def end(self) -> bool:
        """Says whether the session can be used again."""
        with self._lock:
            self._ended = True
        return not self._stopped_by and self._session.rollback()


class Pool:
    def __init__(self, engine: Engine, size: int):
        self._engine = engine
        self._slots = threading.BoundedSemaphore(size)
        self._lock = threading.Lock()
        self._idle: list[Session] = []
        self._open: set[Snapshot] = set()
        self._closed = False

    def read(self, work: Callable[[Snapshot], T], cancellation: Cancellation | None = None) -> T:
        """Does `work` on one snapshot, and once more on a new connection if the first was stale."""
        try:
            with self._snapshot(cancellation) as snapshot:
                return work(snapshot)
        except ConnectionLostError:
            self._close_idle()
        with self._snapshot(cancellation) as snapshot:
            return work(snapshot)

    @contextmanager
    def stream(
        self, sql: str, seconds: float, cancellation: Cancellation | None = None
    ) -> Iterator[Stream]:
        self.read(lambda snapshot: snapshot.fetch("SELECT 1", seconds))  # weeds out a stale one
        with self._snapshot(cancellation) as snapshot, snapshot.stream(sql, seconds) as stream:
            yield stream

    @contextmanager
    def _snapshot(self, cancellation: Cancellation | None = None) -> Iterator[Snapshot]:
        with self._slots:
            with self._lock:
                self._require_open()
                session = self._idle.pop() if self._idle else None
            session = session or self._engine.connect()
            snapshot = Snapshot(session)
            try:
                with self._lock:
                    self._require_open()
                    self._open.add(snapshot)
                with (cancellation or Cancellation()).watching(snapshot):
                    yield snapshot
            finally:
                self._release(snapshot, session)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            running = list(self._open)
        for snapshot in running:
            snapshot.stop(self._closed_error())
        self._close_idle()

    def _release(self, snapshot: Snapshot, session: Session) -> None:
        reusable = snapshot.end()
        with self._lock:
            self._open.discard(snapshot)
            if reusable and not self._closed:
                self._idle.append(session)
                return
        session.close()

    def _close_idle(self) -> None:
        with self._lock:
            idle, self._idle = self._idle, []
        for session in idle:
            session.close()

    def _require_open(self) -> None:
        if self._closed:
            raise self._closed_error()

    def _closed_error(self) -> DatabaseError:
        return DatabaseError(f"The connection to {self._engine.label} is closed.")
