import sqlite3
from contextlib import ExitStack, closing
from uuid import uuid4

import duckdb
import psutil
import pytest

from zasql.core.settings import Settings
from zasql.database.database import Database

ENGINES = ("sqlite", "duckdb", "postgres", "mysql")


class Site:
    """A new database that the test may change, and open as its administrator."""

    def __init__(self, dialect, request, folder):
        self.dialect = dialect
        self.name = f"test_{uuid4().hex}"
        self.opened = ExitStack()
        if dialect in ("postgres", "mysql"):
            self.server = request.getfixturevalue(f"{dialect}_server")
            self.location = self.server.create(self.name, "SELECT 1")
            self.opened.callback(self.server.execute, None, f"DROP DATABASE {self.name}")
            self.folder = self.server.folder
        else:
            self.server = None
            self.folder = folder
            self.location = str(folder / f"{self.name}.db")

    def execute(self, script):
        """Double quotes make names in the script, on MySQL too."""
        if self.server:
            self.server.execute(self.name, self.spell(script))
        elif self.dialect == "duckdb":
            with duckdb.connect(self.location) as connection:
                connection.execute(script)
        else:
            with closing(sqlite3.connect(self.location)) as connection:
                connection.executescript(f"PRAGMA synchronous = OFF; {script}")

    def spell(self, sql):
        return sql.replace('"', "`") if self.dialect == "mysql" else sql

    def open(self, script="", *, location=None, **settings):
        if script:
            self.execute(script)
        database = Database(location or self.location, Settings(**settings))
        return self.opened.enter_context(closing(database))

    def numbers(self, count):
        """A query for the numbers n from 1 to `count`."""
        return {
            "sqlite": "WITH RECURSIVE s(n) AS "
            f"(SELECT 1 UNION ALL SELECT n + 1 FROM s WHERE n < {count}) SELECT n FROM s",
            "mysql": f"SELECT seq AS n FROM seq_1_to_{count}",
        }.get(self.dialect, f"SELECT n FROM generate_series(1, {count}) AS s(n)")

    def workers(self):
        children = psutil.Process().children()
        alive = (child for child in children if child.status() != psutil.STATUS_ZOMBIE)
        return [child for child in alive if self.location in child.cmdline()]


@pytest.fixture
def make_site(request, tmp_path):
    with ExitStack() as stack:

        def make(dialect):
            site = Site(dialect, request, tmp_path)
            stack.enter_context(site.opened)
            return site

        yield make


@pytest.fixture(params=ENGINES)
def site(request, make_site):
    return make_site(request.param)


@pytest.fixture(params=ENGINES[2:])
def server_site(request, make_site):
    return make_site(request.param)
