"""Splits each pattern's failures into topics, each of which one rule might cover."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from zlib import crc32

from zasql.core.lessons import Entry, Label, Pattern, Report
from zasql.memory.log import Log

# A slip that recurs word for word this often is a convention, and gets a rule of its own.
_RECURRING = 3
_HELD_BACK_SHARE = 3  # one in this many


@dataclass(frozen=True)
class Topic:
    name: str
    pattern: Pattern
    shown: list[tuple[Entry, Report]]  # what a rule may be drafted from
    held_back: list[Entry]  # what it is tried on
    scope: tuple[str, ...]
    entries: list[Entry]


def cases_by_pattern(log: Log) -> dict[Pattern | None, list[tuple[Entry, Report]]]:
    """The failures that have a report, largest pattern first. None stands for "other"."""
    owners = {name: it for it in log.notes(Pattern).values() for name in it.signatures}
    reports, labels = log.notes(Report), log.notes(Label)
    cases = defaultdict(list)
    for entry in log.lessons():
        if entry.is_failure and entry.id in reports:
            pattern = owners.get(labels.get(entry.id, Label()).signature)
            cases[pattern].append((entry, reports[entry.id]))
    return dict(sorted(cases.items(), key=lambda item: -len(item[1])))


def find_topics(log: Log) -> list[Topic]:
    """Largest first."""
    groups: dict[str, tuple[Pattern, list[tuple[Entry, Report]]]] = {}
    scopes: dict[str, tuple[str, ...]] = {}
    for pattern, cases in cases_by_pattern(log).items():
        if pattern is None:
            continue
        counts = Counter(slip for case in cases for slip in _slips(*case))
        for entry, report in cases:
            slips = _slips(entry, report)
            slip = max(slips, key=counts.__getitem__, default="")
            name = slip if counts[slip] >= _RECURRING else pattern.signatures[0]
            # Questions on several databases cannot share a rule about one's columns.
            scopes[name] = slips[slip] if name == slip and not entry.db_id else ()
            groups.setdefault(name, (pattern, []))[1].append((entry, report))
    topics = [_split(name, *group, scopes[name]) for name, group in groups.items()]
    return sorted(topics, key=lambda it: -len(it.entries))


def _slips(entry: Entry, report: Report) -> dict[str, tuple[str, ...]]:
    """What went wrong in particular, each with the columns concerned."""
    if entry.db_id:
        return {}
    slips = {str(it): it.columns for it in report.differences if it.columns}
    comment = " ".join(entry.comment.casefold().split()).rstrip(".!")
    return slips or ({comment: ()} if comment else {})


def _split(
    name: str, pattern: Pattern, cases: list[tuple[Entry, Report]], scope: tuple[str, ...]
) -> Topic:
    # By question, so that one which was asked twice is not on both sides.
    questions = sorted(
        {entry.question for entry, _ in cases}, key=lambda it: crc32(it.encode(errors="replace"))
    )
    count = max(len(questions) // _HELD_BACK_SHARE, min(2, len(questions) - 1))
    held = set(questions[:count])
    held_back = {entry.question: entry for entry, _ in cases if entry.question in held}
    shown = [case for case in cases if case[0].question not in held]
    return Topic(name, pattern, shown, list(held_back.values()), scope, [it for it, _ in cases])
