"""The model that every system is given, and what a peer may spend on it."""

import json
import os
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Endpoint:
    model: str
    url: str
    socket: str | None = None  # a Unix socket that stands in for the URL's host
    tool_calling: bool = True
    reply_tokens: int = 512
    agent_steps: int = 8

    @property
    def key(self) -> str:
        return (not self.socket and os.environ.get("OPENAI_API_KEY")) or "unused"

    def http_client(self, replies: list[str]) -> Any:
        """A client that adds all that the model writes, tool arguments too, to `replies`."""
        import httpx2

        def record(response: httpx2.Response) -> None:
            if response.is_success:
                message = json.loads(response.read())["choices"][0]["message"]
                replies.append(message.get("content") or "")
                replies.extend(
                    it["function"]["arguments"] for it in message.get("tool_calls") or ()
                )

        transport = httpx2.HTTPTransport(uds=self.socket)
        return httpx2.Client(transport=transport, timeout=600, event_hooks={"response": [record]})
