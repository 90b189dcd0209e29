import os
import signal
import sqlite3
from contextlib import closing

import pytest
from hypothesis import settings

from tests.servers import ChromaServer, MariaDBServer, NotInstalledError, PostgresServer

settings.register_profile("quick", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("quick")

# A shell starts background jobs with Ctrl-C ignored, and tests of Ctrl-C would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def private_environment(monkeypatch, tmp_path):
    """No test sees the developer's settings, keys or workspaces."""
    for name in list(os.environ):
        if name.startswith(("ZASQL_", "OPENAI_", "AZURE_OPENAI_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("ZASQL_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("ZASQL_EMBEDDER", "none")
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def make_sqlite(tmp_path):
    """Runs a script in a SQLite file, new or not, and returns the file's path."""

    def make(script, name="test.sqlite"):
        path = tmp_path / name
        with closing(sqlite3.connect(path)) as connection:
            connection.executescript(script)
        return path

    return make


@pytest.fixture
def pets(make_sqlite):
    from tests.pets import PETS

    return make_sqlite(PETS, "pets.sqlite")


def _serve(kind):
    try:
        with kind() as server:
            yield server
    except NotInstalledError as error:
        if os.environ.get("FAIL_IF_SKIPPED") == "1":
            pytest.fail(str(error))
        pytest.skip(str(error))


@pytest.fixture(scope="session")
def postgres_server():
    yield from _serve(PostgresServer)


@pytest.fixture(scope="session")
def mysql_server():
    yield from _serve(MariaDBServer)


@pytest.fixture
def chroma_server():
    yield from _serve(ChromaServer)
