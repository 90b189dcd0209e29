import json
from contextlib import ExitStack

import pytest
from hypothesis import given
from hypothesis import strategies as st
from langchain.agents import create_agent
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage

import zasql
from tests.pets import sql_prompts, writer
from zasql.core.answer import Answer
from zasql.interfaces.toolbox.outputs import MAX_BYTES, Result

IN_LISBON = "SELECT name FROM owners WHERE city = 'lisbon' ORDER BY id"


class Tools:
    """Calls a tool as an agent would. An error comes back as its text."""

    def __init__(self, db, **options):
        self.db = db
        self.by_name = {tool.name: tool for tool in zasql.langchain_tools(db, **options)}

    def __call__(self, name, /, **arguments):
        call = {"type": "tool_call", "id": "1", "name": name, "args": arguments}
        message = self.by_name[name].invoke(call)
        return message.text if message.status == "error" else json.loads(message.text)


@pytest.fixture
def open_tools(pets):
    """Unless a model is given, any attempt to start one fails."""
    with ExitStack() as stack:

        def open_(database=pets, model="absent.gguf", **settings):
            return Tools(stack.enter_context(zasql.connect(database, model, **settings)))

        yield open_


class Host(GenericFakeChatModel):
    def bind_tools(self, tools, **options):
        return self


@pytest.mark.parametrize("asynchronous", [False, True])
async def test_an_agent_with_its_own_model(open_tools, asynchronous):
    calls = [
        ("search_schema", {"question": "Who lives in lisbon?"}),
        ("run_sql", {"sql": "SELECT nmae FROM owners"}),
        ("run_sql", {"sql": IN_LISBON}),
    ]
    script = [AIMessage("", tool_calls=[{"name": n, "args": a, "id": n}]) for n, a in calls]
    agent = create_agent(
        Host(messages=iter([*script, "Done."])), zasql.langchain_tools(open_tools().db)
    )
    asked = {"messages": [("user", "Who lives in lisbon?")]}
    state = await agent.ainvoke(asked) if asynchronous else agent.invoke(asked)
    schema, mistake, result = (it for it in state["messages"] if it.type == "tool")
    assert json.loads(schema.text)["values"][0]["value"] == "Lisbon"
    assert (mistake.status, "nmae" in mistake.text) == ("error", True)
    assert json.loads(result.text)["rows"] == [["Rosa"], ["Kenji"]]


def test_the_schema_comes_with_joins_rules_and_dates(open_tools, tmp_path):
    (tmp_path / "rules.yaml").write_text(
        "definitions: {big pet: a dog, rich: a salary over 300}\n"
        "approved: [{question: 'How many pets?', sql: SELECT count(*) FROM pets}]"
    )
    tools = open_tools(rulebook="rules.yaml", hide="salary", today="2025-03-10")
    found = tools("search_schema", question="Big pets bought yesterday")
    assert "REFERENCES owners(id)" in found["tables"][0]
    assert (found["dialect"], found["house_rules"]) == ("sqlite", ["big pet: a dog"])
    assert found["dates"] == ['"yesterday" is 2025-03-09.']
    assert "strftime" in found["general_rules"][-1]
    assert "salary" not in str(found)
    again = tools(
        "search_schema", question="How many pets?", tables=["Owners"], general_rules=False
    )
    assert (len(again["tables"]), again["other_tables"], again["general_rules"]) == (
        1,
        ["pets"],
        [],
    )
    assert again["approved_sql"] == "SELECT count(*) FROM pets"


def test_a_wide_schema_is_bounded(open_tools, make_sqlite):
    columns = ", ".join(f"a_rather_long_column_name_{n} INT" for n in range(900))
    script = "".join(f'CREATE TABLE "spare part {n}" (x INT);' for n in range(400))
    tools = open_tools(
        make_sqlite(f"BEGIN; {script} CREATE TABLE surveys ({columns}, mood); COMMIT")
    )
    found = tools("search_schema", question="mood in surveys")
    assert "  mood\n  -- and " in found["tables"][0]
    assert len(found["other_tables"]) < found["other_table_count"] == 400
    [named] = tools("search_schema", question="x", tables=found["other_tables"][:1])["tables"]
    assert found["other_tables"][0] in named


def test_every_candidate_counts_in_a_vote(open_tools):
    candidates = [
        "SELECT 1",
        "SELECT 2 - 1",
        "DROP TABLE pets",
        *[f"SELECT {n} / {n} + 1" for n in range(1, 5)],
    ]
    result = open_tools()("vote_sql", candidates=candidates)
    assert (result["rows"], result["winner"], result["agreement"]) == ([[2]], 3, "majority")
    assert [group["candidates"] for group in result["groups"]] == [[3, 4, 5, 6], [0, 1]]
    assert [failure["candidate"] for failure in result["failures"]] == [2]


