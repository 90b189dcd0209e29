import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import zasql
from tests.pets import PETS, writer
from tests.servers import PASSWORD, free_port
from zasql.core.errors import DatabaseError, InputError
from zasql.core.lessons import Entry, Label, Proposal
from zasql.memory import log as log_module


def log_of(database, **settings):
    with zasql.connect(database, **settings) as db:
        return db.workspace.log


def test_machines_share_a_log_and_databases_do_not(storage, pets, make_sqlite, tmp_path):
    with zasql.connect(pets, writer("SELECT 1")) as db:
        answer = db.ask("Nul \0, half \ud800 and 100%: of :what?")
    here, there = log_of(pets), log_of(pets, home=tmp_path / "elsewhere")
    other = log_of(make_sqlite(PETS))
    there.judge(answer.id, "No.")
    there.keep(Label, {"z": Label("1"), "a": Label("2")})
    here.keep(Label, {"m": Label("3"), "z": Label("4")})
    other.keep(Label, {}, only=True)

    assert [it.question for it in here.lessons()] == ["Nul \0, half ? and 100%: of :what?"]
    assert here.was_called_wrong("SELECT 1", lambda question: True)
    assert [it.signature for it in there.notes(Label).values()] == ["4", "2", "3"]
    assert (other.lessons(), other.notes(Label)) == ([], {})
    for log, answer_id in ((other, answer.id), (here, "\0")):
        with pytest.raises(InputError, match="no answer"):
            log.judge(answer_id)


def test_writers_that_start_at_once_lose_nothing(storage, pets):
    logs = [log_of(pets) for _ in range(6)]

    def write(number):
        logs[number].add([Entry(f"own{number}", "?", verdict="wrong"), Entry("same", "?")])
        logs[number].judge("same", *["A comment."] * (number == 0), sql="SELECT 2" * (number == 1))

    with ThreadPoolExecutor(len(logs)) as pool:
        list(pool.map(write, range(len(logs))))
    *own, same = sorted(logs[0].lessons(), key=lambda it: it.id)
    assert (len(own), same.comment, same.right_sql) == (6, "A comment.", "SELECT 2")


def test_retention_is_bounded_and_spares_the_owners_feedback(storage, pets, monkeypatch):
    monkeypatch.setattr(log_module, "MOST_UNJUDGED", 2)
    monkeypatch.setattr(log_module, "MOST_LESSONS", 2)
    log, now = log_of(pets), time.time()
    log.add([Entry("ancient", "?", time=0), Entry("owner's", "?", verdict="wrong", time=0)])
    for number in range(3):
        log.add([Entry(f"new{number}", "?", time=now - 9 + number)])
        log.keep(Label, {f"caller's{number}": Label()})
        log.add([Entry(f"caller's{number}", "?", verdict="wrong", trusted=False)])
    log.judge("new1")
    for gone in ("ancient", "new0"):
        with pytest.raises(InputError, match="no answer"):
            log.judge(gone)
    assert [entry.id for entry in log.lessons()] == ["owner's", "caller's1", "caller's2", "new1"]
    assert list(log.notes(Label)) == ["caller's1", "caller's2"]


def test_a_new_machine_purges_what_it_hides(storage, pets, tmp_path):
    log = log_of(pets)
    log.add(
        [Entry(sql, "Salary?", sql=f"SELECT {sql}", verdict="wrong") for sql in ("salary", "1")]
    )
    log.keep(Label, {"note": Label("owners.salary")})
    log_of(pets, home=tmp_path / "elsewhere", hide="salary")
    assert ([it.id for it in log.lessons()], log.notes(Label)) == (["1"], {})


def test_what_is_logged_later_by_one_who_hides_less_is_not_read(storage, pets):
    hiding, showing = log_of(pets, hide="salary"), log_of(pets)
    showing.add([Entry(sql, "?", sql=f"SELECT {sql}", verdict="wrong") for sql in ("salary", "1")])
    assert [entry.id for entry in hiding.lessons()] == ["1"]


def test_our_own_labels_are_not_taken_for_hidden_names(make_sqlite):
    exams = make_sqlite("CREATE TABLE exams (id INT, wrong INT, pending INT)")
    log = log_of(exams)
    log.add([Entry("a", "?", verdict="wrong")])
    log.keep(Proposal, {"p": Proposal("p", "A rule.", "", "", ())})
    log_of(exams, hide="wrong,pending")
    assert (len(log.lessons()), list(log.notes(Proposal))) == (1, ["p"])


def test_a_later_format_is_left_alone(storage, pets):
    log = log_of(pets)
    with log.storage.transaction() as run:
        run("UPDATE zasql_format SET version = version + 1")
    with pytest.raises(InputError, match="newer zasql"):
        log.add([Entry("a", "?")])


def test_the_database_itself_is_refused_by_any_name(pets, postgres_server, tmp_path):
    (tmp_path / "link").symlink_to(pets)
    url = postgres_server.create("asked_about", "CREATE TABLE t (x int)")
    alias = url.replace("127.0.0.1", "localhost").replace("postgresql", "postgresql+psycopg")
    for database, storage in ((pets, "sqlite:///link"), (url, alias)):
        with pytest.raises(InputError, match="never writes") as refusal:
            zasql.connect(database, storage=storage, hide="salary,x")
        assert PASSWORD not in str(refusal.value)
    tables = "SELECT tablename FROM pg_tables WHERE schemaname = 'public'"
    assert postgres_server.execute("asked_about", tables) == [("t",)]


def test_no_message_shows_the_password(pets, postgres_server):
    postgres_server.execute(None, "CREATE ROLE may_not_create LOGIN PASSWORD 's3cret'")
    for url, cause in (
        (f"postgresql://me:s3cret@127.0.0.1:{free_port()}/x", "refused"),
        (postgres_server.url("postgres", password="s3cret"), "authentication failed"),
        (postgres_server.url("postgres", "may_not_create", "s3cret"), "permission denied"),
        ("postgresql://me:s3cret@s3cret@127.0.0.1/x", "%40"),
        ("mysql://me:s3cret@127.0.0.1/x", "should look like"),
        ("password=s3cret", "should look like"),
    ):
        for use in (lambda db: db.workspace.log.lessons(), lambda db: db.conversation().turns()):
            with (
                pytest.raises((InputError, DatabaseError), match=cause) as failure,
                zasql.connect(pets, storage=url) as db,
            ):
                assert "s3cret" not in repr(db.settings)
                use(db)
            assert "s3cret" not in str(failure.value)
            assert "\n" not in str(failure.value)


def test_checking_a_query_loads_no_storage(pets):
    script = (
        "import sys, zasql; zasql.connect(sys.argv[1], hide='salary').check('SELECT 1');"
        "print(*{'sqlalchemy', 'langgraph', 'aiosqlite', 'chromadb'} & set(sys.modules), end='')"
    )
    assert subprocess.check_output([sys.executable, "-c", script, pets]) == b""
