"""Reduce and align: about twenty patterns for all reports, then each report labelled anew.

A small model merges at random and always takes the first pattern offered. It is asked for neither:
its patterns are the commonest kinds of structural difference.
"""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import replace

from zasql.agents.distiller.diagnosis import summary
from zasql.agents.distiller.study import Study
from zasql.core.lessons import Entry, Label, Pattern, Report

MOST_PATTERNS = 20
_PATTERNS_A_REQUEST = 2 * MOST_PATTERNS
_MERGE_TOKENS = 60 * MOST_PATTERNS
_LINE_CHARACTERS = 200
_MERGED = re.compile(r"^\W*(\d+(?:[, ]+\d+)*)[, ]*\|([^|\n]+)\|(.+)$", re.MULTILINE)


async def reduce(study: Study) -> None:
    """Merges the kinds of new report into the patterns so far, in a tree, so any number fit."""
    patterns = list((await asyncio.to_thread(study.log.notes, Pattern)).values())
    known = {signature for pattern in patterns for signature in pattern.signatures}
    new: dict[str, Pattern] = {}
    for entry, report in await _unlabelled(study):
        if (name := _signature(report)) and name not in known:
            seen = new.get(name) or Pattern(
                name, summary(entry, report)[:_LINE_CHARACTERS], (name,)
            )
            new[name] = replace(seen, size=seen.size + 1)
    if not new:
        return
    patterns += new.values()
    must_merge = len(patterns) > 1
    while must_merge or len(patterns) > MOST_PATTERNS:
        merged = patterns if study.brief else await _merge_level(patterns, study)
        if len(merged) > max(MOST_PATTERNS, 0.9 * len(patterns)):
            merged = sorted(merged, key=lambda it: -it.size)[:MOST_PATTERNS]
        patterns, must_merge = merged, False
    # What fitted no pattern may fit one now.
    labels = await asyncio.to_thread(study.log.notes, Label)
    signatures = {signature for pattern in patterns for signature in pattern.signatures}
    aligned = {key: it for key, it in labels.items() if it.signature in signatures}
    await asyncio.to_thread(lambda: study.log.keep(Label, aligned, only=True))
    kept = {pattern.signatures[0]: pattern for pattern in patterns}
    await asyncio.to_thread(lambda: study.log.keep(Pattern, kept, only=True))


async def align(study: Study) -> None:
    patterns = list((await asyncio.to_thread(study.log.notes, Pattern)).values())

    async def label(case: tuple[Entry, Report]) -> None:
        entry, report = case
        if study.brief:
            note = Label(_signature(report))
        else:
            text = summary(entry, report)
            reply = await study.consult("align", 8, patterns=patterns, summary=text)
            found = re.search(r"\d{1,3}", reply)
            number = int(found[0]) if found else -1
            chosen = patterns[number - 1].signatures[0] if 0 < number <= len(patterns) else ""
            note = Label(chosen, readable=0 <= number <= len(patterns))
        await asyncio.to_thread(study.log.keep, Label, {entry.id: note})

    if patterns:
        await study.each("Aligning", await _unlabelled(study), label)


async def _unlabelled(study: Study) -> list[tuple[Entry, Report]]:
    reports = await asyncio.to_thread(study.log.notes, Report)
    labels = await asyncio.to_thread(study.log.notes, Label)
    settled = {key for key, label in labels.items() if label.readable}
    due = (it for it in await study.failures() if it.id in reports and it.id not in settled)
    return [(entry, reports[entry.id]) for entry in due]


def _signature(report: Report) -> str:
    """Reports with one signature are plainly alike."""
    fact = report.differences[0].kind if report.differences else ""
    said = " ".join(report.error_type.casefold().split())
    return fact if said == fact.casefold() else ": ".join(filter(None, (fact, said)))


async def _merge_level(patterns: list[Pattern], study: Study) -> list[Pattern]:
    alike_together = sorted(patterns, key=lambda it: it.name)
    starts = range(0, len(patterns), _PATTERNS_A_REQUEST)
    merged: dict[int, list[Pattern]] = {}

    async def merge(start: int) -> None:
        batch = alike_together[start : start + _PATTERNS_A_REQUEST]
        reply = await study.consult("merge", _MERGE_TOKENS, patterns=batch, most=MOST_PATTERNS)
        merged[start] = _read_merges(reply, batch)

    await study.each("Merging", starts, merge)
    return [pattern for start in starts for pattern in merged[start]]


def _read_merges(reply: str, batch: Sequence[Pattern]) -> list[Pattern]:
    """What the reply leaves out stays as it is."""
    left = dict(enumerate(batch, 1))
    merged = []
    for numbers, name, description in _MERGED.findall(reply):
        wanted = map(int, re.findall(r"\d{1,3}", numbers))
        if parts := [part for number in wanted if (part := left.pop(number, None))]:
            signatures = tuple(signature for part in parts for signature in part.signatures)
            texts = (text.strip(" *")[:_LINE_CHARACTERS] for text in (name, description))
            merged.append(
                Pattern(next(texts), next(texts), signatures, sum(it.size for it in parts))
            )
    return [*merged, *left.values()]
