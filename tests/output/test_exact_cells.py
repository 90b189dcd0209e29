import json
import math
import sys
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from uuid import UUID

import pandas
import pytest
from hypothesis import given
from hypothesis import strategies as st

from zasql import ZasqlError
from zasql.core.answer import Alternative, Answer
from zasql.core.catalog import ColumnRef
from zasql.core.cells import to_text
from zasql.core.evidence import Finding, Substitution

zones = st.none() | st.integers(-1439, 1439).map(lambda m: timezone(timedelta(minutes=m)))


def through_json(cell):
    answer = Answer("answered", columns=["c"], rows=[[cell]])
    return json.loads(json.dumps(answer.to_dict(), allow_nan=False))["rows"][0][0]


@pytest.mark.parametrize(
    ("cells", "read"),
    [
        (st.integers(-(2**127), 2**127), int),
        (st.floats(allow_nan=False), float),
        (st.decimals(allow_nan=False), Decimal),
        (st.dates(), date.fromisoformat),
        (st.times(timezones=zones), time.fromisoformat),
        (st.datetimes(timezones=zones), datetime.fromisoformat),
        (st.uuids(), UUID),
        (st.binary(), lambda text: bytes.fromhex(text.removeprefix("\\x"))),
        (st.text(), str),
    ],
)
@given(data=st.data())
def test_a_cell_can_be_read_back_from_json_and_from_text(cells, read, data):
    cell = data.draw(cells)
    assert read(through_json(cell)) == cell
    assert read(to_text(cell)) == cell


@pytest.mark.parametrize(
    ("cell", "encoded"),
    [
        (Decimal("1.10"), "1.10"),
        (Decimal("1E-12"), "0.000000000001"),
        (math.nan, "NaN"),
        (-math.inf, "-Infinity"),
        (True, True),
        (memoryview(b"\x00\xff"), "\\x00ff"),
        (timedelta(hours=-1), "-01:00:00"),
        (timedelta(days=1), "1 day"),
        (timedelta(days=400, seconds=1.5), "400 days 00:00:01.500000"),
        (-timedelta(days=2, hours=3), "-2 days -03:00:00"),
        (
            [(Decimal(1), None), {date(2024, 2, 29): math.inf}],
            [["1", None], {"2024-02-29": "Infinity"}],
        ),
    ],
)
def test_json_spelling(cell, encoded):
    assert through_json(cell) == encoded


def test_every_part_of_an_answer_is_plain_data():
    document = Answer(
        "answered",
        columns=["name", "name"],
        rows=[("a", "b")],
        alternatives=[Alternative("SELECT 1", 1, ["n"], [[Decimal("0.5")]])],
        substitutions=[Substitution("usa", "USA", ColumnRef("customers", "country"))],
        findings=[Finding("fan_out", "Counted twice.")],
    ).to_dict()
    assert json.loads(json.dumps(document)) == document
    assert document["rows"] == [["a", "b"]]
    assert document["alternatives"][0]["rows"] == [["0.5"]]
    assert document["substitutions"] == [
        {"asked": "usa", "stored": "USA", "column": "customers.country"}
    ]
    assert document["findings"][0]["kind"] == "fan_out"
    assert document["usage"]["prompt_tokens"] == 0


def frame_of(cells):
    return Answer("answered", columns=["c"], rows=[[cell] for cell in cells]).to_dataframe()["c"]


@pytest.mark.parametrize(
    "cells",
    [
        st.integers(-(2**64), 2**64),
        st.integers(2**53, 2**62) | st.floats(allow_nan=False),
        st.decimals(allow_nan=False),
        st.datetimes(timezones=zones),
        st.booleans() | st.text() | st.binary() | st.timedeltas() | st.lists(st.integers()),
    ],
)
@given(data=st.data())
def test_a_dataframe_holds_the_same_values(cells, data):
    column = data.draw(st.lists(st.none() | cells, max_size=4))
    held = [None if c is pandas.NA or c is pandas.NaT else c for c in frame_of(column).tolist()]
    assert held == column


@pytest.mark.parametrize(
    ("cells", "dtype"),
    [
        ([2**62 + 1, None], "Int64"),
        ([1, 2.5], "float64"),
        ([math.nan, None], "object"),
        ([datetime.max, None], "datetime64[us]"),
        ([datetime.now(UTC)], "object"),
    ],
)
def test_a_column_gets_a_native_type_where_that_is_exact(cells, dtype):
    assert frame_of(cells).dtype == dtype


@pytest.mark.parametrize("rows", [[], [[1, 2]]])
def test_a_dataframe_keeps_same_named_columns(rows):
    frame = Answer("answered", columns=["id", "id"], rows=rows).to_dataframe()
    assert list(frame.columns) == ["id", "id"]
    assert frame.to_numpy().tolist() == rows


def test_missing_pandas_names_its_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(ZasqlError, match=r'pip install "\.\[dataframe\]"'):
        Answer("answered").to_dataframe()
