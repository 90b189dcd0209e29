"""Question files as benchmarks publish them and as people save them."""

import csv
import io
import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from zasql.core.errors import InputError
from zasql.evaluation.cases import read_cases
from zasql.evaluation.locations import group_by_database

QUESTION, SQL = "Wie viele Bären?", "SELECT a, b FROM t"


@pytest.fixture
def read(tmp_path):
    def read(name, content, **selection):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_cases(path, **selection)

    return read


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("spider.json", json.dumps([{"question": QUESTION, "query": SQL, "sql": {"from": {}}}])),
        ("bird.JSON", json.dumps([{"question_id": 0, "question": QUESTION, "SQL": SQL}], indent=2)),
        ("lines.jsonl", "\n" + json.dumps({"Question": QUESTION, "gold": SQL}) + "\r\n\r\n"),
        ("lines.json", json.dumps({"question": QUESTION, "query": SQL})),
        ("plain.csv", f'question,sql\n{QUESTION},"{SQL}"'),
        ("excel.csv", f"\ufeffsep=;\r\nQuestion;Gold SQL;;\r\n;;;\r\n{QUESTION};{SQL};;\r\n"),
        ("titled.csv", f'Our questions, 2027\n\n,SQL , QUESTION\n, "{SQL}" ,{QUESTION} \n'),
        ("joined.tsv", f"question\tquery\n{QUESTION}\t{SQL}\nquestion\tquery\n"),
    ],
)
def test_every_form_reads_alike(read, name, content):
    [case] = read(name, content)
    assert (case.question.text, case.golds) == (QUESTION, (SQL,))


texts = st.text("ab ,;|\t\n\"'é", min_size=1).map(str.strip).filter(bool)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(texts, texts), min_size=1, max_size=4), st.sampled_from(",;\t|"))
def test_whatever_a_spreadsheet_writes_comes_back(read, rows, separator):
    saved = io.StringIO()
    csv.writer(saved, delimiter=separator).writerows([("question", "sql"), *rows])
    cases = read("set.csv", saved.getvalue())
    assert [(case.question.text, *case.golds) for case in cases] == rows


def test_optional_fields(read):
    header = "db_id,question,sql,evidence,difficulty,alternatives,candidates\n"
    [case] = read("set.csv", header + 'shop,Q,A,E,Simple,B,"[""C"", """"]"')
    assert (case.db_id, case.question.evidence, case.hardness) == ("shop", "E", "simple")
    assert (case.golds, case.candidates) == (("A", "B"), ("C", ""))


def test_a_null_gold_marks_a_question_to_decline(read):
    assert read("set.jsonl", '{"question": "Why?", "query": null}')[0].golds == ()


def test_every_and_limit(read):
    content = "question,sql\n" + "".join(f"{n},S\n" for n in range(1, 11))
    assert [case.question.text for case in read("s.csv", content, every=3, limit=2)] == ["3", "6"]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("s.csv", "", "no questions"),
        ("s.csv", "Q,S\n", "header row with a column named 'question'"),
        ("s.csv", f"question,sql\n\nQ,{SQL}\n", "line 3 has more cells"),
        ("s.csv", 'question,sql\nQ,"S\nR,T\n', "line 2: a cell's double quotes"),
        ("s.csv", 'question,sql\nQ,"S\nR,"T"\nU,V\n', "line 2: a cell's double quotes"),
        ("s.csv", 'question,sql\nQ,"S\nT"\nR\n', "line 4: the question 'R' has no SQL"),
        ("s.csv", "question,sql\n,S\n", "line 2: The question is empty"),
        ("s.csv", "question,sql,SQL\nQ,S,T\n", "sql is given twice"),
        ("s.csv", "question,sql\nBär,S".encode("cp1252"), "save it as UTF-8"),
        ("s.xlsx", b"PK", "must be a .json"),
        ("s.jsonl", '{"question": "Q", "sql": "S"}\n\n{"question": "R"}', "line 3: there is no"),
        ("s.jsonl", '{"question": "Q", "sql": "S"}\n{"question"', "not valid JSON.*line 2"),
        ("s.json", '[{"question": "Q", "sql": {"from": 1}}]', "record 1: gold must be text"),
        ("s.json", '[{"question": "Q", "sql": "S", "candidates": [1]}]', "list of texts"),
        ("s.json", "[1]", "expected an object"),
        pytest.param("s.json", "[" * 100_000, "not valid JSON", id="deep"),
    ],
)
def test_a_bad_file_gets_a_message_with_its_cause(read, name, content, cause):
    with pytest.raises(InputError, match=cause):
        read(name, content)


def test_databases_come_from_a_folder_a_template_or_one_location(read, tmp_path):
    cases = read("s.csv", "db_id,question,sql\na,Q,S\nb,Q,S\na,Q,S\n")
    (tmp_path / "a").mkdir()
    nested, flat = tmp_path / "a" / "a.sqlite", tmp_path / "b.duckdb"
    nested.touch()
    with pytest.raises(InputError, match=r"line 3: .* neither b/b\.sqlite"):
        group_by_database(cases, str(tmp_path))
    flat.touch()
    assert group_by_database(cases, str(tmp_path)) == {str(nested): [0, 2], str(flat): [1]}
    assert group_by_database(cases, "x:///{db_id}") == {"x:///a": [0, 2], "x:///b": [1]}
    assert group_by_database(cases, "demo") == {"demo": [0, 1, 2]}


@pytest.mark.parametrize("db_id", ["", "../other", "a?option=1"])
def test_a_db_id_is_only_ever_a_name(read, db_id):
    with pytest.raises(InputError, match="db_id"):
        group_by_database(read("s.csv", f"db_id,question,sql\n{db_id},Q,S"), "data/{db_id}.db")
