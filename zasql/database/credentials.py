"""Tells from a column's name that it holds credentials."""

import re
from functools import lru_cache

from zasql.core.catalog import Column

# The name must end in the credential or in a word for how it is kept: `password_hash` and
# `reset_token` hold one, `password_changed_at` and `token_type` only speak of one.
_CREDENTIAL = re.compile(
    r"""
    (   pass(word|wd|phrase|code)s? | pwd | secrets? | token | credentials? | (^|_)(pw|jwt|otp|cvv)
        | (user|db|login|admin|smtp|hashed|encrypted)_?pass | (pass|pw)_?hash
        | (api|access|private|secret|auth|encryption|signing|session|master|ssh)_?keys?
        | (security|secret)_?answer | (recovery|backup|otp|mfa|totp)_?(code|seed)s?
    )
    (_?(hash(ed)?|digest|salt|enc(rypted)?|crypt|cipher(text)?|plain|clear|text|raw|value|string
        |hint|old|new|confirm(ation)?|md|sha|bcrypt|base|hex|json|\d))*$
    """,
    re.VERBOSE,
)
_FLAG = re.compile(r"(is|has|needs?|requires?|must|uses?|top)_")
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|[\W_]+")


def holds_credentials(column: Column) -> bool:
    # Bytes, JSON and SQLite's columns without a type are of no particular kind.
    return column.kind in ("text", "other") and _names_credentials(column.name)


@lru_cache(maxsize=65_536)
def _names_credentials(name: str) -> bool:
    words = _WORD_BREAK.sub("_", name).strip("_").lower()
    return bool(_CREDENTIAL.search(words)) and not _FLAG.match(words)
