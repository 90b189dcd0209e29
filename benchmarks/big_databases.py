"""What width and length cost: the catalog of many tables, a huge table, and a huge result.

    python benchmarks/big_databases.py [--tables 1000 10000] [--rows 10000000]

Everything is generated, in temporary files and on throw-away servers.
"""

import argparse
import resource
import sqlite3
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from multiprocessing import get_context
from pathlib import Path

import psutil

sys.path.insert(0, str(Path(__file__).parents[1]))

from tests.servers import MariaDBServer, PostgresServer
from zasql.core.settings import Settings
from zasql.database.database import Database

TABLE = "CREATE TABLE t (id INTEGER PRIMARY KEY, name VARCHAR(40), tier INTEGER, price FLOAT);"
FILL = "INSERT INTO t SELECT n, concat('customer ', n), n % 5, n * 0.37 FROM "


def seconds(work: Callable[..., object], *arguments: object) -> float:
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started


def our_catalog(url: str) -> None:
    with closing(Database(url, Settings())) as database:
        database.catalog()


def reflected_catalog(url: str) -> None:
    from sqlalchemy import MetaData, NullPool, create_engine

    MetaData().reflect(create_engine(url, poolclass=NullPool), views=True)


def compare_catalogs(server: PostgresServer, count: int) -> None:
    name = f"wide_{count}"
    url = server.create(name, "SELECT 1")
    columns = ", ".join(f"c{n} {('int', 'varchar(40)', 'date')[n % 3]}" for n in range(28))
    for first in range(0, count, 200):
        tables = (
            f"CREATE TABLE t{n} (id int PRIMARY KEY, parent int REFERENCES t{n // 2}, {columns})"
            for n in range(first, min(first + 200, count))
        )
        server.execute(name, ";".join(tables))
    server.execute(name, "ANALYZE pg_class, pg_attribute, pg_constraint, pg_type, pg_depend")
    ours, theirs = (
        min(seconds(it, url) for _ in range(2)) for it in (our_catalog, reflected_catalog)
    )
    print(
        f"{count:,} tables of 30 columns: zasql {ours:.2f} s, SQLAlchemy {theirs:.2f} s", flush=True
    )


def long_tables(rows: int, folder: Path, postgres: PostgresServer) -> Iterator[str]:
    import duckdb

    with closing(sqlite3.connect(folder / "long.sqlite")) as connection:
        connection.executescript(
            f"{TABLE} WITH s(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s WHERE n < {rows}) "
            "INSERT INTO t SELECT n, 'customer ' || n, n % 5, n * 0.37 FROM s"
        )
    yield str(folder / "long.sqlite")
    series = f"{TABLE} {FILL} generate_series(1, {rows}) AS s(n)"
    with duckdb.connect(folder / "long.duckdb") as duck:
        duck.execute(series)
    yield str(folder / "long.duckdb")
    yield postgres.create("long_table", series)
    with MariaDBServer() as mariadb:
        yield mariadb.create("long_table", f"{TABLE} {FILL} (SELECT seq n FROM seq_1_to_{rows}) s")


def measure_long_table(location: str, rows: int) -> str:
    """Runs in a fresh process, so that the peak of memory is this work's own."""
    with closing(Database(location, Settings(query_seconds=600))) as database:
        [table] = database.catalog().tables
        sampling = seconds(database.sample_values, table, 10)
        reading = seconds(database.run, f"SELECT * FROM t LIMIT {rows}")
        workers = sum(child.memory_info().rss for child in psutil.Process().children()) / 2**20
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return (
        f"{database.dialect}: sampled in {sampling:.2f} s; a result of {rows:,} rows took "
        f"{reading:.1f} s and at most {peak:.0f} MB, plus {workers:.0f} MB in a worker"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--tables", type=int, nargs="*", default=[1000, 10_000])
    parser.add_argument("--rows", type=int, default=10_000_000)
    options = parser.parse_args()
    fresh = ProcessPoolExecutor(1, get_context("forkserver"), max_tasks_per_child=1)
    with fresh, tempfile.TemporaryDirectory() as folder, PostgresServer() as postgres:
        for count in options.tables:
            compare_catalogs(postgres, count)
        for location in long_tables(options.rows, Path(folder), postgres):
            result_rows = min(options.rows, 1_000_000)
            print(fresh.submit(measure_long_table, location, result_rows).result(), flush=True)


if __name__ == "__main__":
    main()
