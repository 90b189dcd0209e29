"""The page, driven in Chromium."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.conftest import _serve
from tests.pets import fenced, writer
from tests.web.browser import launch_chromium
from tests.web.conftest import TOKENS
from zasql.core.lessons import Entry, Proposal
from zasql.models.scripted import ScriptedModel

COUNT = "SELECT count(*) FROM pets"
MARKUP = "<img src=x onerror=alert(1)><b>bold</b>"

expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def chromium():
    yield from _serve(launch_chromium)


@pytest.fixture
def visit(chromium):
    """Opens a service's page, and fails the test if a script does or the policy stops anything."""
    faults = []
    with chromium.new_context() as context:
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda it: "Policy" in it.text and faults.append(it.text))

        def visit(service, caller="bo"):
            page.on("request", lambda it: service.url in it.url or faults.append(it.url))
            page.goto(f"{service.url}/#token={TOKENS.get(caller, caller)}")
            return page

        yield visit
    assert not faults


def say(page, text):
    page.get_by_label("Your question").fill(text)
    page.keyboard.press("Enter")
    return page.get_by_role("article").last


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def test_markup_stays_text_and_numbers_stay_exact(serve, visit):
    import duckdb

    with duckdb.connect("odd.duckdb") as odd:
        odd.execute(f'CREATE TABLE t (id BIGINT, "{MARKUP}" TEXT, amount DECIMAL(38, 20))')
        odd.execute(
            f"INSERT INTO t VALUES (9223372036854775807, '{MARKUP}', '0.12345678901234567890'),"
            " (1234567890123456789, NULL, 2)"
        )
    page = visit(serve("odd.duckdb", writer("SELECT * FROM t")))
    turn = say(page, f"Show {MARKUP}")
    expect(turn.get_by_role("heading")).to_have_text(f"Show {MARKUP}")
    expect(turn.locator("th")).to_have_text(["id", MARKUP, "amount"])
    cells = ["9223372036854775807", MARKUP, "0.12345678901234567890"]
    cells += ["1234567890123456789", "NULL", "2.00000000000000000000"]
    expect(turn.locator("td")).to_have_text(cells)
    expect(turn.locator(".bars .label")).to_have_text([MARKUP, "NULL"])
    expect(page.locator("main img, main b")).to_have_count(0)
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    with page.expect_download() as download:
        press(turn, "Export CSV")
    assert ",".join(cells[:3]) in Path(download.value.path()).read_text("utf-8-sig")


def test_a_query_is_edited_run_and_sent_as_a_correction(serve, visit, pets):
    service = serve(pets, writer(COUNT))
    turn = say(visit(service), "How many pets?")
    expect(turn.locator("td")).to_have_text("4")
    turn.get_by_label("SQL").fill("DROP TABLE pets")
    press(turn, "Run")
    expect(turn.get_by_role("alert")).to_contain_text("not a SELECT")
    turn.get_by_label("SQL").fill(dogs := f"{COUNT} WHERE kind = 'DOG'")
    turn.get_by_label("SQL").press("Control+Enter")
    expect(turn.locator("td")).to_have_text("2")
    expect(turn).to_contain_text("Read “DOG” as “dog”")
    press(turn, "Right")
    expect(turn).to_contain_text("Recorded as wrong, with your query as the right one")
    press(turn, "Wrong")
    turn.get_by_label("What was wrong?").fill("Only dogs count.")
    press(turn, "Send feedback")
    expect(turn.get_by_role("button", name="Wrong")).to_be_focused()
    [entry] = service.connection.workspace.log.lessons()
    assert (entry.comment, entry.right_sql) == ("Only dogs count.", dogs.replace("DOG", "dog"))
    press(turn, "Undo my edits")
    press(turn, "Right")
    expect(turn).to_contain_text("Recorded as right")
    expect(turn.locator("td")).to_have_text("4")


def test_a_competing_result_can_be_taken(serve, visit, pets):
    model = writer(COUNT, "SELECT count(*) FROM owners")
    turn = say(visit(serve(pets, model, max_samples=3)), "How many?")
    expect(turn).to_contain_text("Disputed")
    turn.get_by_text("1 competing result").click()
    press(turn, "Use this query")
    expect(turn.get_by_role("group", name="Result", exact=True).locator("td")).to_have_text("4")
    expect(turn.get_by_label("SQL")).to_have_value(COUNT)


