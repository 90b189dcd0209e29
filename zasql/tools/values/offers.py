"""Which hits plausibly are what an absent literal meant.

A model takes whatever it is offered, so a wrong offer turns a true zero into somebody else's
number. The text alone cannot tell a slip from a neighbour; the column around it often can.
"""

from zasql.core.catalog import ColumnRef
from zasql.memory.value_index.indexer import text_columns
from zasql.memory.value_index.spelling import spelling_key
from zasql.tools.values.index import Index
from zasql.tools.values.likeness import Relation, likeness
from zasql.tools.values.search import Hit
from zasql.tools.values.wording import words_of

_SURE = (Relation.SAME, Relation.OTHER_NAME)
# Columns of such a name hold different kinds of thing in different tables.
_VAGUE_NAMES = frozenset(
    {"name", "title", "label", "description", "details", "code", "id", "type", "value", "text"}
)
_AT_HOME_ANYWHERE = frozenset({"yes", "no", "true", "false", "null", "none", "unknown", "other"})
_MAX_PARTS = 2
_MIN_OVERLAP = 0.1


def is_a_known_member(text: str, hits: list[Hit], column: ColumnRef, index: Index) -> bool:
    """Whether the literal is right for its column: a real city, with no customer in it."""
    if index.family(spelling_key(text), column):
        return True
    return any(
        hit.relation is Relation.SAME
        and hit.level != "column"
        and _same_kind(column, hit.entry.column, index)
        for hit in hits
    )


def offers(text: str, hits: list[Hit], column: ColumnRef, index: Index) -> list[Hit]:
    if sure := [hit for hit in hits if hit.level == "column" and hit.relation in _SURE]:
        return sure
    if is_a_known_member(text, hits, column, index):
        return []
    # A word that many of the column's values contain names none of them.
    parts = [hit for hit in hits if hit.level == "column" and hit.relation is Relation.PART]
    if len(parts) > _MAX_PARTS:
        hits = [hit for hit in hits if hit not in parts]
    return [
        hit
        for hit in hits
        if hit.relation is not Relation.NEIGHBOUR
        and (
            not _is_usual_gap(text, hit, index)
            if hit.level == "column"
            else _is_misplaced(text, hit, column, index)
        )
    ]


def _is_usual_gap(text: str, hit: Hit, index: Index) -> bool:
    """Whether the column's own values differ from this one as the literal does."""
    value, column = hit.entry
    if hit.relation is Relation.TYPO:
        siblings = index.store.near(spelling_key(value), column)
    elif hit.relation is Relation.PART and len(words_of(text)) > len(words_of(value)):
        siblings = index.store.containing(words_of(value), column)
    else:
        return False
    return any(
        (alike := likeness(value, sibling.value)) and alike.relation is hit.relation
        for sibling in siblings
    )


def _is_misplaced(text: str, hit: Hit, column: ColumnRef, index: Index) -> bool:
    """Whether the value may be right, and the column wrong."""
    key = spelling_key(text)
    if len(key) < 2 or key in _AT_HOME_ANYWHERE or not any(map(str.isalpha, key)):
        return False
    if hit.relation is Relation.PART:
        plausible = len(words_of(text)) < len(words_of(hit.entry.value)) < 2 * len(words_of(text))
    elif hit.relation is Relation.OTHER_NAME:
        plausible = index.family(spelling_key(hit.entry.value), hit.entry.column) is not None
    else:
        plausible = hit.relation in (Relation.SAME, Relation.INFLECTION)
    return plausible and not _same_kind(column, hit.entry.column, index)


def _same_kind(column: ColumnRef, other: ColumnRef, index: Index) -> bool:
    """Going by their names, such as city and billing_city, or by the values that they share."""
    if _holds_numbers(column, index) != _holds_numbers(other, index):
        return False
    noun = words_of(column.column)[-1:]
    if noun == words_of(other.column)[-1:] and _VAGUE_NAMES.isdisjoint(noun):
        return True
    smaller, larger = sorted((column, other), key=index.size)
    keys = set(index.sample_keys(smaller))
    shared = {spelling_key(entry.value) for entry in index.store.spelt(keys, larger)}
    return bool(shared) and len(shared) >= _MIN_OVERLAP * len(keys)


def _holds_numbers(ref: ColumnRef, index: Index) -> bool:
    if values := index.store.values(ref, 20):
        return not any(map(str.isalpha, "".join(values)))
    return ref not in text_columns(index.database.catalog())
