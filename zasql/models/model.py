"""The one way to call a model: bounded, budgeted and, on request, cached."""

import asyncio
import json
from collections.abc import Callable
from dataclasses import replace

from zasql.core.errors import ModelError
from zasql.core.loop import on_shared_loop
from zasql.core.settings import Settings
from zasql.core.usage import Budget, Usage, estimate_tokens
from zasql.models.chat import Endpoint, Reply, Request, ToolCall
from zasql.models.profiles import Profile
from zasql.models.reply_cache import ReplyCache


class ChatModel:
    """An endpoint that any thread or event loop may use."""

    def __init__(
        self,
        endpoint: Endpoint,
        settings: Settings,
        *,
        origin: str = "",
        before_start: Callable[[], object] = lambda: None,
    ):
        """`origin` tells models of the same name apart in the reply cache."""
        self._endpoint = endpoint
        self._origin = origin
        self._before_start = before_start
        self._cache = (
            ReplyCache(settings.home / "cache" / "replies") if settings.cache_replies else None
        )
        self._slots = asyncio.Semaphore(settings.concurrency)
        self._starting = asyncio.Lock()
        self._started = False

    @property
    def name(self) -> str:
        return self._endpoint.name

    @property
    def profile(self) -> Profile:
        return self._endpoint.profile

    async def start(self) -> None:
        """Gets the model ready, which settles its name and profile. `reply` does so unasked."""
        await on_shared_loop(self._start())

    async def reply(self, request: Request, budget: Budget) -> Reply:
        """Raises ModelError or BudgetError. Cancelling it abandons the request."""
        return await on_shared_loop(self._reply(request, budget))

    async def close(self) -> None:
        """Lets go of connections and processes. A later request starts the model again."""
        await on_shared_loop(self._close())

    async def _start(self) -> None:
        async with self._starting:
            if not self._started:
                await asyncio.to_thread(self._before_start)
                await self._endpoint.start()
                self._started = True

    async def _close(self) -> None:
        self._started = False
        await self._endpoint.close()

    async def _reply(self, request: Request, budget: Budget) -> Reply:
        await self._start()
        if self._cache is None:
            return await self._ask(request, budget)
        model = (self._origin, self.name)
        if reply := await asyncio.to_thread(self._cache.get, model, request):
            budget.add(reply.usage, free=True)
            return reply
        reply = await self._ask(request, budget)
        await asyncio.to_thread(self._cache.put, model, request, reply)
        return reply

    async def _ask(self, request: Request, budget: Budget) -> Reply:
        async with self._slots:
            room = self.profile.thinking_tokens
            reply = await self._send(request, budget)
            if reply.cut_off and self.profile.thinking_tokens > room:
                # The model turned out to think before it answers, and now has room for that.
                again = await self._send(request, budget)
                return replace(again, usage=reply.usage + again.usage)
            return reply

    async def _send(self, request: Request, budget: Budget) -> Reply:
        prompt_tokens = _estimate_prompt(request)
        async with budget.hold(prompt_tokens + request.max_tokens + self.profile.thinking_tokens):
            # Charged in advance: a cancelled request reports nothing, yet its prompt was read.
            advance = Usage(requests=1, prompt_tokens=prompt_tokens)
            budget.add(advance)
            try:
                reply = await self._endpoint.complete(request)
            except ModelError:
                budget.add(Usage() - advance)
                raise
            usage = Usage(
                requests=1,
                prompt_tokens=reply.usage.prompt_tokens or prompt_tokens,
                cached_tokens=reply.usage.cached_tokens,
                completion_tokens=reply.usage.completion_tokens
                or _estimate(reply.text, reply.tool_calls),
            )
            budget.add(usage - advance)
            return replace(reply, usage=usage)


def _estimate_prompt(request: Request) -> int:
    tools = "".join(json.dumps(tool) for tool in request.tools)
    return estimate_tokens(tools) + sum(
        _estimate(message.content, message.tool_calls) for message in request.messages
    )


def _estimate(text: str, calls: tuple[ToolCall, ...]) -> int:
    return estimate_tokens(text + "".join(call.name + call.arguments for call in calls))
