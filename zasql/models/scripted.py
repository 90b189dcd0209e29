"""A chat model that says what a test tells it to."""

import asyncio
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any
from uuid import uuid4

from langchain_core.language_models import BaseChatModel, LanguageModelInput
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.runnables import Runnable
from pydantic import PrivateAttr

Line = str | AIMessage | Exception
Script = Sequence[Line] | Callable[[list[BaseMessage]], Line]


class ScriptedModel(BaseChatModel):
    """Replies from a list, whose last item repeats, or from a function of the messages.

    A reply is text, a `tool_call`, or an exception to raise. `requests` keeps what was sent.

    >>> model = ScriptedModel(["SELECT 1", "SELECT 2"])
    >>> [model.invoke("Go on.").text for _ in range(3)]
    ['SELECT 1', 'SELECT 2', 'SELECT 2']
    >>> model.prompts[0]
    'Go on.'
    """

    _script: Script = PrivateAttr()
    _delay: float = PrivateAttr()
    _requests: list[list[BaseMessage]] = PrivateAttr(default_factory=list)

    def __init__(self, script: Script, *, delay: float = 0.0, name: str = "scripted"):
        """Each reply takes `delay` seconds."""
        super().__init__(name=name)
        self._script = [script] if isinstance(script, str) else script
        self._delay = delay

    @property
    def requests(self) -> list[list[BaseMessage]]:
        """The messages of each request so far."""
        return self._requests

    @property
    def prompts(self) -> list[str]:
        """Each request so far as one text."""
        return ["\n\n".join(message.text for message in sent) for sent in self._requests]

    @staticmethod
    def tool_call(name: str, arguments: Mapping[str, Any] | str) -> AIMessage:
        """A reply that calls a tool. Text stands for arguments as written, malformed or not."""
        call = {"id": f"call_{uuid4().hex[:12]}", "name": name}
        if isinstance(arguments, str):
            return AIMessage("", invalid_tool_calls=[{**call, "args": arguments}])
        return AIMessage("", tool_calls=[{**call, "args": dict(arguments)}])

    def bind_tools(
        self, tools: Sequence[Any], **options: Any
    ) -> Runnable[LanguageModelInput, AIMessage]:
        return self

    @property
    def _llm_type(self) -> str:
        return "scripted"

    @property
    def _identifying_params(self) -> dict[str, Any]:
        # So that the reply cache does not serve one script's replies for another's.
        return {"script": repr(self._script)}

    def _generate(self, messages: list[BaseMessage], *args: Any, **options: Any) -> ChatResult:
        line = self._next_line(messages)
        time.sleep(self._delay)
        return _say(line)

    async def _agenerate(
        self, messages: list[BaseMessage], *args: Any, **options: Any
    ) -> ChatResult:
        line = self._next_line(messages)
        await asyncio.sleep(self._delay)
        return _say(line)

    def _next_line(self, messages: list[BaseMessage]) -> Line:
        self._requests.append(messages)
        if callable(self._script):
            return self._script(messages)
        return self._script[min(len(self._requests), len(self._script)) - 1]


def _say(line: Line) -> ChatResult:
    if isinstance(line, Exception):
        raise line
    message = AIMessage(line) if isinstance(line, str) else line.model_copy()
    return ChatResult(generations=[ChatGeneration(message=message)])
