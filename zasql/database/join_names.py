"""The joins that a catalog's names suggest. No data is read."""

from collections import defaultdict
from collections.abc import Iterator
from enum import IntEnum
from functools import lru_cache
from itertools import takewhile
from string import digits
from typing import NamedTuple

from zasql.core.catalog import Catalog, ForeignKey, Table
from zasql.database.words import words

_KEY_WORDS = ("id", "key", "code", "uuid", "no", "num", "number")
# A name that fits more keys than this says nothing about which one is meant.
_MAX_RIVALS = 4


class _Fit(IntEnum):
    """How much of its table's name a reference to a key spells out."""

    NOTHING = 0  # `isbn` for books.isbn
    THE_END = 1  # `group_id` for user_groups.id
    ALL = 2  # `user_group_id`


class _Key(NamedTuple):
    table: Table
    column: str
    fit: _Fit


class JoinGuesser:
    """Reads `orders.billing_customer_id` as a reference to the key of `customers`."""

    def __init__(self, catalog: Catalog):
        nearby: dict[tuple[str, str | None], list[_Key]] = defaultdict(list)
        anywhere: dict[str, list[_Key]] = defaultdict(list)
        for table in catalog.tables:
            for name, key in _references_to(table).items():
                nearby[name, table.schema].append(key)
                anywhere[name].append(key)
        self._nearby = {place: _best_fits(keys) for place, keys in nearby.items()}
        self._anywhere = {name: _best_fits(keys) for name, keys in anywhere.items()}
        self._known_endings: dict[str, list[str]] = {}

    def guesses(self, table: Table) -> Iterator[list[ForeignKey]]:
        """For each column that names a key, the keys that it may mean, likeliest first."""
        for column in table.columns:
            names = self._endings_that_name_keys(column.name)
            if names and (keys := self._keys_meant(table, column.name, names)):
                yield [
                    ForeignKey((column.name,), key.table.id, (key.column,), inferred=True)
                    for key in keys
                ]

    def _endings_that_name_keys(self, column: str) -> list[str]:
        if column not in self._known_endings:
            endings = _endings(words(column.rstrip(digits)))
            self._known_endings[column] = [name for name in endings if name in self._anywhere]
        return self._known_endings[column]

    def _keys_meant(self, table: Table, column: str, names: list[str]) -> list[_Key]:
        places = ((name, table.schema) for name in names)
        keys = next((self._nearby[place] for place in places if place in self._nearby), None)
        if keys is None:
            # Across schemas, only a name in full is more than a coincidence.
            keys = [key for key in self._anywhere[names[0]] if key.fit is _Fit.ALL]
        # A table's own key refers to nothing, and `status.status` holds a label.
        if any(key.table is table and not _is_link_to_parent(column, key) for key in keys):
            return []
        return sorted(keys, key=lambda key: -_kinship(table, key.table))


@lru_cache(maxsize=2)
def join_guesser(catalog: Catalog) -> JoinGuesser:
    """The catalog's guesser, built once for all who ask."""
    return JoinGuesser(catalog)


def _references_to(table: Table) -> dict[str, _Key]:
    """The names, run together, under which other tables would store this one's key."""
    endings = _endings(words(table.name))
    references: dict[str, _Key] = {}
    # The last column to claim a name keeps it, so the primary key comes last.
    for column in reversed(_key_columns(table, endings)):
        if not (own := words(column)):
            continue
        if "".join(own) not in (*_KEY_WORDS, "name"):
            references["".join(own)] = _Key(table, column, _Fit.NOTHING)
        for at, ending in enumerate(endings):
            key = _Key(table, column, _Fit.THE_END if at else _Fit.ALL)
            references[ending + own[-1]] = key
            references.setdefault(ending + "id", key)
            if not at:
                references[ending] = key
    return references


def _key_columns(table: Table, endings: list[str]) -> list[str]:
    """The primary key, then columns such as `uuid` or `customer_code` in `customers`."""
    named = [
        column.name
        for column in table.columns
        if column.name.casefold().endswith(_KEY_WORDS) and _names_own_key(column.name, endings)
    ]
    return [*table.primary_key, *named] if len(table.primary_key) == 1 else named


def _names_own_key(column: str, endings: list[str]) -> bool:
    name = "".join(words(column))
    starts = (name.removesuffix(word) for word in _KEY_WORDS if name.endswith(word))
    return any(not start or start in endings for start in starts)


def _is_link_to_parent(column: str, key: _Key) -> bool:
    """Whether a column adds a role to its own table's key, as `parent_category_id` does."""
    parts = words(column)
    return column != key.column and len(parts) > 2 and parts[-1] in _KEY_WORDS


def _best_fits(keys: list[_Key]) -> list[_Key]:
    best = max(key.fit for key in keys)
    keys = [key for key in keys if key.fit is best]
    return keys if len(keys) <= _MAX_RIVALS else []


def _kinship(a: Table, b: Table) -> int:
    """How many words two tables' names start with in common: a module's tables share a prefix."""
    pairs = zip(words(a.name), words(b.name), strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))


def _endings(parts: tuple[str, ...]) -> list[str]:
    """Each run of words that ends a name, longest first."""
    return ["".join(parts[start:]) for start in range(len(parts))]
