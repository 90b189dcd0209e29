"""When a vote is over, and who won it."""

from collections import Counter
from dataclasses import dataclass
from typing import Protocol

from zasql.core.settings import Settings
from zasql.tools.ballot import Ballot, ResultClass, Vote


class StopRule(Protocol):
    def shortfall(self, ballot: Ballot) -> int:
        """The fewest further samples that could settle the vote; 0 once it is settled."""

    def ranked(self, ballot: Ballot) -> list[ResultClass]:
        """The classes, winner first."""

    def spokesman(self, winner: ResultClass) -> Vote:
        """The sample whose query stands for its class."""


def stop_rule(settings: Settings) -> StopRule:
    if settings.stop_rule == "threshold":
        return Threshold(settings.threshold)
    return Adaptive(settings.lead)


@dataclass(frozen=True)
class Threshold:
    """EGES as published: the first class to reach a size wins, with its shortest query."""

    votes: int

    def shortfall(self, ballot: Ballot) -> int:
        return max(0, self.votes - max((len(it.votes) for it in ballot.classes), default=0))

    def ranked(self, ballot: Ballot) -> list[ResultClass]:
        return sorted(ballot.classes, key=lambda it: (-len(it.votes), it.first))

    def spokesman(self, winner: ResultClass) -> Vote:
        return min(winner.votes, key=lambda vote: (len(vote.candidate.sql), vote.number))


@dataclass(frozen=True)
class Adaptive:
    """Stops at a small lead while nothing speaks against the leader, and at a larger one after."""

    lead: int

    def shortfall(self, ballot: Ballot) -> int:
        if not ballot.classes:
            return self.lead
        leader, *others = self.ranked(ballot)
        # A query that timed out might have returned anything.
        rival = max([ballot.timeouts, *(len(it.backers) for it in others[:1])])
        disputed = bool(rival) or leader.suspect
        return max(0, self.lead + disputed - (len(leader.backers) - rival))

    def ranked(self, ballot: Ballot) -> list[ResultClass]:
        return sorted(
            ballot.classes, key=lambda it: (it.suspect, -len(it.backers), it.is_blank, it.first)
        )

    def spokesman(self, winner: ResultClass) -> Vote:
        """The commonest query, then the shortest: the shortest alone may have lost a filter."""
        votes = winner.backers
        copies = Counter(_wording(vote) for vote in votes)
        return min(
            votes,
            key=lambda it: (
                it.candidate.suspect,
                -copies[_wording(it)],
                len(it.candidate.sql),
                it.number,
            ),
        )


def _wording(vote: Vote) -> str:
    return "".join(vote.candidate.sql.casefold().split())
