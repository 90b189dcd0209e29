"""The real `langgraph dev`, reached by the real client."""

import os
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import httpx
import pytest
from langgraph_sdk import get_sync_client

from tests.mock_openai import MockOpenAI
from tests.pets import fenced

pytest.importorskip("langgraph_api", reason='needs the dev server: pip install ".[studio]"')


@pytest.fixture
def url(tmp_path):
    shutil.copy(Path(__file__).parents[2] / "langgraph.json", tmp_path)
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    command = [Path(sys.executable).with_name("langgraph"), "dev", "--no-browser", "--no-reload"]
    with MockOpenAI(lambda body: fenced("SELECT count(*) AS n FROM pets")) as model:
        environment = os.environ | {"OPENAI_BASE_URL": model.url, "ZASQL_MODEL": "any"}
        server = subprocess.Popen([*command, "--port", str(port)], env=environment)
        try:
            yield _once_up(f"http://127.0.0.1:{port}", server)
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


def test_a_client_gets_answers_and_other_origins_do_not(url, pets):
    client = get_sync_client(url=url)
    thread = client.threads.create()["thread_id"]
    run = {
        "input": {"messages": [{"role": "user", "content": "How many pets?"}]},
        "context": {"database": str(pets)},
    }
    state = client.runs.wait(thread, "zasql", **run)
    assert (state["answer"]["status"], state["answer"]["rows"]) == ("answered", [[4]])
    assert "SELECT count(*)" in state["messages"][-1]["content"]

    # The stream modes that Studio asks for.
    modes = ["debug", "messages", "updates", "values"]
    parts = list(client.runs.stream(thread, "zasql", stream_mode=modes, **run))
    assert "error" not in [part.event for part in parts]
    assert len(client.threads.get_state(thread)["values"]["messages"]) == 4

    schemas = client.assistants.get_schemas(client.assistants.search()[0]["assistant_id"])
    assert schemas["input_schema"]["required"] == ["messages"]
    assert "messages" in schemas["state_schema"]["properties"]
    reply = httpx.get(f"{url}/ok", headers={"Origin": "https://elsewhere.example"})
    assert "access-control-allow-origin" not in reply.headers
