"""What counts as another spelling of the same value."""

import re
import unicodedata

# In other scripts a mark makes another letter, so only Latin and Greek accents are dropped.
_ACCENTS = re.compile(r"(?<=[a-zα-ω])[\u0300-\u036f]+")
_PLAIN = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"}
    | dict.fromkeys("‘’“”`", "'")
    | dict.fromkeys("‐–—−", "-")
    | dict.fromkeys("\u200b\ufeff\u00ad", "")
)
_SEPARATORS = re.compile(r"""[\s_,.'"()/:;!?-]+""")


def fold(text: str) -> str:
    """`text` without letter case and accents."""
    if text.isascii():
        return text.lower()
    decomposed = unicodedata.normalize("NFKD", text).casefold().translate(_PLAIN)
    return unicodedata.normalize("NFC", _ACCENTS.sub("", decomposed))


def spelling_key(text: str) -> str:
    """What all spellings of a value share: no case, accents, spacing or idle punctuation.

    >>> [spelling_key(text) for text in ("São Paulo ", "U.S.A.", "C++", "A-", "-1.5")]
    ['saopaulo', 'usa', 'c++', 'a-', '-1.5']
    """
    folded = fold(text).strip()
    if "@" in folded:
        return folded
    return _SEPARATORS.sub(_meaningful, folded) or folded


def _meaningful(separators: re.Match[str]) -> str:
    """What these separators say: a decimal point, a sign or the minus of a grade."""
    start, end = separators.span()
    before, after = separators.string[start - 1 : start], separators.string[end : end + 1]
    if after.isdigit() and (before.isdigit() or not before):
        return "".join(separators[0].split()) or " "
    return "-" if not after and separators[0].endswith("-") else ""
