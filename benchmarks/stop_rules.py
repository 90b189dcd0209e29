"""Replays recorded samples under the default settings and under the paper's stop rule.

    python -m benchmarks.stop_rules --data DIR

Each distinct query is run once; the product's Verifier then votes on every shuffle.
"""

import argparse
import asyncio
import json
import random
import tempfile
from functools import cache
from itertools import groupby, product
from pathlib import Path
from statistics import mean

import zasql
from zasql.agents.verifier import SampleSource, Verifier
from zasql.core.progress import Silence
from zasql.evaluation.scoring import Scorer
from zasql.tools.examine import Examiner

FILES = ("spider_dev_gpt4omini_k8", "spider_dev_gpt4omini_k16", "spider_dev_systems")
METHODS = {
    "`zas-sql`": {"preset": "zas-sql"},
    "adaptive stop rule": {"match_values": False, "checks": False},
    "... with value matching and checks (default)": {},
}


class RememberingExaminer(Examiner):
    def __init__(self, connection):
        super().__init__(connection.database, connection.values, connection.settings)
        self._remembered = cache(super().examine)

    def examine(self, sql, cancellation=None):
        return self._remembered(sql)


async def replay(connection, rows, shuffles):
    """Whether the answer was right, and the samples it took, for each row and shuffle."""
    examiner, scorer = RememberingExaminer(connection), Scorer(connection.database)
    outcomes = []
    for row in rows:
        for seed in range(shuffles):
            order = list(row["candidates"])
            random.Random(f"{seed} {row['question']}").shuffle(order)

            verifier = Verifier(examiner, connection.settings)
            answer = (await verifier.vote(SampleSource.of(order))).answer()
            sql = answer.sql if answer.status == "answered" else None
            correct = scorer.judge(sql, [row["query"]]).correct
            if correct is not None:
                outcomes.append((correct, answer.samples))
    return outcomes


def measure(data, name, settings, shuffles, home):
    lines = (data / "recorded" / f"{name}.jsonl").read_text(encoding="utf-8").splitlines()
    outcomes = []
    for db_id, rows in groupby(map(json.loads, lines), lambda row: row["db_id"]):
        path = data / "databases" / "spider" / db_id / f"{db_id}.sqlite"
        with zasql.connect(path, home=home, progress=Silence(), **settings) as connection:
            if connection.settings.match_values:
                connection.values.prepare()
            outcomes += asyncio.run(replay(connection, rows, shuffles))
    correct, samples = zip(*outcomes, strict=True)
    return len(outcomes) // shuffles, 100 * mean(correct), mean(samples)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--shuffles", type=int, default=20)
    arguments = parser.parse_args()
    print("| File | Method | n | EX | Samples |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as home:
        for name, (method, settings) in product(FILES, METHODS.items()):
            n, accuracy, samples = measure(arguments.data, name, settings, arguments.shuffles, home)
            print(f"| `{name}` | {method} | {n} | {accuracy:.2f} | {samples:.2f} |", flush=True)


if __name__ == "__main__":
    main()
