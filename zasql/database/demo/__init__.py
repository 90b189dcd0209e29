"""The database called `demo`: a made-up shop, generated from a seed."""

import sqlite3
from contextlib import closing
from datetime import date
from importlib.resources import files
from pathlib import Path

from zasql.core.errors import DatabaseError
from zasql.core.files import replacing
from zasql.database.demo.shop import Shop

DEMO_TODAY = date(2025, 8, 14)

_SEED = 7
# Counted up when the shop changes, so that an older copy is not taken for it.
_FILE_NAME = "demo-1.sqlite"


def demo_database(folder: Path) -> Path:
    """The demo's file in `folder`, built if it is not there yet."""
    path = folder / _FILE_NAME
    if not path.exists():
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with replacing(path) as draft:
                _write(draft)
        except (OSError, sqlite3.OperationalError) as error:
            raise DatabaseError(f"Cannot build the demo database in {folder}: {error}.") from None
    return path


def _write(path: Path) -> None:
    schema = (files(__name__) / "schema.sql").read_text()
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(f"BEGIN; {schema}")
        for table, rows in Shop(_SEED, DEMO_TODAY).tables.items():
            connection.executemany(
                f"INSERT INTO {table} VALUES ({', '.join('?' * len(rows[0]))})", rows
            )
        connection.commit()
