"""What every stage of the Distiller works with."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Protocol, TypeVar

from zasql.agents.replies import without_thinking
from zasql.core.answer import Answer
from zasql.core.hidden import HiddenNames
from zasql.core.lessons import Entry
from zasql.core.progress import Progress
from zasql.core.rule import Rule
from zasql.core.settings import Settings
from zasql.core.usage import Budget
from zasql.core.workers import for_each
from zasql.database.database import Database
from zasql.memory.log import Log
from zasql.memory.rulebook.file import Rulebook
from zasql.models.chat import Message, Request
from zasql.models.model import ChatModel
from zasql.prompts.library import render

Item = TypeVar("Item")

_BRIEF_TOKENS = 60


class Subjects(Protocol):
    """The databases that a log is about. Its methods other than `answer` block."""

    def database(self, entry: Entry) -> Database: ...

    def is_same(self, entry: Entry, sql: str, reference: str) -> bool | None:
        """Whether two queries return the same; None if the reference does not run."""

    async def answer(self, entry: Entry, rules: Sequence[Rule]) -> Answer:
        """Asks the entry's question again, with further rules."""


@dataclass(frozen=True)
class Study:
    log: Log
    rulebook: Rulebook
    subjects: Subjects
    model: ChatModel
    budget: Budget
    settings: Settings
    progress: Progress

    @property
    def brief(self) -> bool:
        return self.model.profile.brief

    @property
    def hidden(self) -> HiddenNames:
        return self.log.hidden

    async def failures(self) -> list[Entry]:
        return [entry for entry in await asyncio.to_thread(self.log.lessons) if entry.is_failure]

    async def consult(self, template: str, tokens: int, start: str = "", **values: object) -> str:
        """The reply to a prompt. A small model is started with `start`, and says one sentence."""
        request = Request(
            (Message("user", render(template + ".brief" * self.brief, **values)),),
            max_tokens=_BRIEF_TOKENS if self.brief else tokens,
            stop=("\n", ". ") if self.brief else (),
            reply_start=start if self.brief and self.model.profile.prefill else "",
        )
        return without_thinking((await self.model.reply(request, self.budget)).text)

    async def each(
        self, label: str, items: Sequence[Item], work: Callable[[Item], Awaitable[object]]
    ) -> None:
        """Works through the items in parallel, with a progress bar."""
        with self.progress.bar(label, len(items)) as advance:

            async def step(item: Item) -> None:
                await work(item)
                advance(1)

            workers = 1 if self.model.profile.local else self.settings.concurrency
            await for_each(items, step, workers)
