"""What a user gets back."""

from dataclasses import dataclass, field
from typing import Any, Literal
from uuid import uuid4

from zasql.core.evidence import Finding, Substitution
from zasql.core.usage import Usage

Status = Literal["answered", "needs_clarification", "unanswerable", "failed"]
# single: one query ran, so nothing confirmed it. split: no result had a clear lead.
Agreement = Literal["unanimous", "majority", "split", "single", "none"]


@dataclass(frozen=True)
class Alternative:
    """A result that lost the vote."""

    sql: str
    votes: int
    columns: list[str]
    rows: list[list[Any]]  # the first few


@dataclass(frozen=True)
class Answer:
    status: Status
    question: str = ""
    sql: str | None = None
    columns: list[str] = field(default_factory=list)
    rows: list[list[Any]] = field(default_factory=list)
    truncated: bool = False
    message: str = ""  # why there is no answer, or the question back to the user
    votes: int = 0  # samples that returned this result
    samples: int = 0  # samples drawn, failed ones included
    agreement: Agreement = "none"
    agreed_by: list[str] = field(default_factory=list)  # the strategies and models behind the votes
    runner_up: Alternative | None = None
    cut_short: str = ""  # what ended the vote before it was settled
    substitutions: list[Substitution] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    assumptions: list[str] = field(default_factory=list)
    model: str | None = None
    usage: Usage = field(default_factory=Usage)
    seconds: float = 0.0
    id: str = field(default_factory=lambda: uuid4().hex)
