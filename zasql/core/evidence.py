"""What looking at the data says about a question or a query."""

from dataclasses import dataclass
from typing import Literal

from zasql.core.catalog import ColumnRef


@dataclass(frozen=True)
class ValueMatch:
    """A stored value that some text may stand for."""

    value: str
    column: ColumnRef
    level: Literal["column", "table", "database"]  # how far the search had to widen
    score: float  # 0 to 1


@dataclass(frozen=True)
class Substitution:
    """A literal that was replaced by a stored spelling."""

    asked: str
    stored: str
    column: ColumnRef


@dataclass(frozen=True)
class Finding:
    kind: str
    message: str  # for the user; may quote stored values
    advice: str = ""  # for the Generator; never quotes a stored value
    # A suspect query is sent back and ranks below a clean one. Other findings are only shown.
    suspect: bool = True
    # Replacements that the Generator may take or leave.
    offers: tuple[Substitution, ...] = ()
