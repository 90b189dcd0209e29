"""What a client and the runtime say to each other: a line of JSON each way per connection.

The runtime greets every connection. A client that then sends nothing is holding a lease; one that
sends a job gets its reply, and cancels it by hanging up.
"""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from zasql.core.errors import ModelError
from zasql.core.usage import Usage
from zasql.models.chat import Message, Reply, Request

VERSION = 1  # Clients of different versions do not share a runtime.
LONGEST_LINE = 2**21  # bytes; far more than any context holds


@dataclass(frozen=True)
class Greeting:
    parameters: int
    context: int
    openai_socket: str


@dataclass(frozen=True)
class Job:
    request: Request
    prompt_cache: Path | None = None


def encode(value: Greeting | Job | Reply | ModelError) -> bytes:
    fields = {"error": str(value)} if isinstance(value, ModelError) else asdict(value)
    return json.dumps(fields, default=str).encode() + b"\n"


def decode_greeting(line: bytes) -> Greeting:
    return Greeting(**_fields(line))


def decode_job(line: bytes) -> Job:
    fields = _fields(line)
    request, cache = fields["request"], fields["prompt_cache"]
    messages = tuple(Message(each["role"], each["content"]) for each in request["messages"])
    request |= {"messages": messages, "stop": tuple(request["stop"]), "tools": ()}
    return Job(Request(**request), cache and Path(cache))


def decode_reply(line: bytes) -> Reply:
    fields = _fields(line)
    return Reply(fields["text"], Usage(**fields["usage"]), cut_off=fields["cut_off"])


def _fields(line: bytes) -> Any:
    if not line.endswith(b"\n"):
        raise ConnectionResetError
    fields = json.loads(line)
    if "error" in fields:
        raise ModelError(fields["error"])
    return fields
