import pytest

from benchmarks.peers.reading import readings
from benchmarks.peers.worker import Attempt

SQL = "SELECT name\nFROM singer WHERE country = 'France'"


@pytest.mark.parametrize(
    "reply",
    [
        "{}",
        "I will select it:\n```sql\n{};\n```\nThat is all.",
        "SQLQuery: {}\nSQLResult: 3\nAnswer: three",
        "Run `{}` to see.",
        "The query is {}.",
        'Action: sql_db_query\nAction Input: "{}"',
        "{}\n\nThis lists them.",
    ],
)
def test_a_query_is_found_however_it_is_wrapped(reply):
    assert SQL in readings(Attempt("", [reply.format(SQL)], 0))


def test_an_agents_last_query_comes_first():
    replies = ['{"query": "SELECT 1"}', '{"query": "select \\"a\\" from t"}', "Done."]
    assert readings(Attempt("", replies, 0)) == ['select "a" from t', "SELECT 1"]


def test_a_query_is_never_cut_down_to_a_part_that_runs():
    sql = "WITH a AS (SELECT 1) SELECT *\nFROM a\nWHERE nope"
    assert readings(Attempt(sql, [], 0)) == [sql]
