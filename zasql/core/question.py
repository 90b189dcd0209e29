"""What a user asked."""

from dataclasses import dataclass

from zasql.core.errors import InputError

MAX_QUESTION_CHARACTERS = 10_000


@dataclass(frozen=True)
class Question:
    text: str
    evidence: str = ""  # what the asker knows that the schema does not say

    def __post_init__(self) -> None:
        if not self.text.strip():
            raise InputError("The question is empty.")
        length = len(self.text) + len(self.evidence)
        if length > MAX_QUESTION_CHARACTERS:
            raise InputError(
                f"The question and its evidence have {length:,} characters; "
                f"the limit is {MAX_QUESTION_CHARACTERS:,}."
            )
