"""A model behind an OpenAI-compatible API, found through the usual environment variables."""

import asyncio
import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from pydantic import SecretStr

from zasql.core.errors import ModelError
from zasql.models.profiles import served_profile
from zasql.models.served.endpoint import LangChainEndpoint
from zasql.models.served.failures import Failure

if TYPE_CHECKING:
    from langchain_openai import ChatOpenAI

_OPENAI = "https://api.openai.com/v1"
_CONNECT_SECONDS = 5.0


class HostedEndpoint(LangChainEndpoint):
    _model: "ChatOpenAI | None" = None

    def __init__(self, name: str, seconds: float):
        # OPENAI_API_BASE is LangChain's name. Overlooking it would send a local job to OpenAI.
        self._url = _variable("OPENAI_BASE_URL") or _variable("OPENAI_API_BASE") or _OPENAI
        self._key = _variable("OPENAI_API_KEY")
        super().__init__(name, served_profile(name, self._url), origin=self._url, seconds=seconds)

    async def start(self) -> None:
        if not _is_http(self._url):
            raise ModelError("OPENAI_BASE_URL must be an address like http://localhost:11434/v1.")
        if not self._key and self._url.startswith(_OPENAI):
            raise ModelError(
                f"{self.name} needs a key: set OPENAI_API_KEY. "
                "For a server of your own, set OPENAI_BASE_URL."
            )
        if not (self._key.isascii() and self._key.isprintable()):
            raise ModelError("OPENAI_API_KEY holds a character that no key has; copy it again.")
        self._model = await asyncio.to_thread(self._open)
        self._copies: dict[str, ChatOpenAI] = {}

    async def close(self) -> None:
        if self._model:
            self._model.root_client.close()
            await self._model.root_async_client.close()

    def _open(self) -> "ChatOpenAI":
        import openai

        from zasql.models.served.client import TolerantChatOpenAI

        return TolerantChatOpenAI(
            model=self.name,
            base_url=self._url,
            api_key=SecretStr(self._key or "none"),  # The client wants one; local servers do not.
            timeout=openai.Timeout(None, connect=_CONNECT_SECONDS),
            max_retries=0,
            use_responses_api=False,
        )

    def _configured(self, parameters: Mapping[str, Any]) -> "ChatOpenAI":
        assert self._model, "start() comes first"
        # Kept, as LangChain takes a millisecond to describe each copy that it has not seen.
        if (key := repr(parameters)) not in self._copies:
            # As the body, where ChatOpenAI neither renames nor drops them.
            changes = {"temperature": None, "extra_body": dict(parameters)}
            self._copies[key] = self._model.model_copy(update=changes)
        return self._copies[key]

    def _token_caps(self) -> Iterable[str]:
        return self.profile.token_cap, "max_completion_tokens", "max_tokens"

    def _secrets(self) -> Iterable[str]:
        return self._key, urlsplit(self._url).password or ""

    def _explain(self, failure: Failure) -> str:
        parts = urlsplit(self._url)
        place = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
        match failure.kind:
            case "key" if self._key:
                return f"{place} rejected the key in OPENAI_API_KEY."
            case "key":
                return f"{place} needs a key: set OPENAI_API_KEY."
            case "not_found":
                hint = "" if parts.path.strip("/") else " Most servers' addresses end in /v1."
                return f"{place} has no model named {self.name}: {failure.detail}.{hint}"
            case "unreachable" | "no_route":
                return f"Cannot reach {place}: {failure.detail}."
            case _:
                return super()._explain(failure)


def _variable(name: str) -> str:
    return os.environ.get(name, "").strip()


def _is_http(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
