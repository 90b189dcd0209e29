"""Review: a decision on a draft goes into the rulebook, and is remembered in the log."""

from dataclasses import dataclass, replace
from typing import Literal

from zasql.core.errors import InputError
from zasql.core.lessons import Pattern, Proposal
from zasql.memory.log import Log
from zasql.memory.rulebook.file import Rulebook


@dataclass(frozen=True)
class Decision:
    action: Literal["accept", "reject", "skip"]
    text: str = ""  # a better wording, for a rule that is accepted


def pending(log: Log) -> list[Proposal]:
    return [it for it in log.notes(Proposal).values() if it.status == "pending"]


def decide(proposal_id: str, decision: Decision, log: Log, rulebook: Rulebook) -> Proposal:
    """A draft that was rejected, or accepted and undone, can still be accepted."""
    proposal = log.notes(Proposal).get(proposal_id)
    if proposal is None or not proposal.text:
        raise InputError(f"There is no draft {proposal_id!r}.")
    if decision.action == "skip":
        return proposal
    if decision.action == "accept":
        _admit(proposal, decision.text.strip(), log, rulebook)
    elif any(rule.id == proposal_id for rule in rulebook.read().rules):
        raise InputError(f"{proposal_id} is in the rulebook. Set `enabled: false` there, or undo.")
    proposal = replace(proposal, status="accepted" if decision.action == "accept" else "rejected")
    log.keep(Proposal, {proposal.id: proposal})
    return proposal


def _admit(proposal: Proposal, edited: str, log: Log, rulebook: Rulebook) -> None:
    names = (it.name for it in log.notes(Pattern).values() if proposal.pattern in it.signatures)
    trial = str(proposal.trial or "not tried") + ("; edited since" if edited else "")
    rule = {
        "id": proposal.id,
        "text": edited or proposal.text,
        "enabled": True,
        "scope": list(proposal.scope),
        "terms": list(proposal.terms),
        "evidence": {"pattern": next(names, ""), "cases": list(proposal.cases), "trial": trial},
    }
    with rulebook.changing(f"accepted {proposal.id}") as document:
        rules = document["rules"] = document.get("rules") or []
        for other in rules:
            if other["id"] == proposal.replaces:
                other["enabled"] = False
        if same := next((it for it in rules if it["id"] == proposal.id), None):
            same.update(rule)
        else:
            rules.append(rule)
