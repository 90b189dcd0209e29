import json

from click.testing import CliRunner

from tests.mock_openai import MockOpenAI, error
from tests.servers import PASSWORD
from zasql.interfaces.cli import main

USERS = "CREATE TABLE users (name TEXT, password TEXT); INSERT INTO users VALUES ('Ann', 'x')"


def doctor(*arguments):
    done = CliRunner().invoke(main, ["doctor", "--json", *map(str, arguments)])
    checks = json.loads(done.stdout)["checks"]
    return done.exit_code, "\n".join(f"{it['status']}: {it['message']}" for it in checks)


def test_it_names_what_is_hidden_and_a_pattern_that_hides_nothing(make_sqlite):
    status, report = doctor(make_sqlite(USERS), "--hide", "users.nmae", "--hide", "name")
    assert status == 1
    assert "warning: The hide pattern 'users.nmae' matches nothing" in report
    assert "'name'" not in report
    assert "failed: This role and these settings show no table" in report
    assert doctor(make_sqlite(""))[0] == 0
    assert "ok: users.password." in doctor(make_sqlite(""))[1]


def test_it_reports_the_database_and_the_key_together(monkeypatch):
    with MockOpenAI(lambda body: error(401, "no")) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        status, report = doctor("missing.db", "--model", "some-model")
    assert status == 1
    assert "failed: Cannot read missing.db" in report
    assert "OPENAI_API_KEY" in report


def test_it_warns_of_an_administrator_and_sends_no_stored_value(postgres_server, monkeypatch):
    with MockOpenAI(lambda body: "OK") as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        status, report = doctor(postgres_server.create("doctor", USERS), "--model", "some-model")
    assert status == 0
    assert "warning: The role may administer the server" in report
    assert PASSWORD not in report
    sent = json.dumps(server.requests)
    assert "CREATE TABLE users" in sent
    assert "Ann" not in sent
