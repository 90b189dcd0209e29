"""Builds an inventory from the flat rows that an engine's own catalog gives."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Literal

from sqlglot.tokenizer_core import TokenType

from zasql.core.catalog import Catalog, Column, ColumnRef, Dialect, ForeignKey, Table
from zasql.database.engines.base import Inventory
from zasql.database.engines.column_kinds import kind_of
from zasql.database.query import MAX_SQL_CHARACTERS, tokenize

Place = tuple[str, str]  # a schema and a table's name


class Listing:
    """Columns and keys of tables that were never added are dropped."""

    def __init__(self, dialect: Dialect, search_path: Sequence[str]):
        self._dialect = dialect
        self._search_path = tuple(search_path)
        self._default_schema = next(iter(search_path), None)
        self._tables: dict[Place, Table] = {}
        self._columns: dict[Place, list[Column]] = defaultdict(list)
        self._primary_keys: dict[Place, tuple[str, ...]] = {}
        self._references: dict[Place, list[tuple[Sequence[str], Place, Sequence[str]]]]
        self._references = defaultdict(list)
        self._definitions: dict[str, str] = {}
        self._formulas: dict[ColumnRef, str] = {}

    def add_table(
        self,
        place: Place,
        kind: Literal["table", "view", "materialized view"],
        *,
        comment: str | None = None,
        rows: int | None = None,
        definition: str | None = None,
    ) -> None:
        schema = None if place[0] == self._default_schema else place[0]
        table = Table(place[1], (), schema, kind, comment=comment or "", estimated_rows=rows)
        self._tables[place] = table
        if definition:
            self._definitions[table.id] = definition

    def add_column(
        self,
        place: Place,
        name: str,
        declared: str,
        nullable: bool,
        comment: str | None = None,
        formula: str | None = None,
        *,
        base_type: str | None = None,
        labels: tuple[str, ...] = (),
    ) -> None:
        if place not in self._tables:
            return
        labels = labels or self._labels_in(declared)
        kind = "text" if labels else kind_of(base_type or declared)
        self._columns[place].append(
            Column(name, declared, kind, bool(nullable), comment or "", labels)
        )
        if formula:
            self._formulas[ColumnRef(self._tables[place].id, name)] = formula

    def add_primary_key(self, place: Place, columns: Iterable[str]) -> None:
        self._primary_keys[place] = tuple(columns)

    def add_foreign_key(
        self, place: Place, columns: Sequence[str], target: Place, target_columns: Sequence[str]
    ) -> None:
        """With no `target_columns`, the key refers to the target's primary key."""
        self._references[place].append((columns, target, target_columns))

    def inventory(self, *, unsafe: Iterable[str], reading: Iterable[str] = ()) -> Inventory:
        tables = {
            place: replace(
                table,
                columns=tuple(self._columns[place]),
                primary_key=self._primary_keys.get(place, ()),
            )
            for place, table in sorted(self._tables.items())
            if self._columns[place]
        }
        catalog = Catalog(self._dialect, tuple(tables.values()), self._default_schema)
        for place in self._references.keys() & tables.keys():
            keys = (_resolve(catalog, tables[place], *it) for it in self._references[place])
            found = tuple(dict.fromkeys(filter(None, keys)))
            tables[place] = replace(tables[place], foreign_keys=found)
        return Inventory(
            tuple(tables.values()),
            self._search_path,
            self._definitions,
            self._formulas,
            unsafe_functions=frozenset(map(str.lower, unsafe)),
            reading_functions=frozenset(map(str.lower, reading)),
        )

    def _labels_in(self, declared: str) -> tuple[str, ...]:
        is_enum = declared[:5].lower() == "enum(" and declared.endswith(")")
        if not is_enum or len(declared) > MAX_SQL_CHARACTERS:
            return ()
        tokens = tokenize(declared, self._dialect)
        return tuple(token.text for token in tokens if token.token_type is TokenType.STRING)


def _resolve(
    catalog: Catalog, table: Table, names: Sequence[str], place: Place, target_names: Sequence[str]
) -> ForeignKey | None:
    """The key in the catalog's spelling. SQLite accepts keys to things that do not exist."""
    target = catalog.table(place[1], place[0])
    if target is None:
        return None
    target_names = target_names or target.primary_key
    columns = tuple(column.name for name in names if (column := table.column(name)))
    targets = tuple(column.name for name in target_names if (column := target.column(name)))
    whole = len(columns) == len(names) == len(targets) == len(target_names)
    return ForeignKey(columns, target.id, targets) if whole else None
