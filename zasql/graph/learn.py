"""The `learn` graph: map, reduce, align, draft, trial, and a review that interrupts."""

import asyncio
from dataclasses import asdict
from typing import Any, Literal

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.runtime import Runtime
from langgraph.types import Command, interrupt
from typing_extensions import TypedDict

from zasql.agents.distiller import diagnosis, drafting, patterns, review, trial
from zasql.agents.distiller.study import Study


class LearnState(TypedDict, total=False):
    """Each stage keeps its work in the log, so a run that was killed needs no checkpoint."""

    unattended: bool  # admit the rules that may go unreviewed
    attended: bool  # interrupt for each of the others
    waiting: list[dict[str, Any]]


def build_learn_graph() -> CompiledStateGraph[LearnState, Study, LearnState, LearnState]:
    graph = StateGraph(LearnState, Study)
    graph.add_sequence([map_failures, reduce, align, draft, try_drafts, admit])
    graph.add_node(ask_reviewer)
    graph.add_edge(START, "map_failures")
    graph.add_edge("admit", "ask_reviewer")
    return graph.compile(InMemorySaver(), name="learn")


async def map_failures(state: LearnState, runtime: Runtime[Study]) -> None:
    await diagnosis.diagnose(runtime.context)


async def reduce(state: LearnState, runtime: Runtime[Study]) -> None:
    await patterns.reduce(runtime.context)


async def align(state: LearnState, runtime: Runtime[Study]) -> None:
    await patterns.align(runtime.context)


async def draft(state: LearnState, runtime: Runtime[Study]) -> None:
    await drafting.draft(runtime.context)


async def try_drafts(state: LearnState, runtime: Runtime[Study]) -> None:
    await trial.try_drafts(runtime.context)


def admit(state: LearnState, runtime: Runtime[Study]) -> LearnState:
    study = runtime.context
    for proposal in review.pending(study.log):
        if state.get("unattended") and proposal.may_go_unreviewed:
            review.decide(proposal.id, review.Decision("accept"), study.log, study.rulebook)
    waiting = review.pending(study.log) if state.get("attended") else []
    return {"waiting": [asdict(proposal) for proposal in waiting]}


async def ask_reviewer(
    state: LearnState, runtime: Runtime[Study]
) -> Command[Literal["ask_reviewer", "__end__"]]:
    """Resume it with `action` (accept, reject or skip) and, to edit the rule, `text`."""
    if not state["waiting"]:
        return Command(goto="__end__")
    proposal, *others = state["waiting"]
    decision = review.Decision(**interrupt(proposal))
    study = runtime.context
    await asyncio.to_thread(review.decide, proposal["id"], decision, study.log, study.rulebook)
    return Command(goto="ask_reviewer", update={"waiting": others})
