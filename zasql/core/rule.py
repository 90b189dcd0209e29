"""Instructions that the Generator follows."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Rule:
    id: str
    text: str
    title: str = ""
    scope: tuple[str, ...] = ()  # the tables and columns that it is about; none for a general rule
    terms: tuple[str, ...] = ()  # a question that it bears on has one of these words or phrases


@dataclass(frozen=True)
class Guidance:
    """A team's own rules and definitions, as far as they go into one prompt."""

    shared: tuple[Rule, ...] = ()  # all of them, while they fit
    selected: tuple[Rule, ...] = ()  # otherwise those that bear on the question
