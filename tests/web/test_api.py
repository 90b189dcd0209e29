import asyncio
import csv
import io
import json
import threading

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.pets import writer
from tests.web.conftest import events
from zasql.core.cells import to_portable_json
from zasql.core.errors import ModelError
from zasql.database.pool import Snapshot
from zasql.interfaces.web import queries
from zasql.models.scripted import ScriptedModel

COUNT = "SELECT count(*) FROM pets"
NUMBERS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n{}) SELECT {} FROM n"
ENDLESS = NUMBERS.format("", "count(*)")


def ask(client, question="How many pets?", **fields):
    return client.post("/api/ask", json={"question": question, **fields})


def test_an_answer_comes_whole_or_after_its_steps(serve, pets):
    service = serve(pets, writer("SELECT count(*) FROM owners WHERE city = 'lisbon'"))
    whole = ask(service.bo, "How many owners live in lisbon?").json()
    assert (whole["status"], whole["rows"], whole["agreement"]) == ("answered", [[2]], "unanimous")
    assert whole["substitutions"] == [
        {"asked": "lisbon", "stored": "Lisbon", "column": "owners.city"}
    ]
    *steps, last = events(service.bo, "/api/ask/stream", {"question": "How many owners?"})
    assert {step["event"] for step in steps} == {"step"}
    assert (last["event"], last["answer"]["rows"]) == ("answer", [[2]])
    assert last["answer"]["thread"] != whole["thread"]


def test_a_thread_is_its_owners_alone(serve, pets):
    model = writer(COUNT)
    service = serve(pets, model)
    answer = ask(service.bo, "How many pets, secretly?", thread="t").json()
    [turn] = service.bo.get("/api/threads/t").json()["turns"]
    assert (turn["said"], turn["sql"]) == ("How many pets, secretly?", COUNT)
    assert service.ana.get("/api/threads/t").json()["turns"] == []
    model.requests.clear()
    ask(service.ana, "Only the dogs", thread="t")
    assert "secretly" not in "".join(model.prompts)
    theirs = {"thread": "t", "answer_id": answer["id"], "right": False}
    assert service.ana.post("/api/feedback", json=theirs).status_code == 404
    assert service.connection.workspace.log.lessons() == []


def test_feedback_that_cannot_be_kept_says_why(serve, pets):
    for settings, cause in (({}, "no query that ran"), ({"log_answers": False}, "log_answers")):
        service = serve(pets, writer("SELECT nope"), max_repairs=0, **settings)
        about = {"thread": "t", "answer_id": ask(service.bo, thread="t").json()["id"]}
        assert cause in service.bo.post("/api/feedback", json=about | {"right": True}).text


def test_only_a_reviewers_feedback_is_trusted(serve, pets):
    service = serve(pets, writer(COUNT))
    for client in (service.bo, service.ana):
        answer = ask(client, thread="button").json()
        about = {"thread": "button", "answer_id": answer["id"], "right": False}
        assert client.post("/api/feedback", json=about | {"sql": "SELECT x"}).status_code == 400
        assert client.post("/api/feedback", json=about | {"trusted": True}).status_code == 422
        assert client.post("/api/feedback", json=about | {"comment": "No fish."}).is_success
        ask(client, thread="words")
        ask(client, "That's wrong", thread="words")
    lessons = service.connection.workspace.log.lessons()
    assert [entry.trusted for entry in lessons] == [False, False, True, True]
    assert lessons[0].comment == "No fish."


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        ('{"question": " "}', 400, "empty"),
        (json.dumps({"question": "x" * 10_001}), 400, "10,000"),
        ('{"question": "Why?", "model": "another"}', 422, "model"),
        ('{"question": "Why?", "database": "another.sqlite"}', 422, "database"),
        ('{"question": "Why?", "thread": "a/b"}', 422, "thread"),
        ('{"question": "Why?", "\\ud800": 1}', 422, "body"),
        ('{"question": "Half \\ud83d"}', 422, "question"),
        ('{"question": ', 422, "JSON"),
    ],
)
def test_a_bad_request_gets_its_cause(serve, pets, body, status, cause):
    headers = {"Content-Type": "application/json"}
    response = serve(pets, writer(COUNT)).bo.post("/api/ask", content=body, headers=headers)
    assert response.status_code == status
    assert cause in response.json()["message"]


