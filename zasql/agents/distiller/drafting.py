"""Draft: one rule for each topic that has none yet."""

import asyncio
import hashlib
from collections.abc import Sequence
from dataclasses import replace

from zasql.agents.distiller.diagnosis import summary
from zasql.agents.distiller.study import Study
from zasql.agents.distiller.topics import Topic, find_topics
from zasql.agents.replies import read_fields
from zasql.core.lessons import Proposal
from zasql.core.rule import Rule
from zasql.database.words import words

MOST_DRAFTS = 8  # in one run
_CASES_SHOWN = 8
_RULES_SHOWN = 40
_REPLY_TOKENS = 200
_RULE_CHARACTERS = 600


async def draft(study: Study) -> None:
    """Rules are drafted one by one, so that each can take the others into account."""
    proposals = await asyncio.to_thread(study.log.notes, Proposal)
    contents = await asyncio.to_thread(study.rulebook.read)
    drafted = {it.topic: it for it in proposals.values()}
    topics = await asyncio.to_thread(find_topics, study.log)
    due = [it for it in topics if _needs_draft(it, drafted.get(it.name))][:MOST_DRAFTS]
    names = {topic.name for topic in due}
    others = [it for it in proposals.values() if it.topic not in names]
    rules = [Rule(it.id, it.text) for it in contents.rules if it.enabled]
    rules += [Rule(it.id, it.text) for it in others if it.status == "pending" and it.trusted]
    known = {words(it.text) for it in contents.rules} | {words(it.text) for it in others}
    with study.progress.bar("Drafting", len(due)) as advance:
        for topic in due:
            proposal = await _propose(topic, rules, study)
            if _is_usable(proposal.text, topic, study) and words(proposal.text) not in known:
                known.add(words(proposal.text))
                rules += [Rule(proposal.id, proposal.text)] if proposal.trusted else []
            else:
                proposal = replace(
                    proposal,
                    text="",
                    cases=tuple(entry.id for entry, _ in topic.shown),
                    status="dropped" if proposal.text else "unreadable",
                )
            await asyncio.to_thread(study.log.keep, Proposal, {proposal.id: proposal})
            advance(1)


def _needs_draft(topic: Topic, last: Proposal | None) -> bool:
    """A topic whose rule was accepted or rejected is never drafted again."""
    if last is None:
        return True
    if not last.text:
        return len(topic.shown) >= 2 * len(last.cases)
    now_trusted = any(entry.trusted for entry, _ in topic.shown)
    return last.status == "pending" and now_trusted and not last.trusted


async def _propose(topic: Topic, rules: Sequence[Rule], study: Study) -> Proposal:
    # The owner's cases come first, and alone if there are any, so nobody else words the rule.
    trusted = [case for case in topic.shown if case[0].trusted]
    cases = (trusted or topic.shown)[-_CASES_SHOWN:]
    reply = await study.consult(
        "draft",
        _REPLY_TOKENS,
        "RULE:",
        cases=[(entry.question, summary(entry, report)) for entry, report in cases],
        rules=()
        if study.brief
        else [it for it in rules if not study.hidden.found_in(it.text)][-_RULES_SHOWN:],
    )
    fields = read_fields(reply, _RULE_CHARACTERS)
    ids = {rule.id for rule in rules}
    replaces, contradicts = (
        name if (name := fields.get(it, "").rstrip(".")) in ids else ""
        for it in ("replaces", "contradicts")
    )
    return Proposal(
        "L-" + hashlib.sha256(topic.name.encode(errors="replace")).hexdigest()[:6],
        fields.get("rule", ""),
        topic.name,
        topic.pattern.signatures[0],
        tuple(entry.id for entry, _ in cases),
        topic.scope,
        replaces,
        contradicts,
        trusted=bool(trusted),
    )


def _is_usable(text: str, topic: Topic, study: Study) -> bool:
    """A rule is general: it repeats no question or right query, and names nothing hidden."""
    said = " ".join(words(text))
    particulars = (it for entry, _ in topic.shown for it in (entry.question, entry.right_sql))
    quotes = any(len(it) > 3 and " ".join(it) in said for it in map(words, particulars))
    return said not in ("", "none") and not quotes and not study.hidden.found_in(text)
