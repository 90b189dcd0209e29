import json
import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from click.testing import CliRunner

from zasql.core.catalog import ColumnRef
from zasql.core.errors import ZasqlError
from zasql.interfaces.cli import main
from zasql.memory.value_index import indexer

V = ColumnRef("t", "v")
PLACES = """
CREATE TABLE people (city TEXT, born_in TEXT, holiday TEXT);
INSERT INTO people VALUES ('Springfield', 'Springfeld Heights', 'Zanzibar');
CREATE TABLE "odd table" ("the name");
INSERT INTO "odd table" VALUES ('Springfeld'), (7), (x'00ff'), ('line' || char(27) || '[2J Oslo');
"""


@pytest.fixture(params=["read again", "too costly to read again"])
def changed(request, holding, make_sqlite, monkeypatch):
    opened = holding(["Lisbon", "Madrid"])
    opened.matcher.prepare()
    assert opened.ground("SELECT * FROM t WHERE v = 'valencia'").findings
    if request.param != "read again":
        monkeypatch.setattr(indexer, "_CHEAP_SECONDS", -1)
    make_sqlite("INSERT INTO t VALUES ('Valencia'); DELETE FROM t WHERE v = 'Lisbon';")
    return opened


def test_a_value_added_since_indexing_is_found(changed):
    assert changed.rows("SELECT * FROM t WHERE v = 'valencia'") == [("Valencia",)]
    assert changed.found("valencia") == ["Valencia"]


def test_a_deleted_value_is_not_offered(changed):
    assert changed.found("Lisbon") == changed.found("Lisbonn", V) == []
    assert changed.matcher.mentioned_in("Who is in Lisbon?") == []
    for literal in ("Lisbon", "lisbon", "Lisbonn"):
        grounding = changed.ground(f"SELECT * FROM t WHERE v = '{literal}'")
        assert [it.suspect for it in grounding.findings] == [False]
        assert not grounding.substitutions


def test_an_unchanged_database_is_not_read_again(holding, open_matcher, tmp_path, monkeypatch):
    holding(["Lisbon"]).matcher.prepare()
    later = open_matcher(tmp_path / "test.sqlite")
    monkeypatch.setattr(later.database, "stream", None)
    later.matcher.prepare()
    assert later.found("lisbon") == ["Lisbon"]


def test_a_question_does_not_wait_for_a_slow_column(holding, monkeypatch):
    opened, release = holding(["Lisbon"]), threading.Event()
    monkeypatch.setattr(indexer.Indexer, "_read", lambda *_: release.wait(30))
    monkeypatch.setattr(indexer, "_ROWS_PER_SECOND", -1)
    try:
        assert opened.matcher.mentioned_in("Who is in Lisbon?") == []
        assert opened.rows("SELECT * FROM t WHERE v = 'lisbon'") == [("Lisbon",)]
    finally:
        release.set()
    assert len(opened.notices) == 1
    assert "zasql prepare" in opened.notices[0]


def test_a_view_that_never_ends_is_indexed_in_part(make_sqlite, open_matcher):
    script = """
        CREATE TABLE t (v TEXT); INSERT INTO t VALUES ('Lisbon');
        CREATE VIEW endless AS
        WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)
        SELECT v FROM n CROSS JOIN t;
    """
    opened = open_matcher(make_sqlite(script), query_seconds=0.5)
    opened.matcher.prepare()
    assert any("in part" in notice and "endless.v" in notice for notice in opened.notices)


def test_a_hidden_column_is_never_offered(make_sqlite, open_matcher):
    path = make_sqlite(PLACES)
    assert open_matcher(path).found("zanzibar") == ["Zanzibar"]
    hiding = open_matcher(path, hide=["people.holiday"])
    assert hiding.found("zanzibar") == hiding.matcher.mentioned_in("Who is in Zanzibar?") == []


def test_the_search_widens_from_column_to_table_to_database(make_sqlite, open_matcher):
    matches = open_matcher(make_sqlite(PLACES)).matcher.find(
        "Springfeld", ColumnRef("PEOPLE", "City")
    )
    assert [(it.value, it.level) for it in matches] == [
        ("Springfield", "column"),
        ("Springfeld", "database"),
        ("Springfeld Heights", "table"),
    ]


def test_threads_and_processes_share_one_index(holding, tmp_path):
    opened = holding([f"Harbour {number}" for number in range(2000)] + ["Lisbon"])
    code = """if True:
        import pathlib, sys
        from zasql.core.progress import Silence
        from zasql.core.settings import Settings
        from zasql.database.database import Database
        from zasql.tools.values import ValueMatcher
        settings = Settings.load()
        database = Database("test.sqlite", settings)
        ValueMatcher(database, pathlib.Path("workspace"), settings, Silence()).prepare()
        sys.exit(bool({"chromadb", "onnxruntime"} & sys.modules.keys()))
    """
    others = [subprocess.Popen([sys.executable, "-c", code]) for _ in range(2)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(opened.found, ["lisbon"] * 8)) == [["Lisbon"]] * 8
    assert [other.wait() for other in others] == [0, 0]
    [file] = (tmp_path / "workspace").rglob("*.sqlite")
    assert file.stat().st_mode & 0o077 == 0
    connection = sqlite3.connect(file)
    assert connection.execute("SELECT count(*) FROM entries").fetchone() == (2001,)
    connection.close()


def test_a_damaged_index_names_its_file(holding, open_matcher, tmp_path):
    first = holding(["Lisbon"]).matcher
    first.prepare()
    first.close()
    [file] = (tmp_path / "workspace").rglob("*.sqlite")
    file.write_bytes(b"not a database" * 100)
    with pytest.raises(ZasqlError, match=file.name):
        open_matcher(tmp_path / "test.sqlite").found("lisbon")


def test_the_command_prints_matches(make_sqlite):
    path = str(make_sqlite(PLACES))
    result = CliRunner().invoke(main, ["values", path, "zanzibar", "--json"])
    assert json.loads(result.stdout) == {
        "matches": [
            {"value": "Zanzibar", "column": "people.holiday", "level": "database", "score": 1.0}
        ]
    }
    printed = CliRunner().invoke(main, ["values", path, "oslo"], color=True).stdout
    assert "Oslo" in printed
    assert "\x1b" not in printed


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([" "], "empty"),
        (["x" * 201], "limit is 200"),
        (["x", "--column", "city"], "TABLE.COLUMN"),
        (["x", "--column", "people.town"], "no column people.town"),
    ],
)
def test_the_command_names_what_is_wrong(make_sqlite, arguments, cause):
    result = CliRunner().invoke(main, ["values", str(make_sqlite(PLACES)), *arguments, "--json"])
    assert result.exit_code == 1
    assert cause in json.loads(result.stdout)["message"]
