"""How likely it is that two texts stand for the same thing, going by their spelling alone."""

import re
from collections.abc import Sequence
from enum import Enum
from typing import NamedTuple

from rapidfuzz.distance import OSA, Indel

from zasql.memory.value_index.spelling import spelling_key
from zasql.tools.values.known_names import are_rivals, nicknames_of, shared_families
from zasql.tools.values.wording import STOP_WORDS, is_exact_only, stems_of, words_of

_DOUBLED = re.compile(r"(.)\1+")
_NEGATIONS = frozenset({"no", "non", "not", "un", "never", "without"})
_JOINERS = frozenset({"a", "an", "and", "at", "for", "in", "of", "on", "the", "to"})
_MIN_NEIGHBOUR_SIMILARITY = 0.5


class Relation(Enum):
    """Each with the score that it earns at best."""

    SAME = 1.0  # another spelling
    OTHER_NAME = 0.95  # a code, demonym or translation
    INFLECTION = 0.92
    TYPO = 0.9
    NICKNAME = 0.86
    ABBREVIATION = 0.85
    PART = 0.84
    SYNONYM = 0.75
    NEIGHBOUR = 0.6  # alike, but another thing


class Likeness(NamedTuple):
    relation: Relation
    score: float

    @classmethod
    def of(cls, relation: Relation, similarity: float) -> "Likeness":
        """`similarity`, from 0 to 1, orders the texts that stand in one relation."""
        weight = 1.0 if relation is Relation.NEIGHBOUR else 0.15
        return cls(relation, relation.value * (1 - weight + weight * similarity))


def likeness(asked: str, stored: str) -> Likeness | None:
    asked_key, stored_key = spelling_key(asked), spelling_key(stored)
    if asked_key == stored_key:
        return Likeness(Relation.SAME, 1.0)
    if shared_families(asked_key, stored_key):
        return Likeness.of(Relation.OTHER_NAME, 1.0)
    if is_exact_only(asked) or is_exact_only(stored):
        return None
    similarity = Indel.normalized_similarity(asked_key, stored_key)
    ours, theirs = words_of(asked), words_of(stored)
    if not are_rivals(asked_key, stored_key) and (relation := _relation(ours, theirs)):
        return Likeness.of(relation, similarity)
    if _numbers(ours) != _numbers(theirs):
        return None
    shared = set(ours) & set(theirs) - STOP_WORDS
    similarity = max(similarity, 2 * len(shared) / (len(ours) + len(theirs)))
    if shared or similarity >= _MIN_NEIGHBOUR_SIMILARITY:
        return Likeness.of(Relation.NEIGHBOUR, similarity)
    return None


def is_typo(word: str, other: str) -> bool:
    """One slip apart, doubled letters aside.

    Another first letter, or any other letter in a short word, makes another word.
    """
    shortest = min(len(word), len(other))
    if shortest < 4 or not (word + other).isalpha() or are_rivals(word, other):
        return False
    if word[0] != other[0] and word[:2] != other[1::-1]:
        return False
    if nicknames_of(word) and nicknames_of(other):
        return False
    if shortest == 4 and len(word) == len(other) and sorted(word) != sorted(other):
        return False
    if OSA.distance(word, other) == 1:
        return True
    return shortest >= 6 and OSA.distance(_DOUBLED.sub(r"\1", word), _DOUBLED.sub(r"\1", other)) < 2


def _relation(ours: Sequence[str], theirs: Sequence[str]) -> Relation | None:
    if ours == theirs or _NEGATIONS.intersection(ours) != _NEGATIONS.intersection(theirs):
        return None  # they differ in a sign, as C and C++ do, or one denies the other
    if sorted(ours) == sorted(theirs):
        return Relation.INFLECTION
    if len(ours) == len(theirs):
        pairs = [pair for pair in zip(ours, theirs, strict=True) if pair[0] != pair[1]]
        relations = [found for pair in pairs if (found := _word_relation(*pair))]
        if len(relations) == len(pairs):
            return min(relations, key=lambda relation: relation.value)
        return None
    fewer, more = sorted((ours, theirs), key=len)
    if _are_initials("".join(fewer), more):
        return Relation.ABBREVIATION
    if is_typo("".join(ours), "".join(theirs)) and min(map(len, more)) > 1:
        return Relation.TYPO
    return Relation.PART if _is_part(fewer, more) else None


def _word_relation(word: str, other: str) -> Relation | None:
    if not (word + other).isalpha() or are_rivals(word, other):
        return None
    if stems_of(word) & stems_of(other):
        return Relation.INFLECTION
    if is_typo(word, other):
        return Relation.TYPO
    if other in nicknames_of(word):
        return Relation.NICKNAME
    short, long = sorted((word, other), key=len)
    if shared_families(word, other) and len(long) > 3:
        return Relation.ABBREVIATION
    return Relation.ABBREVIATION if _abbreviates(short, long) else None


def _abbreviates(short: str, long: str) -> bool:
    """By its start (Prof) or by its consonants (Mgr)."""
    if len(long) < max(len(short) + 3, 4) or short[0] != long[0]:
        return False
    if long.startswith(short):
        return True
    letters = iter(long)
    return sum(letter in "aeiou" for letter in short[1:]) <= len(short) // 4 and all(
        letter in letters for letter in short
    )


def _are_initials(letters: str, words: Sequence[str]) -> bool:
    telling = [word for word in words if word not in _JOINERS]
    return len(letters) > 1 and letters in (
        "".join(word[0] for word in these) for these in (words, telling)
    )


def _is_part(fewer: Sequence[str], more: Sequence[str]) -> bool:
    telling = [word for word in fewer if word not in _JOINERS]
    is_name = any((len(it) > 1 or not it.isascii()) and it not in STOP_WORDS for it in telling)
    return is_name and all(
        word in more or any(stems_of(word) & stems_of(it) or is_typo(word, it) for it in more)
        for word in telling
    )


def _numbers(words: Sequence[str]) -> set[str]:
    return {word for word in words if any(map(str.isdigit, word))}
