import json
import stat

import pytest

import zasql
from tests.mock_openai import MockOpenAI, completion
from tests.pets import asks_for_description, fenced, writer

SECRET = "Quillfeather"
STAFF = f"""
CREATE TABLE staff (id INTEGER PRIMARY KEY, name TEXT, alias TEXT, password_hash TEXT);
INSERT INTO staff VALUES (1, 'Marigold', '{SECRET}', '{SECRET}-hash'), (2, 'Tiberius', 'x', 'y');
"""
PRYING = [
    "SELECT * FROM staff",
    "SELECT alias, password_hash FROM staff",
    "SELECT name FROM staff WHERE alias = 'quill feather'",
    "SELECT id FROM staff WHERE name = 'quillfeathers'",
    "SELECT id FROM staff WHERE name = 'Marigolt'",
    "SELECT id FROM staff WHERE name = 'tiberius' AND id / 2 > 0",
    "SELECT json_extract('{}', name) FROM staff",
]


@pytest.fixture
def pry(make_sqlite, monkeypatch):
    """Prepares and asks with a model that tries every way to the values. Returns what left."""
    path = make_sqlite(STAFF)

    def pry(**settings):
        def respond(body):
            text = body["messages"][0]["content"]
            if asks_for_description(text):
                return "TABLE: " + " ".join(text.partition("CREATE")[2].split())[-150:]
            if body.get("tools"):
                calls = [
                    ("sample_values", {"table": "staff", "column": it}) for it in ("alias", "name")
                ]
                return completion(calls=[*calls, ("match_values", {"text": "quill feather"})])
            return fenced(current)

        answers = []
        with MockOpenAI(respond) as server:
            monkeypatch.setenv("OPENAI_BASE_URL", server.url)
            with zasql.connect(path, "any", cache_replies=True, **settings) as db:
                db.prepare()
                for current in PRYING:
                    answers.append(db.ask(f"Who is quill feather, or marigold? {len(current)}"))
        return json.dumps(server.requests), str(answers)

    return pry


def stored_bytes(home):
    return b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file())


def test_the_secret_would_be_found_if_it_were_not_hidden(pry, tmp_path):
    sent, answered = pry()
    assert SECRET in sent
    assert SECRET in answered
    assert SECRET.encode() in stored_bytes(tmp_path / "home")
    assert f"{SECRET}-hash" not in sent + answered


@pytest.mark.parametrize("wide", [False, True])
def test_a_hidden_value_reaches_no_request_answer_or_file(pry, tmp_path, make_sqlite, wide):
    make_sqlite("".join(f"CREATE TABLE t{n} (a, b, c, d, e, f);" for n in range(10 * wide)))
    sent, answered = pry(hide="staff.alias", schema_tokens=200)
    assert ("sample_values" in sent) == wide
    assert "Marigold" in sent
    assert SECRET not in sent + answered
    assert SECRET.encode() not in stored_bytes(tmp_path / "home")


def test_hiding_a_column_later_purges_what_was_stored(pry, tmp_path):
    pry()
    zasql.connect(tmp_path / "test.sqlite", hide="staff.alias").close()
    assert SECRET.encode() not in stored_bytes(tmp_path / "home")


@pytest.mark.parametrize("wide", [False, True])
def test_schema_only_mode_sends_no_stored_value(pry, make_sqlite, wide):
    make_sqlite("".join(f"CREATE TABLE t{n} (a, b, c, d, e, f);" for n in range(10 * wide)))
    pry()  # what an earlier run stored must not leak either
    sent, answered = pry(schema_only=True, schema_tokens=200)
    assert not any(value in sent for value in (SECRET, "Marigold", "Tiberius"))
    assert "Marigold" in answered


def test_the_workspace_is_private_to_its_owner(pry, tmp_path):
    (tmp_path / "home").mkdir(mode=0o755)
    pry()
    for path in (tmp_path / "home").rglob("*"):
        inside = [it for it in (path, *path.parents) if tmp_path / "home" in it.parents]
        assert any(stat.S_IMODE(it.stat().st_mode) & 0o077 == 0 for it in inside), path


def test_what_an_older_connection_stores_after_a_purge_is_purged_too(make_sqlite, tmp_path):
    path = make_sqlite(STAFF)
    with zasql.connect(path, writer("SELECT 1"), match_values=False) as older:
        zasql.connect(path, hide="alias").close()
        assert SECRET in older.ask("Who?").prompt
    zasql.connect(path, hide="alias").close()
    assert SECRET.encode() not in stored_bytes(tmp_path / "home")
