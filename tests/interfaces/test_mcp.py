import asyncio
import json
import os
import subprocess
import sys
import threading
from contextlib import asynccontextmanager
from pathlib import Path

import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

import zasql
from tests.mock_openai import MockOpenAI
from tests.pets import PETS

TOKENS = {"ana": "ana-0123456789abcdef", "bo": "bo-0123456789abcdef"}
DOGS = "SELECT count(*) FROM pets WHERE kind = 'Dog'"


@pytest.fixture
def model(monkeypatch):
    """Counts the dogs. A question about snails is not answered before the test is over."""

    def respond(body):
        if "snails" in str(body):
            server.is_held.set()
            over.wait(60)
        return DOGS

    over = threading.Event()
    with MockOpenAI(respond) as server:
        server.is_held = threading.Event()
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.setenv("ZASQL_MODEL", "mock")
        monkeypatch.setenv("ZASQL_DESCRIPTIONS", "false")
        yield server
        over.set()


def over_stdio(database, mode="auto"):
    arguments = ["-m", "zasql", "mcp", str(database)]
    parameters = StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))
    return Client(parameters, mode=mode)


@asynccontextmanager
async def over_http(url, name, mode="auto"):
    headers = {"Authorization": f"Bearer {TOKENS[name]}"}
    async with (
        httpx2.AsyncClient(headers=headers, timeout=60) as http,
        Client(streamable_http_client(url, http_client=http), mode=mode) as client,
    ):
        yield client


@pytest.fixture
def listening(pets, model, monkeypatch):
    monkeypatch.setenv("ZASQL_TOKENS", ",".join(map(":".join, TOKENS.items())))
    monkeypatch.setenv("ZASQL_REVIEWERS", "ana")
    options = ["--http", "--port", "0", "--json", "--trust-feedback"]
    command = [sys.executable, "-m", "zasql", "mcp", pets, *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            yield json.loads(process.stdout.readline())
        finally:
            process.terminate()
    assert process.returncode == 0


async def call(client, name, **arguments):
    """The client holds the result against the tool's output schema."""
    result = await client.call_tool(name, arguments)
    assert not result.is_error, result.content
    assert json.loads(result.content[0].text) == result.structured_content
    return result.structured_content


async def use_every_tool(client, model):
    tools = (await client.list_tools()).tools
    assert [it.name for it in tools if not it.annotations.read_only_hint] == ["give_feedback"]
    assert all(it.output_schema and it.description for it in tools)

    requests = len(model.requests)
    assert (await call(client, "search_schema", question="dogs"))["dialect"] == "sqlite"
    assert (await call(client, "match_values", text="Dog"))["matches"][0]["value"] == "dog"
    assert (await call(client, "run_sql", sql=DOGS))["rows"] == [[2]]
    assert (await call(client, "vote_sql", candidates=[DOGS, "SELECT 2"]))["rows"] == [[2]]
    await call(client, "give_feedback", right=True, question="How many dogs?", sql=DOGS)
    refusal = await client.call_tool("run_sql", {"sql": "DELETE FROM pets"})
    assert (refusal.is_error, "not a SELECT" in refusal.content[0].text) == (True, True)
    assert len(model.requests) == requests

    steps = []

    async def on_progress(progress, total, message):
        steps.append(message)

    first = await client.call_tool("ask", {"question": "Dogs?"}, progress_callback=on_progress)
    assert first.structured_content["rows"] == [[2]]
    assert len(set(steps)) > 1

    # Turns of one thread queue up, so the second is answered only if the first was stopped.
    thread = first.structured_content["thread"]
    model.is_held.clear()
    slow = asyncio.create_task(call(client, "ask", question="And snails?", thread=thread))
    assert await asyncio.to_thread(model.is_held.wait, 30)
    slow.cancel()
    await asyncio.wait_for(call(client, "ask", question="And in Vienna?", thread=thread), 30)
    assert "Dogs?" in str(model.requests[-1])
    return thread


async def test_stdio(pets, model):
    async with over_stdio(pets, mode="legacy") as client:
        await use_every_tool(client, model)
    with zasql.connect(pets) as db:
        assert [it.trusted for it in db.workspace.log.lessons()] == [False]


async def test_http(pets, model, listening):
    for name, mode in (("ana", "auto"), ("bo", "legacy")):
        async with over_http(listening["url"], name, mode) as client:
            thread = await use_every_tool(client, model)
    async with over_http(listening["url"], "ana") as client:
        await call(client, "ask", question="And in Lisbon?", thread=thread)
    assert "Dogs?" not in str(model.requests[-1])
    with zasql.connect(pets) as db:
        assert [it.trusted for it in db.workspace.log.lessons()] == [True, False]

    lines = await asyncio.to_thread(Path(listening["audit_log"]).read_text)
    audit = list(map(json.loads, lines.splitlines()))
    assert ("bo", "run_sql", "failed") in [
        (it["caller"], it.get("tool"), it.get("outcome")) for it in audit
    ]

    token = {"Authorization": f"Bearer {TOKENS['ana']}"}
    async with httpx2.AsyncClient() as http:
        for headers, status in (
            ({}, 401),
            (token | {"Host": "other.example"}, 421),
            (token | {"Origin": "http://other.example"}, 403),
        ):
            assert (await http.post(listening["url"], headers=headers)).status_code == status


def test_a_session_is_its_callers_alone(listening):
    def post(name, body, **headers):
        headers |= {"Authorization": f"Bearer {TOKENS[name]}", "Accept": "*/*"}
        body = {"jsonrpc": "2.0", "id": 1, **body}
        return httpx2.post(listening["url"], json=body, headers=headers, timeout=60)

    client = {"name": "test", "version": "1"}
    params = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
    opened = post("ana", {"method": "initialize", "params": params})
    session = {"Mcp-Session-Id": opened.headers["Mcp-Session-Id"]}
    assert [post(name, {"method": "ping"}, **session).status_code for name in TOKENS] == [200, 404]


@pytest.fixture
def replicated(monkeypatch):
    monkeypatch.setenv("ZASQL_STORAGE", "sqlite:///shared.sqlite")


def test_a_replica_takes_a_call_with_no_handshake(replicated, listening):
    params = {"name": "run_sql", "arguments": {"sql": DOGS}}
    body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    headers = {"Authorization": f"Bearer {TOKENS['bo']}", "Accept": "*/*"}
    assert (
        '"rows":[[2]]' in httpx2.post(listening["url"], json=body, headers=headers, timeout=60).text
    )


async def test_the_handshake_needs_no_database_and_no_heavy_library(tmp_path, make_sqlite):
    async with over_stdio(tmp_path / "test.sqlite") as client:
        missing = await client.call_tool("run_sql", {"sql": "SELECT 1"})
        assert (missing.is_error, "No such file" in missing.content[0].text) == (True, True)
        make_sqlite(PETS)
        assert (await call(client, "run_sql", sql="SELECT 1"))["rows"] == [[1]]

    command = [sys.executable, "-X", "importtime", "-m", "zasql", "mcp", "demo"]
    ended = await asyncio.to_thread(subprocess.run, command, input=b"", capture_output=True)
    assert (ended.returncode, ended.stdout) == (0, b"")
    for library in (b"sqlglot", b"numpy", b"langchain", b"sqlalchemy"):
        assert library not in ended.stderr
