"""Where learning stands: the failures, their patterns and the rules drafted from them."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from zasql.agents.distiller.topics import cases_by_pattern, find_topics
from zasql.core.lessons import Entry, Label, Pattern, Proposal, Report
from zasql.core.usage import Usage
from zasql.memory.workspace import Workspace

Cases = list[tuple[Entry, Report]]


@dataclass(frozen=True)
class Outcome:
    patterns: dict[Pattern, Cases]  # largest first
    other: Cases  # the failures that fit no pattern
    rules: list[Proposal]
    topics: dict[str, str]  # of the aligned failures, by their ids
    unparseable: int  # replies of the model that could not be read
    rulebook: Path
    usage: Usage

    @property
    def aligned(self) -> int:
        return sum(map(len, self.patterns.values()))

    @property
    def failures(self) -> int:
        return self.aligned + len(self.other)

    @property
    def alignment_rate(self) -> float:
        return self.aligned / max(self.failures, 1)

    @property
    def top_ten_coverage(self) -> float:
        return sum(map(len, list(self.patterns.values())[:10])) / max(self.failures, 1)

    def to_dict(self) -> dict[str, Any]:
        counts = ("failures", "aligned", "alignment_rate", "top_ten_coverage", "unparseable")
        return {
            **{name: getattr(self, name) for name in counts},
            "patterns": [
                {
                    "name": pattern.name,
                    "description": pattern.description,
                    "count": len(cases),
                    "cases": [entry.id for entry, _ in cases],
                }
                for pattern, cases in self.patterns.items()
            ],
            "rules": [asdict(rule) for rule in self.rules],
            "rulebook": str(self.rulebook),
            "usage": asdict(self.usage),
        }


def outcome_of(workspace: Workspace, usage: Usage) -> Outcome:
    log = workspace.log
    cases = cases_by_pattern(log)
    unread = sum(not report.error_type for report in log.notes(Report).values())
    unread += sum(not label.readable for label in log.notes(Label).values())
    proposals = log.notes(Proposal).values()
    unread += sum(proposal.status == "unreadable" for proposal in proposals)
    return Outcome(
        {pattern: members for pattern, members in cases if pattern},
        next((members for pattern, members in cases if pattern is None), []),
        [proposal for proposal in proposals if proposal.text],
        {it.id: topic.name for topic in find_topics(log) for it in topic.entries},
        unread,
        workspace.rulebook.path,
        usage,
    )
