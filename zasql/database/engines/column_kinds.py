"""The kind of value that a declared type holds."""

import re
from functools import cache

from zasql.core.catalog import ColumnKind

# The first match decides. SQLite lets a type have any name, so these go by parts of words.
_PATTERNS: tuple[tuple[str, ColumnKind], ...] = (
    (r"(enum|set)\(.*\)$", "text"),
    (r".*\]$|struct|map|union|interval|.*(point|range|vector)", "other"),
    (r"bool|tinyint\(1\)|bit(\(1\))?$", "boolean"),
    (r"year|[a-z ]*int|[a-z]*serial", "integer"),
    (r".*(char|text|clob|string)|name$", "text"),
    (r"[a-z]*(date|time)", "temporal"),
    (r"real|floa|doub|num|dec|money", "number"),
)


@cache
def kind_of(declared: str) -> ColumnKind:
    matches = (kind for pattern, kind in _PATTERNS if re.match(pattern, declared, re.I | re.S))
    return next(matches, "other")
