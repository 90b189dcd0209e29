"""How a user names an embedded model."""

import re
from dataclasses import dataclass
from pathlib import Path

from zasql.core.errors import InputError


@dataclass(frozen=True)
class HubModel:
    repo: str
    choice: str = ""  # a quantisation or a file name

    def __str__(self) -> str:
        return f"hf:{self.repo}:{self.choice}".removesuffix(":")


DEFAULT = HubModel("Qwen/Qwen3-4B-GGUF")
FALLBACK = HubModel("HuggingFaceTB/SmolLM2-1.7B-Instruct")


def is_embedded(spec: str) -> bool:
    """Whether a model's name is a GGUF file or a hub repository, and not a hosted model."""
    return spec.startswith("hf:") or spec.lower().endswith(".gguf")


def parse(spec: str) -> HubModel | Path:
    if match := re.fullmatch(r"hf:([\w.-]+/[\w.-]+)(?::(.+))?", spec, re.ASCII):
        return HubModel(match[1], match[2] or "")
    if spec.startswith("hf:") or not is_embedded(spec):
        raise InputError(f"{spec!r} is neither a .gguf file nor of the form hf:OWNER/REPO[:QUANT].")
    return Path(spec)
