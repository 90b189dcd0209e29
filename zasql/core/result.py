"""What a query returned."""

from dataclasses import dataclass
from typing import Any

Row = tuple[Any, ...]


@dataclass(frozen=True)
class Result:
    columns: tuple[str, ...]
    rows: tuple[Row, ...]  # at most `max_rows` of them
    truncated: bool = False

    @property
    def is_blank(self) -> bool:
        """No rows, or one row of zeros and NULLs: what unrelated wrong queries agree on."""
        return len(self.rows) <= 1 and all(cell in (None, 0) for row in self.rows for cell in row)
