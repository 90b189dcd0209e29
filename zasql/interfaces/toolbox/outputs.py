"""What the tools return, within a bound. The docstrings of the fields are for the host's model.

In schema-only mode that model gets what our own would: no stored value, and so no row.
"""

import json
from collections.abc import Sequence
from datetime import date
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict

from zasql.core.answer import Agreement, Answer
from zasql.core.catalog import Dialect
from zasql.core.cells import to_portable_json
from zasql.core.wording import LONGEST_TEXT, clipped

MAX_BYTES = 50_000
_NOTES_BYTES = 500


class Output(BaseModel):
    model_config = ConfigDict(
        use_attribute_docstrings=True, json_schema_serialization_defaults_required=True
    )

    def size(self) -> int:
        return len(self.model_dump_json().encode())


class Substitution(Output):
    column: str
    asked: str
    stored: str | None
    """Null where stored values are withheld."""


class Finding(Output):
    kind: str
    message: str
    advice: str
    suspect: bool
    """True if the result is probably wrong. Follow the advice, or tell the user."""


class Result(Output):
    sql: str | None
    columns: list[str]
    rows: list[list[Any]] = []
    """Exact. Decimals, integers past 2**53 and dates are strings."""
    truncated: bool = False
    """True if the query has rows beyond these. Do not count or sum a truncated result."""
    substitutions: list[Substitution]
    """Literals that were replaced by their stored spelling before the query ran."""
    findings: list[Finding]
    notes: list[str] = []
    """What was left out of this result, and why."""

    @classmethod
    def of(
        cls, answer: Answer, written_sql: str, max_rows: int, *, schema_only: bool, **more: Any
    ) -> Self:
        """`written_sql` is the query before any stored value went into it."""
        withheld = schema_only and answer.sql
        result = cls(
            sql=(written_sql or None) if schema_only else answer.sql,
            columns=[] if withheld else answer.columns,  # a PIVOT names them after values
            substitutions=[
                Substitution(
                    column=str(it.column), asked=it.asked, stored=None if schema_only else it.stored
                )
                for it in answer.substitutions
            ],
            findings=[
                Finding(
                    kind=it.kind,
                    message="" if schema_only else clipped(it.message),
                    advice=it.advice,
                    suspect=it.suspect,
                )
                for it in answer.findings
            ],
            **more,
        )
        if withheld:
            result.notes.append(
                "The query ran, but the owner withholds stored values, and so its rows. "
                "Give the user the SQL, and make up no result."
            )
        else:
            result._take(answer.rows[:max_rows])
            result.truncated = answer.truncated or len(result.rows) < len(answer.rows)
        return result

    def _take(self, rows: Sequence[Sequence[object]]) -> None:
        """As many of the first rows as fit."""
        room = MAX_BYTES - _NOTES_BYTES - self.size()
        has_cut_cells = False
        for row in rows:
            whole = [to_portable_json(cell) for cell in row]
            cells = list(map(_clipped_cell, whole))
            room -= len(_json(cells).encode()) + 1
            if room < 0:
                self.notes.append(f"Only {len(self.rows)} rows fit. Select fewer columns or rows.")
                break
            self.rows.append(cells)
            has_cut_cells |= cells != whole
        if has_cut_cells:
            self.notes.append(f"Cells of over {LONGEST_TEXT:,} characters are cut, and say so.")


class Reply(Result):
    status: Literal["answered", "needs_clarification", "unanswerable"]
    message: str
    """A question to pass on to the user, why the data cannot answer, or a reply in words."""
    thread: str
    """Pass it to the next `ask` to continue this conversation."""
    answer_id: str
    """For `give_feedback`, with `thread`."""
    agreement: Agreement
    """Among the queries that were tried. With `split` or `single`, say that it is uncertain."""
    assumptions: list[str]
    """How the question was read. Tell the user."""


class Group(Output):
    candidates: list[int]
    """Positions, from 0, of candidates that returned the same result."""
    suspect: bool


class Failure(Output):
    candidate: int
    error: str


class Election(Result):
    winner: int
    """The position of the candidate whose result this is."""
    agreement: Agreement
    """With `split` or `single`, no result had a clear lead."""
    groups: list[Group]
    """Best first."""
    failures: list[Failure]


class Match(Output):
    column: str
    value: str
    """As stored. Use it in the filter exactly so."""
    score: float
    """From 0 to 1. A low one may be a different thing."""


class Matches(Output):
    matches: list[Match]
    indexing: bool
    """True while values are still being indexed, so that a later call may find more."""


class Schema(Output):
    dialect: Dialect
    tables: list[str]
    """DDL, likeliest first. Joins are its FOREIGN KEY lines; comments hold meanings and values."""
    other_tables: list[str]
    """Names of tables that are not shown."""
    other_table_count: int
    values: list[Match]
    """Stored values that resemble words in the question."""
    house_rules: list[str]
    """The owner's rules and definitions. They outrank general rules and your own assumptions."""
    approved_sql: str | None
    """The query that the owner approved for this very question."""
    today: date
    dates: list[str]
    """The owner's calendar, and the dates that the question's periods stand for."""
    general_rules: list[str]


class Recorded(Output):
    verdict: Literal["right", "wrong"]
    needs_review: bool
    """True if no rule comes of it until a person has approved that."""


def _clipped_cell(cell: object) -> object:
    text = cell if isinstance(cell, str) else _json(cell)
    return clipped(text) if len(text) > LONGEST_TEXT else cell


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
