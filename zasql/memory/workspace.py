"""The folder in which zasql keeps what it derives from one database, as one role sees it."""

import hashlib
import json
import shutil
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from zasql.core.catalog import Catalog
from zasql.core.errors import InputError
from zasql.core.files import replacing
from zasql.database.database import Database


def open_workspace(home: Path, database: Database) -> Path:
    """An owner-only folder, emptied first if it may hold something that is now hidden."""
    root = home / "databases" / _short_hash(database.identity)
    # Values sampled as one role must not reach another.
    folder = root / _short_hash(database.role)
    catalog = database.catalog()
    try:
        for private in (home, root.parent, root):
            private.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock")):
            record = folder.with_suffix(".json")
            before = json.loads(record.read_bytes()) if record.exists() else {}
            if _hides_more(catalog, before):
                # Cached prompts and replies quote stored values, and are not kept by database.
                for stale in (folder, home / "cache"):
                    with suppress(FileNotFoundError):
                        shutil.rmtree(stale)
            now = {"hidden": sorted(catalog.hidden)}
            if now != before:
                with replacing(record) as draft:
                    draft.write_text(json.dumps(now), encoding="utf-8")
            folder.mkdir(mode=0o700, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"Cannot use {home} for workspaces: {error.strerror}. Set ZASQL_HOME to another folder."
        ) from None
    return folder


def _hides_more(catalog: Catalog, record: dict[str, list[str]]) -> bool:
    return "hidden" in record and not catalog.hidden <= set(record["hidden"])


def _short_hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]
