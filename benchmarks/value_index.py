"""Times the value index on invented names, beside a plain rapidfuzz scan of the same values.

    python -m benchmarks.value_index --values 1000000

A look-up is a whole `ValueMatcher.find` for a stored value with one planted typo.
"""

import argparse
import random
import resource
import sqlite3
import statistics
import string
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from itertools import accumulate
from pathlib import Path

from rapidfuzz import fuzz, process

from zasql.core.catalog import ColumnRef
from zasql.core.progress import Progress
from zasql.core.settings import Settings
from zasql.database.database import Database
from zasql.tools.values import ValueMatcher

COLUMN = ColumnRef("things", "name")


def write_database(path: Path, count: int) -> None:
    """One to four words a value. As in real names, a few words are very common."""
    draw = random.Random(0)
    syllables = [
        a + b + c for a in "bcdfghklmnprstvw" for b in "aeiou" for c in ("", "n", "r", "l")
    ]
    words = ["".join(draw.choices(syllables, k=draw.randint(2, 4))).title() for _ in range(50_000)]
    weights = list(accumulate(1 / (rank + 10) for rank in range(len(words))))
    values: dict[str, None] = {}
    while len(values) < count:
        values[" ".join(draw.choices(words, cum_weights=weights, k=draw.randint(1, 4)))] = None
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("CREATE TABLE things (name TEXT)")
        connection.executemany("INSERT INTO things VALUES (?)", zip(values))


def with_typo(text: str, draw: random.Random) -> str:
    at, letter = draw.randrange(len(text) - 1), draw.choice(string.ascii_lowercase)
    slips = (
        text[at + 1],
        letter + text[at + 1],
        letter + text[at : at + 2],
        text[at + 1] + text[at],
    )
    return text[:at] + draw.choice(slips) + text[at + 2 :]


def measure(name: str, find: Callable[[str], list[str]], typos: list[tuple[str, str]]) -> float:
    seconds, found = [], 0
    for value, typo in typos:
        started = time.perf_counter()
        found += value in find(typo)
        seconds.append(time.perf_counter() - started)
    mean, median = statistics.mean(seconds), statistics.median(seconds)
    print(
        f"{name}: mean {mean * 1000:.1f} ms, median {median * 1000:.1f} ms, "
        f"{found} of {len(typos)} typos in the top three"
    )
    return mean


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--values", type=int, default=1_000_000)
    parser.add_argument("--typos", type=int, default=200)
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as name:
        path, workspace = Path(name, "names.sqlite"), Path(name, "workspace")
        # Elsewhere, so that the peak memory of this process is that of indexing.
        with ProcessPoolExecutor(1) as pool:
            pool.submit(write_database, path, args.values).result()
        settings = Settings.load(embedder="none", query_seconds=600)
        with (
            closing(Database(path, settings)) as database,
            closing(ValueMatcher(database, workspace, settings, Progress())) as matcher,
        ):
            started = time.perf_counter()
            matcher.prepare()
            seconds = time.perf_counter() - started
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
            peak /= 1e6 if sys.platform == "darwin" else 1e3
            disk = sum(it.stat().st_size for it in workspace.rglob("*.sqlite")) / 1e6
            print(f"indexed {args.values:,} values in {seconds:.1f} s, {peak:.0f} MB of memory,")
            print(f"{disk:.0f} MB on disk")

            with closing(sqlite3.connect(path)) as connection:
                values = [value for (value,) in connection.execute("SELECT name FROM things")]
            lowered = [value.lower() for value in values]
            draw = random.Random(1)
            typos = [(it, with_typo(it, draw)) for it in draw.sample(values, args.typos)]

            def scan(text: str) -> list[str]:
                best = process.extract(text.lower(), lowered, scorer=fuzz.ratio, limit=3)
                return [values[at] for _, _, at in best]

            def look_up(text: str) -> list[str]:
                return [match.value for match in matcher.find(text, COLUMN, 3)]

            look_up("warm up")
            ratio = measure("fuzz.ratio scan", scan, typos) / measure("index", look_up, typos)
            print(f"speed-up: {ratio:.1f}x")


if __name__ == "__main__":
    main()
