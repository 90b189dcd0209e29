"""Splits each pattern's failures into topics, each of which one rule might cover."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from zlib import crc32

from zasql.core.lessons import Entry, Label, Pattern, Report
from zasql.memory.log import Log
from zasql.tools.knowledge import keywords

Case = tuple[Entry, Report]

# A slip that recurs this often is a convention, and gets a rule of its own.
RECURRING = 3
_HELD_BACK_SHARE = 3  # one in this many
# Comments say the same if they share this much of their words.
_SHARED_WORDS = 0.3
_MOST_SAYINGS = 200


@dataclass(frozen=True)
class Topic:
    name: str
    pattern: Pattern
    scope: tuple[str, ...]
    entries: list[Entry]
    shown: list[Case]  # what a rule may be drafted from
    held_back: list[Entry]  # what it is tried on

    @property
    def is_one_slip(self) -> bool:
        """Otherwise it is whatever remains of its pattern."""
        return self.name != self.pattern.signatures[0]


def cases_by_pattern(log: Log) -> list[tuple[Pattern | None, list[Case]]]:
    """The failures that have a report, largest pattern first. None stands for "other"."""
    patterns, reports, labels = log.notes(Pattern), log.notes(Report), log.notes(Label)
    owners = {name: key for key, it in patterns.items() for name in it.signatures}
    cases = defaultdict(list)
    for entry in log.lessons():
        if entry.is_failure and entry.id in reports:
            key = owners.get(labels.get(entry.id, Label()).signature, "")
            cases[key].append((entry, reports[entry.id]))
    return sorted(
        ((patterns.get(key), it) for key, it in cases.items()), key=lambda it: -len(it[1])
    )


def find_topics(log: Log) -> list[Topic]:
    """Largest first."""
    aligned = [
        (pattern, case) for pattern, cases in cases_by_pattern(log) if pattern for case in cases
    ]
    aligned.sort(key=lambda it: it[1][0].time)
    sayings: dict[str, set[str]] = {}
    slips = [_slips(*case, sayings) for _, case in aligned]
    counts = Counter(slip for own in slips for slip in own)
    groups: dict[str, tuple[Pattern, tuple[str, ...], list[Case]]] = {}
    for (pattern, case), own in zip(aligned, slips, strict=True):
        slip = max(own, key=counts.__getitem__, default="")
        name = slip if counts[slip] >= RECURRING else pattern.signatures[0]
        groups.setdefault(name, (pattern, own.get(name, ()), []))[2].append(case)
    topics = [_split(name, *group) for name, group in groups.items()]
    return sorted(topics, key=lambda it: -len(it.entries))


def _slips(
    entry: Entry, report: Report, sayings: dict[str, set[str]]
) -> dict[str, tuple[str, ...]]:
    """What went wrong in particular, each with the columns concerned."""
    if entry.db_id:
        return {}  # several databases share no rule about one's columns
    if slips := {str(it): it.columns for it in report.differences if it.columns}:
        return slips
    if not (said := keywords(entry.comment)):
        return {}
    for comment, known in sayings.items():
        if len(said & known) >= _SHARED_WORDS * len(said | known):
            return {comment: ()}
    if len(sayings) < _MOST_SAYINGS:
        sayings[entry.comment] = said
    return {entry.comment: ()}


def _split(name: str, pattern: Pattern, scope: tuple[str, ...], cases: list[Case]) -> Topic:
    # By question, so that one which was asked twice is not on both sides.
    questions = sorted({entry.question for entry, _ in cases}, key=lambda it: crc32(it.encode()))
    count = max(len(questions) // _HELD_BACK_SHARE, min(2, len(questions) - 1))
    held = set(questions[:count])
    held_back = {entry.question: entry for entry, _ in cases if entry.question in held}
    shown = [case for case in cases if case[0].question not in held]
    return Topic(name, pattern, scope, [it for it, _ in cases], shown, list(held_back.values()))
