import csv
import io
import re
import unicodedata
from collections import Counter
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from rich.console import Console

from zasql.core.answer import Alternative, Answer
from zasql.core.catalog import ColumnRef
from zasql.core.evidence import Finding, Substitution
from zasql.core.usage import Usage
from zasql.interfaces.output import print_answer, to_markdown, write_csv

PIECES = [
    *"\\`*_[]()<>|&~$@#-+=!:. \"',;a1é語",
    *("```", "[bold]", "[/]", ":smile:", "<b>", "&amp;", "![x](y)", "1. ", "---", "www.a.test"),
]
CONTROLS = [*"\n\r\t\x00\x07\x9b\u202e\ud800", "\x1b[2J"]
markup = st.lists(st.sampled_from(PIECES), max_size=8).map("".join)
awkward = st.lists(st.sampled_from(PIECES + CONTROLS), max_size=8).map("".join)


def everywhere(text):
    """An answer with this text in every field that can hold any."""
    return Answer(
        "answered",
        sql=text,
        columns=[text, "n"],
        rows=[[text, 1]],
        message=text,
        votes=2,
        samples=4,
        agreement="split",
        alternatives=[Alternative(text, 2, [text], [[text]])],
        cut_short=f"{text}.",
        substitutions=[Substitution(text, text, ColumnRef(text, text))],
        findings=[Finding("kind", text)],
        assumptions=[text],
        model=text,
    )


def printed(answer, width=80):
    screen = io.StringIO()
    print_answer(answer, Console(file=screen, width=width, force_terminal=False))
    return screen.getvalue()


def exported(cell):
    file = io.StringIO(newline="")
    write_csv([cell if isinstance(cell, str) else "c"], iter([[cell]]), file)
    return list(csv.reader(io.StringIO(file.getvalue(), newline="")))


def controls_in(text):
    return {c for c in text if unicodedata.category(c) in ("Cc", "Cs")}


@given(awkward)
def test_nothing_steers_the_terminal(text):
    for output in (printed(everywhere(text)), to_markdown(everywhere(text))):
        assert controls_in(output) <= {"\n", "\t"}
        assert "\u202e" not in output


def test_markup_and_emoji_codes_are_printed_as_they_are():
    text = "[red]x[/] :smile:"
    assert printed(everywhere(text), width=200).count(text) == 15


@given(st.integers(1, 30), st.integers(1, 120), st.integers(30, 120))
def test_no_cell_loses_a_character_at_any_width(columns, length, width):
    answer = Answer(
        "answered", columns=["c"] * columns, rows=[["x" * length] * columns, ["語"] * columns]
    )
    letters = Counter(printed(answer, width))
    assert (letters["x"], letters["語"]) == (columns * length, columns)


def test_piped_output_has_every_row_on_one_line(capsys):
    rows = [[n, "long " * 60 + "end" if n == 7 else "short"] for n in range(60)]
    print_answer(Answer("answered", columns=["n", "note"], rows=rows))
    lines = [line.split(None, 1) for line in capsys.readouterr().out.splitlines()[2:62]]
    assert [[int(n), note.strip()] for n, note in lines] == rows


@pytest.mark.parametrize("render", [printed, to_markdown])
@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"rows": []}, "No rows matched."),
        ({"truncated": True}, "there are more"),
        ({"votes": 3, "samples": 4, "agreement": "majority"}, "3 of 4 samples"),
        ({"votes": 1, "samples": 1, "agreement": "single"}, "nothing confirms"),
        ({"agreement": "split", "alternatives": [Alternative("SELECT 2", 1, [], [])]}, "SELECT 2"),
        ({"cut_short": "time ran out"}, "cut short: time ran out"),
        ({"model": "m", "usage": Usage(2, 1500, 1000, 40)}, "m: 2 requests, 1,540 tokens"),
        ({"status": "failed", "rows": [], "message": "No query ran."}, "No query ran."),
    ],
)
def test_what_qualifies_a_result_is_shown(render, fields, expected):
    plain = {"status": "answered", "sql": "SELECT 1", "columns": ["n"], "rows": [[1]]}
    assert expected in render(Answer(**plain | fields))
    assert expected not in render(Answer(**plain))


def test_a_failure_does_not_pass_for_an_empty_result():
    answer = Answer("failed", message="Out of time. No query ran.", cut_short="Out of time.")
    assert printed(answer) == "Out of time. No query ran.\n"


@given(markup)
def test_markdown_renders_a_cell_as_its_own_text(text):
    tokens = MarkdownIt("js-default", {"html": True}).parse(to_markdown(everywhere(text)))
    inline = [token.children for token in tokens if token.type == "inline"]
    assert {part.type for parts in inline for part in parts} == {"text"}
    header, _, cell, _ = ("".join(part.content for part in parts) for parts in inline[:4])
    assert header == cell == text.strip()
    blocks = Counter(token.type for token in tokens)
    assert (blocks["table_open"], blocks["bullet_list_open"]) == (2, 1)
    assert blocks["fence"] == (2 if text else 1)
    assert not blocks.keys() & {
        "heading_open",
        "ordered_list_open",
        "hr",
        "code_block",
        "html_block",
    }


@given(awkward)
def test_csv_text_is_never_a_formula_or_a_command(text):
    for (field,) in exported(text):
        assert controls_in(field) <= set("\t\r\n")
        assert not re.match(r"\s*[-+=@]", field) or re.fullmatch(r"-[\d.]+", field)


@given(markup)
def test_csv_changes_text_by_one_apostrophe_at_most(text):
    assert exported(text)[1] in ([text], [f"'{text}"])


@pytest.mark.parametrize(
    ("cell", "field"),
    [
        (-5, "-5"),
        (-1e-7, "-1e-07"),
        (Decimal("-0.10"), "-0.10"),
        ("-12.5", "-12.5"),
        ("-1+2", "'-1+2"),
        ("+49301234", "'+49301234"),
        ("a=b\r\n'c'", "a=b\r\n'c'"),
        (None, ""),
    ],
)
def test_csv_spelling(cell, field):
    assert exported(cell)[1] == [field]


def test_csv_writes_each_row_before_it_asks_for_the_next():
    file = io.StringIO()
    write_csv(["lines"], ([file.getvalue().count("\n")] for _ in range(3)), file)
    assert file.getvalue().split() == ["lines", "1", "2", "3"]
