import os
import sqlite3
from contextlib import closing

import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("quick")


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
