"""Reads and changes a rulebook's file, keeping its comments and a history to undo from."""

import io
import json
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path
from typing import Any

from filelock import FileLock
from pydantic import ValidationError

from zasql.core.errors import InputError
from zasql.core.files import read_text, replacing
from zasql.memory.rulebook.contents import FORMAT, Contents

_MOST_BYTES = 5_000_000
_MOST_CHANGES = 200


@dataclass(frozen=True)
class Change:
    time: str
    summary: str
    before: str  # the whole file
    after: str


@dataclass(frozen=True)
class Rulebook:
    path: Path
    history_folder: Path

    def read(self) -> Contents:
        """Raises InputError, with the line, where the file is wrong."""
        return _parse(self._text(), self.path)

    @contextmanager
    def changing(self, summary: str) -> Iterator[Any]:
        """Yields the document to change in place. It is saved only if it is then valid."""
        with self._locked():
            before = self._text()
            _parse(before, self.path)
            yaml = _yaml()
            loaded = yaml.load(before)
            document = loaded or {"format": FORMAT}
            yield document
            yaml.dump(document, stream := io.StringIO())
            # A file that held nothing but comments gives the parser nothing to hang them on.
            comments = [] if loaded else [it for it in before.splitlines() if it.startswith("#")]
            after = "\n".join([*comments, stream.getvalue()])
            if _parse(after, self.path) == _parse(before, self.path):
                return
            records = self._records()
            number = int(records[-1].stem) + 1 if records else 1
            change = Change(
                datetime.now(UTC).strftime("%Y-%m-%d %H:%M UTC"), summary, before, after
            )
            _write(self.history_folder / f"{number:08}.json", json.dumps(asdict(change)))
            _write(self.path, after)
            for old in records[: 1 - _MOST_CHANGES]:
                old.unlink()

    def history(self) -> list[Change]:
        """The changes that zasql made and that can be undone, oldest first."""
        return [Change(**json.loads(read_text(record))) for record in self._records()]

    def undo(self) -> Change:
        with self._locked():
            if not (history := self.history()):
                raise InputError("There is no change to undo.")
            change = history[-1]
            if self._text() not in (change.after, change.before):
                raise InputError(
                    f"{self.path} was edited after the last change, and undoing would lose that. "
                    "Edit it by hand."
                )
            _write(self.path, change.before)
            self._records()[-1].unlink()
            return change

    def _text(self) -> str:
        if not self.path.exists():
            return ""
        if self.path.stat().st_size > _MOST_BYTES:
            raise InputError(f"{self.path} is larger than the limit of {_MOST_BYTES:,} bytes.")
        return read_text(self.path)

    def _records(self) -> list[Path]:
        return sorted(self.history_folder.glob("*.json"))

    @contextmanager
    def _locked(self) -> Iterator[None]:
        try:
            self.history_folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with FileLock(self.history_folder / "lock"):
                yield
        except OSError as error:
            raise InputError(f"Cannot change {self.path}: {error.strerror}.") from None


def _yaml() -> Any:
    from ruamel.yaml import YAML

    yaml = YAML()
    yaml.preserve_quotes = True
    yaml.width = 100
    yaml.indent(mapping=2, sequence=4, offset=2)
    return yaml


@lru_cache(maxsize=4)
def _parse(text: str, path: Path) -> Contents:
    if not text.strip():
        return Contents()
    from ruamel.yaml.error import YAMLError

    try:
        document = _yaml().load(text) or {}
    except (YAMLError, RecursionError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        where = f", line {mark.line + 1}" if mark else ""
        problem = getattr(error, "problem", None) or "it is not YAML"
        raise InputError(f"{path}{where}: {problem}.") from None
    if not isinstance(document, dict):
        raise InputError(f"{path}, line 1: expected sections such as `rules:`.")
    try:
        # A section with nothing under it is an empty one.
        contents = Contents.model_validate({k: v for k, v in document.items() if v is not None})
    except ValidationError as error:
        # A misspelt key also makes the right one missing; the misspelling is the better clue.
        fault = min(error.errors(), key=lambda it: it["type"] != "extra_forbidden")
        name = next((it for it in reversed(fault["loc"]) if isinstance(it, str)), "a key")
        problem = {
            "extra_forbidden": f"there is no key {name!r}",
            "tuple_type": f"{name} must be a list",
            "literal_error": f"this zasql reads format {FORMAT}, not {fault['input']!r}",
        }.get(fault["type"], f"{name}: {fault['msg']}")
        raise InputError(f"{path}, line {_line(document, fault['loc'])}: {problem}.") from None
    seen = set()
    for at, rule in enumerate(contents.rules):
        if rule.id in seen:
            line = _line(document, ("rules", at))
            raise InputError(f"{path}, line {line}: another rule has the id {rule.id}.")
        seen.add(rule.id)
    return contents


def _line(node: Any, steps: Sequence[int | str]) -> int:
    line = 0
    for step in steps:
        if place := (getattr(getattr(node, "lc", None), "data", None) or {}).get(step):
            line, node = place[0], node[step]
    return line + 1


def _write(path: Path, text: str) -> None:
    with replacing(path.resolve()) as draft:
        draft.write_text(text, encoding="utf-8")
        if path.exists():
            shutil.copymode(path, draft)
