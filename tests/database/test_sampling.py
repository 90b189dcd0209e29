from zasql.core.catalog import ValueSample
from zasql.database import sampling


def samples(database, table, count=3):
    return database.sample_values(database.catalog().table(table), count)


def test_a_sample_is_complete_only_when_it_shows_everything(site):
    blob, value = ("BYTEA", "'a'") if site.dialect == "postgres" else ("BLOB", "x'61'")
    found = samples(
        site.open(f"""
            CREATE TABLE t ("group" TEXT, n INTEGER, price DECIMAL(5, 2), essay TEXT,
                raw {blob}, unused TEXT);
            INSERT INTO t VALUES ('a', 1, 1.5, '{"x" * 500}', {value}, NULL),
                ('b', 2, 2, NULL, NULL, NULL), ('b', 3, 2, NULL, NULL, NULL),
                (NULL, 4, 2, NULL, NULL, NULL);
        """),
        "t",
    )
    assert found["group"] == ValueSample(("b", "a"), True)
    assert found["price"] == ValueSample((2, 1.5), True)
    assert found["essay"] == ValueSample(("x" * 79 + "…",), False)
    assert found["unused"] == ValueSample((), True)
    assert found["raw"] == ValueSample((), False)
    assert (len(found["n"].values), found["n"].complete) == (3, False)


def test_a_big_table_is_sampled_all_over_and_repeatably(site, monkeypatch):
    database = site.open(f"""
        CREATE TABLE t (n INTEGER PRIMARY KEY, half TEXT, rare TEXT);
        INSERT INTO t SELECT n, CASE WHEN n < 15000 THEN 'old' ELSE 'new' END,
            CASE WHEN n = 2345 THEN 'needle' ELSE 'hay' END FROM ({site.numbers(30_000)}) AS s;
    """)
    assert samples(database, "t")["rare"] == ValueSample(("hay", "needle"), True)
    monkeypatch.setattr(sampling, "_SCANNED_ROWS", 0)
    found = samples(database, "t")
    assert found["half"] == ValueSample(("old", "new"), False)
    assert samples(site.open(), "t") == found


def test_sampling_gives_up_on_a_runaway_view(site, monkeypatch):
    monkeypatch.setattr(sampling, "SECONDS", 0.2)
    database = site.open(f"""
        CREATE TABLE t AS {site.numbers(1000)};
        CREATE VIEW v AS SELECT max(a.n + b.n + c.n + d.n) AS m FROM t a, t b, t c, t d;
    """)
    assert samples(database, "v") == {"m": ValueSample((), False)}


def test_an_enum_is_not_taken_for_bytes(make_site):
    script = "CREATE TABLE t (a ENUM('non-binary', 'male')); INSERT INTO t VALUES ('male')"
    assert samples(make_site("duckdb").open(script), "t") == {"a": ValueSample(("male",), True)}
