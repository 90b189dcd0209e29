"""Joins that nobody declared: guessed from names, then confirmed on the data."""

import time
from collections.abc import Iterable

from zasql.core.catalog import Catalog, ForeignKey, Table
from zasql.core.errors import QueryError
from zasql.database.database import Database
from zasql.database.join_names import join_guesser
from zasql.database.names import quote, table_sql

_TOTAL_SECONDS = 1.5
_PROBE_SECONDS = 0.25
_SAMPLED_ROWS = 200
# Without a constraint, some rows outlive the row that they point to.
_MIN_SHARE_FOUND = 0.75


def infer_joins(
    database: Database, catalog: Catalog, tables: Iterable[Table] | None = None
) -> dict[str, tuple[ForeignKey, ...]]:
    """Foreign keys by table id, for those of `tables` (by default, all) that declare none.

    Tables are taken in order until time is up. Those that were not reached have no entry.
    """
    guesser = join_guesser(catalog)
    deadline = time.monotonic() + _TOTAL_SECONDS
    inferred: dict[str, tuple[ForeignKey, ...]] = {}
    for table in catalog.tables if tables is None else tables:
        if table.foreign_keys:
            continue
        confirmed = []
        for rivals in guesser.guesses(table):
            for key in rivals:
                if time.monotonic() > deadline:
                    return inferred
                if _holds(database, catalog, table, key):
                    confirmed.append(key)
                    break
        inferred[table.id] = tuple(confirmed)
    return inferred


def _holds(database: Database, catalog: Catalog, table: Table, key: ForeignKey) -> bool:
    """Whether most sampled values are found in the target, and each of them only once."""
    target = catalog.table(key.target)
    assert target is not None
    column = quote(key.columns[0], catalog.dialect)
    target_column = f"target.{quote(key.target_columns[0], catalog.dialect)}"
    probe = f"""
        SELECT COUNT(DISTINCT sampled.v), COUNT(DISTINCT {target_column}), COUNT({target_column})
        FROM (
            SELECT DISTINCT v FROM (
                SELECT {column} AS v FROM {table_sql(table, catalog.dialect)} LIMIT {_SAMPLED_ROWS}
            ) AS head
        ) AS sampled
        LEFT JOIN {table_sql(target, catalog.dialect)} AS target ON {target_column} = sampled.v
    """
    try:
        [(sampled, found, matches)] = database.run(probe, seconds=_PROBE_SECONDS).rows
    except QueryError:  # The types cannot be compared, or the target is too slow to search.
        return False
    # A column with no values passes, on its name alone.
    return bool(found >= sampled * _MIN_SHARE_FOUND and matches == found)
