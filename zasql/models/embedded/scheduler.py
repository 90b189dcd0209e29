"""Turns separate requests for samples of one prompt into one batch.

Batches take turns. Side by side, each would need its own copy of the prefix, and on a CPU
attending to the copies costs as much as sharing a step saves.
"""

import asyncio
import zlib
from contextlib import aclosing
from dataclasses import dataclass, field, replace

from zasql.core.errors import ModelError
from zasql.core.usage import Usage
from zasql.models.chat import Reply
from zasql.models.embedded.llama import SLOTS, Llama
from zasql.models.embedded.prefixes import Prefixes
from zasql.models.embedded.wire import Job

_GATHER_SECONDS = 0.02  # Samples that were asked for together arrive well within this.
_SHORTEST_REPLY = 64  # tokens


@dataclass(eq=False)
class _Ticket:
    job: Job  # without its sample number, so equal for all that can share a batch
    sample: int
    reply: asyncio.Future[Reply] = field(default_factory=asyncio.Future)


class Scheduler:
    def __init__(self, llama: Llama, prefixes: Prefixes, context: int):
        self._llama = llama
        self._prefixes = prefixes
        self._context = context
        self._waiting: list[_Ticket] = []
        self._arrival = asyncio.Event()

    async def complete(self, job: Job) -> Reply:
        ticket = _Ticket(replace(job, request=replace(job.request, sample=0)), job.request.sample)
        self._waiting.append(ticket)
        self._arrival.set()
        return await ticket.reply

    async def run(self) -> None:
        while True:
            await self._arrival.wait()
            self._arrival.clear()
            await asyncio.sleep(_GATHER_SECONDS)
            while batch := self._next_batch():
                await self._serve_while_wanted(batch)

    def _next_batch(self) -> list[_Ticket]:
        self._waiting = [ticket for ticket in self._waiting if not ticket.reply.done()]
        batch = [ticket for ticket in self._waiting if ticket.job == self._waiting[0].job]
        return sorted(batch, key=lambda ticket: ticket.sample)[:SLOTS]

    async def _serve_while_wanted(self, batch: list[_Ticket]) -> None:
        # The server can only stop a batch as a whole, so it runs while anyone waits for it.
        serving = asyncio.create_task(self._serve(batch))
        settled = asyncio.create_task(asyncio.wait([ticket.reply for ticket in batch]))
        await asyncio.wait([serving, settled], return_when=asyncio.FIRST_COMPLETED)
        settled.cancel()
        serving.cancel()
        await asyncio.wait([serving])
        if serving.cancelled() or not (error := serving.exception()):
            return
        if not isinstance(error, ModelError):
            error = ModelError(f"The embedded model failed: {error!r}")
        for ticket in batch:
            if not ticket.reply.done():
                ticket.reply.set_exception(error)

    async def _serve(self, batch: list[_Ticket]) -> None:
        job = batch[0].job
        request = job.request
        prompt = await self._llama.encode(request)
        length = len(prompt.tokens)
        room = self._context - length - 1
        if room < min(request.max_tokens, _SHORTEST_REPLY):
            raise ModelError(
                f"The prompt has {length:,} tokens, and the embedded model's context holds "
                f"{self._context:,} with the reply. Shorten the question, show fewer tables, or "
                "name a model with a longer context."
            )
        max_tokens = max(1, min(request.max_tokens, room))
        # All replies grow in the same context. Those that might not fit stay in the queue.
        batch = batch[: room // max_tokens]

        computed = await self._prefixes.load(prompt.prefix, job.prompt_cache)
        samples = self._llama.generate(
            prompt.tokens,
            count=len(batch),
            temperature=request.temperature,
            max_tokens=max_tokens,
            stop=request.stop,
            seed=zlib.crc32(str([ticket.sample for ticket in batch]).encode()) // 2,
        )
        first = True
        async with aclosing(samples):
            async for sample in samples:
                reply = batch[sample.index].reply
                if reply.done():
                    continue
                # The prompt was computed once, so one reply accounts for it.
                cached = max(0, length - computed - sample.computed) if first else length
                first = False
                usage = Usage(1, length, cached, sample.tokens)
                text = request.reply_start + sample.text
                reply.set_result(Reply(text, usage, cut_off=sample.cut_off))
        if not all(ticket.reply.done() for ticket in batch):
            raise ModelError("The embedded model ended a reply without finishing it.")