@pytest.mark.parametrize(
    ("error", "status", "shown"), [(ModelError("No key."), 502, True), (KeyError("pw"), 500, False)]
)
def test_a_failure_is_json_and_only_ours_says_why(serve, pets, monkeypatch, error, status, shown):
    async def fail():
        raise error

    service = serve(pets)
    monkeypatch.setattr(service.connection, "team", fail)
    last = events(service.bo, "/api/ask/stream", {"question": "How many pets?"})[-1]
    response = ask(service.bo)
    assert (response.status_code, last["code"]) == (status, status)
    assert response.json()["message"] == last["message"]
    assert (error.args[0] in last["message"]) == shown


async def leave_during(service, path, body, started):
    async with httpx.AsyncClient(**service.client_options("bo")) as client:
        request = asyncio.create_task(client.post(path, json=body))
        assert await asyncio.to_thread(started.wait, 60)
        request.cancel()


@pytest.mark.parametrize("path", ["/api/ask", "/api/ask/stream"])
def test_a_client_that_goes_away_stops_the_model(serve, pets, path):
    asked, abandoned = threading.Event(), threading.Event()

    class Stalling(ScriptedModel):
        async def _agenerate(self, messages, *arguments, **options):
            if not abandoned.is_set():
                asked.set()
                try:
                    await asyncio.sleep(600)
                finally:
                    abandoned.set()
            return await super()._agenerate(messages, *arguments, **options)

    service = serve(pets, Stalling(COUNT))
    asyncio.run(leave_during(service, path, {"question": "Which fish?", "thread": "t"}, asked))
    assert abandoned.wait(60)
    assert ask(service.bo, thread="t").json()["rows"] == [[4]]
    assert len(service.bo.get("/api/threads/t").json()["turns"]) == 1
    assert service.audit()[0]["status"] == 499


@pytest.mark.parametrize("path", ["/api/check", "/api/export"])
def test_a_client_that_goes_away_stops_its_query(serve, pets, monkeypatch, path):
    service = serve(pets, max_connections=1, query_seconds=600)
    running, stream = threading.Event(), Snapshot.stream

    def watched(snapshot, sql, seconds):
        if "RECURSIVE" in sql:
            running.set()
        return stream(snapshot, sql, seconds)

    monkeypatch.setattr(Snapshot, "stream", watched)
    asyncio.run(leave_during(service, path, {"sql": ENDLESS}, running))
    assert service.bo.post("/api/check", json={"sql": COUNT}).json()["rows"] == [[4]]


def test_edited_sql_is_guarded(serve, pets):
    service = serve(pets)
    assert (
        service.bo.post("/api/check", json={"sql": "DELETE FROM pets"}).json()["status"] == "failed"
    )
    assert service.bo.post("/api/export", json={"sql": "DELETE FROM pets"}).status_code == 400
    checked = service.bo.post("/api/check", json={"sql": COUNT}).json()
    assert (checked["rows"], checked["remarks"]) == ([[4]], [])


def test_an_export_has_every_row_or_fails(serve, pets, monkeypatch):
    service = serve(pets, max_rows=10)
    sql = NUMBERS.format(" WHERE i < 5000", "i, '=1+1' AS formula")
    assert service.bo.post("/api/check", json={"sql": sql}).json()["truncated"]
    rows = list(csv.reader(io.StringIO(service.bo.post("/api/export", json={"sql": sql}).text)))
    assert (len(rows), rows[0], rows[-1]) == (5001, ["i", "formula"], ["5000", "'=1+1"])

    late = NUMBERS.format(" WHERE i < 5000", "abs(-9223372036854775807 - i / 5000)")
    assert "overflow" in service.bo.post("/api/export", json={"sql": late}).json()["message"]
    monkeypatch.setattr(queries, "EXPORT_MEGABYTES", 0)
    assert service.bo.post("/api/export", json={"sql": sql}).status_code == 400


@given(st.integers() | st.integers(2**53 - 2, 2**53 + 2))
def test_an_integer_survives_a_reader_that_has_only_doubles(number):
    [cell] = json.loads(json.dumps(to_portable_json([{"id": number}])), parse_int=float)
    assert int(cell["id"]) == number
