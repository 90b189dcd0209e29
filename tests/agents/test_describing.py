import threading
from dataclasses import replace

import pytest

import zasql
from tests.mock_openai import MockOpenAI
from tests.pets import asks_for_description, fenced, writer
from zasql.agents import catch_up
from zasql.core.errors import BudgetError
from zasql.core.progress import Silence
from zasql.models.panel import open_panel
from zasql.models.scripted import ScriptedModel


def prepare(path, model, **settings):
    with zasql.connect(path, model, **settings) as db:
        return db.prepare()


def test_only_tables_that_changed_are_described_again(pets, make_sqlite):
    assert prepare(pets, writer("")).described == 2
    make_sqlite("INSERT INTO pets (name) VALUES ('Kit')", pets.name)
    assert prepare(pets, writer("")).described == 0
    make_sqlite("ALTER TABLE pets ADD COLUMN age INTEGER", pets.name)
    assert prepare(pets, writer("")).described == 1


def test_prepare_takes_in_new_values(pets, make_sqlite):
    prepare(pets, writer(""))
    make_sqlite("INSERT INTO pets (kind) VALUES ('axolotl')", pets.name)
    prepare(pets, writer(""))
    with zasql.connect(pets, writer("SELECT 1")) as db:
        assert "'axolotl'" in db.ask("What kinds are there?").prompt


def test_a_job_shows_its_estimate_stops_at_its_budget_and_resumes(make_sqlite, capsys):
    path = make_sqlite("".join(f"CREATE TABLE t{n} (name TEXT);" for n in range(12)))
    with pytest.raises(BudgetError, match="job_tokens"):
        prepare(path, writer(""), job_tokens=1000)
    assert "Describing 12 tables" in capsys.readouterr().err
    assert 0 < prepare(path, writer("")).described < 12


def test_a_question_does_not_wait_for_slow_descriptions(pets, monkeypatch):
    monkeypatch.setattr(catch_up, "_WAIT_SECONDS", 0.05)
    released = threading.Event()

    def respond(body):
        if asks_for_description(body["messages"][0]["content"]):
            released.wait(30)
            return "TABLE: worth the wait"
        return fenced("SELECT 1")

    with MockOpenAI(respond) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        with zasql.connect(pets, "any") as db:
            assert "worth the wait" not in db.ask("One?").prompt
            released.set()
            assert any("worth the wait" in db.ask("One?").prompt for _ in range(100))


def test_a_local_model_answers_first_and_describes_afterwards(pets):
    script = writer("SELECT 1", delay=0.05)
    [model] = open_panel([script], zasql.Settings(), Silence())
    model._endpoint.profile = replace(model.profile, local=True)
    prompts = []
    for _ in range(3):
        with zasql.connect(pets, model) as db:
            prompts.append(db.ask("One?").prompt)
    assert [asks_for_description(it) for it in script.prompts[:3]] == [False, False, True]
    assert [it.count("one row for each thing") for it in prompts][::2] == [0, 2]


def test_an_empty_reply_is_no_description_and_markdown_is_one(pets):
    prepare(pets, ScriptedModel(""))
    assert prepare(pets, ScriptedModel("**TABLE:** Bold words\n- `name`: Plain")).described == 2
    with zasql.connect(pets, writer("SELECT 1")) as db:
        prompt = db.ask("One?").prompt
    assert ("-- Bold words" in prompt, "name TEXT, -- Plain." in prompt) == (True, True)


def test_a_list_of_all_values_is_never_out_of_date(pets, make_sqlite):
    with zasql.connect(pets, writer("SELECT 1"), descriptions=False) as db:
        db.ask("One?")
        make_sqlite("INSERT INTO pets (kind) VALUES ('axolotl')", pets.name)
        [line] = [it for it in db.ask("One?").prompt.splitlines() if it.startswith("  kind")]
    assert "'axolotl'" in line or "All values" not in line


def test_a_new_credential_column_costs_only_its_own_table(pets, make_sqlite):
    prepare(pets, writer(""))
    make_sqlite("CREATE TABLE keys (id INTEGER, api_token TEXT)", pets.name)
    assert prepare(pets, writer("")).described == 1
