"""The log of questions, feedback and what learning has made of them so far."""

import json
import sqlite3
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter

from zasql.core.errors import InputError
from zasql.core.hidden import HiddenNames
from zasql.core.lessons import Entry, Proposal
from zasql.core.question import MAX_QUESTION_CHARACTERS
from zasql.database.query import MAX_SQL_CHARACTERS

Note = TypeVar("Note")

FORMAT = 1
# An answer that nobody judged is kept for feedback to find. Failures and successes teach.
UNJUDGED_DAYS = 30
MOST_UNJUDGED = 10_000
MOST_LESSONS = 100_000

_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS entries (
    id TEXT PRIMARY KEY, teaches INTEGER NOT NULL, time REAL NOT NULL, body TEXT NOT NULL
);
CREATE INDEX IF NOT EXISTS entries_by_age ON entries (teaches, time);
CREATE TABLE IF NOT EXISTS notes (key TEXT, kind TEXT, body TEXT NOT NULL, PRIMARY KEY (key, kind));
CREATE TRIGGER IF NOT EXISTS forget AFTER DELETE ON entries
    BEGIN DELETE FROM notes WHERE key = old.id; END;
PRAGMA user_version = {FORMAT};
COMMIT;
"""


@dataclass(frozen=True)
class Log:
    """A write that has returned survives a crash, and several processes may write at once."""

    path: Path
    hidden: HiddenNames = HiddenNames()  # noqa: RUF009 (it is frozen)
    # Reports and patterns can quote stored values, so schema-only mode has its own.
    schema_only: bool = False

    def add(self, entries: Sequence[Entry]) -> int:
        """Says how many were left out because they name something hidden."""
        rows = [_row(it) for it in entries if not self.hidden.found_in(_beyond_question(it))]
        with self._transaction() as store:
            store.executemany("INSERT OR IGNORE INTO entries VALUES (?, ?, ?, ?)", rows)
            cutoff = time.time() - UNJUDGED_DAYS * 86_400
            store.execute("DELETE FROM entries WHERE teaches = 0 AND time < ?", (cutoff,))
            for teaches in {row[1] for row in rows}:
                store.execute(
                    "DELETE FROM entries WHERE rowid IN (SELECT rowid FROM entries"
                    " WHERE teaches = ? ORDER BY time DESC LIMIT -1 OFFSET ?)",
                    (teaches, MOST_LESSONS if teaches else MOST_UNJUDGED),
                )
        return len(entries) - len(rows)

    def judge(
        self,
        answer_id: str,
        comment: str = "",
        *,
        sql: str = "",
        right: bool = False,
        trusted: bool = True,
    ) -> Entry:
        """Records a user's word on an answer, which adds to or replaces any earlier one."""
        if len(comment) > MAX_QUESTION_CHARACTERS or len(sql) > MAX_SQL_CHARACTERS:
            raise InputError(
                f"A comment may have {MAX_QUESTION_CHARACTERS:,} characters, "
                f"and SQL {MAX_SQL_CHARACTERS:,}."
            )
        if right and sql:
            raise InputError("An answer that is right takes no corrected SQL.")
        if self.hidden.found_in(f"{comment} {sql}"):
            raise InputError("The feedback names a hidden table or column, so it cannot be kept.")
        with self._transaction() as store:
            entry = self._entry(store, answer_id)
            if right and not entry.sql:
                raise InputError(f"Answer {answer_id} has no query that could be right.")
            if entry.verdict and entry.trusted and not trusted:
                raise InputError(f"The owner has already judged answer {answer_id}.")
            adds = entry.verdict == "wrong" and not right and entry.trusted == trusted
            entry = replace(
                entry,
                verdict="right" if right else "wrong",
                comment=comment.strip() or (entry.comment if adds else ""),
                right_sql=sql.strip() or (entry.right_sql if adds else ""),
                trusted=trusted,
                time=time.time(),
            )
            store.execute("DELETE FROM entries WHERE id = ?", (answer_id,))
            store.execute("INSERT INTO entries VALUES (?, ?, ?, ?)", _row(entry))
        return entry

    def lessons(self) -> list[Entry]:
        """The failures and the confirmed answers, oldest first."""
        return self._select("teaches = 1")

    def was_called_wrong(self, sql: str, question: Callable[[str], bool]) -> bool:
        """Whether the owner's last word on this query, for such a question, was "wrong"."""
        said = [
            entry.verdict
            for entry in self._select("teaches = 1 AND json_extract(body, '$.sql') = ?", sql)
            if entry.verdict and entry.trusted and question(entry.question)
        ]
        return said[-1:] == ["wrong"]

    def notes(self, shape: type[Note]) -> dict[str, Note]:
        """Every note of one type, by key. One whose key is an entry's id goes when that changes."""
        with self._transaction(write=False) as store:
            rows = store.execute(
                "SELECT key, body FROM notes WHERE kind = ? ORDER BY rowid", (self._kind(shape),)
            )
            return {key: _codec(shape).validate_json(body) for key, body in rows}

    def keep(self, shape: type[Note], notes: Mapping[str, Note], *, only: bool = False) -> None:
        """With `only`, other notes of that type are dropped."""
        kind, codec = self._kind(shape), _codec(shape)
        with self._transaction() as store:
            if only:
                store.execute("DELETE FROM notes WHERE kind = ?", (kind,))
            store.executemany(
                "INSERT INTO notes VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET body = excluded.body",
                ((key, kind, codec.dump_json(note).decode()) for key, note in notes.items()),
            )

    def purge(self) -> None:
        """Deletes whatever names something hidden."""
        if not (self.hidden.signs and self.path.exists()):
            return
        with self._transaction() as store:
            store.execute("PRAGMA secure_delete = ON")
            store.create_function("is_hidden", 1, self.hidden.found_in)
            for table in ("entries", "notes"):
                store.execute(
                    f"DELETE FROM {table} WHERE is_hidden((SELECT coalesce(group_concat(atom, ' '),"
                    " '') FROM json_tree(body) WHERE type = 'text' AND key <> 'question'))"
                )

    def _select(self, condition: str, *values: str) -> list[Entry]:
        with self._transaction(write=False) as store:
            sql = f"SELECT body FROM entries WHERE {condition} ORDER BY time, id"
            return [Entry(**json.loads(body)) for (body,) in store.execute(sql, values)]

    def _kind(self, shape: type) -> str:
        return shape.__name__ + (
            " (schema-only)" if self.schema_only and shape is not Proposal else ""
        )

    def _entry(self, store: sqlite3.Connection, answer_id: str) -> Entry:
        row = store.execute("SELECT body FROM entries WHERE id = ?", (answer_id,)).fetchone()
        if row is None:
            raise InputError(
                f"The log has no answer {answer_id!r}. Answers without feedback are kept for "
                f"{UNJUDGED_DAYS} days, and none that names something hidden is kept."
            )
        return Entry(**json.loads(row[0]))

    @contextmanager
    def _transaction(self, *, write: bool = True) -> Iterator[sqlite3.Connection]:
        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with closing(sqlite3.connect(self.path, timeout=60, isolation_level=None)) as store:
                [(version,)] = store.execute("PRAGMA user_version")
                if version > FORMAT:
                    raise InputError(
                        f"{self.path} was written by a newer zasql. Upgrade to read it."
                    )
                if not version:
                    store.executescript(_SCHEMA)
                store.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                yield store
                store.execute("COMMIT")
        except (sqlite3.Error, OSError, UnicodeError) as error:
            raise InputError(f"Cannot use the log {self.path}: {error}.") from None


# Building an adapter takes longer than saving a note.
_codec: Callable[[type], TypeAdapter[Any]] = cache(TypeAdapter)


def _beyond_question(entry: Entry) -> str:
    """The asker's own words reveal nothing, and "password" is also just a word."""
    return " ".join((entry.evidence, entry.sql, entry.problem, entry.comment, entry.right_sql))


def _row(entry: Entry) -> tuple[str, bool, float, str]:
    teaches = entry.is_failure or entry.verdict == "right"
    # Half of a character, as from a cut emoji, could be stored but never sent or shown.
    body = json.dumps(asdict(entry), ensure_ascii=False).encode(errors="replace").decode()
    return entry.id, teaches, entry.time, body
