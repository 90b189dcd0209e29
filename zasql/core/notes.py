"""What S+ adds to the DDL."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from zasql.core.catalog import ForeignKey, ValueSample
from zasql.core.evidence import ValueMatch


@dataclass(frozen=True)
class Description:
    """A model's words on one table and its columns."""

    table: str = ""
    columns: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class TableNotes:
    description: Description = field(default_factory=Description)
    samples: Mapping[str, ValueSample] = field(default_factory=dict)
    inferred_keys: tuple[ForeignKey, ...] = ()


@dataclass(frozen=True)
class SchemaView:
    """What the Schema agent hands the Generator for one question."""

    shared: str  # the same for every question: all of S+, or the table names of a wide schema
    selected: str = ""  # S+ of the tables chosen from a wide schema
    mentions: tuple[ValueMatch, ...] = ()
