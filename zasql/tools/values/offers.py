"""Which hits plausibly are what an absent literal meant.

A model takes whatever it is offered, so a wrong offer turns a true zero into somebody else's
number. The text alone cannot tell a slip from a neighbour; the column around it often can.
"""

from zasql.core.catalog import ColumnRef
from zasql.memory.value_index.spelling import spelling_key
from zasql.tools.values.index import Index
from zasql.tools.values.likeness import Relation, likeness
from zasql.tools.values.search import Hit
from zasql.tools.values.wording import words_of

_SURE = (Relation.SAME, Relation.OTHER_NAME)
# Columns of this name hold different kinds of thing in different tables.
_VAGUE_NAMES = frozenset(
    {"name", "title", "label", "description", "details", "code", "id", "type", "value", "text"}
)
_MIN_OVERLAP = 0.3


def is_a_known_member(hits: list[Hit], column: ColumnRef, index: Index) -> bool:
    """Whether a column of the same kind holds the literal: a real city, with no customer in it."""
    return any(
        hit.relation is Relation.SAME
        and hit.level != "column"
        and _same_kind(column, hit.entry.column, index)
        for hit in hits
    )


def offers(text: str, hits: list[Hit], column: ColumnRef, index: Index) -> list[Hit]:
    own = [hit for hit in hits if hit.level == "column" and hit.relation is not Relation.NEIGHBOUR]
    if sure := [hit for hit in own if hit.relation in _SURE]:
        return sure
    if is_a_known_member(hits, column, index):
        return []
    return [
        hit
        for hit in hits
        if (hit in own and not _is_usual_gap(hit, index))
        or (hit.level != "column" and _is_misplaced(text, hit, column, index))
    ]


def _is_usual_gap(hit: Hit, index: Index) -> bool:
    """Whether the column's own values differ from each other as the literal differs from this."""
    value, column = hit.entry
    if hit.relation is Relation.SYNONYM:
        return False
    key = spelling_key(value)
    if hit.relation is Relation.TYPO:
        siblings = index.store.near(key, column)
        return any(
            (alike := likeness(value, sibling.value)) and alike.relation is Relation.TYPO
            for sibling in siblings
        )
    return False


def _is_misplaced(text: str, hit: Hit, column: ColumnRef, index: Index) -> bool:
    """Whether the value may be right, and the column wrong."""
    if len(spelling_key(text)) < 3 or not any(map(str.isalpha, text)):
        return False
    if hit.relation is Relation.PART:
        plausible = len(words_of(hit.entry.value)) > len(words_of(text)) > 1
    else:
        plausible = hit.relation in (*_SURE, Relation.INFLECTION)
    return plausible and not _same_kind(column, hit.entry.column, index)


def _same_kind(column: ColumnRef, other: ColumnRef, index: Index) -> bool:
    ours, theirs = words_of(column.column), words_of(other.column)
    if ours[-1:] == theirs[-1:] and not _VAGUE_NAMES.issuperset(ours[-1:]):
        smaller_is_coded = not any(map(str.isalpha, "".join(index.sample_keys(column))))
        if not smaller_is_coded or not index.size(column):
            return True
    smaller, larger = sorted((column, other), key=index.size)
    keys = set(index.sample_keys(smaller))
    shared = {spelling_key(entry.value) for entry in index.store.spelt(keys, larger)}
    return bool(shared) and len(shared) >= _MIN_OVERLAP * len(keys)
