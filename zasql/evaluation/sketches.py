"""Scores the sketch model alone: each part of its sketches against that of the gold query."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from statistics import median
from typing import Any, NamedTuple

from zasql.api import connect
from zasql.core.errors import InputError, QueryError
from zasql.core.progress import Progress
from zasql.core.settings import Settings
from zasql.core.sketch import Sketch
from zasql.evaluation.cases import Case
from zasql.evaluation.locations import group_by_database
from zasql.evaluation.statistics import Score
from zasql.models.sketch.model import SketchModel, load_sketch_model
from zasql.models.sketch.network import Network
from zasql.tools.find_tables import TableFinder
from zasql.tools.sketching.encoding import Reading, encode, tables_in_view
from zasql.tools.sketching.guess import Guess
from zasql.tools.sketching.outline import sketch_of

PARTS = ("select", "from", "keywords")


@dataclass(frozen=True)
class Example:
    reading: Reading
    sketch: Sketch  # of the gold query
    case: Case
    seconds: float  # that the reading took


class Marks(NamedTuple):
    """Whether each of PARTS is right."""

    first: tuple[bool, ...]
    without_aligner: tuple[bool, ...]
    top_k: tuple[bool, ...]


@dataclass(frozen=True)
class SketchScores:
    scores: Mapping[str, Mapping[str, Score]]  # by field of Marks, then by part
    left_out: int  # questions whose gold query is missing or cannot be read
    median_seconds: float

    @property
    def n(self) -> int:
        return self.scores["first"]["select"].n

    def to_json(self) -> dict[str, Any]:
        shares = {
            kind: {part: score.accuracy for part, score in parts.items()}
            for kind, parts in self.scores.items()
        }
        return {
            "n": self.n,
            "left_out": self.left_out,
            "median_seconds": self.median_seconds,
            "sketch": {**shares.pop("first"), **shares},
        }


def read_examples(
    model: SketchModel,
    cases: Sequence[Case],
    databases: str,
    settings: Mapping[str, Any],
    progress: Progress,
) -> Iterator[Example]:
    """Each question as the Sketcher would see it, if it has a gold query that can be read."""
    with progress.bar("Reading questions", len(cases), "question") as advance:
        for location, positions in group_by_database(cases, databases).items():
            arguments = {**settings, "embedder": "none"}
            with connect(location, progress=progress, **arguments) as connection:
                catalog, values = connection.database.catalog(), connection.values
                if matches := connection.settings.match_values:
                    values.prepare()
                rank = TableFinder(catalog).rank
                for case in (cases[at] for at in positions):
                    with suppress(QueryError):
                        sketch = sketch_of(connection.database.admit(next(iter(case.golds), "")))
                        text = case.question.text
                        mentions = values.mentioned_in(text) if matches else []
                        started = time.perf_counter()
                        tables = tables_in_view(text, catalog, mentions, rank)
                        reading = encode(model, text, tables, catalog, mentions)
                        yield Example(reading, sketch, case, time.perf_counter() - started)
                    advance(1)


def mark(network: Network, example: Example) -> Marks:
    guess, gold = Guess(network, example.reading), _parts(example.sketch)
    first, unaligned = (
        tuple(ours == theirs for ours, theirs in zip(_parts(ranked[0]), gold, strict=True))
        for ranked in (guess.ranked(), guess.ranked(aligned=False))
    )
    among = tuple(it in best for it, best in zip(gold, guess.hypotheses, strict=True))
    return Marks(first, unaligned, among)


def score_sketches(
    cases: Sequence[Case], databases: str, settings: Mapping[str, Any], progress: Progress
) -> SketchScores:
    model = load_sketch_model(Settings.load(**settings).sketch_model)
    marks, seconds = [], []
    for example in read_examples(model, cases, databases, settings, progress):
        started = time.perf_counter()
        marks.append(mark(model.network, example))
        seconds.append(example.seconds + time.perf_counter() - started)
    if not marks:
        raise InputError("No question has a gold query that can be read.")
    scores = {
        kind: {
            part: Score(sum(right), len(right))
            for part, right in zip(PARTS, zip(*column, strict=True), strict=True)
        }
        for kind, column in zip(Marks._fields, zip(*marks, strict=True), strict=True)
    }
    return SketchScores(scores, len(cases) - len(marks), median(seconds))


def _parts(sketch: Sketch) -> tuple[frozenset[Any], ...]:
    return sketch.outputs, sketch.tables, sketch.keywords
