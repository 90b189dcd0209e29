"""Describes tables in the background, for a user who never runs `prepare`."""

import asyncio
from collections.abc import Iterator, Sequence
from concurrent import futures
from contextlib import suppress
from functools import cache

from zasql.agents.describer import Describer
from zasql.core.catalog import Table
from zasql.core.errors import ZasqlError
from zasql.core.loop import submit
from zasql.core.progress import Progress
from zasql.core.usage import Budget

# How long the first question waits for descriptions, and closing for those already asked for.
_WAIT_SECONDS = 3
# A local model starts only after the answer, so a command that ends there must wait for one table.
_LOCAL_CLOSING_SECONDS = 30
# Requests left free for the samples of a question.
_RESERVED_REQUESTS = 2


class CatchUp:
    """A hosted model describes while it answers. A local one can only do so between questions."""

    def __init__(self, describer: Describer, budget: Budget, progress: Progress, *, local: bool):
        self._describer = describer
        self._budget = budget
        self._progress = progress
        self._local = local
        self._due: Sequence[Table] = ()
        self._job: futures.Future[None] | None = None
        self._closing = False

    async def before_question(self, tables: Sequence[Table]) -> bool:
        """`tables` are those going into the prompt. Says whether it waited for descriptions."""
        self._due = await self._describer.undescribed(tables)
        if self._local:
            self.cancel()
            return False
        first = self._job is None
        self._start()
        if not (first and self._job):
            return False
        await asyncio.wait([asyncio.wrap_future(self._job)], timeout=_WAIT_SECONDS)
        return True

    def after_question(self) -> None:
        if self._local:
            self._start()

    def finish(self) -> None:
        """Blocks for a bounded time, so that requests in flight are not paid for twice."""
        self._closing = True
        if self._job:
            futures.wait([self._job], _LOCAL_CLOSING_SECONDS if self._local else _WAIT_SECONDS)

    def cancel(self) -> None:
        if self._job:
            self._job.cancel()

    def _start(self) -> None:
        if self._due and (self._job is None or self._job.done()):
            self._job = submit(self._describe(self._due))

    async def _describe(self, due: Sequence[Table]) -> None:
        def until_closing() -> Iterator[Table]:
            for table in due:
                yield table
                if self._closing:
                    return

        workers = max(1, self._describer.workers - _RESERVED_REQUESTS)
        # Said once the model has answered, so that a bad key gets its one line and no other.
        announce = cache(lambda _: self._progress.notice(f"{self._describer.estimate(due)}."))
        # Questions do without descriptions. If the model is at fault, the next one reports it.
        with suppress(ZasqlError):
            await self._describer.describe(until_closing(), self._budget, workers, announce)
