"""Checks each text literal of a query against what its column holds."""

import re
import time
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from zasql.core.catalog import ColumnRef
from zasql.core.evidence import Finding, Substitution
from zasql.database.names import text_literal
from zasql.database.query import Query
from zasql.memory.value_index.indexer import MAX_VALUE_CHARACTERS, holds_text
from zasql.memory.value_index.spelling import spelling_key
from zasql.memory.value_index.store import Entry
from zasql.tools.values.filters import Comparison, filters_in
from zasql.tools.values.index import Index
from zasql.tools.values.offers import is_a_known_member, offers
from zasql.tools.values.search import Hit, Search
from zasql.tools.values.wording import is_exact_only, phrase_spans, words_of

_WAIT_SECONDS = 1.0
_GROUND_SECONDS = 10.0
# Where the engine cannot say that data changed, a verdict is kept for about one vote.
_UNVERSIONED_SECONDS = 5
_MAX_SPELLINGS = 50
_MAX_NEAREST = 3
# In mW, or in a token such as x7Kq, letter case is part of the value.
_CASE_COUNTS = re.compile(r"(?=\S{2,3}$|\S*\d)\S*[a-z][A-Z]\S*")


@dataclass(frozen=True)
class Grounding:
    query: Query
    substitutions: tuple[Substitution, ...] = ()
    findings: tuple[Finding, ...] = ()


class _Evidence(NamedTuple):
    """What the data says about one comparison."""

    held: bool  # some row matches the literal as it is written
    missed: tuple[str, ...] = ()  # stored spellings of it that do not match
    offered: tuple[Hit, ...] = ()
    nearest: tuple[Hit, ...] = ()


