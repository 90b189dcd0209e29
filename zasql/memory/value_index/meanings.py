"""Vectors of stored values, in Chroma.

A Chroma folder goes stale for a process once another one writes to it. So a published folder is
never written again: changes go into a draft, which is then renamed.
"""

import atexit
import hashlib
import json
import os
import shutil
import threading
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock

from zasql.core.errors import ZasqlError
from zasql.core.progress import Progress, Silence
from zasql.models.embeddings import Embedder, Vectors

_BATCH = 128
# This many texts are embedded sooner than Chroma is loaded.
_EMBEDDED_ON_THE_SPOT = 300


class Meanings:
    """Without its embedder it finds nothing, and says so once."""

    def __init__(self, folder: Path, embedder: Embedder, progress: Progress):
        self._folder = folder / f"meanings-{_digest([embedder.name])}"
        self._embedder = embedder
        self._progress = progress
        self._reading = threading.Lock()
        self._filling = threading.Lock()
        self._worker: threading.Thread | None = None
        self._opened: tuple[Path, Any, Any] | None = None
        self._stopped = threading.Event()

    def build(self, texts: Collection[str], progress: Progress) -> None:
        """Publishes the vectors of exactly these texts. An interrupted build resumes."""
        target, draft = self._folder / f"vectors-{_digest(texts)}", self._folder / "draft"
        if not texts or self._published() == target:
            return
        with self._optional():
            self._embedder.fetch()
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with FileLock(self._folder / "draft.lock"):
                previous = self._published()
                if not target.exists():
                    if previous and not draft.exists():
                        copy = shutil.copytree(previous, self._folder / "copy", dirs_exist_ok=True)
                        copy.rename(draft)
                    if not self._fill(draft, set(texts), progress):
                        return
                    draft.rename(target)
                os.utime(target)
                # Another process may still be reading the previous one.
                for old in set(self._folder.glob("vectors-*")) - {target, previous}:
                    shutil.rmtree(old, ignore_errors=True)

    def catch_up(self, texts: Callable[[], Collection[str]], seconds: float) -> None:
        """Builds in the background, and waits up to `seconds` unless there is a download first."""
        self._in_background(lambda: self.build(texts(), Silence()))
        if self._worker and self._can_embed():
            self._worker.join(seconds)

    def embed(self, texts: Sequence[str]) -> Vectors | None:
        """None rather than a wait: for a download, or for many texts that are not published yet."""
        if not self._can_embed():
            self._in_background(self._embedder.fetch)
            return None
        with self._optional():
            if len(texts) <= _EMBEDDED_ON_THE_SPOT:
                return self._embedder.embed(texts)
            vectors = self._stored(texts)
            missing = [text for text in texts if text not in vectors]
            if len(missing) <= _EMBEDDED_ON_THE_SPOT:
                if missing:
                    vectors.update(zip(missing, self._embedder.embed(missing), strict=True))
                return np.array([vectors[text] for text in texts], dtype=np.float32)
        return None

    def nearest(self, texts: Sequence[str], limit: int) -> list[list[tuple[str, float]]]:
        """For each of `texts`, the closest published texts with their cosine similarity."""
        if self._published() and (vectors := self.embed(texts)) is not None:
            with self._optional(), self._reading:
                found = self._collection().query(vectors, n_results=limit, include=["distances"])
                return [
                    [(text, 1 - distance) for text, distance in zip(*pair, strict=True)]
                    for pair in zip(found["ids"], found["distances"], strict=True)
                ]
        return [[] for _ in texts]

    def close(self) -> None:
        """Waits for one batch at most: a thread left in native code can crash a Python exit."""
        self._stopped.set()
        atexit.unregister(self.close)
        with self._filling, self._reading:
            self._close_published()

    def _can_embed(self) -> bool:
        with self._optional():
            return not self._stopped.is_set() and self._embedder.is_fetched()
        return False

    def _in_background(self, work: Callable[[], object]) -> None:
        def run() -> None:
            with self._optional():
                work()

        if not self._stopped.is_set() and not (self._worker and self._worker.is_alive()):
            atexit.unregister(self.close)
            atexit.register(self.close)
            self._worker = threading.Thread(target=run, name="zasql-embed", daemon=True)
            self._worker.start()

    def _fill(self, draft: Path, texts: set[str], progress: Progress) -> bool:
        """Says whether it got to the end."""
        with self._filling:
            if self._stopped.is_set():
                return False
            client, collection = _open(draft)
            with client:
                present = set(collection.get(include=[])["ids"])
                for batch in _batches(sorted(present - texts)):
                    collection.delete(batch)
                new = sorted(texts - present, key=len)
                with progress.bar("Embedding values", len(new), "value") as advance:
                    for batch in _batches(new):
                        if self._stopped.is_set():
                            return False
                        collection.add(batch, self._embedder.embed(batch))
                        advance(len(batch))
        return True

    def _published(self) -> Path | None:
        return max(self._folder.glob("vectors-*"), key=os.path.getmtime, default=None)

    def _stored(self, texts: Sequence[str]) -> dict[str, Vectors]:
        if not self._published():
            return {}
        with self._reading:
            found = self._collection().get(list(set(texts)), include=["embeddings"])
        return dict(zip(found["ids"], found["embeddings"], strict=True))

    def _collection(self) -> Any:
        published = self._published()
        assert published
        if not self._opened or self._opened[0] != published:
            self._close_published()
            self._opened = published, *_open(published)
        return self._opened[2]

    def _close_published(self) -> None:
        if self._opened:
            self._opened[1].close()
            self._opened = None

    @contextmanager
    def _optional(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # noqa: BLE001 - Chroma's errors share no base
            if not self._stopped.is_set():
                self._stopped.set()
                cause = error if isinstance(error, ZasqlError) else f"{self._folder}: {error}."
                self._progress.notice(f"Values are matched by spelling only. {cause}")


def _open(folder: Path) -> tuple[Any, Any]:
    from chromadb import PersistentClient
    from chromadb.config import Settings

    client = PersistentClient(folder, Settings(anonymized_telemetry=False))
    return client, client.get_or_create_collection(
        "values", configuration={"hnsw": {"space": "cosine"}}, embedding_function=None
    )


def _batches(texts: list[str]) -> Iterator[list[str]]:
    return (texts[start : start + _BATCH] for start in range(0, len(texts), _BATCH))


def _digest(texts: Collection[str]) -> str:
    return hashlib.sha256(json.dumps(sorted(texts)).encode()).hexdigest()[:16]
