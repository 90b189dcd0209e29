"""What a query returned."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

Row = tuple[Any, ...]


@dataclass(frozen=True)
class Digest:
    """All rows of a result, in two numbers a column. Comparable only within one process."""

    row_count: int
    contents: tuple[int, ...]  # the column's cells with their rows, whatever the order of the rows
    sequences: tuple[int, ...]  # the column's cells, top to bottom


@dataclass(frozen=True)
class Ordering:
    """What a query's outermost ORDER BY promises."""

    # The columns that it sorts by. None if a sort key is not among them.
    positions: tuple[int, ...] | None
    # What each sort key means, whatever its spelling. Empty where that cannot be told.
    keys: tuple[Hashable, ...]


@dataclass(frozen=True)
class Result:
    columns: tuple[str, ...]
    rows: tuple[Row, ...]  # at most `max_rows` of them
    truncated: bool = False
    ordering: Ordering | None = field(default=None, compare=False, repr=False)
    # A truncated result without one is equal to no other.
    digest: Digest | None = field(default=None, compare=False, repr=False)

    @property
    def is_blank(self) -> bool:
        """No rows, or one row of zeros and NULLs: what unrelated wrong queries agree on."""
        if self.truncated or len(self.rows) > 1:
            return False
        return all(cell in (None, 0) for row in self.rows for cell in row)