class Grounder:
    def __init__(self, index: Index, search: Search):
        self._index = index
        self._search = search
        self._dialect = index.database.dialect
        self._remembered = lru_cache(maxsize=4096)(self._look)

    def ground(self, query: Query) -> Grounding:
        filters = [it for it in filters_in(query) if _is_searchable(it.comparison, query)]
        if not filters:
            return Grounding(query)
        version = self._index.database.version()
        moment = time.monotonic() // _UNVERSIONED_SECONDS if version is None else version
        deadline = time.monotonic() + _GROUND_SECONDS
        named = {Entry(it.comparison.text, it.comparison.column) for it in filters}
        edits, substitutions, findings = [], [], []
        for found in filters:
            if time.monotonic() > deadline:
                break
            comparison = found.comparison
            text, column = comparison.text, comparison.column
            evidence = self._remembered(comparison, (query.catalog, moment))
            missed = [it for it in evidence.missed if Entry(it, column) not in named]
            if (
                missed
                and len(missed) == len(evidence.missed)
                and _is_sure(comparison, evidence, query)
            ):
                edits.append(found.respelt(query, [text] * evidence.held + missed))
                substitutions += [Substitution(text, stored, column) for stored in missed]
            elif missed:
                findings.append(
                    self._missed(comparison, missed, len(missed) == len(evidence.missed))
                )
            elif not evidence.held and not evidence.missed:
                # A query that also asks for what would be offered has thought of it already.
                offered = [hit.entry for hit in evidence.offered]
                if named.isdisjoint(offered):
                    findings.append(self._absent(comparison, evidence))
        return Grounding(
            query.edited(edits) if edits else query,
            tuple(dict.fromkeys(substitutions)),
            tuple(dict.fromkeys(findings)),
        )

    def _look(self, comparison: Comparison, _moment: Hashable) -> _Evidence:
        text, column = comparison.text, comparison.column
        self._index.indexer.catch_up(_WAIT_SECONDS, column)
        spellings = self._spellings(comparison, self._indexed(comparison))
        held = self._holds(comparison, spellings)
        if held is None:
            return _Evidence(held=True)
        if not held or not self._index.size(column):
            spellings |= self._spellings(comparison, self._index.unindexed(text, [column]))
        missed = tuple(
            it for it in sorted(spellings)[:_MAX_SPELLINGS] if self._misses(comparison, it)
        )
        if held or missed or not _names_a_value(comparison):
            return _Evidence(held, missed)

        self._index.indexer.catch_up(_WAIT_SECONDS)
        hits = self._search.by_spelling(text, column)
        offered = offers(text, hits, column, self._index)
        if not offered and not is_a_known_member(text, hits, column, self._index):
            hits = self._search.with_meaning(hits, text, column)
            offered = offers(text, hits, column, self._index)
        nearest = [hit for hit in hits if hit.level == "column"]
        return _Evidence(False, (), tuple(offered[:_MAX_NEAREST]), tuple(nearest[:_MAX_NEAREST]))

    def _indexed(self, comparison: Comparison) -> list[Entry]:
        store, text, column = self._index.store, comparison.text, comparison.column
        if comparison.is_whole:
            return store.spelt([spelling_key(text)], column)
        return self._search.candidates(text, column) if _names_a_value(comparison) else []

    def _spellings(self, comparison: Comparison, entries: list[Entry]) -> set[str]:
        """How these values spell the literal, or the piece of a value that a pattern asks for."""
        text, key = comparison.text, spelling_key(comparison.text)
        if comparison.is_whole:
            return {value for value, _ in entries if spelling_key(value) == key}
        if not _names_a_value(comparison) or text != text.strip():
            return set()
        pieces = set()
        words = words_of(text)
        for value, _ in entries:
            pieces.update(re.findall(re.escape(text), value, re.IGNORECASE))
            if spelling_key(text) in spelling_key(value):
                phrases = (value[start:end] for start, end in phrase_spans(value, len(words) + 2))
                pieces.update(it for it in phrases if spelling_key(it) == key)
        return {piece for piece in pieces if not _has_wildcard(piece)}

    def _holds(self, comparison: Comparison, indexed: set[str]) -> bool | None:
        plain = not comparison.column_functions and not comparison.literal_functions
        if plain and comparison.operator == "=":
            if labels := self._labels(comparison.column):
                return comparison.literal in labels
            if comparison.literal in indexed and self._index.is_current(comparison.column):
                return True
        return self._index.probes.any_row(comparison.column, comparison.condition(self._dialect))

    def _misses(self, comparison: Comparison, spelling: str) -> bool:
        """Asks the engine, since it may already ignore case or trailing spaces."""
        if (
            spelling == comparison.text
            and comparison.column_functions == comparison.literal_functions
        ):
            return False
        if comparison.operator != "=" and _has_wildcard(spelling):
            return False
        if comparison.operator == "=" and (labels := self._labels(comparison.column)):
            if not comparison.column_functions:
                return spelling in labels
        as_written, respelt = (comparison.condition(self._dialect, it) for it in (None, spelling))
        condition = f"{respelt} AND NOT ({as_written})"
        return bool(self._index.probes.any_row(comparison.column, condition))

    def _labels(self, ref: ColumnRef) -> tuple[str, ...]:
        column = self._index.database.catalog().column(ref)
        return column.enum_labels if column else ()

    def _missed(self, comparison: Comparison, spellings: Sequence[str], suspect: bool) -> Finding:
        asked = self._quoted(comparison.literal)
        return Finding(
            "missed_spelling",
            f"{comparison.column} also holds {', '.join(map(self._quoted, spellings))}, "
            f"which {asked} does not match.",
            f"{comparison.column} holds other spellings of {asked}. If they mean the same, "
            "compare without letter case and outer spaces.",
            suspect,
        )

    def _absent(self, comparison: Comparison, evidence: _Evidence) -> Finding:
        asked = f"{comparison.column} {comparison.operator} {self._quoted(comparison.literal)}"
        nearest = ", ".join(
            f"{self._quoted(hit.entry.value)} in {hit.entry.column}"
            for hit in evidence.offered or evidence.nearest
        )
        return Finding(
            "absent_value",
            f"{asked}: no such value" + (f"; nearest are {nearest}." if nearest else "."),
            f"No row has {asked}. Keep the filter unless the question means another value or column.",
            suspect=bool(evidence.offered),
            offers=tuple(Substitution(comparison.text, *hit.entry) for hit in evidence.offered),
        )

    def _quoted(self, text: str) -> str:
        return text_literal(text, self._dialect)


def _is_searchable(comparison: Comparison, query: Query) -> bool:
    column, text = query.catalog.column(comparison.column), comparison.text
    if not column or not text.strip() or len(text) > MAX_VALUE_CHARACTERS:
        return False
    # A word compared with a number is usually a name compared with its id.
    return holds_text(column) or (column.kind in ("integer", "number") and not is_exact_only(text))


def _names_a_value(comparison: Comparison) -> bool:
    """A pattern such as 'A%' or '%a_b%' describes a shape."""
    if comparison.operator == "=":
        return True
    return not _has_wildcard(comparison.text) and (comparison.is_whole or len(comparison.text) > 2)


def _has_wildcard(text: str) -> bool:
    return not set(text).isdisjoint("%_\\")


def _is_sure(comparison: Comparison, evidence: _Evidence, query: Query) -> bool:
    """Whether the missed spellings can be nothing but the value that was asked for."""
    text = comparison.text
    spellings = [text] * evidence.held + list(evidence.missed)
    table = query.catalog.table(comparison.column.table)
    if len(spellings) > 1 and table and table.primary_key == (comparison.column.column,):
        return False
    if {it.strip() for it in spellings} == {text.strip()}:
        return True
    if any(_CASE_COUNTS.fullmatch(it.strip()) for it in (text, *spellings)):
        return False
    if not evidence.held:
        return True
    # It is stored as written, so the others may be other things: grades a and A, Pena and Peña.
    alike = {" ".join(it.casefold().split()) for it in spellings}
    return len(alike) == 1 and len(text.strip()) > 1
