"""Two `zasql serve` processes that share nothing but PostgreSQL, Chroma, a model and a rulebook."""

import json
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import httpx
import pytest

import zasql
from tests.mock_openai import MockOpenAI
from tests.pets import PETS

TOKEN = "ana-0123456789abcdef"
QUERIES = {
    "Who owns pets?": "SELECT name FROM owners ORDER BY id",
    "Only in Olisipo": "SELECT name FROM owners WHERE city = 'lisbon' ORDER BY id",
    "Count those": "SELECT count(*) FROM owners WHERE city = 'lisbon'",
}


def start_replica(stack, database, home):
    options = ["--port", "0", "--json", "--set", f"home={home}"]
    command = [
        sys.executable,
        "-m",
        "tests.storage.replica",
        f"{home}.embedded",
        "serve",
        database,
        *options,
    ]
    process = stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE))
    stack.callback(process.kill)
    return process


def client_of(stack, process):
    url, headers = (
        json.loads(process.stdout.readline())["url"],
        {"Authorization": f"Bearer {TOKEN}"},
    )
    return stack.enter_context(httpx.Client(base_url=f"{url}/api", headers=headers, timeout=60))


def test_a_replica_is_killed_and_the_other_carries_on(
    postgres_server, postgres_storage, chroma_server, tmp_path, monkeypatch
):
    is_under_way, is_killed = threading.Event(), threading.Event()

    def respond(body):
        prompt = body["messages"][-1]["content"]
        question = max(QUERIES, key=prompt.rfind)
        if question == "Count those":
            is_under_way.set()
            is_killed.wait(60)
        return QUERIES[question]

    def ask(client, question):
        return (
            client.post("/ask", json={"question": question, "thread": "t"})
            .raise_for_status()
            .json()
        )

    def judge(client, answer, **feedback):
        body = {"thread": "t", "answer_id": answer["id"], **feedback}
        client.post("/feedback", json=body).raise_for_status()

    database = postgres_server.create("replicated", PETS)
    (tmp_path / "rules.yaml").write_text("definitions: {owner: somebody who keeps an animal}")
    with ExitStack() as stack:
        model = stack.enter_context(MockOpenAI(respond))
        monkeypatch.setenv("OPENAI_BASE_URL", model.url)
        for name, value in {
            "storage": postgres_storage,
            "chroma_url": chroma_server.url,
            "rulebook": "rules.yaml",
            "embedder": "fake",
            "tokens": f"ana:{TOKEN}",
            "model": "mock",
            "descriptions": "false",
        }.items():
            monkeypatch.setenv(f"ZASQL_{name.upper()}", str(value))
        monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))
        replicas = [start_replica(stack, database, tmp_path / home) for home in "ab"]
        doomed, survivor = (client_of(stack, process) for process in replicas)

        first, second = ask(doomed, "Who owns pets?"), ask(doomed, "Only in Olisipo")
        judge(doomed, first, right=False, comment="Kenji has none.")
        deadline = time.monotonic() + 60
        while not any(chroma_server.values()) and time.monotonic() < deadline:
            time.sleep(0.05)
        unanswered = stack.enter_context(ThreadPoolExecutor()).submit(ask, doomed, "Count those")
        assert is_under_way.wait(60)
        replicas[0].kill()
        with pytest.raises(httpx.TransportError):
            unanswered.result()
        is_killed.set()

        model.requests.clear()
        third = ask(survivor, "Count those")
        judge(survivor, second, right=True)
        turns = survivor.get("/threads/t").json()["turns"]
        history = " ".join(it["content"] for it in model.requests[-1]["messages"])
        ask(survivor, "Only in Olisipo")
        replicas[1].terminate()
        replicas[1].wait()

    assert third["rows"] == [[2]]
    for known in ("Who owns pets?", "city = 'Lisbon'", "somebody who keeps an animal"):
        assert known in history
    assert [turn["answer_id"] for turn in turns] == [first["id"], second["id"], third["id"]]
    with zasql.connect(database) as db:
        lessons = [(it.id, it.verdict, it.comment) for it in db.workspace.log.lessons()]
    assert lessons == [(first["id"], "wrong", "Kenji has none."), (second["id"], "right", "")]
    # It found a value by its meaning, with vectors that only the dead replica had made.
    assert "<values>\nowners.city = 'Lisbon'" in model.requests[-1]["messages"][-1]["content"]
    assert "Lisbon" not in (tmp_path / "b.embedded").read_text()
