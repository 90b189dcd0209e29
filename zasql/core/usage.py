"""Tokens spent, and the budget they count against."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import astuple, dataclass

from zasql.core.errors import BudgetError


@dataclass(frozen=True)
class Usage:
    requests: int = 0
    prompt_tokens: int = 0
    cached_tokens: int = 0  # the part of the prompt tokens that a prefix cache served
    completion_tokens: int = 0

    @property
    def total_tokens(self) -> int:
        return self.prompt_tokens + self.completion_tokens

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))

    def __sub__(self, other: "Usage") -> "Usage":
        return Usage(*(a - b for a, b in zip(astuple(self), astuple(other), strict=True)))


class Budget:
    """The tokens that one question or one bulk job may spend. `ChatModel.reply` enforces it.

    It changes only on the shared loop, so it needs no lock.
    """

    def __init__(self, limit: int, setting: str, parent: "Budget | None" = None):
        self.limit = limit
        self.setting = setting  # the setting that raises the limit, for the error message
        self.spent = Usage()  # replies from the reply cache included, as first reported
        self._lineage: tuple[Budget, ...] = (self, *(parent._lineage if parent else ()))
        self.paid = 0  # tokens that did not come from the reply cache
        self.exhausted = False  # it has refused a request
        self._held = 0
        self._released = asyncio.Event()

    def add(self, usage: Usage, *, free: bool = False) -> None:
        """Records usage here and in the parent. What is free brings no limit nearer."""
        for budget in self._lineage:
            budget.spent += usage
            budget.paid += 0 if free else usage.total_tokens

    @asynccontextmanager
    async def hold(self, tokens: int) -> AsyncIterator[None]:
        """Sets aside the most that a request can cost, while it is in flight."""
        while full := next((b for b in self._lineage if b.paid + b._held + tokens > b.limit), None):
            if not full._held:
                full.exhausted = True
                raise BudgetError(full.setting, full.limit)
            # Requests mostly cost less than was held for them, so there may yet be room.
            await full._released.wait()
        for budget in self._lineage:
            budget._held += tokens
        try:
            yield
        finally:
            for budget in self._lineage:
                budget._held -= tokens
                budget._released.set()
                budget._released.clear()


def estimate_tokens(text: str) -> int:
    """Near enough for budgets, with no tokenizer: schemas with values run at 3 bytes a token."""
    return round(len(text.encode(errors="replace")) / 3)
