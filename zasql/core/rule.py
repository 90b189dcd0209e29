"""An instruction that the Generator follows."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Rule:
    id: str
    title: str
    text: str
