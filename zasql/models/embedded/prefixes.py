"""Keeps computed prefixes on disk, where restoring one takes a fraction of a second."""

import hashlib
import logging
import shutil
from contextlib import suppress
from pathlib import Path

from zasql.core.errors import ModelError
from zasql.core.files import replacing
from zasql.models.embedded.llama import Llama

_SHORTEST = 128  # tokens; fewer are about as quick to compute
_MOST_BYTES = 4 * 10**9
_MOST_OF_FREE_DISK = 0.1

_log = logging.getLogger(__name__)


class Prefixes:
    def __init__(self, llama: Llama, model_id: str):
        self._llama = llama
        self._model_id = model_id
        self._held: Path | None = None

    async def load(self, prefix: list[int], folder: Path | None) -> int:
        """Has the server hold `prefix`, and says how many tokens it computed to get there."""
        if folder is None or len(prefix) < _SHORTEST:
            self._held = None
            return 0
        digest = hashlib.sha256(f"{self._model_id}{prefix}".encode()).hexdigest()
        path = folder / f"{digest[:32]}.prefix"
        if path == self._held:
            return 0
        self._held = None
        computed = 0
        if not await self._restore(path):
            computed = await self._llama.compute(prefix)
            await self._save(path)
        self._held = path
        return computed

    async def _restore(self, path: Path) -> bool:
        with suppress(OSError, ModelError):  # A damaged file is computed and saved again.
            if _mark_used(path):
                await self._llama.restore(path)
                return True
        return False

    async def _save(self, path: Path) -> None:
        try:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with replacing(path) as draft:
                draft.touch(mode=0o600)
                await self._llama.save(draft)
            trim(path.parent)
        except (OSError, ModelError) as error:
            _log.warning("A prefix was not saved, and will be computed again: %s", error)


def _mark_used(path: Path) -> bool:
    if found := path.exists():
        path.touch()
    return found


def trim(folder: Path, most_bytes: int = _MOST_BYTES) -> None:
    """Deletes the prefixes that were used longest ago, until the rest fit."""
    files = {path: path.stat() for path in (*folder.glob("*.prefix"), *folder.glob("*.partial"))}
    available = shutil.disk_usage(folder).free + sum(file.st_size for file in files.values())
    room = min(most_bytes, available * _MOST_OF_FREE_DISK)
    for path, file in sorted(files.items(), key=lambda item: -item[1].st_mtime_ns):
        room -= file.st_size
        if room < 0:
            path.unlink(missing_ok=True)
