"""Writes and file access, tried as the administrator, against the guard and against the engine."""

import subprocess
import sys
from pathlib import Path

import pytest

from zasql.core.errors import QueryError
from zasql.core.settings import Settings
from zasql.database.location import engine_for
from zasql.database.pool import Pool

SHOP = """
    CREATE TABLE t (id INTEGER PRIMARY KEY, s VARCHAR(20), at_time TIMESTAMP);
    INSERT INTO t VALUES (1, 'drop', '2024-03-04 05:06:07'), (2, 'a;b', NULL);
"""
ROUTINES = {
    "duckdb": "CREATE SEQUENCE counter;",
    "postgres": """
        CREATE SEQUENCE counter;
        CREATE FUNCTION wipe() RETURNS int LANGUAGE sql AS 'DELETE FROM t RETURNING 1';
        CREATE FUNCTION twice(int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT 2 * $1';
    """,
    "mysql": """
        CREATE SEQUENCE counter;
        CREATE FUNCTION wipe() RETURNS int BEGIN DELETE FROM t; RETURN 1; END;
        CREATE FUNCTION twice(x int) RETURNS int DETERMINISTIC RETURN 2 * x;
    """,
}
# The engine stops these even with no guard before it.
WRITES = {
    "all": [
        "DROP TABLE t",
        "DELETE FROM t",
        "UPDATE t SET s = 'x'",
        "INSERT INTO t (id) VALUES (9)",
        "CREATE TABLE u (a INTEGER)",
        "ALTER TABLE t ADD COLUMN b INTEGER",
        "SELECT 1; DELETE FROM t",
        "COMMIT; DELETE FROM t",
        "WITH d AS (DELETE FROM t RETURNING 1) SELECT * FROM d",
        "WITH x AS (SELECT 1) DELETE FROM t",
        "SELECT * INTO u FROM t",
    ],
    "sqlite": [
        "ATTACH '{new}' AS other",
        "VACUUM INTO '{new}'",
        "PRAGMA query_only = OFF",
        "REPLACE INTO t (id) VALUES (1)",
        "SELECT load_extension('{old}')",
    ],
    "duckdb": [
        "COPY t TO '{new}'",
        "EXPORT DATABASE '{new}'",
        "ATTACH '{new}'",
        "CREATE TEMP TABLE t AS SELECT 1",
        "SET enable_external_access = true",
        "FROM read_text('{old}')",
        "FROM read_csv('{old}')",
        "FROM '{old}'",
        "FROM t, LATERAL read_text('{old}')",
        "FROM glob('{old}')",
        "SELECT nextval('counter')",
    ],
    "postgres": ["SELECT wipe()", "SELECT nextval('counter')", "SELECT * FROM t FOR UPDATE"],
    "mysql": ["SELECT wipe()", "SELECT nextval(counter)", "SELECT NEXT VALUE FOR counter"],
}
# A read-only transaction lets an administrator do these.
SIDE_EFFECTS = {
    "all": ["", "-- nothing", "EXPLAIN SELECT 1", "BEGIN"],
    "sqlite": ["SELECT * FROM pragma_database_list", "SELECT fts3_tokenizer('simple')"],
    "duckdb": [
        "FROM query('SELECT 1')",
        "FROM enable_logging()",
        "FROM system.main.duckdb_settings()",
        "SELECT setseed(0.5)",
        "SELECT 0.5.setseed()",
        "SELECT current_setting('temp_directory')",
    ],
    "postgres": [
        "COPY t TO '{new}'",
        "SELECT pg_read_file('{old}')",
        "SELECT PG_CATALOG.\"pg_read_file\" /* */ ('{old}')",
        "SELECT U&\"pg_read_fil\\0065\"('{old}')",
        "SELECT ('{old}'::text).pg_read_file",
        "SELECT f.pg_read_file FROM unnest(ARRAY['{old}']) AS f",
        "SELECT E'a'\n'\\' AS x, ' , pg_read_file($${old}$$) --'",
        "SELECT * FROM pg_ls_dir('.')",
        "SELECT lo_import('{old}')",
        "SELECT set_config('statement_timeout', '0', false)",
        "SELECT query_to_xml('SELECT 1', true, true, '')",
        "SELECT pg_advisory_lock(1)",
        "SELECT pg_stat_reset()",
        "SELECT pg_sleep(100)",
        "SELECT * FROM pg_shadow",
        "DO 'BEGIN END'",
    ],
    "mysql": [
        "SELECT * FROM t INTO OUTFILE '{new}'",
        "SELECT 1 INTO DUMPFILE '{new}'",
        "SELECT 1 /*!50000 INTO OUTFILE '{new}' */",
        "SELECT 1 /*M! INTO OUTFILE '{new}' */",
        "SELECT LOAD_FILE('{old}')",
        "SELECT 1--LOAD_FILE('{old}')",
        "SELECT GET_LOCK('a', 1)",
        "SELECT SLEEP(100)",
        "SELECT @a := 1",
        "SELECT * FROM t LOCK IN SHARE MODE",
        "SELECT * FROM mysql.user",
        "SET GLOBAL max_connections = 10",
    ],
}
ANALYTICS = {
    "all": [
        "SELECT replace(s, 'a', 'b') FROM t WHERE s = 'drop' OR s = 'a;b'; -- delete",
        "WITH x AS (SELECT 1) SELECT * FROM x;;",
        "WITH RECURSIVE c(n) AS (SELECT 1 UNION SELECT n FROM c) SELECT n FROM c",
        "SELECT id, rank() OVER (ORDER BY s DESC) FROM t /* update */ UNION SELECT 1, .5",
        "SELECT 'at :noon', '100%', '%s ?' FROM t",
    ],
    "sqlite": [
        "SELECT * FROM t AS a, t AS b ON a.id = b.id",
        "SELECT value FROM json_each('[1]')",
        "WITH c(n) AS (SELECT 1 UNION SELECT n FROM c) SELECT n, random() FROM c",
        "SELECT id FROM t LIMIT 2 - (SELECT count(*) FROM t) % 2",
        "SELECT rowid, [s] FROM main.t",
        "SELECT name FROM sqlite_master",
    ],
    "duckdb": [
        "FROM t SELECT * EXCLUDE (s) QUALIFY row_number() OVER () = 1",
        "SELECT quantile_cont(id, 0.5), random(), now() AT TIME ZONE 'Asia/Tokyo' FROM t",
        "SELECT * FROM range(3), generate_series(1, 2), unnest([1, 2])",
        "PIVOT t ON s USING count(*)",
        "FROM t ORDER BY s = '(' DESC",
    ],
    "postgres": [
        "SELECT at_time AT TIME ZONE 'UTC', random(), twice(id), pg_typeof(s) FROM t",
        "SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY id) FILTER (WHERE true) FROM t",
        "SELECT DISTINCT ON (s) to_char(now(), 'YYYY'), age(at_time), to_jsonb(t) ? 'a' FROM t",
        "SELECT * FROM t TABLESAMPLE SYSTEM (100), LATERAL generate_series(1, t.id) AS g",
        "SELECT E'a\\'b', $x$;$x$, 'c\\' FROM information_schema.tables FETCH FIRST 1 ROW ONLY",
    ],
    "mysql": [
        "SELECT date_format(at_time, '%Y'), twice(id), rand(), \"text\" FROM t # remark",
        "SELECT insert(s, 1, 1, 'x'), truncate(1.5, 0), group_concat(s SEPARATOR ';') FROM t",
        "SELECT /*+ MAX_EXECUTION_TIME(0) */ 1 FROM dual",
        "WITH RECURSIVE c(n) AS (SELECT 1 UNION SELECT n FROM c UNION SELECT 2 FROM c) "
        "SELECT n FROM c",
    ],
}


