"""Notices when a server has silently dropped part of a prompt."""

import re
from functools import lru_cache

from zasql.models.chat import Request

# Tokenizers split text at least this finely: at words, numbers and punctuation before a space.
_PIECE = re.compile(r"[A-Za-z\x80-\U0010ffff]+|[0-9]+|[!-/:-@\[-`{-~](?=\s)")
# No server cuts a prompt to less. A lower count is a dummy, or leaves out a cached prefix.
_SMALLEST_WINDOW = 1000


class CutDetector:
    """Compares a server's count of prompt tokens with the fewest that the text can have."""

    def __init__(self) -> None:
        self._most_read = 0

    def was_cut(self, request: Request, tokens_read: int) -> bool:
        # A server that has read as much before has room for this; a low count is then its cache.
        self._most_read = max(self._most_read, tokens_read)
        fewest = sum(_pieces(message.content) for message in request.messages)
        return tokens_read >= _SMALLEST_WINDOW and self._most_read < 0.9 * fewest


@lru_cache(maxsize=16)  # the long first message is the same for every question
def _pieces(text: str) -> int:
    return len(_PIECE.findall(text))
