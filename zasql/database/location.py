"""Finds the engine for a file path or a URL."""

import os
import subprocess
import sys
from pathlib import Path

from zasql.core.errors import DatabaseError, InputError
from zasql.core.settings import Settings
from zasql.database.engines.base import Engine
from zasql.database.engines.duckdb import DuckDB
from zasql.database.engines.sqlite import SQLite

_SUPPORTED = "SQLite, DuckDB, PostgreSQL, MySQL and MariaDB"


def engine_for(location: str | Path, settings: Settings) -> Engine:
    if isinstance(location, str) and "://" in location:
        return _engine_for_url(location.strip(), settings)
    return _engine_for_file(str(location), settings)


def _engine_for_url(text: str, settings: Settings) -> Engine:
    from sqlalchemy import make_url
    from sqlalchemy.exc import ArgumentError

    try:
        url = make_url(text)
    except (ArgumentError, ValueError):
        raise InputError(
            "Cannot read the URL. It should look like postgresql://user:password@host:5432/name."
        ) from None
    backend = url.get_backend_name().lower()
    if backend in ("sqlite", "duckdb"):
        return _engine_for_file((url.database or "").removeprefix("file:"), settings)
    # The rest of such a password would be taken for the host or the database, and be shown.
    if any("@" in (part or "") for part in (url.host, url.database)):
        raise InputError("Cannot read the URL. Write an @ in its password as %40.")
    if backend in ("postgresql", "postgres"):
        from zasql.database.engines.postgres import Postgres

        return Postgres(url)
    if backend in ("mysql", "mariadb"):
        from zasql.database.engines.mysql import MySQL

        return MySQL(url)
    raise DatabaseError(f"zasql cannot enforce read-only on {backend}. It reads {_SUPPORTED}.")


def _engine_for_file(name: str, settings: Settings) -> Engine:
    if name in ("", ":memory:"):
        raise InputError("Name a database file or URL: a database in memory would be empty.")
    path = Path(os.path.expanduser(name))  # noqa: PTH111  (Path's raises on an unknown user)
    try:
        size = path.stat().st_size
    except OSError as error:
        if "@" in name or "password=" in name.lower():  # a connection string, not to be repeated
            raise InputError(
                "The database is neither a file nor a URL like postgresql://user@host/name."
            ) from None
        raise DatabaseError(f"Cannot read {path}: {error.strerror}.") from None
    header = _header(path) if size and path.is_file() else b""
    if header.startswith(b"SQLite format 3"):
        return SQLite(path, settings.query_megabytes)
    if header[8:12] == b"DUCK":
        return DuckDB(path, settings.query_megabytes)
    raise DatabaseError(f"Cannot read {path}: it is not a SQLite or DuckDB file.")


def _header(path: Path) -> bytes:
    """The file's first bytes, read by another process.

    Closing the file in this one would drop the locks of any connection the caller has open on it.
    """
    if not os.access(path, os.R_OK):
        raise DatabaseError(f"Cannot read {path}: Permission denied.")
    script = "import sys; sys.stdout.buffer.write(open(sys.argv[1], 'rb').read(16))"
    command = [sys.executable, "-I", "-S", "-c", script, str(path)]
    return subprocess.run(command, capture_output=True, check=False).stdout
