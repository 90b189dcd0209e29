"""Finds the queries in what a peer or its model wrote, however they are wrapped."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress

from benchmarks.peers.worker import Attempt

_OPENING = r"""(?:SELECT|WITH\s+(?:RECURSIVE\s+)?\S+(?:\s*\([^()]*\))?\s+AS\s*\()"""
# In lower case it must open a line or follow a label or a quote: "I will select" is prose.
_START = re.compile(rf"""\b{_OPENING}|(?:^|(?<=[:`"']))\s*(?i:{_OPENING})""", re.MULTILINE)
_END = re.compile(r";|```|\n\s*\n|\n\s*(?:[A-Z]\w+ ?){1,3}:|\bSQLResult:|\Z")


def readings(attempt: Attempt) -> list[str]:
    """What may be the peer's query: first its own output, then the model's, latest first."""
    texts = [attempt.output, *map(_unwrapped, reversed(attempt.replies))]
    found = [attempt.output, *(query for text in texts for query in _queries(text))]
    return list(dict.fromkeys(filter(None, (query.strip() for query in found))))


def _unwrapped(reply: str) -> str:
    """The query in a tool call's arguments, or else the reply as it is."""
    with suppress(ValueError, TypeError, KeyError):
        return str(json.loads(reply)["query"])
    return reply


def _queries(text: str) -> Iterator[str]:
    at = 0
    while start := _START.search(text, at):
        at = _END.search(text, start.end()).start()
        query = text[start.start() : at]
        yield query
        # Prose may go on after a closing quote, or after the full stop of a sentence.
        quote = text[start.start() - 1 : start.start()]
        if quote and quote in "`\"'":
            yield query.rpartition(quote)[0]
            yield query.partition(quote)[0]
        yield query.rstrip().removesuffix(".")
