"""Calls and time of `learn` as the log grows, with a scripted model. It says nothing of accuracy.

python -m benchmarks.learning_scale [--failures 2000 20000] [--report FILE]
"""

import argparse
import json
import re
import tempfile
import time
from pathlib import Path

from zasql.core.progress import Silence
from zasql.learning.learner import Learner
from zasql.learning.report import html_report
from zasql.models.scripted import ScriptedModel

RIGHT = "SELECT name FROM products WHERE price > {n} / 100.0 ORDER BY price DESC LIMIT 3"
SLIPS = [("DESC", "ASC"), (" LIMIT 3", ""), ("name", "name, id"), ("name", "title")]


def reply(messages):
    text = messages[0].text
    if text.startswith("A query gave"):
        # Ten kinds for every hundred failures, so that the tree of merges grows too.
        number = int(re.search(r"number (\d+)", text)[1])
        return f"ERROR TYPE: kind {number // 40}\nLEVEL: output\nCAUSE: a slip\nMISSING: care"
    if text.startswith("These are kinds"):
        count = len(re.findall(r"^\d+\. ", text, re.MULTILINE))
        groups = (range(start, min(start + 4, count + 1)) for start in range(1, count + 1, 4))
        return "\n".join(f"{', '.join(map(str, it))} | pattern {it[0]} | merged" for it in groups)
    if text.startswith("Which pattern"):
        return str(1 + len(text) % 4)
    if text.startswith("Queries for these"):
        return f"RULE: Take care in case {len(text)}."
    return "SELECT 1"


def measure(failures, folder):
    rows = []
    for n in range(failures):
        right = RIGHT.format(n=n)
        wrong = right.replace(*SLIPS[n % len(SLIPS)])
        rows.append({"question": f"Question number {n}?", "predicted": wrong, "query": right})
    (folder / "log.json").write_text(json.dumps(rows), encoding="utf-8")
    settings = {"home": folder, "cache_replies": False, "embedder": "none", "progress": Silence()}
    started = time.perf_counter()
    with Learner("demo", ScriptedModel(reply), **settings) as learner:
        learner.import_log(folder / "log.json")
        outcome = learner.learn()
    return outcome, time.perf_counter() - started


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--failures", type=int, nargs="+", default=[2000, 20_000])
    parser.add_argument("--report", type=Path, help="write the last run's HTML report here")
    arguments = parser.parse_args()
    print("| Failures | Requests | Seconds |\n|---|---|---|")
    for failures in arguments.failures:
        with tempfile.TemporaryDirectory() as folder:
            outcome, seconds = measure(failures, Path(folder))
        print(f"| {outcome.failures:,} | {outcome.usage.requests:,} | {seconds:.0f} |", flush=True)
    if arguments.report:
        arguments.report.write_text(html_report(outcome), encoding="utf-8")


if __name__ == "__main__":
    main()
