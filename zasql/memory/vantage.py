"""Who looks at which database, and what is hidden from them. It names what is stored for them."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from zasql.core.settings import Settings
from zasql.database.database import Database


@dataclass(frozen=True)
class Vantage:
    """Every part is a hash. What was stored from one vantage must not reach another."""

    database: str
    role: str = ""
    privacy: str = ""  # the settings that choose what is visible
    hidden: frozenset[str] = frozenset()  # the names that they hide at present

    @classmethod
    def of(cls, database: Database, settings: Settings) -> Self:
        return cls(
            hashed([database.identity]),
            hashed([database.role]),
            hashed(map(sorted, (settings.include, settings.hide, settings.reveal))),
            frozenset(hashed([name]) for name in database.catalog().hidden),
        )

    @property
    def scope(self) -> str:
        return f"{self.database}-{self.role}"

    @property
    def record(self) -> str:
        """What is hidden, to be kept beside whatever is stored."""
        return " ".join(sorted(self.hidden))

    def is_exposed_by(self, privacy: str, record: str) -> bool:
        """Whether something that is hidden here was visible under other privacy settings."""
        return privacy != self.privacy and not self.hidden <= set(record.split())


def hashed(parts: Iterable[object]) -> str:
    return hashlib.sha256(ascii(list(parts)).encode()).hexdigest()[:16]
