"""What SQLite and DuckDB share: a file, read by a process of its own."""

import pickle
import subprocess
import sys
import time
from abc import abstractmethod
from collections.abc import Hashable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar

from zasql.core.errors import ZasqlError
from zasql.core.result import Row
from zasql.database.engines import worker
from zasql.database.engines.base import ConnectionLostError, Engine, Fetch, Session, Stream

# File times move in ticks of the system clock, so a change within one tick would go unseen.
_TICK_SECONDS = 0.012


class FileEngine(Engine):
    python_options: ClassVar[tuple[str, ...]]

    def __init__(self, path: Path):
        self.label = str(path)
        self.path = path.resolve()

    @abstractmethod
    def explain(self, kind: str, message: str) -> ZasqlError:
        """Our error for one that the worker reported."""

    def connect(self) -> Session:
        return _WorkerSession(self)

    def data_version(self, fetch: Fetch) -> Hashable:
        stamp = worker.file_stamp(str(self.path))
        if any(part and abs(time.time() - part[2] / 1e9) < _TICK_SECONDS for part in stamp):
            time.sleep(_TICK_SECONDS)
            return worker.file_stamp(str(self.path))
        return stamp

    def schema_version(self, fetch: Fetch) -> Hashable:
        return self.data_version(fetch)

    def identity(self, fetch: Fetch) -> str:
        return f"{self.dialect}:{self.path}"


class _WorkerSession(Session):
    def __init__(self, engine: FileEngine):
        self._engine = engine
        self._answering = False
        self._process = subprocess.Popen(
            [sys.executable, *engine.python_options, worker.__file__, engine.dialect, engine.path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        assert self._process.stdin and self._process.stdout
        self._requests, self._replies = self._process.stdin, self._process.stdout

    def execute(self, sql: str, seconds: float) -> Stream:
        self._answering = True
        self._send(sql)
        return Stream(self._receive(), self._rows())

    def rollback(self) -> bool:
        self._send(None)
        return not self._answering

    def interrupt(self) -> None:
        self._process.kill()

    def close(self) -> None:
        self._process.kill()
        with suppress(OSError):
            self._requests.close()
        self._replies.close()
        self._process.wait()

    def _rows(self) -> Iterator[Row]:
        while batch := self._receive():
            yield from batch

    def _send(self, request: str | None) -> None:
        with suppress(OSError):  # a dead worker shows when its reply is read
            pickle.dump(request, self._requests)
            self._requests.flush()

    def _receive(self) -> Any:
        try:
            kind, content = pickle.load(self._replies)
        except (EOFError, pickle.UnpicklingError):
            raise ConnectionLostError(f"The process reading {self._engine.label} ended.") from None
        self._answering = kind not in ("end", "error")
        if kind == "error":
            raise self._engine.explain(*content)
        return content
