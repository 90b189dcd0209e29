"""Tells whether some text names a hidden table or column."""

import re
from dataclasses import dataclass

from zasql.core.catalog import Catalog


@dataclass(frozen=True)
class HiddenNames:
    # A text names something hidden if it has every word of one of these.
    signs: frozenset[frozenset[str]] = frozenset()

    @classmethod
    def of(cls, catalog: Catalog) -> "HiddenNames":
        if not catalog.hidden:
            return cls()
        visible = {
            name.casefold()
            for table in catalog.tables
            for name in (table.name, *(column.name for column in table.columns))
        }
        signs = set()
        for name in catalog.hidden:
            *owners, own = name.casefold().split(".")
            # A name that something visible shares counts only beside its table or schema.
            signs.add(_words(f"{owners[-1]} {own}" if owners and own in visible else own))
        return cls(frozenset(filter(None, signs)))

    def found_in(self, text: str) -> bool:
        words = _words(text.casefold()) if self.signs else frozenset()
        return any(sign <= words for sign in self.signs)


def _words(text: str) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", text))
