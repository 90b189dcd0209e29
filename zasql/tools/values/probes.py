"""Short questions put to the database, which has the last word on what it holds."""

from collections.abc import Collection

from zasql.core.catalog import ColumnRef
from zasql.core.errors import QueryError
from zasql.core.result import Row
from zasql.database.database import Database
from zasql.database.names import quote, table_sql, text_literal
from zasql.memory.value_index.indexer import is_indexable

PROBE_SECONDS = 2.0
_MAX_VALUES = 50


class Probes:
    def __init__(self, database: Database):
        self._database = database

    def any_row(self, column: ColumnRef, condition: str) -> bool | None:
        """Whether a row of the column's table meets the condition; None if it cannot be told."""
        rows = self._select("1", column, condition, 1, PROBE_SECONDS)
        return None if rows is None else bool(rows)

    def still_stored(self, column: ColumnRef, values: Collection[str]) -> list[str]:
        """Those of `values` that the column is known to hold now."""
        name = quote(column.column, self._database.dialect)
        cases = " ".join(
            f"WHEN {self._literal(value)} THEN {at}" for at, value in enumerate(values)
        )
        # Positions, since the collation decides which spelling DISTINCT returns.
        condition = f"{name} IN ({', '.join(map(self._literal, values))})"
        rows = self._select(
            f"DISTINCT CASE {name} {cases} END", column, condition, len(values), PROBE_SECONDS
        )
        return [value for at, value in enumerate(values) if (at,) in (rows or ())]

    def containing(self, column: ColumnRef, text: str, seconds: float) -> list[str]:
        """The shortest values that contain `text` in any letter case."""
        name = quote(column.column, self._database.dialect)
        pattern = "".join("!" + it if it in "!%_" else it for it in text.strip())
        condition = f"lower({name}) LIKE lower({self._literal(f'%{pattern}%')}) ESCAPE '!'"
        rows = self._select(
            f"DISTINCT {name}, length({name})",
            column,
            f"{condition} ORDER BY 2",
            _MAX_VALUES,
            seconds,
        )
        return [value for value, _ in rows or () if is_indexable(value)]

    def _literal(self, text: str) -> str:
        return text_literal(text, self._database.dialect)

    def _select(
        self, what: str, column: ColumnRef, condition: str, limit: int, seconds: float
    ) -> tuple[Row, ...] | None:
        table = self._database.catalog().table(column.table)
        if table is None:
            return None
        source = table_sql(table, self._database.dialect)
        sql = f"SELECT {what} FROM {source} WHERE {condition} LIMIT {limit}"
        try:
            return self._database.run(sql, seconds=seconds, max_rows=limit).rows
        except QueryError:
            return None
