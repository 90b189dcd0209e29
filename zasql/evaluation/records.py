"""Reads a file of records (JSON, JSON Lines or CSV) without knowing what they mean."""

import csv
import io
import json
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from zasql.core.errors import InputError
from zasql.core.files import read_text

# Each field that the caller wants, with the names that a file may give it, best first.
Names = Mapping[str, Sequence[str]]

_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_TABLE_SUFFIXES = (".csv", ".tsv", ".txt")
_SEPARATORS = ",;\t|"
_ROWS_ABOVE_HEADER = 50
_NOT_SPACE = re.compile(r"\S")


@dataclass(frozen=True)
class Record:
    place: str  # such as "questions.csv, line 4"
    fields: Mapping[str, Any]
    parts: tuple["Record", ...] = ()

    def fault(self, problem: str) -> InputError:
        return InputError(f"{self.place}: {problem}")

    def text(self, name: str) -> str:
        """A field as trimmed text; empty if it is absent."""
        value = self.fields.get(name)
        if isinstance(value, list | dict | bool):
            raise self.fault(f"{name} must be text, not {json.dumps(value)[:40]}.")
        return "" if value is None else str(value).strip()

    def texts(self, name: str) -> tuple[str, ...]:
        """A field that holds a list of texts, or one. A table's cell holds a list as JSON."""
        value = self.fields.get(name) or []
        if isinstance(value, str):
            try:
                value = json.loads(value) if value.lstrip().startswith("[") else [value]
            except ValueError as error:
                raise self.fault(f"{name} is not a JSON list: {error}.") from None
        if not isinstance(value, list) or not all(isinstance(it, str | None) for it in value):
            raise self.fault(f"{name} must be a list of texts.")
        return tuple((item or "").strip() for item in value)


def read_records(
    path: Path, names: Names, required: Collection[str], nested: str = ""
) -> list[Record]:
    """Every record of a UTF-8 file. Letter case, spaces and underscores in names do not matter.

    In JSON, the field `nested` may list a record's parts, which inherit its other fields.
    """
    suffix = path.suffix.lower()
    if suffix not in _JSON_SUFFIXES + _TABLE_SUFFIXES:
        raise InputError(f"{path} must be a .json, .jsonl, .csv or .tsv file.")
    text = read_text(path)
    if not text.strip():
        return []
    if suffix in _TABLE_SUFFIXES:
        return list(_table_records(path.name, text, names, required))
    records = [
        _with_parts(_record(place, it.items(), names), nested, names)
        for place, it in _json_objects(path.name, text)
    ]
    for record in (part for whole in records for part in whole.parts or [whole]):
        if missing := [name for name in required if name not in record.fields]:
            raise record.fault(f"there is no field {_listed(names[missing[0]])}.")
    return records


def _with_parts(record: Record, nested: str, names: Names) -> Record:
    listed = record.fields.get(nested) or []
    if not isinstance(listed, list) or not all(isinstance(it, dict) for it in listed):
        raise record.fault(f"{nested} must be a list of objects.")
    parts = (
        _record(f"{record.place}, part {number}", it.items(), names)
        for number, it in enumerate(listed, 1)
    )
    inheriting = (Record(it.place, {**record.fields, **it.fields}) for it in parts)
    return Record(record.place, record.fields, tuple(inheriting))


def _json_objects(file: str, text: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """The objects of one list, or objects that follow each other, as in JSON Lines."""
    decoder = json.JSONDecoder()
    end, counted, line = 0, 0, 1
    while found := _NOT_SPACE.search(text, end):
        line += text.count("\n", counted, found.start())
        counted = found.start()
        try:
            value, end = decoder.raw_decode(text, found.start())
        except (ValueError, RecursionError) as error:
            raise InputError(f"{file} is not valid JSON: {error}.") from None
        listed = isinstance(value, list)
        for number, item in enumerate(value if listed else [value], 1):
            place = f"{file}, record {number}" if listed else f"{file}, line {line}"
            if not isinstance(item, dict):
                raise InputError(f"{place}: expected an object, found {json.dumps(item)[:40]}.")
            yield place, item


def _table_records(
    file: str, text: str, names: Names, required: Collection[str]
) -> Iterator[Record]:
    separator, header, above = _find_header(file, text, names, required)
    while not header[-1].strip():
        header.pop()
    lines = io.StringIO(text).readlines()[above:]
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    first = 0
    try:
        for row in reader:
            place = f"{file}, line {above + first + 1}"
            _refuse_stray_quotes(place, lines[first : reader.line_num], separator)
            first = reader.line_num
            if not any(cell.strip() for cell in row) or row[: len(header)] == header:
                continue
            if any(cell.strip() for cell in row[len(header) :]):
                raise InputError(
                    f"{place} has more cells than the header; "
                    f"put double quotes around a cell that contains {separator!r}."
                )
            padded = row + [""] * len(header)
            yield _record(place, zip(header, padded, strict=False), names)
    except csv.Error as error:
        raise InputError(f"{file}, line {above + first + 1}: {error}.") from None


def _refuse_stray_quotes(place: str, lines: list[str], separator: str) -> None:
    """A stray quote would silently change its cell, or swallow the rows after it."""
    # Spaces go first, since strict reading also refuses a harmless one after a closing quote.
    try:
        list(csv.reader((it.replace(" ", "") for it in lines), delimiter=separator, strict=True))
    except csv.Error:
        raise InputError(f"{place}: a cell's double quotes do not pair up.") from None


def _find_header(
    file: str, text: str, names: Names, required: Collection[str]
) -> tuple[str, list[str], int]:
    """The separator, the header's cells and its line: the first that names the required fields."""
    for number, line in enumerate(text.split("\n", _ROWS_ABOVE_HEADER)[:_ROWS_ABOVE_HEADER], 1):
        for separator in _SEPARATORS:
            start = line[: csv.field_size_limit()]
            cells = next(csv.reader([start], delimiter=separator, skipinitialspace=True))
            found = set(map(_plain, cells))
            if all(found.intersection(map(_plain, names[name])) for name in required):
                return separator, cells, number
    wanted = " and ".join(f"a column {_listed(names[name])}" for name in required)
    raise InputError(f"{file} needs a header row with {wanted}.")


def _record(place: str, pairs: Iterable[tuple[str, Any]], names: Names) -> Record:
    values: dict[str, list[Any]] = {}
    for key, value in pairs:
        values.setdefault(_plain(key), []).append(value)
    fields = {}
    for name, spellings in names.items():
        if spelling := next((it for it in spellings if _plain(it) in values), None):
            fields[name], *others = values[_plain(spelling)]
            if any(other != fields[name] for other in others):
                raise InputError(f"{place}: {spelling} is given twice, with different values.")
    return Record(place, fields)


def _plain(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold()))


def _listed(spellings: Sequence[str]) -> str:
    return "named " + " or ".join(map(repr, spellings))
