"""The outline of a query: what it selects, which tables it reads and which clauses it has."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple, get_args

from zasql.core.catalog import ColumnRef

Aggregate = Literal["", "count", "count distinct", "sum", "avg", "min", "max"]
Keyword = Literal[
    "WHERE", "GROUP BY", "HAVING", "ORDER BY", "LIMIT", "INTERSECT", "UNION", "EXCEPT", "subquery"
]
# What else a query does with a column or the star.
Role = Literal[
    "filter",
    "group",
    "having",
    "ascending",
    "descending",
    "inner",  # a subquery or a later branch selects it
    "aggregated",  # elsewhere than in the outputs
    "greater",
    "less",
    "like",
    "negated",
    "either",  # its condition is joined by OR
    "distinct",  # said of the star, for SELECT DISTINCT
    "outermost",  # said of a table
]
AGGREGATES: tuple[Aggregate, ...] = get_args(Aggregate)
KEYWORDS: tuple[Keyword, ...] = get_args(Keyword)
ROLES: tuple[Role, ...] = get_args(Role)

# The source of a sample that completed a sketch.
SKETCHED = "sketch"

# A column, the id of a table, or None for the star.
Item = ColumnRef | str | None


class Output(NamedTuple):
    aggregate: Aggregate
    column: ColumnRef | None  # None for the star


@dataclass(frozen=True)
class Sketch:
    """Two sketches that differ only in the order of their outputs are equal."""

    outputs: frozenset[Output]
    tables: frozenset[str]  # ids, those of subqueries too
    keywords: frozenset[Keyword]
    ordered: tuple[Output, ...] = field(compare=False)
    roles: frozenset[tuple[Role, Item]] = field(compare=False)


class Gap(NamedTuple):
    """What a chat model is to write, up to the first of some words or to the end of the query."""

    ends: tuple[str, ...]


# A sketch as SQL: text and gaps in turn.
Template = tuple[str | Gap, ...]


def with_dots(template: Template) -> str:
    return " ".join(it if isinstance(it, str) else "…" for it in template)
