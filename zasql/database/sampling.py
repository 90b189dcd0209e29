"""A few stored values of each column, in bounded time however big the table is."""

import math
import time
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal
from zlib import crc32

from zasql.core.catalog import Column, Table, ValueSample
from zasql.core.errors import QueryError
from zasql.core.result import Row
from zasql.database.engines.base import Engine
from zasql.database.names import quote, table_sql

SECONDS = 2.0
VALUE_CHARACTERS = 80
_ROWS = 1000
_SCANNED_ROWS = 200_000  # up to this size, a column with few values is read in full
_ELLIPSIS = "…"
# Bytes are never shown, so they are not fetched either.
_BYTE_TYPES = ("blob", "bytea", "binary")
_NO_BYTES = {"sqlite": "x''", "mysql": "x''", "duckdb": "''::BLOB", "postgres": "''::bytea"}

_Value = str | int | float


def sample_values(
    engine: Engine, fetch: Callable[[str, float], list[Row]], table: Table, count: int
) -> dict[str, ValueSample]:
    """Takes one query for a small table and up to three for a big one, within `SECONDS` in all."""
    deadline = time.monotonic() + SECONDS
    name = table_sql(table, engine.dialect)
    tallies = {column.name: _Tally() for column in table.columns}

    def read(verb: str, columns: Sequence[Column], source: str, limit: int = _ROWS) -> int | None:
        """Adds to the tallies. Returns the number of rows, or None if the engine gave up."""
        items = ", ".join(_item(engine, column) for column in columns)
        try:
            seconds = max(deadline - time.monotonic(), 0.01)
            rows = fetch(f"{verb} {items} FROM {source} LIMIT {limit}", seconds)
        except QueryError:
            return None
        for column, cells in zip(columns, zip(*rows, strict=True), strict=False):
            tallies[column.name].add(cells)
        return len(rows)

    exhausted: Sequence[Column] = ()
    first_rows = read("SELECT", table.columns, name)
    if first_rows == _ROWS:
        if scattered := engine.scattered_rows(table, _ROWS):
            read("SELECT", table.columns, scattered, 3 * _ROWS)
        few = [it for it in table.columns if it.kind != "other" and len(tallies[it.name]) <= count]
        if few and (table.estimated_rows or math.inf) <= _SCANNED_ROWS:
            exhausted = few if (read("SELECT DISTINCT", few, name) or _ROWS) < _ROWS else ()
    elif first_rows is not None:
        exhausted = table.columns
    whole = {column.name for column in exhausted}
    return {
        it.name: tallies[it.name].sample(count, it.name in whole, spread=it.kind == "temporal")
        for it in table.columns
    }


def _item(engine: Engine, column: Column) -> str:
    name = quote(column.name, engine.dialect)
    if column.kind == "other" and any(word in column.type.lower() for word in _BYTE_TYPES):
        return f"CASE WHEN {name} IS NOT NULL THEN {_NO_BYTES[engine.dialect]} END"
    may_be_long = column.kind in ("text", "other")
    return engine.shortened(name, VALUE_CHARACTERS + 1) if may_be_long else name


class _Tally:
    def __init__(self) -> None:
        self._cells: Counter[object] = Counter()

    def __len__(self) -> int:
        return len(self._cells)

    def add(self, cells: Iterable[object]) -> None:
        self._cells.update(cells)
        del self._cells[None]

    def sample(self, count: int, exhausted: bool, *, spread: bool) -> ValueSample:
        """The most frequent values, with ties broken by a hash; or some from first to last."""
        ranked = sorted(
            (cell for cell in self._cells if not isinstance(cell, bytes)),
            key=lambda cell: (-self._cells[cell], crc32(str(cell).encode())),
        )
        if spread and len(ranked) > count > 1:
            ranked.sort(key=str)
            ranked = [ranked[at * (len(ranked) - 1) // (count - 1)] for at in range(count)]
        ranked = ranked[:count]
        values = tuple(dict.fromkeys(map(_shown, ranked)))
        is_cut = any(len(str(cell)) > VALUE_CHARACTERS for cell in ranked)
        return ValueSample(values, exhausted and len(values) == len(self) and not is_cut)


def _shown(cell: object) -> _Value:
    if isinstance(cell, Decimal) and cell.is_finite():
        if cell == cell.to_integral_value():
            return int(cell)
        if Decimal(str(float(cell))) == cell:
            return float(cell)
    if isinstance(cell, int) or (isinstance(cell, float) and math.isfinite(cell)):
        return cell
    text = str(cell)
    return text if len(text) <= VALUE_CHARACTERS else text[: VALUE_CHARACTERS - 1] + _ELLIPSIS
