"""Patterns and rules on a terminal."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import click

from zasql.agents.distiller.review import Decision
from zasql.core.lessons import Proposal
from zasql.core.wording import several
from zasql.interfaces.output.controls import for_a_screen
from zasql.learning.outcome import Outcome
from zasql.memory.rulebook.contents import Contents
from zasql.memory.rulebook.file import Change

_CHANGES_SHOWN = 5


def print_outcome(outcome: Outcome) -> None:
    if not outcome.failures:
        _say("There is no failure to learn from. Give feedback on an answer, or name a log file.")
        return
    _say(
        f"{several(outcome.failures, 'failure')}: {outcome.alignment_rate:.1%} aligned, "
        f"{outcome.top_ten_coverage:.1%} in the top ten patterns. "
        f"Replies that could not be read: {outcome.unparseable:,}."
    )
    _section("Patterns", [f"{len(cases):>6,}  {it.name}" for it, cases in outcome.patterns.items()])
    _section("Rules", [line for rule in outcome.rules for line in _proposal(rule)])
    _say(f"\nRulebook: {outcome.rulebook}")
    if any(rule.status == "pending" for rule in outcome.rules):
        _say("Drafts are waiting. Review them with: zasql rules DATABASE --review")


def print_rulebook(
    path: Path,
    contents: Contents,
    drafts: Sequence[Proposal],
    stale: Sequence[str],
    history: Sequence[Change],
) -> None:
    _say(f"Rulebook: {path}{'' if path.exists() else ' (not written yet)'}")
    _section("Rules", [f"{it.id}{' (off)' * (not it.enabled)}  {it.text}" for it in contents.rules])
    _section("Definitions", [f"{term}: {text}" for term, text in contents.definitions.items()])
    _section("Descriptions", [f"{name}: {text}" for name, text in contents.descriptions.items()])
    _section("Approved questions", [pair.question for pair in contents.approved])
    _section("Stale, and not used", stale)
    _section("Waiting for review", [line for draft in drafts for line in _proposal(draft)])
    _section("Last changes", [f"{it.time}  {it.summary}" for it in history[-_CHANGES_SHOWN:]])


def ask_about(proposal: Proposal) -> Decision:
    click.echo(for_a_screen("\n".join(["", *_proposal(proposal)])), err=True)
    choices = click.Choice(["accept", "edit", "reject", "skip"])
    action: Any = click.prompt("Decision", type=choices, default="skip", err=True)
    if action == "edit":
        return Decision("accept", click.prompt("New wording", err=True))
    return Decision(action)


def _proposal(proposal: Proposal) -> Iterator[str]:
    yield f"{proposal.id} ({proposal.status})  {proposal.text}"
    yield f"    From {several(len(proposal.cases), 'case')} of: {proposal.topic}"
    yield f"    Trial {proposal.trial or 'not run'}."
    yield from (f"    {warning}" for warning in proposal.warnings)


def _section(title: str, lines: Sequence[str]) -> None:
    if lines:
        click.secho(f"\n{title}", bold=True)
        _say("\n".join(f"  {line}" for line in lines))


def _say(text: str) -> None:
    click.echo(for_a_screen(text))
