"""The part of S+ that bears on a question, for a model that is not ours."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate, takewhile

from zasql.core.catalog import Table
from zasql.core.errors import InputError
from zasql.prompts.schema import table_name
from zasql.tools.schema import AugmentedSchema

_LIKELY_TABLES = 12
_TABLES_BYTES = 24_000
_NAMES_BYTES = 4_000


@dataclass(frozen=True)
class Excerpt:
    texts: list[str]  # one for each table, best first
    other_names: list[str]  # as many as fit
    other_count: int


def search_schema(
    schema: AugmentedSchema, question: str, seeds: Iterable[str], named: Sequence[str]
) -> Excerpt:
    """The `named` tables, or else the likely ones. `seeds` are the ids of some of those."""
    catalog = schema.catalog()
    tables: list[Table] = []
    for name in named:
        if not (table := catalog.table(name) or _written_so(name, schema)):
            raise InputError(f"There is no table {name!r}. Search without naming tables.")
        tables.append(table)
    if not tables:
        tables = schema.rank(question, _LIKELY_TABLES, seeds)
        if len(catalog.tables) <= _LIKELY_TABLES:
            tables += catalog.tables
    tables = list(dict.fromkeys(tables))
    texts = schema.texts(tables)
    if texts and not _fitting(texts, _TABLES_BYTES):
        start = texts[0].encode()[:_TABLES_BYTES].decode(errors="ignore").rpartition("\n")[0]
        texts = [f"{start}\n  -- The table is too wide to show whole."]
    else:
        texts = _fitting(texts, _TABLES_BYTES)
    shown = {table.id for table in tables[: len(texts)]}
    others = [table_name(it, catalog.dialect) for it in catalog.tables if it.id not in shown]
    return Excerpt(texts, _fitting(others, _NAMES_BYTES), len(others))


def _written_so(name: str, schema: AugmentedSchema) -> Table | None:
    """By its name as an excerpt shows it, which may be in quotes."""
    catalog = schema.catalog()
    return next((it for it in catalog.tables if table_name(it, catalog.dialect) == name), None)


def _fitting(texts: list[str], size: int) -> list[str]:
    totals = accumulate(len(text.encode()) + 3 for text in texts)
    return texts[: len(list(takewhile(lambda total: total <= size, totals)))]