def test_results_are_exact_bounded_and_checked(open_tools):
    tools = open_tools()
    assert tools("run_sql", sql="SELECT 9007199254740993, 7")["rows"] == [["9007199254740993", 7]]
    first = tools("run_sql", sql="SELECT id FROM pets ORDER BY id", max_rows=2)
    assert (first["rows"], first["truncated"]) == ([[1], [2]], True)
    long = tools("run_sql", sql="SELECT hex(zeroblob(9000)) FROM pets, pets p, pets q")
    assert long["rows"][0][0].endswith("[cut from 18,000 characters]")
    assert (long["truncated"], len(long["notes"])) == (True, 2)
    inflated = "SELECT sum(salary) FROM owners JOIN pets ON owner_id = owners.id"
    assert tools("run_sql", sql=inflated)["findings"][0]["kind"] == "inflated_aggregate"
    assert (
        tools("match_values", text="timmothy", column="owners.name")["matches"][0]["value"]
        == "Timothy"
    )


@given(st.text(max_size=5), st.integers(0, 3000), st.integers(1, 40), st.integers(0, 60))
def test_no_rows_outgrow_the_bound(text, repeats, width, height):
    rows = [[text * repeats] * width] * height
    answer = Answer("answered", sql="SELECT", columns=["c"] * width, rows=rows)
    result = Result.of(answer, "", 1000, schema_only=False)
    assert result.size() <= MAX_BYTES
    assert result.truncated == (len(result.rows) < height)


@pytest.mark.parametrize(
    ("name", "arguments", "cause"),
    [
        ("run_sql", {"sql": "DELETE FROM pets"}, "Only plain reads"),
        ("run_sql", {"sql": "SELECT 1", "database": "other"}, "'database': Extra"),
        ("run_sql", {"sql": "SELECT 1", "max_rows": 0}, "'max_rows'"),
        ("run_sql", {"sql": f"SELECT '{'x' * 60_000}'"}, "Ask for less"),
        ("vote_sql", {"candidates": ["SELECT a", "SELECT b"]}, "Candidate 1: "),
        ("match_values", {"text": "x", "column": "city"}, "TABLE.COLUMN"),
        ("search_schema", {"question": "x", "tables": ["nope"]}, "no table 'nope'"),
        ("give_feedback", {"right": True, "sql": "SELECT 1"}, "either thread"),
        ("give_feedback", {"right": True, "answer_id": "nope"}, "either thread"),
        ("give_feedback", {"right": True, "question": "?", "sql": "SELECT nope"}, "nope"),
        ("ask", {"question": "How many?"}, "absent.gguf"),
    ],
    ids=range(11),
)
def test_an_error_names_its_cause(open_tools, name, arguments, cause):
    assert cause in open_tools()(name, **arguments)


def test_feedback_is_untrusted_unless_the_owner_says_so(open_tools):
    tools = open_tools(model=writer("SELECT 1"))
    reply = tools("ask", question="Two?")
    about = {"thread": reply["thread"], "answer_id": reply["answer_id"], "right": False}
    stranger = Tools(tools.db, owner="bo", trusted=True)
    assert "no such answer" in stranger("give_feedback", **about)
    assert tools("give_feedback", **about, comment="No.")["needs_review"]
    own = {"question": "Who is in Lisbon?", "sql": "SELECT nope", "corrected_sql": IN_LISBON}
    assert not Tools(tools.db, trusted=True)("give_feedback", right=False, **own)["needs_review"]
    first, second = tools.db.workspace.log.lessons()
    assert (first.question, first.comment, first.trusted) == ("Two?", "No.", False)
    assert (second.sql, second.trusted) == ("SELECT nope", True)
    assert "'Lisbon'" in second.right_sql


def test_a_thread_is_resumed_only_by_its_owner(open_tools):
    model = writer("SELECT count(*) FROM pets")
    tools = open_tools(model=model)
    thread = tools("ask", question="How many animals?")["thread"]
    for asker, has_history in ((Tools(tools.db, owner="bo"), False), (tools, True)):
        asker("ask", question="Only dogs", thread=thread)
        assert ("How many animals?" in sql_prompts(model)[-1]) == has_history


def test_schema_only_shows_the_host_no_stored_value(open_tools):
    quoting = "SELECT json_extract('{}', city) FROM owners"
    tools = open_tools(model=writer(IN_LISBON), schema_only=True)
    asked, ran = tools("ask", question="Who is in lisbon?"), tools("run_sql", sql=IN_LISBON)
    seen = [
        asked,
        ran,
        tools("search_schema", question="Who is in lisbon?"),
        tools("vote_sql", candidates=[IN_LISBON, quoting, "SELECT * FROM owners"]),
        tools("run_sql", sql="SELECT 1 FROM owners WHERE city = 'Lisburn'"),
        tools("run_sql", sql=quoting),
        tools("give_feedback", right=True, question="?", sql=quoting),
        open_tools(model=writer(quoting), schema_only=True)("ask", question="Which?"),
    ]
    assert "match_values" not in tools.by_name
    assert asked["sql"] == ran["sql"] == IN_LISBON
    assert "Vienna" in open_tools()("run_sql", sql=quoting)
    for value in ("Lisbon", "Vienna", "Rosa", "Timothy"):
        assert value not in str(seen)
