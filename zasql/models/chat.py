"""What a chat endpoint is asked, and what it replies."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, Protocol

from zasql.core.usage import Usage
from zasql.models.profiles import Profile


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    arguments: str  # JSON text as the model wrote it, which may be malformed


@dataclass(frozen=True)
class Message:
    role: Literal["system", "user", "assistant", "tool"]
    content: str
    tool_calls: tuple[ToolCall, ...] = ()
    tool_call_id: str = ""


@dataclass(frozen=True)
class Request:
    # The system message is the prefix that stays the same between questions.
    messages: tuple[Message, ...]
    temperature: float = 0.0
    max_tokens: int = 2048
    stop: tuple[str, ...] = ()
    # The reply starts with this text. Set only where the profile has `prefill`.
    reply_start: str = ""
    # Tells samples of one prompt apart, as a seed and in the reply cache.
    sample: int = 0
    tools: tuple[Mapping[str, Any], ...] = ()  # in OpenAI's function format


@dataclass(frozen=True)
class Reply:
    text: str  # `reply_start` included
    usage: Usage
    tool_calls: tuple[ToolCall, ...] = ()
    cut_off: bool = False  # it ran into `max_tokens`


class Endpoint(Protocol):
    """One model somewhere. Its methods are only ever awaited on zasql's shared loop."""

    name: str
    profile: Profile

    async def start(self) -> None:
        """Gets ready, once; `name` and `profile` are final afterwards."""

    async def complete(self, request: Request) -> Reply:
        """Raises ModelError. Cancelling it abandons the request."""

    async def close(self) -> None: ...
