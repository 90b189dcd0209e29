"""The real dev server, started both ways, and reached by the real client."""

import os
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest
from langgraph_sdk import get_sync_client

import zasql
from tests.mock_openai import MockOpenAI
from tests.pets import fenced
from tests.servers import free_port
from tests.talk import LISBON, OWNERS, Partner

pytest.importorskip("langgraph_api", reason='needs the dev server: pip install ".[studio]"')

RULE = "Owners are those in Lisbon."
DISTILLER = {
    "A query gave": "ERROR TYPE: house rule\nLEVEL: conditions\nCAUSE: x\nMISSING: y",
    "Which pattern": "1",
    "Queries for these": f"RULE: {RULE}",
}


@pytest.fixture
def model():
    partner = Partner({"Lisbon": fenced(LISBON), "here": "CLARIFY: Which city?"})

    def respond(body):
        text = body["messages"][-1]["content"]
        taught = (reply for opening, reply in DISTILLER.items() if text.startswith(opening))
        return next(taught, None) or partner.reply(text)

    with MockOpenAI(respond) as server:
        yield server


@contextmanager
def serving(model, program, *arguments):
    port = free_port()
    command = [Path(sys.executable).with_name(program), *arguments, "--no-browser", "--port", port]
    environment = os.environ | {"OPENAI_BASE_URL": model.url, "ZASQL_MODEL": "any"}
    server = subprocess.Popen(list(map(str, command)), env=environment)
    try:
        url = _once_up(f"http://127.0.0.1:{port}", server)
        for origin, allowed in (("elsewhere.example", False), ("smith.langchain.com", True)):
            reply = httpx.get(f"{url}/ok", headers={"Origin": f"https://{origin}"})
            assert ("access-control-allow-origin" in reply.headers) == allowed
        yield get_sync_client(url=url)
    finally:
        server.terminate()
        server.wait()


def _once_up(url, server):
    for _ in range(600):
        assert server.poll() is None, "the server exited"
        try:
            httpx.get(f"{url}/ok").raise_for_status()
        except httpx.HTTPError:
            time.sleep(0.2)
        else:
            return url
    pytest.fail("the server never came up")


def saying(text):
    return {"input": {"messages": [{"role": "user", "content": text}]}}


def test_a_client_asks_clarifies_corrects_and_teaches(model, pets, tmp_path):
    shutil.copy(Path(__file__).parents[2] / "langgraph.json", tmp_path)
    with serving(model, "langgraph", "dev", "--no-reload") as client:
        thread = client.threads.create()["thread_id"]

        def run(**how):
            # The modes that Studio asks for. A blocking call would end the run with an error.
            modes = ["debug", "messages", "updates", "values"]
            context = {"database": str(pets)}
            parts = client.runs.stream(thread, "zasql", stream_mode=modes, context=context, **how)
            assert [part.data for part in parts if part.event == "error"] == []
            state = client.threads.get_state(thread)
            return state["values"], state["next"]

        values, _ = run(**saying("Owners?"))
        assert values["answer"]["rows"][0] == ["Timothy"]
        assert all(it in values["messages"][-1]["content"] for it in ("| Rosa |", OWNERS, "2 of 2"))

        assert run(**saying("That's wrong, only those here"))[1] == ["clarify"]
        values, waiting = run(command={"resume": "Lisbon"})
        assert (values["answer"]["sql"], len(values["messages"]), waiting) == (LISBON, 6, [])

        values, waiting = run(**saying("learn"))
        assert (RULE in values["messages"][-1]["content"], waiting) == (True, ["review_rule"])
        assert run(**saying("accept"))[1] == []

        assistant = client.assistants.search()[0]["assistant_id"]
        schemas = client.assistants.get_schemas(assistant)
        assert "map_failures" in str(client.assistants.get_graph(assistant, xray=True))
    assert schemas["input_schema"]["required"] == ["messages"]
    assert set(schemas["context_schema"]["properties"]) == {"database", "model", "preset"}
    with zasql.connect(pets) as db:
        assert [rule.text for rule in db.knowledge.rules()] == [RULE]


def test_the_studio_command_needs_no_checkout_and_keeps_no_rows(model, pets, tmp_path):
    with serving(model, "zasql", "studio", pets, "--hide", "salary") as client:
        state = client.runs.wait(client.threads.create()["thread_id"], "zasql", **saying("Owners?"))
    assert state["answer"]["sql"] == OWNERS
    assert "salary" not in str(model.requests)
    assert not list(tmp_path.glob(".langgraph_api/*"))


async def test_a_bad_setting_fails_with_an_error_whose_words_the_server_passes_on():
    from zasql.interfaces.studio import Context, graph

    with pytest.raises(RuntimeError, match=r"Cannot read missing\.db"):
        await graph.ainvoke({"messages": ["Owners?"]}, context=Context("missing.db"))
