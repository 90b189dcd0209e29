"""Ranks a catalog's tables for a question, with no model."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from zasql.core.catalog import Catalog, Table
from zasql.database.words import words


class TableFinder:
    def __init__(self, catalog: Catalog, descriptions: Mapping[str, str] = {}):
        self._tables = {table.id: table for table in catalog.tables}
        self._holders: dict[str, dict[str, float]] = defaultdict(dict)
        self._neighbours: dict[str, set[str]] = defaultdict(set)
        for id, table in self._tables.items():
            texts = [f"{column.name} {column.comment}" for column in table.columns]
            for word in words(" ".join([*texts, table.comment, descriptions.get(id, "")])):
                self._holders[word][id] = 1
            for word in (name := words(table.name)):
                self._holders[word][id] = 1 + 2 / len(name)
            for key in table.foreign_keys:
                self._neighbours[id].add(key.target)
                self._neighbours[key.target].add(id)

    def rank(self, text: str, limit: int, seeds: Iterable[str] = ()) -> list[Table]:
        """The `limit` likeliest tables, best first. `seeds` are ids of tables known to matter."""
        scores: Counter[str] = Counter()
        for holders in [
            *(self._holders.get(w) for w in set(words(text))),
            *({s: 1} for s in seeds),
        ]:
            for id, weight in (holders or {}).items():
                scores[id] += weight * math.log(1 + len(self._tables) / len(holders))
        for id, score in list(scores.items()):
            for other in self._neighbours.get(id, ()):
                scores[other] += score / 10
        return sorted(self._tables.values(), key=lambda table: -scores[table.id])[:limit]
