"""Tokens spent, and the budget they count against."""

from dataclasses import astuple, dataclass


@dataclass(frozen=True)
class Usage:
    requests: int = 0
    prompt_tokens: int = 0
    cached_tokens: int = 0  # the part of the prompt tokens that a prefix cache served
    completion_tokens: int = 0

    @property
    def total_tokens(self) -> int:
        return self.prompt_tokens + self.completion_tokens

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))


@dataclass
class Budget:
    """The tokens that one question or one bulk job may spend. `ChatModel.reply` enforces it."""

    limit: int
    setting: str  # the setting that raises the limit, for the error message
    spent: Usage = Usage()


def estimate_tokens(text: str) -> int:
    """Near enough for budgets, with no tokenizer: schemas and SQL run at 3.5 bytes a token."""
    return round(len(text.encode(errors="replace")) / 3.5)
