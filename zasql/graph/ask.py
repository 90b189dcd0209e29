"""The `ask` graph: Schema, Generator and Verifier, with the Verifier's two ways back."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any, Literal, TypeVar

from langchain_core.messages import AIMessage
from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.runtime import Runtime
from langgraph.types import Command

from zasql.agents.verifier import SampleSource, Verifier
from zasql.core.answer import APPROVED, Answer
from zasql.core.candidate import Draft
from zasql.core.lessons import Entry
from zasql.core.question import Question
from zasql.graph.state import AskInput, AskOutput, AskState, Run
from zasql.tools.dates import periods_in

Context = TypeVar("Context")
Update = dict[str, Any]

PREVIEW_ROWS = 100


def build_ask_graph(
    context_schema: type[Context],
    start_run: Callable[[Context], Awaitable[Run]],
    word_reply: Callable[[Answer], str],
) -> CompiledStateGraph[AskState, Any, AskInput, AskOutput]:
    """`start_run` finds the database and models that a caller's context names."""

    async def read_question(state: AskState, runtime: Runtime[Any]) -> Update:
        messages = state.get("messages")
        question = Question(messages[-1].text if messages else "", state.get("evidence", ""))
        run = await start_run(runtime.context or context_schema())
        verifier = Verifier(run.team.examiner, run.team.settings)
        return {
            "run": run,
            "verifier": verifier,
            "question": question,
            "setbacks": [],
            "repairs": 0,
        }

    async def report(state: AskState) -> Update:
        run = state["run"]
        answer = _answer(state)
        if run.team.settings.log_answers:
            await asyncio.to_thread(run.team.log.add, [_entry(answer, state["question"])])
            answer = replace(answer, log=run.team.log)
        run.answer = answer
        run.team.catch_up.after_question()
        cut = answer.truncated or len(answer.rows) > PREVIEW_ROWS
        preview = replace(answer, rows=answer.rows[:PREVIEW_ROWS], truncated=cut)
        return {"messages": [AIMessage(word_reply(preview))], "answer": preview.to_dict()}

    graph: StateGraph[AskState, Any, AskInput, AskOutput] = StateGraph(
        AskState, context_schema, input_schema=AskInput, output_schema=AskOutput
    )
    graph.add_node(read_question)
    graph.add_node(recall_approved)
    graph.add_sequence([gather_schema, write_prompts, verify])
    graph.add_node(report)
    graph.add_edge(START, "read_question")
    graph.add_edge("read_question", "recall_approved")
    graph.add_edge("report", END)
    return graph.compile(name="zasql")


async def recall_approved(state: AskState) -> Command[Literal["gather_schema", "report"]]:
    run, team = state["run"], state["run"].team
    if run.on_trial is None and (
        sql := await asyncio.to_thread(team.knowledge.approved_sql, state["question"])
    ):
        verifier = Verifier(team.examiner.verbatim(), team.settings)
        verdict = await verifier.vote(SampleSource.of([sql], APPROVED))
        if verdict.winner:
            run.verdict = verdict
            return Command(goto="report")
    return Command(goto="gather_schema")


async def gather_schema(state: AskState) -> Update:
    run = state["run"]
    tried = run.verdict.tables if run.verdict else ()
    agent = run.team.schema_agent
    return {"view": await agent.gather(state["question"], run.budget, state["setbacks"], tried)}


def write_prompts(state: AskState) -> Update:
    run, team, question = state["run"], state["run"].team, state["question"]
    guidance = team.knowledge.guidance(question, run.on_trial or (), brief=team.is_brief)
    prompts = team.generator.write_prompts(question, state["view"], guidance, state["setbacks"])
    return {"prompts": prompts}


async def verify(state: AskState) -> Command[Literal["gather_schema", "write_prompts", "report"]]:
    run, team = state["run"], state["run"].team
    may_repair = state["repairs"] < team.settings.max_repairs

    async def draw(number: int) -> Draft:
        draft = await team.generator.draft(state["prompts"], run.budget, number)
        run.on_sample(1)
        return draft

    verdict = await state["verifier"].vote(
        SampleSource(draw, patient=team.runs_locally), may_repair=may_repair
    )
    run.verdict = verdict.or_else(run.verdict)
    back_to_schema = bool(state["view"].selected) and verdict.may_lack_tables
    if not (may_repair and (back_to_schema or verdict.needs_repair)):
        return Command(goto="report")
    setbacks = verdict.setbacks(with_values=not team.settings.schema_only)
    return Command(
        goto="gather_schema" if back_to_schema else "write_prompts",
        update={"setbacks": setbacks, "repairs": state["repairs"] + 1},
    )


def _answer(state: AskState) -> Answer:
    run, question = state["run"], state["question"]
    assert run.verdict is not None
    answer = run.verdict.answer()
    periods = periods_in(question.text, run.team.settings) if answer.status == "answered" else []
    return replace(
        answer,
        question=question.text,
        assumptions=[*map(str, periods), *answer.assumptions],
        prompt=str(state["prompts"][0]) if "prompts" in state else "",
        model=run.team.model_names,
        usage=run.budget.spent,
        seconds=time.monotonic() - run.started,
    )


def _entry(answer: Answer, question: Question) -> Entry:
    problem = ""
    if answer.status == "failed" and answer.sql:
        problem = answer.message
    elif answer.agreement == "split":
        problem = "The samples disagreed."
    # Anybody may have asked it; only feedback says who stands behind an entry.
    sql = answer.sql or ""
    return Entry(answer.id, question.text, question.evidence, sql, problem, trusted=False)
