"""Rows as CSV."""

import csv
import re
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import TextIO

from zasql.core.cells import is_number, to_text
from zasql.interfaces.output.controls import for_a_file

# Spreadsheets skip leading space, and some read the full-width signs as the plain ones.
_FORMULA = re.compile(r"[\t\r]|[\s\ufeff]*[-+=@－＋＝＠]")
_NEGATIVE_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?")


def write_csv(columns: Sequence[str], rows: Iterable[Sequence[object]], file: TextIO) -> None:
    """Writes a header and then each row as it arrives. Open `file` with `newline=""`."""
    csv.writer(file).writerows(map(_field, row) for row in chain([columns], rows))


def _field(cell: object) -> str:
    if cell is None:
        return ""
    text = to_text(cell)
    if is_number(cell) or _NEGATIVE_NUMBER.fullmatch(text):
        return text
    text = for_a_file(text)
    return f"'{text}" if _FORMULA.match(text) else text
