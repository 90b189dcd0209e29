"""Plants six kinds of fault in gold queries, and sees whether the Distiller's patterns find them.

    python -m benchmarks.planted_faults --data DIR --model NAME [--each 15]

Purity is the share of all faults that are of their pattern's commonest kind. One that was aligned
to no pattern counts against it.
"""

import argparse
import json
import random
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from sqlglot import exp

from zasql.agents.distiller import diagnosis, patterns
from zasql.core.errors import QueryError
from zasql.core.loop import wait_for
from zasql.core.settings import Settings
from zasql.database.database import Database
from zasql.evaluation.locations import locate
from zasql.evaluation.scoring import Scorer
from zasql.learning.learner import Learner
from zasql.learning.outcome import outcome_of

OTHER_AGGREGATE = {exp.Max: exp.Min, exp.Min: exp.Max, exp.Avg: exp.Sum, exp.Sum: exp.Avg}


def drop_filter(select: exp.Select) -> None:
    select.set("where", None)


def flip_order(select: exp.Select) -> None:
    if key := select.find(exp.Ordered):
        descending = not key.args.get("desc")
        key.replace(exp.Ordered(this=key.this, desc=descending, nulls_first=not descending))


def swap_aggregate(select: exp.Select) -> None:
    if call := select.selects[0].find(*OTHER_AGGREGATE):
        call.replace(OTHER_AGGREGATE[type(call)](this=call.this))


def drop_output(select: exp.Select) -> None:
    if len(select.selects) > 1 and isinstance(select.selects[0], exp.Column):
        select.selects[0].pop()


def drop_grouping(select: exp.Select) -> None:
    if not select.args.get("having"):
        select.set("group", None)


def break_join(select: exp.Select) -> None:
    if join := select.find(exp.Join):
        join.set("on", None)


FAULTS = (drop_filter, flip_order, swap_aggregate, drop_output, drop_grouping, break_join)


def planted(rows: list[dict], databases: str, each: int) -> Iterator[dict]:
    """A fault counts only if it changes the result."""
    counts: Counter[str] = Counter()
    for row in rows:
        fault = min(FAULTS, key=lambda it: counts[it.__name__])
        if counts[fault.__name__] == each:
            return
        with closing(Database(locate(row["db_id"], databases), Settings.load())) as database:
            try:
                gold = database.admit(row["query"]).tree
            except QueryError:
                continue
            if not isinstance(wrong := gold.copy(), exp.Select):
                continue
            fault(wrong)
            sql = wrong.sql("sqlite")
            if wrong != gold and Scorer(database).judge(sql, [row["query"]]).correct is False:
                counts[fault.__name__] += 1
                yield row | {"predicted": sql, "fault": fault.__name__}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, required=True, metavar="DIR")
    parser.add_argument("--model", required=True)
    parser.add_argument("--each", type=int, default=15, help="faults of each kind")
    options = parser.parse_args()
    lines = (options.data / "sets" / "spider_train.jsonl").read_text(encoding="utf-8").splitlines()
    rows = list({row["question"]: row for row in map(json.loads, lines)}.values())
    random.Random(0).shuffle(rows)
    databases = str(options.data / "databases" / "spider")
    faults = list(planted(rows, databases, options.each))
    kinds = {it["question"]: it["fault"] for it in faults}

    with tempfile.TemporaryDirectory() as folder:
        # Another folder is another log, so the run starts with an empty one.
        for db_id in {it["db_id"] for it in faults}:
            Path(folder, f"{db_id}.sqlite").symlink_to(locate(db_id, databases))
        log = Path(folder, "log.json")
        log.write_text(json.dumps(faults), encoding="utf-8")
        with Learner(folder, options.model) as learner:
            learner.import_log(log)
            study = learner.study()
            for stage in (diagnosis.diagnose, patterns.reduce, patterns.align):
                wait_for(stage(study))
            outcome = outcome_of(learner.workspace, study.budget.spent)
    pure = 0
    for pattern, cases in outcome.patterns.items():
        found = Counter(kinds[entry.question] for entry, _ in cases)
        pure += max(found.values())
        print(f"{pattern.name}: {dict(found)}")
    print(f"purity: {pure} of {outcome.failures}, in {len(outcome.patterns)} patterns")


if __name__ == "__main__":
    main()
