import asyncio
import shutil
import stat
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from zasql.core.errors import BudgetError, ModelError
from zasql.core.settings import Settings
from zasql.core.usage import Budget, Usage
from zasql.models.chat import Message, Reply, Request, ToolCall
from zasql.models.model import ChatModel
from zasql.models.profiles import Profile

# 100 tokens of prompt, so 200 at the most and 110 as it turns out.
REQUEST = Request((Message("user", "x" * 300),), max_tokens=100)
USAGE = Usage(1, 100, 60, 10)


class Counting:
    name = "counting"
    profile = Profile()

    def __init__(self, reply=None, delay=0.0):
        self.reply = reply or Reply("語\ud800", USAGE, (ToolCall("1", "f", "{"),), cut_off=True)
        self.delay = delay
        self.starts = self.calls = self.running = self.most_running = 0

    async def start(self):
        self.starts += 1
        await asyncio.sleep(0)

    async def complete(self, request):
        self.calls += 1
        self.running += 1
        self.most_running = max(self.most_running, self.running)
        try:
            await asyncio.sleep(self.delay)
        finally:
            self.running -= 1
        if isinstance(self.reply, Exception):
            raise self.reply
        return self.reply

    async def close(self):
        pass


def plenty():
    return Budget(10**9, "question_tokens")


def ask(model, request=REQUEST, budget=None):
    return asyncio.run(model.reply(request, budget or plenty()))


def ask_together(model, count, budget):
    async def together():
        asks = (model.reply(REQUEST, budget) for _ in range(count))
        return await asyncio.gather(*asks, return_exceptions=True)

    return asyncio.run(together())


def test_one_start_and_bounded_concurrency_from_any_loop():
    endpoint = Counting(delay=0.02)
    model = ChatModel(endpoint, Settings(concurrency=3))
    for _ in range(2):
        assert ask_together(model, 7, plenty()) == [endpoint.reply] * 7
    assert (endpoint.starts, endpoint.most_running) == (1, 3)


@given(limit=st.integers(1, 1500), count=st.integers(1, 10))
def test_parallel_requests_use_the_budget_up_and_never_pass_it(limit, count):
    endpoint, budget = Counting(delay=0.001), Budget(limit, "question_tokens")
    outcomes = ask_together(ChatModel(endpoint, Settings()), count, budget)
    affordable = min(count, max(0, (limit - 200) // 110 + 1))
    assert endpoint.calls == budget.spent.requests == affordable
    assert budget.spent.total_tokens <= limit
    assert sum(isinstance(outcome, BudgetError) for outcome in outcomes) == count - affordable


def test_a_question_charges_its_job_and_the_error_names_the_cap_it_met():
    model, job = ChatModel(Counting(), Settings()), Budget(300, "job_tokens")
    ask(model, budget=Budget(1000, "question_tokens", job))
    with pytest.raises(BudgetError, match=r"300 tokens.*job_tokens"):
        ask(model, budget=Budget(1000, "question_tokens", job))
    assert job.spent == USAGE


def test_usage_is_estimated_where_none_is_reported():
    model = ChatModel(Counting(Reply("y" * 30, Usage())), Settings())
    assert ask(model).usage == Usage(1, 100, 0, 10)


def test_a_failed_request_costs_nothing():
    budget = plenty()
    with pytest.raises(ModelError):
        ask(ChatModel(Counting(ModelError("No.")), Settings()), budget=budget)
    assert budget.spent == Usage()


async def test_a_cancelled_request_costs_its_prompt_and_one_still_queued_nothing():
    endpoint, budget = Counting(delay=60), Budget(300, "question_tokens")
    model = ChatModel(endpoint, Settings(concurrency=1))
    sent, queued = (asyncio.create_task(model.reply(REQUEST, budget)) for _ in range(2))
    await asyncio.wait([sent], timeout=0.2)
    queued.cancel()
    sent.cancel()
    await asyncio.wait([sent, queued])
    assert budget.spent == Usage(1, 100)
    endpoint.delay = 0
    assert await model.reply(REQUEST, budget) == endpoint.reply


@pytest.fixture
def caching():
    return Settings(cache_replies=True)


def test_a_cached_reply_is_reported_in_full_but_is_free(caching):
    first = ask(ChatModel(Counting(), caching))
    endpoint, job = Counting(), Budget(200, "job_tokens")
    resumed, question = ChatModel(endpoint, caching), Budget(1000, "question_tokens", job)
    assert ask(resumed, budget=question) == first
    assert (endpoint.calls, question.spent) == (0, USAGE)
    ask(resumed, replace(REQUEST, sample=1), question)
    assert endpoint.calls == 1


@pytest.mark.parametrize(
    "change",
    [{"sample": 1}, {"temperature": 0.5}, {"stop": (";",)}, {"tools": ({"name": "f"},)}],
)
def test_another_request_or_endpoint_is_a_miss(caching, change):
    endpoint = Counting()
    ask(ChatModel(endpoint, caching))
    ask(ChatModel(endpoint, caching), replace(REQUEST, **change))
    ask(ChatModel(endpoint, caching, origin="elsewhere"))
    assert endpoint.calls == 3


def test_the_cache_is_private_and_survives_damage_and_deletion(caching):
    endpoint = Counting()
    model = ChatModel(endpoint, caching)
    ask(model)
    (entry,) = caching.home.rglob("*.json")
    assert not any(stat.S_IMODE(p.stat().st_mode) & 0o077 for p in (entry, *entry.parents[:3]))
    entry.write_text('{"text": ')
    ask(model)
    shutil.rmtree(caching.home)
    ask(model)
    assert ask(model) == endpoint.reply
    assert endpoint.calls == 3


def test_nothing_is_kept_unless_asked():
    ask(ChatModel(Counting(), Settings()))
    assert not Settings().home.exists()
