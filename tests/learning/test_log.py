import json
import os
import random
import signal
import time
from itertools import count

import pytest
from click.testing import CliRunner

import zasql
from tests.pets import writer
from zasql.core.errors import InputError
from zasql.core.lessons import Entry
from zasql.interfaces.cli import main
from zasql.memory.log import Log
from zasql.memory.rulebook.file import Rulebook
from zasql.memory.storage import FileStorage


def test_what_counts_as_a_failure(pets):
    two_minds = [f"SELECT {n % 2 + 1}" for n in range(4)]
    with zasql.connect(pets, writer("SELECT 1")) as db:
        db.ask("Unjudged?")
        db.ask("Right?").feedback(right=True)
        db.ask("Wrong?").feedback("It should be two.")
    for question, model in (("Broken?", writer("SELECT x")), ("Split?", writer(*two_minds))):
        with zasql.connect(pets, model, max_samples=4) as db:
            db.ask(question)
    taught = {entry.question: entry.is_failure for entry in db.workspace.log.lessons()}
    assert taught == {"Right?": False, "Wrong?": True, "Broken?": True, "Split?": True}


def test_eval_logs_only_when_asked(pets, tmp_path):
    rows = [
        {"question": f"{n}?", "query": "SELECT 1", "candidates": [f"SELECT {n}"]} for n in (1, 2)
    ]
    (tmp_path / "set.json").write_text(json.dumps(rows))
    with zasql.connect(pets) as db:
        for flags, verdicts in (([], []), (["--log-failures"], ["right", "wrong"])):
            CliRunner().invoke(
                main, ["eval", "set.json", "--databases", str(pets), "--replay", *flags]
            )
            assert sorted(entry.verdict for entry in db.workspace.log.lessons()) == verdicts


def test_hiding_a_column_purges_the_log_of_it(pets):
    with zasql.connect(pets, writer("SELECT 1")) as db:
        db.ask("Who?").feedback(sql="SELECT name FROM owners\nWHERE\nsalary = 98765")
        db.ask("Which?").feedback("No.")
    with zasql.connect(pets, writer("SELECT 1"), hide="salary") as db:
        assert [entry.question for entry in db.workspace.log.lessons()] == ["Which?"]
        assert b"98765" not in db.workspace.log.storage.path.read_bytes()
        with pytest.raises(InputError, match="hidden"):
            db.ask("Who?").feedback("Use the Salary.")


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_fifty_kills_lose_nothing_that_was_acknowledged(tmp_path):
    log = Log(FileStorage(tmp_path / "log.sqlite"))
    rulebook = Rulebook(tmp_path / "rules.yaml", tmp_path / "history")
    with rulebook.changing("start") as document:
        document["definitions"] = {"last": "none"}
    log.lessons()

    def write_for_ever(name, acknowledge):
        for key in (f"{name}-{n}" for n in count()):
            log.add([Entry(key, "?")])
            log.judge(key, "Wrong.")
            os.write(acknowledge, f"{key} ".encode())
            with rulebook.changing(key) as document:
                document["definitions"]["last"] = key

    moments, acknowledged = random.Random(0), set()
    for turn in range(25):
        reading, writing = os.pipe()
        writers = []
        for name in (f"a{turn}", f"b{turn}"):
            if not (pid := os.fork()):
                try:
                    write_for_ever(name, writing)
                finally:
                    os._exit(1)
            writers.append(pid)
        os.close(writing)
        with os.fdopen(reading) as pipe:
            first = pipe.read(1)
            for pid in writers:
                time.sleep(moments.uniform(0, 0.03))
                os.kill(pid, signal.SIGKILL)
                assert os.waitpid(pid, 0)[1] == signal.SIGKILL  # it had not failed by itself
            acknowledged.update((first + pipe.read()).split())
        assert acknowledged <= {entry.id for entry in log.lessons()}
        assert rulebook.read().definitions["last"]
        assert rulebook.history()
    assert len(acknowledged) >= 25


def test_a_correction_adds_to_a_comment(pets):
    with zasql.connect(pets, writer("SELECT 1")) as db:
        answer = db.ask("Two?")
        answer.feedback("Too few.")
        answer.feedback(sql="SELECT 2")
    [entry] = db.workspace.log.lessons()
    assert (entry.comment, entry.right_sql) == ("Too few.", "SELECT 2")
