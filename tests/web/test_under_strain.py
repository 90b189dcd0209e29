import asyncio
import re
import threading

import httpx

from tests.mock_openai import MockOpenAI, error
from tests.pets import PETS, writer
from tests.servers import PASSWORD
from tests.web.conftest import wait_until
from zasql.models.scripted import ScriptedModel

COUNT = "SELECT count(*) FROM pets"


def together(service, count, work):
    async def one(number):
        async with httpx.AsyncClient(**service.client_options("bo")) as client:
            return await work(client, number)

    async def all_of_them():
        return await asyncio.gather(*map(one, range(count)))

    return asyncio.run(all_of_them())


def test_a_hundred_conversations_on_one_token_do_not_mix(serve, pets):
    def echo(messages):
        """Selects every ticket number that it has been shown."""
        tickets = set(re.findall(r"ticket (\d+)", "".join(it.text for it in messages)))
        return f"SELECT {', '.join(tickets)}"

    async def converse(client, number):
        return [
            (await client.post("/api/ask", json={"question": it, "thread": f"t{number}"})).json()
            for it in (f"What about ticket {number}?", "Once more")
        ]

    service = serve(pets, ScriptedModel(echo, delay=0.01), match_values=False)
    for number, answers in enumerate(together(service, 100, converse)):
        assert [answer["rows"] for answer in answers] == [[[number]]] * 2


def test_a_storm_of_429s_is_waited_out_or_reported(serve, pets, monkeypatch):
    calm, refusals = threading.Event(), threading.Semaphore(20)

    def respond(body):
        if not calm.is_set():
            return error(429, "Slow down.", headers={"Retry-After": 3600})
        return error(429, "Slow down.") if refusals.acquire(blocking=False) else COUNT

    def ask(client, number):
        return client.post("/api/ask", json={"question": "How many pets?"})

    with MockOpenAI(respond) as model:
        monkeypatch.setenv("OPENAI_BASE_URL", model.url)
        service = serve(pets, "mock", concurrency=32)
        for response in together(service, 10, ask):
            assert response.status_code == 502
            assert "rate-limited" in response.json()["message"]
        assert service.anybody.get("/health").is_success
        calm.set()
        assert [it.json()["rows"] for it in together(service, 10, ask)] == [[[4]]] * 10


def test_a_thread_carries_on_after_the_database_restarts(serve, postgres_server):
    service = serve(postgres_server.create("served", PETS), writer(COUNT))

    def ask(question):
        return service.bo.post("/api/ask", json={"question": question, "thread": "t"})

    assert ask("How many pets?").json()["rows"] == [[4]]
    postgres_server.stop()
    try:
        refused = ask("And while it is down?")
        assert (refused.status_code, "Cannot connect" in refused.text) == (503, True)
        assert PASSWORD not in refused.text
        wait_until(lambda: service.anybody.get("/health").status_code == 503)
        assert service.anybody.get("/health").json() == {"status": "unavailable"}
    finally:
        postgres_server.start()
    assert ask("And now?").json()["rows"] == [[4]]
    wait_until(lambda: service.anybody.get("/health").is_success)
    turns = service.bo.get("/api/threads/t").json()["turns"]
    assert [turn["said"] for turn in turns] == ["How many pets?", "And now?"]
