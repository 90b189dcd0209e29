"""Looks at tables: builds, keeps and writes out S+, the DDL with descriptions and stored values."""

import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from zasql.core.catalog import Catalog, ForeignKey, Table, ValueSample
from zasql.core.notes import Description, TableNotes
from zasql.core.progress import Progress
from zasql.core.settings import Settings
from zasql.database.database import Database
from zasql.database.joins import infer_joins
from zasql.memory.note_store import NoteStore
from zasql.prompts.schema import brief_table_text, table_text
from zasql.tools.find_tables import TableFinder

SAMPLED_VALUES = 10
# A question stops sampling after this long; later ones carry on where it stopped.
_SAMPLING_SECONDS = 3
# On a live database, taking samples for every question would be slow and spoil prefix caches.
_FRESH_SECONDS = 600


@dataclass(frozen=True)
class Survey:
    """What the data of one table looked like."""

    samples: Mapping[str, ValueSample]
    taken: float


class AugmentedSchema:
    def __init__(self, database: Database, folder: Path, settings: Settings, *, brief: bool):
        self._database = database
        self._settings = settings
        self._write = brief_table_text if brief else table_text
        self._surveys = NoteStore(folder, "samples", Survey)
        self._keys = NoteStore(folder, "inferred keys", tuple[ForeignKey, ...])
        # Descriptions can quote values, and a small model's should not be passed to a large one.
        variant = ("brief " if brief else "") + ("schema-only " if settings.schema_only else "")
        self.descriptions = NoteStore(folder, f"{variant}descriptions", Description)
        self._finder = lru_cache(maxsize=1)(self._build_finder)

    def catalog(self) -> Catalog:
        return self._database.catalog()

    def rank(self, text: str, limit: int, seeds: Iterable[str] = ()) -> list[Table]:
        """The tables likeliest to matter to `text`, best first."""
        return self._finder(self.catalog()).rank(text, limit, seeds)

    def texts(self, tables: Sequence[Table], *, described: bool = True) -> list[str]:
        """S+ of each table, with as many values as the settings ask for."""
        catalog, count = self.catalog(), self._settings.sample_values
        samples = self.samples(tables) if count else {}
        keys = self.inferred_keys(tables) if self._settings.infer_joins else {}
        descriptions = self.descriptions.load(tables) if described else {}
        return [
            self._write(
                table,
                TableNotes(
                    descriptions.get(table.id, Description()),
                    {name: it.first(count) for name, it in samples.get(table.id, {}).items()},
                    keys.get(table.id, ()),
                ),
                catalog,
            )
            for table in tables
        ]

    def samples(self, tables: Sequence[Table]) -> dict[str, Mapping[str, ValueSample]]:
        """Values of each column, by table id. In schema-only mode there are none."""
        if self._settings.schema_only:
            return {}
        surveys = self._surveys.load(tables)
        due = [it for it in tables if it.id not in surveys]
        due += [
            it
            for it in tables
            if it.id in surveys and time.time() - surveys[it.id].taken > _FRESH_SECONDS
        ]
        deadline = time.monotonic() + _SAMPLING_SECONDS
        taken = {table: self._survey(table) for table in due if time.monotonic() < deadline}
        self._surveys.save(taken)
        surveys |= {table.id: survey for table, survey in taken.items()}
        return {table_id: survey.samples for table_id, survey in surveys.items()}

    def inferred_keys(self, tables: Sequence[Table]) -> dict[str, tuple[ForeignKey, ...]]:
        catalog = self.catalog()
        keys = self._keys.load(tables)
        if due := [it for it in tables if it.id not in keys and not it.foreign_keys]:
            keys |= self._infer_keys(due)
        # A key outlives its target if that is dropped or hidden later.
        return {
            table_id: tuple(key for key in kept if catalog.table(key.target))
            for table_id, kept in keys.items()
        }

    def refresh(self, progress: Progress) -> None:
        """Looks at the data of every table again."""
        tables = self.catalog().tables
        with progress.bar("Sampling values", len(tables), "table") as advance:
            for table in tables:
                if not self._settings.schema_only:
                    self._surveys.save({table: self._survey(table)})
                advance(1)
        if self._settings.infer_joins:
            self._infer_keys([table for table in tables if not table.foreign_keys])

    def _survey(self, table: Table) -> Survey:
        return Survey(self._database.sample_values(table, SAMPLED_VALUES), time.time())

    def _infer_keys(self, tables: Sequence[Table]) -> dict[str, tuple[ForeignKey, ...]]:
        found = infer_joins(self._database, self.catalog(), tables)
        self._keys.save({table: found[table.id] for table in tables if table.id in found})
        return found

    def _build_finder(self, catalog: Catalog) -> TableFinder:
        described = self.descriptions.load(catalog.tables)
        return TableFinder(catalog, {table_id: it.table for table_id, it in described.items()})
