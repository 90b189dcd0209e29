"""A result's cells as JSON and as text, with nothing rounded."""

import json
import math
from collections.abc import Mapping
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

_LARGEST_EXACT = 2**53 - 1


def is_number(cell: object) -> bool:
    return isinstance(cell, int | float | Decimal) and not isinstance(cell, bool)


def to_json(cell: object) -> Any:
    """What JSON has a type for stays as it is. The rest becomes text that loses nothing."""
    match cell:
        case None | bool() | int() | str():
            return cell
        case float():
            return cell if math.isfinite(cell) else str(Decimal(cell))
        case Decimal():
            return format(cell, "f")
        case date() | time():
            return cell.isoformat()
        case timedelta():
            return _interval(cell)
        case bytes() | bytearray() | memoryview():
            return f"\\x{cell.hex()}"
        case Mapping():
            return {to_text(key): to_json(value) for key, value in cell.items()}
        case list() | tuple():
            return [to_json(item) for item in cell]
        case _:
            return str(cell)


def to_portable_json(cell: object) -> Any:
    """As `to_json`, but also exact in a reader that makes a double of every number."""
    match value := to_json(cell):
        case int() if abs(value) > _LARGEST_EXACT:
            return str(value)
        case list():
            return list(map(to_portable_json, value))
        case dict():
            return {key: to_portable_json(item) for key, item in value.items()}
        case _:
            return value


def to_text(cell: object) -> str:
    if cell is None:
        return "NULL"
    if isinstance(cell, datetime):
        return cell.isoformat(" ")
    value = to_json(cell)
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _interval(span: timedelta) -> str:
    """As PostgreSQL writes it. Python's own "-1 day, 23:00:00" for minus one hour misleads."""
    sign = "-" if span < timedelta() else ""
    span = abs(span)
    clock = f"{sign}{(datetime.min + span % timedelta(days=1)).time()}"
    if not span.days:
        return clock
    days = f"{sign}{span.days} {'day' if span.days == 1 else 'days'}"
    return f"{days} {clock}" if span.seconds or span.microseconds else days
