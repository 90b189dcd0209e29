"""Lets a model call tools, for a bounded number of turns."""

import asyncio
import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from pydantic import TypeAdapter, ValidationError

from zasql.core.errors import InputError
from zasql.core.usage import Budget
from zasql.models.chat import Message, Request, ToolCall
from zasql.models.model import ChatModel

Tool = Callable[..., str]

_MOST_TURNS = 5
_MOST_CALLS_A_TURN = 8
_RESULT_CHARACTERS = 6000


async def use_tools(model: ChatModel, prompt: str, tools: Sequence[Tool], budget: Budget) -> None:
    """Ends when the model stops calling tools, only repeats itself, or runs out of turns."""
    adapters = {tool.__name__: _adapter(tool) for tool in tools}
    specifications = tuple(_specification(tool, adapters[tool.__name__]) for tool in tools)
    messages = [Message("user", prompt)]
    made: set[tuple[str, str]] = set()
    for _ in range(_MOST_TURNS):
        reply = await model.reply(Request(tuple(messages), tools=specifications), budget)
        calls = reply.tool_calls[:_MOST_CALLS_A_TURN]
        asked = {(call.name, call.arguments) for call in calls}
        if asked <= made:
            return
        made |= asked
        messages.append(Message("assistant", reply.text, calls))
        for call in calls:
            result = await asyncio.to_thread(_call, call, adapters)
            messages.append(Message("tool", result[:_RESULT_CHARACTERS], tool_call_id=call.id))


def _adapter(tool: Any) -> TypeAdapter[str]:
    """Validating arguments with it calls the tool."""
    return TypeAdapter(tool)


def _specification(tool: Tool, adapter: TypeAdapter[str]) -> dict[str, Any]:
    function = {
        "name": tool.__name__,
        "description": inspect.getdoc(tool),
        "parameters": adapter.json_schema(),
    }
    return {"type": "function", "function": function}


def _call(call: ToolCall, adapters: Mapping[str, TypeAdapter[str]]) -> str:
    """A bad call gets an error that the model can act on."""
    if call.name not in adapters:
        return f"Error: there is no such tool. The tools are {', '.join(adapters)}."
    try:
        return adapters[call.name].validate_json(call.arguments)
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, it['loc']))} {it['msg']}".strip() for it in error.errors())
        return f"Error in the arguments: {'; '.join(faults)}."
    except InputError as error:
        return f"Error: {error}"
