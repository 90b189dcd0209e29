"""The folder in which zasql keeps what it derives from one database, as one role may see it."""

import hashlib
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from zasql.core.errors import InputError
from zasql.core.files import replacing
from zasql.core.settings import Settings
from zasql.database.database import Database

# Lists, as hashes, what was hidden from the folder that it lies in.
_HIDDEN = "hidden.txt"


def open_workspace(database: Database, settings: Settings) -> Path:
    """An owner-only folder. Others of this role that may hold what is now hidden are deleted."""
    home = settings.home
    # Values sampled as one role, or under other privacy settings, must not reach this connection.
    role = home / "databases" / _hashed([database.identity]) / _hashed([database.role])
    folder = role / _hashed(map(sorted, (settings.include, settings.hide, settings.reveal)))
    hidden = {_hashed([name]) for name in database.catalog().hidden}
    try:
        for private in (home, home / "databases", role):
            private.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(role.with_suffix(".lock")):
            exposing = [it for it in role.iterdir() if it != folder and hidden - _hidden_from(it)]
            if exposing:
                # Cached prompts and replies quote stored values, and are not kept by database.
                for stale in (home / "cache", *exposing):
                    with suppress(FileNotFoundError):
                        shutil.rmtree(stale)
            folder.mkdir(mode=0o700, exist_ok=True)
            if hidden != _hidden_from(folder):
                with replacing(folder / _HIDDEN) as draft:
                    draft.write_text("\n".join(hidden), encoding="ascii")
    except OSError as error:
        raise InputError(
            f"Cannot use {home} for workspaces: {error.strerror}. Set ZASQL_HOME to another folder."
        ) from None
    return folder


def _hidden_from(folder: Path) -> set[str]:
    record = folder / _HIDDEN
    return set(record.read_text("ascii", errors="replace").split()) if record.exists() else set()


def _hashed(parts: Iterable[object]) -> str:
    return hashlib.sha256(ascii(list(parts)).encode()).hexdigest()[:16]
