"""The audit log: one line of JSON for each request, in files that only their owner can read."""

import io
import json
import logging
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from logging.handlers import QueueListener, RotatingFileHandler
from pathlib import Path
from queue import SimpleQueue

from zasql.core.errors import InputError

Audit = Callable[[Mapping[str, object]], None]

FILE_BYTES = 20_000_000
OLDER_FILES = 9


@contextmanager
def audit_log(path: Path) -> Iterator[Audit]:
    """Yields a function that adds a line. Another thread writes it, so that no request waits."""
    try:
        for folder in (path.parent.parent, path.parent):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        file = _PrivateFile(path, maxBytes=FILE_BYTES, backupCount=OLDER_FILES)
    except OSError as error:
        raise InputError(f"Cannot write the audit log {path}: {error.strerror}.") from None
    lines: SimpleQueue[logging.LogRecord] = SimpleQueue()

    def add(facts: Mapping[str, object]) -> None:
        now = datetime.now(UTC).isoformat(timespec="milliseconds")
        lines.put(logging.makeLogRecord({"msg": json.dumps({"time": now, **facts})}))

    writer = QueueListener(lines, file)
    writer.start()
    with closing(file):
        try:
            yield add
        finally:
            writer.stop()


class _PrivateFile(RotatingFileHandler):
    def _open(self) -> io.TextIOWrapper:
        descriptor = os.open(self.baseFilename, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
        return os.fdopen(descriptor, "a", encoding="ascii")
