"""An answer as the API gives it, and the base of what the API takes."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict

from zasql.core.answer import Agreement, Alternative, Answer, Status
from zasql.core.cells import to_portable_json
from zasql.core.usage import Usage
from zasql.interfaces.output import wording
from zasql.interfaces.web.access import MAX_BODY_BYTES


class Body(BaseModel):
    """Refuses other fields, so that nobody believes they have chosen a model or a setting."""

    model_config = ConfigDict(
        extra="forbid",
        use_attribute_docstrings=True,
        # Measuring a text refuses half a character, which no reply could repeat.
        str_max_length=MAX_BODY_BYTES,
    )


class Rows(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)

    sql: str | None
    columns: list[str]
    numeric: list[bool]
    """For each column, whether it holds numbers."""
    rows: list[list[Any]]
    """Decimals, integers past 2**53 and whatever JSON has no type for are text, and exact."""
    votes: int


class Substitution(BaseModel):
    asked: str
    stored: str
    column: str


class Finding(BaseModel):
    kind: str
    message: str
    suspect: bool


class Remark(BaseModel):
    text: str
    warning: bool


class Result(Rows):
    id: str
    status: Status
    question: str
    """What was asked, as it was understood."""
    message: str
    """Why there are no rows, the question back, or a reply in words."""
    truncated: bool
    samples: int
    agreement: Agreement
    alternatives: list[Rows]
    """The results that lost the vote, best first, each with its first rows."""
    cut_short: str
    substitutions: list[Substitution]
    findings: list[Finding]
    assumptions: list[str]
    model: str | None
    usage: Usage
    seconds: float
    summary: str
    """How many rows there are, in words."""
    remarks: list[Remark]
    """Agreement, substitutions, assumptions and findings, as sentences to show."""

    @classmethod
    def of(cls, answer: Answer, **more: object) -> Self:
        return cls.model_validate(
            {
                **answer.to_dict(),
                **_rows(answer),
                "alternatives": list(map(_rows, answer.alternatives)),
                "summary": wording.row_count(answer).text if answer.columns else "",
                "remarks": [remark._asdict() for remark in wording.remarks(answer)],
                **more,
            }
        )


def _rows(result: Answer | Alternative) -> dict[str, object]:
    return {
        "sql": result.sql,
        "votes": result.votes,
        "columns": result.columns,
        "numeric": [wording.is_numeric(result.rows, at) for at in range(len(result.columns))],
        "rows": to_portable_json(result.rows),
    }