def test_a_thread_with_a_question_back_survives_a_reload(serve, visit, pets):
    def reply(messages):
        return fenced(COUNT) if "All kinds" in messages[-1].text else "CLARIFY: Of which kind?"

    page = visit(serve(pets, ScriptedModel(reply)))
    expect(say(page, "How many pets?")).to_contain_text("Of which kind?")
    expect(say(page, "All kinds").locator("td")).to_have_text("4")
    assert "token" not in page.url
    page.reload()
    expect(page.locator("article h2")).to_have_text(["How many pets?", "All kinds"])
    expect(page.locator("td")).to_have_text("4")

    page.evaluate("sessionStorage.clear()")  # as in another tab
    page.reload()
    page.get_by_label("Token").fill("not-the-token")
    press(page, "Sign in")
    expect(page.get_by_role("alert")).to_contain_text("not valid")
    page.get_by_label("Token").fill(TOKENS["bo"])
    press(page, "Sign in")
    press(page, "Run the query again")
    expect(page.locator("td")).to_have_text("4")
    expect(page.get_by_role("link", name="Rules")).to_be_hidden()
    press(page, "New thread")
    expect(page.get_by_role("article")).to_have_count(0)


def test_progress_shows_and_stop_ends_the_turn(serve, visit, pets):
    service = serve(pets, writer(COUNT, delay=600))
    page = visit(service)
    turn = say(page, "How many pets?")
    expect(turn.locator(".working")).not_to_have_text("Sending the question")
    press(page, "Stop")
    expect(turn).to_contain_text("Stopped.")
    expect(page.get_by_label("Your question")).to_be_focused()
    assert service.audit()[-1]["status"] == 499


def test_a_reviewer_edits_one_draft_and_rejects_another(serve, visit, pets):
    service = serve(pets)
    workspace = service.connection.workspace
    workspace.log.add([Entry("case", MARKUP, sql=COUNT, verdict="right")])
    drafts = {it: Proposal(it, f"Rule {it}.", "pets", "", ("case",)) for it in ("one", "two")}
    workspace.log.keep(Proposal, drafts)
    page = visit(service, "ana")
    page.get_by_role("link", name="Rules").click()
    draft = page.get_by_role("article").first
    draft.get_by_text("From 1 case").click()
    expect(draft.get_by_text(MARKUP)).to_be_visible()
    draft.get_by_role("textbox").fill("Fish are no pets.")
    press(draft, "Accept")
    expect(page.locator("#rulebook")).to_contain_text("Fish are no pets.")
    press(draft, "Reject")
    expect(page.get_by_text("Rejected: Rule two.")).to_be_visible()
    press(page, "Learn from feedback")
    expect(page.get_by_text(re.compile("Studied 0 failures.* 0 drafts"))).to_be_visible()
    assert [rule.text for rule in workspace.rulebook.read().rules] == ["Fish are no pets."]


def test_a_chart_is_drawn_only_where_one_fits(serve, visit, pets):
    months = [[f"2024-0{n}", n] for n in (3, 1, 2)]
    cases = [
        ("bars", ["kind", "n"], [["dog", 2], ["cat", -1]]),
        ("bars", ["year", "n"], [[2023, 2], [2024, 1]]),
        ("bars", ["days", "n"], [[["2024-01-05"], 2], [["2024-02-05"], 1]]),
        ("lines", ["month", "n"], months),
        ("lines", ["year", "n"], [[2022, 5], [2023, None], [2024, 1]]),
        ("lines", ["month", "n", "shop"], [[*row, shop] for row in months for shop in "ab"]),
        (None, ["kind", "n"], [["dog", 2]]),
        (None, ["kind", "n"], [["dog", 2], ["dog", 1]]),
        (None, ["kind", "n"], [[f"kind {n}", n] for n in range(100)]),
        (None, ["name", "ownerId"], [["Rex", 1], ["Tom", 2]]),
        (None, ["name", "birth_year"], [["Rex", 2019], ["Tom", 2020]]),
        (None, ["month", "n"], months * 2),
        (None, ["x", "y"], [[1, 2], [3, 4]]),
    ]
    page = visit(serve(pets))
    plan = "async (result) => Object.keys((await import('./fit.js')).fit(result) ?? {})[1]"
    for kind, columns, rows in cases:
        numeric = [isinstance(cell, int) for cell in rows[0]]
        result = {"columns": columns, "numeric": numeric, "rows": rows}
        assert page.evaluate(plan, result) == kind, result
        assert page.evaluate(plan, result | {"truncated": True}) is None
