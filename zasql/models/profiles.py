"""What differs between models, as data."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Profile:
    # Short rules and no written-out reasoning, for models that reasoning confuses.
    brief: bool = False
    tool_calling: bool = True
    # The endpoint continues a reply that we have started.
    prefill: bool = False
    reply_tokens: int = 2048
    # Settings that suit this model, used where neither the user nor a preset chose.
    defaults: Mapping[str, Any] = field(default_factory=dict)


# Models of under about three billion parameters.
SMALL = Profile(brief=True, tool_calling=False, prefill=True, reply_tokens=160)
