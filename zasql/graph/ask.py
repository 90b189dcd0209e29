"""The main graph's way of asking: Schema, Generator and Verifier, and the two ways back."""

import asyncio
from dataclasses import replace
from typing import Literal

from langgraph.types import Command

from zasql.agents.verifier import SampleSource, Verifier
from zasql.core.answer import APPROVED, Answer
from zasql.core.candidate import Draft
from zasql.graph.state import State, Update
from zasql.tools.dates import periods_in


async def recall_approved(state: State) -> Command[Literal["gather_schema", "report"]]:
    run, team, question = state["run"], state["run"].team, state["intent"].question
    assert question is not None
    update: Update = {"question": question}
    if (run.on_trial is None and not question.earlier) and (
        sql := await asyncio.to_thread(team.knowledge.approved_sql, question)
    ):
        verifier = Verifier(team.examiner.verbatim(), team.settings)
        verdict = await verifier.vote(SampleSource.of([sql], APPROVED))
        if verdict.winner:
            run.verdict = verdict
            return Command(goto="report", update=update)
    update |= {"verifier": Verifier(team.examiner, team.settings), "setbacks": [], "repairs": 0}
    return Command(goto="gather_schema", update=update)


async def gather_schema(state: State) -> Command[Literal["write_prompts", "report"]]:
    run, team, question = state["run"], state["run"].team, state["question"]
    run.on_step("Looking at the schema and the stored values")
    tried = run.verdict.tables if run.verdict else ()
    view = await team.schema_agent.gather(question, run.budget, state["setbacks"], tried)
    if team.coverage and (reply := await asyncio.to_thread(team.coverage.refusal, question, view)):
        return Command(goto="report", update={"reply": reply})
    return Command(goto="write_prompts", update={"view": view})


def write_prompts(state: State) -> Update:
    run, team, question = state["run"], state["run"].team, state["question"]
    guidance = team.knowledge.guidance(question.alone(), run.on_trial or (), brief=team.is_brief)
    prompts = team.generator.write_prompts(question, state["view"], guidance, state["setbacks"])
    return {"prompts": prompts}


async def verify(state: State) -> Command[Literal["gather_schema", "write_prompts", "report"]]:
    run, team = state["run"], state["run"].team
    run.on_step("Repairing the queries" if state["repairs"] else "Writing and running queries")
    may_repair = state["repairs"] < team.settings.max_repairs

    async def draw(number: int) -> Draft:
        draft = await team.generator.draft(state["prompts"], run.budget, number)
        run.on_sample(1)
        return draft

    verdict = await state["verifier"].vote(
        SampleSource(draw, patient=team.runs_locally), may_repair=may_repair
    )
    run.verdict = verdict.or_else(run.verdict)
    if team.coverage and not verdict.cut_short:
        evidence = (state["question"], state["view"], verdict.ballot)
        if reply := await asyncio.to_thread(team.coverage.refusal_after, *evidence):
            return Command(goto="report", update={"reply": replace(reply, samples=verdict.samples)})
    back_to_schema = bool(state["view"].selected) and verdict.may_lack_tables
    if not (may_repair and (back_to_schema or verdict.needs_repair)):
        return Command(goto="report")
    setbacks = verdict.setbacks(with_values=not team.settings.schema_only)
    return Command(
        goto="gather_schema" if back_to_schema else "write_prompts",
        update={"setbacks": setbacks, "repairs": state["repairs"] + 1},
    )


def voted_answer(state: State) -> Answer:
    run = state["run"]
    assert run.verdict is not None
    answer = run.verdict.answer()
    has_rows = answer.status == "answered" and answer.sql
    periods = periods_in(state["question"].text, run.team.settings) if has_rows else []
    return replace(
        answer,
        assumptions=[*map(str, periods), *answer.assumptions],
        prompt=str(state["prompts"][0]) if "prompts" in state else "",
    )
