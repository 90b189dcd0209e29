"""The words in a name or a sentence, in one spelling, so that the two can be compared."""

import re
from functools import lru_cache

# A run of capitals (with its plural s), a word in lower or title case, or a number.
_WORD = re.compile(r"[A-Z]{2,}s?(?![a-z])|[A-Z]?[^\W\d_A-Z]+|[A-Z]|\d+")


def words(text: str) -> tuple[str, ...]:
    """
    >>> words("OrderItems"), words("ORDER_ITEM"), words("the orders' items")
    (('order', 'item'), ('order', 'item'), ('the', 'order', 'item'))
    """
    return tuple(map(_singular, _WORD.findall(text)))


@lru_cache(maxsize=65_536)
def _singular(word: str) -> str:
    word = word.casefold()
    if len(word) > 4 and word.endswith("ies"):
        return word[:-3] + "y"
    if len(word) > 4 and word.endswith("ie"):  # so that "movie" meets "movies"
        return word[:-2] + "y"
    if word.endswith(("sses", "xes", "ches", "shes", "tuses")):
        return word[:-2]
    if len(word) > 2 and word.endswith("s") and not word.endswith(("ss", "tus")):
        return word[:-1]
    return word
