import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from zasql.agents.replies import read_reply
from zasql.database.names import text_literal

TWO_CTES = "WITH a AS (SELECT 1 AS x),\n\nb AS (SELECT x FROM a)\n\nSELECT x FROM b"
PLAIN = "SELECT a FROM t\nWHERE b = 1"

SHAPES = {
    "bare": (PLAIN, PLAIN),
    "lower case": ("select a from t;", "select a from t"),
    "fenced": (f"Here:\n```sql\n{PLAIN};\n```\nThat is all.", PLAIN),
    "fenced with CRLF": ("```sql\r\nSELECT 1\r\n```\r\nDone.", "SELECT 1"),
    "fence on one line": ("Use ```sql SELECT 1``` for that.", "SELECT 1"),
    "fence with no language": (f"```\n{PLAIN}\n```", PLAIN),
    "fence never closed": (f"```sql\n{PLAIN}", PLAIN),
    "last of two fences": (f"```sql\nSELECT 0\n```\nBetter:\n```sql\n{PLAIN}\n```", PLAIN),
    "sample output after": (f"```sql\n{PLAIN}\n```\nIt gives:\n```\n| a |\n| 1 |\n```", PLAIN),
    "usage in Python after": (
        f"```sql\n{PLAIN}\n```\n```python\ncursor.execute('SELECT 2')\n```",
        PLAIN,
    ),
    "prose with 'with', then two CTEs": (f"I start with orders, as usual.\n{TWO_CTES}", TWO_CTES),
    "sentence after": (f"{PLAIN}\nThis lists each customer's a.", PLAIN),
    "prose that parses": (f"{PLAIN}\n\nWe select rows from t.", PLAIN),
    "blank line before a clause": (
        "SELECT a FROM t\n\nWHERE b = 1",
        "SELECT a FROM t\n\nWHERE b = 1",
    ),
    "blank line before a column": ("SELECT a\n\n  , b FROM t", "SELECT a\n\n  , b FROM t"),
    "inline": ("The query is `SELECT a FROM t`.", "SELECT a FROM t"),
    "semicolon in a string": ("SELECT 1 WHERE code = 'a;b';", "SELECT 1 WHERE code = 'a;b'"),
    "fence in a string": ("```sql\nSELECT '```' AS x\n```", "SELECT '```' AS x"),
    "draft, then an unopened think tag": (f"```sql\nSELECT 0\n```</think>{PLAIN}", PLAIN),
    "thought that never ends": ("<think>Perhaps SELECT 0", ""),
    "JSON in a fence": ('```json\n{"why": "select all", "sql": "SELECT 1"}\n```\nOk.', "SELECT 1"),
    "bare JSON": ('{"query": "SELECT \\"a\\" FROM t"}', 'SELECT "a" FROM t'),
    "tags": ("<sql>SELECT 1</sql>", "SELECT 1"),
    "a write, for the guard to refuse": ("DROP TABLE t;", "DROP TABLE t"),
    "a fenced write in lower case": ("```sql\ndrop table t\n```", "drop table t"),
    "a broken query is not cut down to its subquery": (
        "SELECT a FROM FROM (SELECT 1 AS a)",
        "SELECT a FROM FROM (SELECT 1 AS a)",
    ),
    "a bare block after": (f"```sql\n{PLAIN}\n```\n```\nSELECT picks columns\n```", PLAIN),
    "nothing to clarify": (f"```sql\n{PLAIN}\n```\nCLARIFY: none needed", PLAIN),
    "think tags in values": (
        "SELECT '<think>' LIKE '%</think>%'",
        "SELECT '<think>' LIKE '%</think>%'",
    ),
    "empty": ("", ""),
    "apology": ("Sorry, I cannot help.", ""),
}


@pytest.mark.parametrize(("reply", "sql"), SHAPES.values(), ids=SHAPES)
def test_the_final_query_is_found(reply, sql):
    assert read_reply(reply, "sqlite").sql == sql


@given(
    value=st.text("ab ;.`'-\n", max_size=12).filter(lambda text: "```" not in text),
    wrap=st.sampled_from(["{}", "```sql\n{};\n```", "Go with this:\n{};\nIt's done."]),
)
def test_no_text_in_a_literal_cuts_the_query(value, wrap):
    sql = f"SELECT a FROM t WHERE b = {text_literal(value, 'sqlite')} AND c = 1"
    assert read_reply(wrap.format(sql), "sqlite").sql == sql


def test_notes_for_the_reader_are_kept():
    draft = read_reply(f"**ASSUMPTION:** sales are gross.\n```sql\n{PLAIN}\n```", "sqlite")
    assert (draft.sql, draft.assumption) == (PLAIN, "sales are gross.")
    decline = read_reply("I could select the year.\nCLARIFY: Which year?", "sqlite").decline
    assert (decline.status, decline.message) == ("needs_clarification", "Which year?")


@pytest.mark.parametrize("noise", ["SELECT ( ; " * 20_000, "`" * 100_000, "with " * 40_000])
def test_noise_is_given_up_on(noise):
    started = time.process_time()
    read_reply(noise, "sqlite")
    assert time.process_time() - started < 5  # quadratic work would take minutes
