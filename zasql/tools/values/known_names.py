"""General knowledge: the names, codes and adjectives that stand for one thing."""

import calendar
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from nicknames import NickNamer

from zasql.memory.value_index.spelling import spelling_key


class Thing(NamedTuple):
    family: str  # such as "country"
    names: frozenset[str]  # spelling keys


_EVERYDAY = {
    "truth": ("yes y true t 1", "no n false f 0"),
    "sex": ("male m man men boy males boys", "female f woman women girl females girls"),
    "side": ("left l", "right r"),
    "direction": (
        *("north n northern", "south s southern", "east e eastern", "west w western"),
        *("northeast ne", "northwest nw", "southeast se", "southwest sw"),
    ),
}
_COLUMN_WORDS = {
    "country": ("country", "nation", "citizen"),
    "region": ("state", "province", "region"),
    "language": ("lang",),
    "currency": ("currency",),
    "sex": ("sex", "gender"),
}
_SUPPORT_OF_NAME = 0.5
_MIN_SUPPORT = 0.65


def things_named(key: str) -> frozenset[Thing]:
    return _things_by_name().get(key, frozenset())


def is_code(key: str) -> bool:
    return len(key) <= 3 and key.isascii()


def other_names(key: str) -> set[str]:
    return {name for thing in things_named(key) for name in thing.names} - {key}


def shared_families(key: str, other: str) -> set[str]:
    """The families in which both keys name the same thing."""
    return {thing.family for thing in things_named(key) & things_named(other)}


def are_rivals(key: str, other: str) -> bool:
    """Whether they name different members of one family, as Austria and Australia do."""
    if shared_families(key, other):
        return False
    families = {thing.family for thing in things_named(key)}
    return any(thing.family in families for thing in things_named(other))


def family_of(column_words: Sequence[str], keys: Sequence[str], code: str) -> str | None:
    """The family that `code` belongs to in a column with this name and these values."""
    members = Counter(family for key in keys for family in {it.family for it in things_named(key)})
    name = "".join(column_words)

    def support(family: str) -> float:
        named = any(word in name for word in _COLUMN_WORDS.get(family.split()[0], ()))
        return members[family] / max(len(keys), 1) + _SUPPORT_OF_NAME * named

    best = max(sorted(thing.family for thing in things_named(code)), key=support, default=None)
    return best if best and support(best) >= _MIN_SUPPORT else None


def nicknames_of(name: str) -> frozenset[str]:
    """The short and the full forms of an English given name."""
    namer = _nick_namer()
    return frozenset(namer.nicknames_of(name) | namer.canonicals_of(name))


@cache
def _nick_namer() -> NickNamer:
    return NickNamer()


@cache
def _things_by_name() -> dict[str, frozenset[Thing]]:
    things = defaultdict(set)
    for family, names in _families():
        thing = Thing(family, frozenset(spelling_key(name) for name in names if name))
        for name in thing.names:
            things[name].add(thing)
    return {name: frozenset(named) for name, named in things.items()}


def _families() -> Iterator[tuple[str, Iterable[str | None]]]:
    import pycountry
    from countryinfo import all_countries

    for family, members in _EVERYDAY.items():
        yield from ((family, names.split()) for names in members)
    yield from (("month", (month, month[:3])) for month in calendar.month_name[1:])
    yield from (("weekday", (day, day[:3])) for day in calendar.day_name)
    for country in all_countries():
        facts: Mapping[str, Any] = country.info()
        iso = facts.get("ISO") or {}
        yield (
            "country",
            (
                *(facts.get(field) for field in ("name", "nativeName", "demonym")),
                *(iso.get(field) for field in ("alpha2", "alpha3")),
                *facts.get("altSpellings", ()),
                *(facts.get("translations") or {}).values(),
            ),
        )
    for region in pycountry.subdivisions:
        country_code, _, code = region.code.partition("-")
        if code.isalpha() and len(code) > 1 and not region.parent_code:
            yield f"region of {country_code}", (region.name, code, region.code)
    for language in pycountry.languages:
        if hasattr(language, "alpha_2"):
            yield "language", (language.name, language.alpha_2, language.alpha_3)
    yield from (("currency", (money.name, money.alpha_3)) for money in pycountry.currencies)
