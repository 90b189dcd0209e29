import itertools

import pytest

import zasql
from tests.mock_openai import MockOpenAI, completion, error
from tests.pets import fenced, writer
from zasql.core.usage import estimate_tokens
from zasql.models.scripted import ScriptedModel

QUESTION = "What do the invoices add up to?"
ANSWER = "SELECT sum(zq_amt) FROM zq_ledger"


@pytest.fixture
def ask(make_sqlite, monkeypatch):
    """Asks a database of 61 tables, where words lead to every table but the right one."""
    columns = ", ".join(f"field_{n} TEXT" for n in range(12))
    path = make_sqlite(
        "".join(f"CREATE TABLE invoice_part_{n} ({columns});" for n in range(60))
        + "CREATE TABLE zq_ledger (zq_amt INTEGER); INSERT INTO zq_ledger VALUES (40), (2);"
    )

    def ask(explore, **settings):
        def respond(body):
            if body.get("tools"):
                return explore(body["messages"])
            seen = "zq_amt" in body["messages"][-1]["content"]
            return fenced(ANSWER if seen else "SELECT sum(amount) FROM zq_ledger")

        with MockOpenAI(respond) as server:
            monkeypatch.setenv("OPENAI_BASE_URL", server.url)
            with zasql.connect(
                path, "any", schema_tokens=2000, descriptions=False, **settings
            ) as db:
                return db.ask(QUESTION), server.requests

    return ask


def tool_results(messages):
    return [message["content"] for message in messages if message["role"] == "tool"]


def test_the_agent_calls_tools_to_find_a_missing_table(ask):
    def explore(messages):
        match tool_results(messages):
            case []:
                return completion(calls=[("find_tables", {"words": "ledger"})])
            case [found]:
                table = found.partition("(")[0]
                sample = ("sample_values", {"table": table, "column": "zq_amt"})
                return completion(calls=[("describe_table", {"table": table}), sample])
        return "Done"

    answer, requests = ask(explore, max_repairs=0)
    assert answer.rows == [[42]]
    assert sorted(tool_results(requests[2]["messages"])[-1].split(", ")) == ["2", "40"]


def test_the_verifier_sends_it_back_for_a_table_that_was_only_named(ask):
    answer, requests = ask(lambda messages: "Done")
    assert (answer.rows, answer.samples) == ([[42]], 4)
    assert "zq_ledger" in requests[1]["messages"][0]["content"]


def test_malformed_calls_get_errors_back(ask):
    bad = [
        ("describe_table", '{"table": '),
        ("describe_table", {"name": "zq_ledger"}),
        ("describe_table", {"table": ["zq_ledger"]}),
        ("describe_table", {"table": "nowhere"}),
        ("sample_values", {"table": "zq_ledger", "column": "nothing"}),
        ("drop_table", {"table": "zq_ledger"}),
    ]
    answer, requests = ask(lambda sent: "Done" if tool_results(sent) else completion(calls=bad))
    assert [result[:5] for result in tool_results(requests[1]["messages"])] == ["Error"] * len(bad)
    assert answer.rows == [[42]]


def test_endless_calls_are_cut_off(ask):
    numbers = itertools.count()

    def explore(messages):
        return completion(
            calls=[("find_tables", {"words": f"x{next(numbers)}"}) for _ in range(99)]
        )

    answer, requests = ask(explore)
    assert answer.rows == [[42]]
    assert sum("tools" in request for request in requests) == 10  # five turns on each visit


def test_the_schema_stays_within_its_budget(ask):
    answer, _ = ask(lambda messages: "Done")
    shown = [part.partition("</schema>")[0] for part in answer.prompt.split("<schema>\n")[1:]]
    assert 1000 < sum(map(estimate_tokens, shown)) <= 2020


def test_a_failure_while_exploring_does_not_end_the_question(ask):
    assert ask(lambda messages: error(400, "Content filtered."))[0].rows == [[42]]


def test_one_very_wide_table_sheds_its_values_to_fit(make_sqlite):
    columns = [f"c{n}" for n in range(400)]
    rows = (", ".join(f"'{'long text ' * 5}{n}'" for _ in columns) for n in range(10))
    path = make_sqlite(
        f"CREATE TABLE t ({', '.join(columns)}); INSERT INTO t VALUES ({'), ('.join(rows)});"
    )
    with zasql.connect(path, writer("SELECT 1"), match_values=False) as db:
        prompt = db.ask("One?").prompt
    assert "c399" in prompt
    assert estimate_tokens(prompt) < 16_000


def test_a_table_that_the_generator_asks_for_is_shown(make_sqlite):
    path = make_sqlite("".join(f"CREATE TABLE x{n}q (a{n}, b, c, d);" for n in range(60)))
    model = ScriptedModel(
        lambda sent: "SELECT 1" if "a57" in sent[-1].text else "UNANSWERABLE: I need x57q."
    )
    with zasql.connect(
        path, model, schema_tokens=300, descriptions=False, schema_tools=False
    ) as db:
        assert db.ask("How many?").rows == [[1]]
