import sqlite3
import traceback
from contextlib import closing
from pathlib import Path

import pytest

from tests.servers import PASSWORD, free_port
from zasql.core.errors import DatabaseError, ZasqlError
from zasql.core.settings import Settings
from zasql.database.database import Database
from zasql.database.engines import base

TABLE = "CREATE TABLE t (a INTEGER); INSERT INTO t VALUES (1);"


def failure(location):
    with pytest.raises(ZasqlError) as caught:
        Database(location, Settings()).catalog()
    assert "\n" not in str(caught.value)
    assert "hunter2" not in "".join(traceback.format_exception(caught.value))
    return str(caught.value)


@pytest.mark.parametrize(
    ("location", "cause"),
    [
        ("missing.db", "No such file"),
        ("sqlite:///missing.db", "No such file"),
        ("notes.txt", "not a SQLite or DuckDB file"),
        ("cut.db", "Cannot read cut.db"),
        (".", "not a SQLite or DuckDB file"),
        ("sqlite://", "would be empty"),
        ("oracle://u:hunter2@127.0.0.1/x", "cannot enforce read-only on oracle"),
        ("postgresql://u:hunter2@127.0.0.1:port/x", "Cannot read the URL"),
        ("postgresql://u:a@hunter2@127.0.0.1/x", "%40"),
        ("postgresql:/u:hunter2@127.0.0.1/x", "neither a file nor a URL"),
        ("postgres://u:hunter2@127.0.0.1:{port}/x", "Connection refused"),
        ("postgresql://u@127.0.0.1:{port}/x?password=hunter2", "Connection refused"),
        ("mariadb://u:hunter2@127.0.0.1:{port}/x", "Connection refused"),
        ("mysql://u:hunter2@127.0.0.1:{port}/x?colour=red", "colour"),
    ],
)
def test_a_bad_location_is_named_in_one_line(tmp_path, location, cause):
    Path("notes.txt").write_text("Not a database, though long enough to be one.")
    Path("cut.db").write_bytes(b"SQLite format 3\0" + b"\xff" * 200)
    assert cause in failure(location.format(port=free_port()))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["cut.db", "notes.txt"]


def test_a_missing_driver_names_its_install_command(monkeypatch):
    monkeypatch.setattr(base, "find_spec", lambda module: None)
    assert 'pip install ".[postgres]"' in failure(f"postgresql://127.0.0.1:{free_port()}/x")


def test_a_wrong_password_is_named_but_not_shown(server_site):
    message = failure(server_site.server.url(server_site.name, password="hunter2"))
    assert "password" in message


def test_identity_survives_a_changed_url(site, make_site):
    database = site.open(TABLE)
    if site.server:
        other = site.location.replace("://", "+another_driver://") + "?connect_timeout=5"
    else:
        other = site.folder / "link"
        other.symlink_to(site.location)
    assert site.open(location=other).identity == database.identity
    assert make_site(site.dialect).open(TABLE).identity != database.identity
    assert PASSWORD not in database.identity + database.label + database.role


def test_it_reconnects_after_a_restart(server_site):
    database = server_site.open(TABLE)
    database.run("SELECT a FROM t")
    server_site.server.stop()
    server_site.server.start()
    assert database.run("SELECT a FROM t").rows == ((1,),)


def test_a_file_that_was_replaced_or_removed_is_noticed(make_sqlite):
    path = make_sqlite(TABLE, "odd #name? 100%.db")
    with closing(Database(path, Settings())) as database:
        database.run("SELECT a FROM t")
        make_sqlite("CREATE TABLE u (b); INSERT INTO u VALUES (2)").replace(path)
        assert database.run("SELECT b FROM u").rows == ((2,),)
        path.unlink()
        with pytest.raises(DatabaseError, match="No such file"):
            database.run("SELECT b FROM u")


def test_a_wal_database_is_read_live_and_gains_no_files(make_site):
    site = make_site("sqlite")
    database = site.open(f"PRAGMA journal_mode = WAL; {TABLE}")
    assert database.run("SELECT count(*) FROM t").rows == ((1,),)
    assert list(site.folder.iterdir()) == [Path(site.location)]
    with closing(sqlite3.connect(site.location, isolation_level=None)) as writer:
        writer.execute("INSERT INTO t VALUES (2)")
        assert database.run("SELECT count(*) FROM t").rows == ((2,),)
