"""What a rulebook may hold."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, StringConstraints

FORMAT = 1
MAX_RULE_CHARACTERS = 2000

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Wording = Annotated[Text, StringConstraints(max_length=MAX_RULE_CHARACTERS)]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)


class Evidence(_Strict):
    pattern: str = ""
    cases: tuple[str, ...] = ()
    trial: str = ""


class KeptRule(_Strict):
    id: Text
    text: Wording
    enabled: bool = True
    scope: tuple[Text, ...] = ()
    terms: tuple[Text, ...] = ()
    evidence: Evidence | None = None


class Approved(_Strict):
    question: Text
    sql: Text
    # Of the query's tables and the definitions, when it was approved. Without one, it always holds.
    fingerprint: str = ""


class Contents(_Strict):
    format: Literal[1] = 1
    rules: tuple[KeptRule, ...] = ()
    definitions: dict[Text, Wording] = {}
    descriptions: dict[Text, Wording] = {}  # by table, or table.column
    approved: tuple[Approved, ...] = ()
