"""What flows through the `ask` graph."""

import time
from collections.abc import Callable, Sequence
from typing import Annotated, Any, NotRequired

from langchain_core.messages import AnyMessage
from langgraph.channels import UntrackedValue
from langgraph.graph import add_messages
from typing_extensions import TypedDict

from zasql.agents.generator import Prompt
from zasql.agents.team import Team
from zasql.agents.verdict import Verdict
from zasql.agents.verifier import Verifier
from zasql.core.answer import Answer
from zasql.core.candidate import Setback
from zasql.core.notes import SchemaView
from zasql.core.question import Question
from zasql.core.rule import Rule
from zasql.core.usage import Budget


class Run:
    """What one question uses and no checkpoint or client should get: agents, budget and rows."""

    def __init__(
        self, team: Team, job: Budget | None = None, on_trial: Sequence[Rule] | None = None
    ):
        self.team = team
        self.on_trial = on_trial
        self.budget = Budget(team.settings.question_tokens, "question_tokens", job)
        self.started = time.monotonic()
        self.verdict: Verdict | None = None
        self.answer: Answer | None = None
        self.on_sample: Callable[[int], object] = lambda count: None


class AskInput(TypedDict):
    messages: Annotated[list[AnyMessage], add_messages]  # the last one is the question
    evidence: NotRequired[Annotated[str, UntrackedValue]]


class AskOutput(TypedDict):
    messages: Annotated[list[AnyMessage], add_messages]
    answer: dict[str, Any]  # as `--json` prints it, with only the first rows


class AskState(AskInput, AskOutput):
    """Beyond input and output, nothing outlives its question."""

    run: Annotated[Run, UntrackedValue]
    verifier: Annotated[Verifier, UntrackedValue]
    question: Annotated[Question, UntrackedValue]
    view: Annotated[SchemaView, UntrackedValue]
    prompts: Annotated[list[Prompt], UntrackedValue]
    setbacks: Annotated[list[Setback], UntrackedValue]
    repairs: Annotated[int, UntrackedValue]
