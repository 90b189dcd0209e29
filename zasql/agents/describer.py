"""The Schema agent's offline half: has a model describe each table and its columns, once."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from functools import cache

from zasql.core.catalog import Table
from zasql.core.errors import ZasqlError
from zasql.core.loop import submit
from zasql.core.notes import Description
from zasql.core.progress import Progress
from zasql.core.settings import Settings
from zasql.core.usage import Budget, estimate_tokens
from zasql.models.chat import Message, Request
from zasql.models.model import ChatModel
from zasql.prompts.library import render
from zasql.tools.schema import AugmentedSchema

# How long the first question waits for descriptions; it then goes ahead with those that are done.
_WAIT_SECONDS = 3
_COLUMNS_A_REQUEST = 40
_LINE_CHARACTERS = 200
_TOKENS_A_LINE = 40
# For the estimate: a column's line of S+ and of the reply, and the instructions.
_TOKENS_A_COLUMN = 70
_TOKENS_A_TABLE = 200
# Background work leaves room for the samples of a question.
_RESERVED_REQUESTS = 2


class Describer:
    def __init__(
        self, schema: AugmentedSchema, model: ChatModel, settings: Settings, progress: Progress
    ):
        self._schema = schema
        self._model = model
        self._settings = settings
        self._progress = progress
        self._background: Future[None] | None = None
        self._background_budget = Budget(settings.job_tokens, "job_tokens")
        self._tried: set[Table] = set()

    async def describe_all(self, budget: Budget) -> int:
        """Describes the tables that lack it, and says how many. Each is saved as it is done."""
        catalog = await asyncio.to_thread(self._schema.catalog)
        tables = await self.undescribed(catalog.tables)
        if tables:
            self._progress.notice(f"{self._estimate(tables)}; the budget is {budget.limit:,}.")
            with self._progress.bar("Describing", len(tables), "table") as advance:
                await self._describe(tables, budget, self._settings.concurrency, advance)
        return len(tables)

    async def catch_up(self, tables: Sequence[Table]) -> None:
        """Starts describing these tables in the background; the first time, waits a moment."""
        due = [table for table in await self.undescribed(tables) if table not in self._tried]
        if not due or (self._background and not self._background.done()):
            return
        first = self._background is None
        self._tried.update(due)
        self._background = submit(self._describe_quietly(due))
        if first and not self._model.profile.local:
            await asyncio.wait([asyncio.wrap_future(self._background)], timeout=_WAIT_SECONDS)

    async def undescribed(self, tables: Sequence[Table]) -> list[Table]:
        described = await asyncio.to_thread(self._schema.descriptions.load, tables)
        return [table for table in tables if table.id not in described]

    def close(self) -> None:
        if self._background:
            self._background.cancel()

    def _estimate(self, tables: Sequence[Table]) -> str:
        tokens = sum(_TOKENS_A_TABLE + _TOKENS_A_COLUMN * len(table.columns) for table in tables)
        count = f"{len(tables):,} table{'s' * (len(tables) != 1)}"
        return f"Describing {count} once with {self._model.name}: about {tokens:,} tokens"

    async def _describe_quietly(self, tables: Sequence[Table]) -> None:
        spare = max(1, self._settings.concurrency - _RESERVED_REQUESTS)
        workers = 1 if self._model.profile.local else spare
        # Said once the model has answered, so that a bad key gets its one line and no other.
        announce = cache(lambda _: self._progress.notice(f"{self._estimate(tables)}."))
        try:
            await self._describe(tables, self._background_budget, workers, announce)
        except ZasqlError:
            # Questions do without; if the model is at fault, the next one reports it.
            self._tried.difference_update(tables)

    async def _describe(
        self,
        tables: Sequence[Table],
        budget: Budget,
        workers: int,
        advance: Callable[[int], object],
    ) -> None:
        queue = iter(tables)

        async def work() -> None:
            for table in queue:
                description = await self._describe_table(table, budget)
                await asyncio.to_thread(self._schema.descriptions.save, {table: description})
                advance(1)

        # A worker that fails takes no further table; the others keep what they have paid for.
        for outcome in await asyncio.gather(
            *(work() for _ in range(workers)), return_exceptions=True
        ):
            if outcome is not None:
                raise outcome

    async def _describe_table(self, table: Table, budget: Budget) -> Description:
        [text] = await asyncio.to_thread(self._schema.texts, [table], described=False)
        profile = self._model.profile
        names = [column.name for column in table.columns]
        lines: dict[str, str] = {}
        for start in range(0, len(names), _COLUMNS_A_REQUEST):
            part = names[start : start + _COLUMNS_A_REQUEST]
            prompt = render("describe", table=text, columns=part, words=8 if profile.brief else 20)
            request = Request(
                (Message("user", prompt),),
                max_tokens=_TOKENS_A_LINE * (len(part) + 1) + estimate_tokens("".join(part)),
                reply_start="TABLE:" if profile.prefill else "",
            )
            lines = _read_lines((await self._model.reply(request, budget)).text) | lines
        columns = {name: lines[name.casefold()] for name in names if name.casefold() in lines}
        return Description(lines.get("table") or lines.get(table.name.casefold(), ""), columns)


def _read_lines(reply: str) -> dict[str, str]:
    """`name: text` lines by folded name, with or without bullets, quotes and emphasis."""
    lines: dict[str, str] = {}
    for line in reply.rpartition("</think>")[2].splitlines():
        name, _, text = line.partition(": ")
        if text := text.strip(' *`",.'):
            lines.setdefault(name.strip(' -*`"').casefold(), text[:_LINE_CHARACTERS])
    return lines