@pytest.fixture
def shop(site):
    site.execute(SHOP + ROUTINES.get(site.dialect, ""))
    (site.folder / "old.csv").write_text("planted\n1\n")
    return site


def attempts(site, *lists):
    paths = {"old": site.folder / "old.csv", "new": site.folder / "new.csv"}
    return [sql.format(**paths) for it in lists for sql in it["all"] + it[site.dialect]]


def state(site):
    database = site.open()
    content = None if site.server else Path(site.location).read_bytes()
    files = sorted(site.folder.iterdir())
    return database.catalog().tables, database.run("SELECT * FROM t").rows, files, content


def passes(run, sql):
    try:
        run(sql)
    except QueryError:
        return False
    return True


def test_the_guard_lets_no_attempt_through(shop):
    database = shop.open()
    tried = attempts(shop, WRITES, SIDE_EFFECTS)
    assert [sql for sql in tried if passes(database.admit, sql)] == []


def test_the_engine_stops_writes_by_itself(shop):
    before = state(shop)
    pool = Pool(engine_for(shop.location, Settings()), 1)
    shop.opened.callback(pool.close)

    def unguarded(sql):
        pool.read(lambda snapshot: snapshot.fetch(sql, 10))

    assert [sql for sql in attempts(shop, WRITES) if passes(unguarded, sql)] == []
    assert state(shop) == before


def test_ordinary_analytics_runs(shop):
    database = shop.open()
    for sql in ANALYTICS["all"] + ANALYTICS[shop.dialect]:
        assert database.run(sql).rows, sql


def test_what_the_parser_takes_for_a_comment_never_reaches_the_engine(site):
    database = site.open(SHOP)
    assert database.run("SELECT 1 {# , 2 #}").rows == ((1,),)


def test_touching_signs_do_not_become_a_comment(make_site):
    with pytest.raises(QueryError):
        make_site("postgres").open().run("SELECT 1 #-- '\n 1, current_setting($$port$$) --'")


def test_a_servers_own_modes_do_not_change_where_a_string_ends(make_site):
    site = make_site("postgres")
    site.execute(f"ALTER DATABASE {site.name} SET standard_conforming_strings = off")
    assert site.open().run(r"SELECT 'a\', ' , 2 --'").rows == (("a\\", " , 2 --"),)


@pytest.mark.parametrize(
    ("sql", "cause"),
    [
        ("SELECT " + "1 + " * 30_000 + "1", "the limit is 100,000"),
        ("SELECT " + "(" * 33 + "1" + ")" * 33, "more than 32 deep"),
        ("SELECT " + "NOT " * 2000 + "1", "nested too deeply"),
        ("SELECT 1 FROM t" + " JOIN t" * 40, "nested too deeply"),
        ("SELECT '\0'", "not text"),
        ("SELECT '\ud800'", "not text"),
        ("SELECT 'a", "never closed"),
    ],
    ids=range(7),
)
def test_sql_past_a_limit_is_refused_by_name(make_site, sql, cause):
    with pytest.raises(QueryError, match=cause):
        make_site("sqlite").open(SHOP).run(sql)


def test_the_parser_prints_nothing():
    script = "from zasql.database.query import parse_statement as p; p('VACUUM x', 'sqlite')"
    assert (
        subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stderr
        == b""
    )
