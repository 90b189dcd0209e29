"""The real sketch model beside a scripted chat model."""

import pytest

import zasql
from tests.pets import fenced, sql_prompts, writer
from zasql.core.settings import Settings
from zasql.core.usage import Usage
from zasql.models.chat import Reply
from zasql.models.model import ChatModel
from zasql.models.profiles import SMALL
from zasql.models.scripted import ScriptedModel

COUNT = "SELECT count(*) FROM pets"
DOGS = "What are the names of the pets whose kind is dog?"


def small(sketched, free):
    def reply(messages):
        return fenced(sketched if "Complete this query" in messages[-1].text else free)

    return ScriptedModel(reply, name="scripted-1b")


def test_a_query_that_fits_the_sketch_outweighs_more_that_do_not(pets):
    model = small("SELECT city FROM owners", COUNT)
    with zasql.connect(pets, model) as db:
        assert db.ask("How many pets are there?").sql == COUNT
    assert sum(f"Complete this query: {COUNT}" in it for it in model.prompts) == 2


def test_samples_of_a_sketch_do_not_confirm_each_other(pets):
    for free, agreement in (("SELECT nothing", "single"), (COUNT, "unanimous")):
        with zasql.connect(pets, small(COUNT, free)) as db:
            assert db.ask("How many pets are there?").agreement == agreement


def test_a_wrong_sketch_does_not_sink_an_answer_that_it_cannot_express(pets):
    ratio = "SELECT 1.0 * count(*) / (SELECT count(*) FROM owners) FROM pets"
    with zasql.connect(pets, small("SELECT nothing", ratio)) as db:
        assert db.ask("How many pets are there for each owner, on average?").sql == ratio


@pytest.mark.parametrize(
    ("question", "options"), [("有多少宠物？", {}), (DOGS, {"sketches": False})]
)
def test_some_questions_get_no_sketch(pets, question, options):
    with zasql.connect(pets, small("SELECT 1", COUNT), **options) as db:
        assert db.ask(question).agreed_by == ["direct"]


def test_a_sketch_that_ignores_a_relative_date_is_dropped(pets):
    with zasql.connect(pets, small("SELECT 1", COUNT)) as db:
        assert db.ask("Yesterday, how many pets were there?").agreed_by == ["direct"]


def test_an_embedded_small_model_writes_only_the_gaps(pets):
    starts = []

    class Filler:
        name, profile = "filler", SMALL

        async def start(self):
            pass

        async def complete(self, request):
            starts.append(start := request.reply_start.partition("`")[2])
            rambling = " 1 OFFSET 9`" if start.endswith("LIMIT") else " id > 1 GROUP BY id`"
            said = min((rambling.partition(it)[0] for it in request.stop), key=len)
            return Reply(request.reply_start + said, Usage())

    model = ChatModel(Filler(), Settings.load())
    with zasql.connect(pets, model, preset="zeronl2sql") as db:
        answer = db.ask("Which city has the most owners with a salary above 150?")
    assert answer.sql == (
        "SELECT city FROM owners WHERE id > 1 GROUP BY city ORDER BY count(*) DESC LIMIT 1"
    )
    assert [it.split()[-1] for it in starts] == ["WHERE", "LIMIT"]


def test_a_capable_model_sees_a_sketch_only_on_request(pets):
    for sketches, sources in ((None, ["plan", "steps"]), (True, ["sketch", "steps"])):
        with zasql.connect(pets, writer(COUNT), sketches=sketches) as db:
            assert db.ask("How many pets are there?").agreed_by == sources


def test_the_paper_s_loop_retries_once_and_takes_the_next_sketch_on_an_empty_result(pets):
    final = "SELECT name FROM pets WHERE kind = 'Dog'"
    model = writer("SELECT nme FROM pets", "SELECT name FROM pets WHERE id < 0", final)
    with zasql.connect(pets, model, preset="zeronl2sql") as db:
        answer = db.ask(DOGS)
    assert (answer.rows, answer.samples) == ([["Rex"], ["Bolt"]], 3)
    first, retry, second = sql_prompts(model)
    starts = [
        it.partition("more to write: ")[2].partition("\n")[0] for it in (first, retry, second)
    ]
    assert starts[0] == starts[1] == "SELECT name FROM pets WHERE …" != starts[2]
    assert ["nme" in it for it in (first, retry, second)] == [False, True, False]


def test_the_paper_s_loop_stops_at_the_first_rows(pets):
    model = writer(COUNT)
    with zasql.connect(pets, model, preset="zeronl2sql") as db:
        assert db.ask(DOGS).samples == len(model.prompts) == 1


def test_the_tables_of_a_sketch_lead_in_a_wide_schema(make_sqlite):
    script = "".join(
        f"CREATE TABLE {name} (code TEXT, {', '.join(f'part_{n} INT' for n in range(20))});"
        for name in ("bolts", "cranes", "docks", "engines", "ferries", "gears")
    )
    path = make_sqlite(f"{script} CREATE TABLE physicians (name TEXT, salary INT);")
    options = {"schema_tokens": 200, "schema_tools": False, "descriptions": False}
    for sketches in (False, True):
        with zasql.connect(path, writer("SELECT 1"), sketches=sketches, **options) as db:
            assert ("salary" in db.ask("How many doctors are there?").prompt) == sketches
