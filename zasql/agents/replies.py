"""Finds the final query in a model's reply, whatever it is wrapped in."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from zasql.core.candidate import Decline, DeclineStatus, Draft
from zasql.core.catalog import Dialect
from zasql.core.errors import QueryError
from zasql.database.query import MAX_SQL_CHARACTERS, parse_statement
from zasql.tools.placeholders import find_placeholder

# These patterns only propose where prose ends and SQL begins; the parser decides.
_FENCE = re.compile(
    r"(?<![`~])(?P<mark>`{3,9}|~{3,9})(?P<language>[\w+-]*(?=[ \t\r]*\n)|sql\w*|)"
    r"(?P<block>.*?)(?:(?P=mark)(?!')|\Z)",
    re.DOTALL | re.IGNORECASE,
)
_SQL_LANGUAGE = re.compile(r"sql|postgres|duckdb", re.IGNORECASE)
_START = re.compile(
    r"\bSELECT\b"
    r"|\bWITH\s+(?:RECURSIVE\s+)?[^\s(]+\s*(?:\([^()]*\)\s*)?\bAS\s*(?:NOT )?(?:MATERIALIZED\s*)?\("
    r"|^(?-i:INSERT|UPDATE|DELETE|DROP|CREATE|ALTER|TRUNCATE|REPLACE|PRAGMA|ATTACH|COPY|SET)\b",
    re.IGNORECASE | re.MULTILINE,
)
_CLAUSE = (
    r"(?i:select|from|where|join|left|right|inner|full|cross|on|and|or|group|order|having|window"
    r"|qualify|limit|offset|fetch|union|except|intersect)\b"
)
_END = re.compile(
    rf"""; | \.(?=\s|\Z) | `(?=\.?\s*(?:\n|\Z)) | </sql>
    | \n[ \t]*\n(?=(?!{_CLAUSE}|\w+\s+(?i:as)\s*\()[^\s(),/-])  # a new paragraph
    | \n(?=(?!{_CLAUSE})[A-Z][a-z]*\b[^\n]*[.:!?][ \t]*(?:\n|\Z))  # a sentence
    | \Z""",
    re.VERBOSE,
)
# Beside a quote or a wildcard, a tag is part of a value.
_THINK_OPEN, _THINK_CLOSE = (re.compile(f"(?<!['%])<{end}think>(?!['%])") for end in ("", "/"))
_NOTE = re.compile(
    r"^[\W\d]*(ASSUMPTION|CLARIFY|UNANSWERABLE)[*`]*:[*` ]*(.*?)[*` \r]*$", re.MULTILINE
)
_DECLINES: dict[str, DeclineStatus] = {
    "CLARIFY": "needs_clarification",
    "UNANSWERABLE": "unanswerable",
}
_NOTE_CHARACTERS = 500
_EXPLANATION = re.compile(r"^\W*ABOUT THE SCHEMA[*`]*:[*`]*\s*(\S.*)", re.MULTILINE | re.DOTALL)
_EXPLANATION_CHARACTERS = 2000
# Bounds the work on a reply that is mostly noise.
_MOST_STARTS = 20
_MOST_ENDS = 12


def read_reply(text: str, dialect: Dialect) -> Draft:
    text = without_thinking(text)[-2 * MAX_SQL_CHARACTERS :]
    notes = {it[1]: it[2][:_NOTE_CHARACTERS] for it in _NOTE.finditer(text) if it[2]}
    # The last block wins, and one that says it is SQL outranks those that do not.
    fences = sorted(_FENCE.finditer(text), key=lambda fence: bool(fence["language"]))
    sql = next(filter(None, map(_in_fence, reversed(fences))), "")
    if not sql:
        for label, status in _DECLINES.items():
            if label in notes:
                return Draft(decline=Decline(status, notes[label]))
        if found := _EXPLANATION.search(text):
            return Draft(decline=Decline("answered", found[1].strip()[:_EXPLANATION_CHARACTERS]))
        sql = _in_json(text) or _in_prose(text, dialect)
    if blank := find_placeholder(sql, dialect):
        return Draft(decline=Decline("needs_clarification", f"Which {blank} do you mean?"))
    return Draft(tidy(sql), assumption=notes.get("ASSUMPTION", ""))


def without_thinking(text: str) -> str:
    """Some servers drop the opening tag. What follows one that never closes is still thought."""
    return _THINK_OPEN.split(_THINK_CLOSE.split(text)[-1])[0]


def read_fields(reply: str, characters: int = 200) -> dict[str, str]:
    """`name: text` lines by folded name, with or without bullets, quotes and emphasis."""
    lines: dict[str, str] = {}
    for line in reply.replace("**", "").splitlines():
        name, _, text = line.partition(": ")
        if text := _unquoted(text.strip(" *,")):
            lines.setdefault(name.strip(' -*`"').casefold(), text[:characters])
    return lines


def _unquoted(text: str) -> str:
    is_quoted = text[:1] in '"`' and text.count(text[:1]) == 2 and text.endswith(text[:1])
    return text[1:-1] if is_quoted else text


def tidy(sql: str) -> str:
    return sql.strip().rstrip("; \t\r\n")


def _in_fence(fence: re.Match[str]) -> str:
    """A fenced block is taken whole, so that no clause or second statement is lost unseen."""
    block = fence["block"].strip()
    if block.startswith("{"):
        return _in_json(block)
    if fence["language"]:
        return block if _SQL_LANGUAGE.search(fence["language"]) else ""
    return block if _START.search(block) else ""


def _in_json(text: str) -> str:
    start = text.find("{")
    if start < 0 or _START.search(text, 0, start):
        return ""
    try:
        document, _ = json.JSONDecoder(strict=False).raw_decode(text, start)
    except (ValueError, RecursionError):
        return ""
    found = [(key, it) for key, it in _strings(document, "") if _START.match(it.strip())]
    named = [it for it in found if "sql" in it[0].lower() or "query" in it[0].lower()]
    return (named or found)[-1][1] if found else ""


def _strings(document: Any, key: str) -> Iterator[tuple[str, str]]:
    if isinstance(document, str):
        yield key, document
    elif isinstance(document, dict):
        for name, value in document.items():
            yield from _strings(value, name)
    elif isinstance(document, list):
        for value in document:
            yield from _strings(value, key)


def _in_prose(text: str, dialect: Dialect) -> str:
    """The last query. One in capitals outranks a sentence that happens to parse."""
    found: list[tuple[bool, str]] = []
    position = 0
    for _ in range(_MOST_STARTS):
        if (start := _START.search(text, position)) is None:
            break
        ends = islice(_END.finditer(text, start.end()), _MOST_ENDS)
        spans = [text[start.start() : it] for it in (*(end.start() for end in ends), len(text))]
        whole = next((it for it in spans if _parses(it, dialect)), None)
        capitals = start[0][:3].isupper()
        opens_line = not text[: start.start()].rpartition("\n")[2].strip(" \t`")
        # A broken query is kept whole, to fail: a subquery of it might run and mislead.
        broken = opens_line or (capitals and text[: start.start()].rstrip().endswith(":"))
        if sql := whole or (spans[0] if broken else ""):
            found.append((capitals, sql))
        position = start.start() + max(len(sql), len(start[0]))
    return max(reversed(found), key=lambda it: it[0])[1] if found else ""


def _parses(sql: str, dialect: Dialect) -> bool:
    try:
        parse_statement(sql, dialect)
    except QueryError:
        return False
    return True
