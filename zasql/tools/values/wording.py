"""The words and phrases of a value or a question."""

import re
from collections.abc import Iterator
from functools import lru_cache

from zasql.memory.value_index.spelling import fold

# Thai, kana and Han are written without spaces, so there a phrase can start at any character.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_TOKEN = re.compile(rf"[{_UNSPACED}]|(?:[^\W_{_UNSPACED}]|[\u0300-\u036f\u0900-\u0dff])+[+#%]*")
_CAMEL_HUMP = re.compile(r"(?<=[a-z]{2})(?=[A-Z][a-z])")
_ENDINGS = {
    **dict.fromkeys(("s", "es", "ful", "ure", "al", "ic"), ("",)),
    **dict.fromkeys(("ed", "ing", "ion", "ation"), ("", "e")),
    **dict.fromkeys(("ies", "ied"), ("y",)),
    **dict.fromkeys(("an", "ian", "ese"), ("", "a", "e", "ia")),
}

STOP_WORDS = frozenset(
    """a about above after all also an and any are as at average be been before below between both
    but by can count did different distinct do does each either every find first for from get give
    had has have he her highest his how i id if in into is it its largest last least less list
    lowest many maximum me minimum more most much my name named neither no none nor not number of on
    once one only or order other our out over per please return same she show smallest so some sum
    tell than that the their them then there these they this those three to top total two under up
    us was we were what when where which who whom whose with without you your""".split()  # noqa: SIM905
)


def token_spans(text: str) -> list[tuple[int, int]]:
    return [token.span() for token in _TOKEN.finditer(text)]


def phrase_spans(text: str, most_words: int) -> Iterator[tuple[int, int]]:
    """Where each run of up to `most_words` words starts and ends."""
    tokens = token_spans(text)
    for at, (start, _) in enumerate(tokens):
        yield from ((start, end) for _, end in tokens[at : at + most_words])


@lru_cache(maxsize=20_000)
def words_of(text: str) -> tuple[str, ...]:
    """
    >>> words_of("AsstProf (Côte d'Or)")
    ('asst', 'prof', 'cote', 'd', 'or')
    """
    return tuple(_TOKEN.findall(fold(_CAMEL_HUMP.sub(" ", text))))


@lru_cache(maxsize=20_000)
def stems_of(word: str) -> frozenset[str]:
    """The word, and what it may be an English plural, participle or adjective of."""
    stems = {word}
    for ending, replacements in _ENDINGS.items():
        root = word.removesuffix(ending)
        if root != word and len(root) >= 3:
            stems.update(root + replacement for replacement in replacements)
            if root[-1] == root[-2] and ending in ("ed", "ing"):
                stems.add(root[:-1])
    return frozenset(stems)


def is_unspaced(text: str) -> bool:
    return re.match(f"[{_UNSPACED}]", text) is not None


def is_exact_only(text: str) -> bool:
    """Numbers, dates and identifiers: one character off, they are something else.

    >>> [is_exact_only(text) for text in ("2024-01-05", "ORD-1001", "a@b.org", "Boeing 747")]
    [True, True, True, False]
    """
    if "@" in text or "://" in text:
        return True
    return not any(
        any(map(str.isalpha, chunk)) and not any(map(str.isdigit, chunk)) for chunk in text.split()
    )
