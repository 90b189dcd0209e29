"""Says that a model will not fit before time is spent on finding out."""

import shutil
from pathlib import Path

import psutil

from zasql.core.errors import ModelError

_ADVICE = "or name a smaller or a hosted model with --model"
# A full context of Qwen3-4B or 8B. Smaller models' caches stay under 1.7 times their weights.
_LARGEST_KV_CACHE = 2_400_000_000
_BUFFERS = 300_000_000


def gigabytes(size: int) -> str:
    return f"{size / 1e9:.1f} GB"


def check_disk(name: str, folder: Path, needed: int) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    free = shutil.disk_usage(folder).free
    if free < needed:
        raise ModelError(
            f"{name} needs {gigabytes(needed)} of disk in {folder}, and {gigabytes(free)} is "
            f"free. Make room, point HF_HOME at another disk, {_ADVICE}."
        )


def check_memory(name: str, weights_size: int) -> None:
    needed = weights_size + min(int(1.7 * weights_size), _LARGEST_KV_CACHE) + _BUFFERS
    # Swap counts: idle programs can move there to make room.
    free = psutil.virtual_memory().available + psutil.swap_memory().free
    if free < needed:
        raise ModelError(
            f"{name} needs about {gigabytes(needed)} of memory, and {gigabytes(free)} is free. "
            f"Close other programs, {_ADVICE}."
        )
