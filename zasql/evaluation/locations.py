"""Finds the database that each question is about."""

import re
from collections.abc import Sequence
from pathlib import Path

from zasql.core.errors import InputError
from zasql.evaluation.cases import Case

_PLACEHOLDER = "{db_id}"
_SUFFIXES = (".sqlite", ".sqlite3", ".db", ".duckdb", ".ddb")
# A question file must not be able to point at another folder or server.
_PLAIN_NAME = re.compile(r"\w[\w .$-]*")


def group_by_database(cases: Sequence[Case], databases: str) -> dict[str, list[int]]:
    """Each database's location, with the positions of its cases.

    `databases` is a folder, a location that contains `{db_id}`, or the one database of all cases.
    """
    if not holds_several(databases):
        return {databases: list(range(len(cases)))}
    positions: dict[str, list[int]] = {}
    for position, case in enumerate(cases):
        positions.setdefault(case.db_id, []).append(position)
    return {_locate(cases[group[0]], databases): group for group in positions.values()}


def holds_several(databases: str) -> bool:
    return _PLACEHOLDER in databases or (databases != "demo" and Path(databases).is_dir())


def locate(db_id: str, databases: str) -> str:
    if not db_id:
        raise InputError("there is no db_id; add one, or name a single database.")
    if not _PLAIN_NAME.fullmatch(db_id):
        raise InputError(f"db_id {db_id!r} is not the name of a database.")
    if _PLACEHOLDER in databases:
        return databases.replace(_PLACEHOLDER, db_id)
    for folder in (Path(databases, db_id), Path(databases)):
        for suffix in _SUFFIXES:
            if (path := folder / f"{db_id}{suffix}").is_file():
                return str(path)
    raise InputError(f"{databases} holds neither {db_id}/{db_id}.sqlite nor {db_id}.sqlite.")


def _locate(case: Case, databases: str) -> str:
    try:
        return locate(case.db_id, databases)
    except InputError as error:
        raise InputError(f"{case.place}: {error}") from None
