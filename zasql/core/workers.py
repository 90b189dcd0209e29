"""Works through many items, a few at a time."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from typing import TypeVar

Item = TypeVar("Item")


async def for_each(
    items: Iterable[Item], work: Callable[[Item], Awaitable[object]], workers: int
) -> None:
    """A worker that fails takes no further item; the others finish what they have paid for."""
    queue = iter(items)

    async def worker() -> None:
        for item in queue:
            await work(item)

    outcomes = await asyncio.gather(*(worker() for _ in range(workers)), return_exceptions=True)
    if failure := next(filter(None, outcomes), None):
        raise failure
