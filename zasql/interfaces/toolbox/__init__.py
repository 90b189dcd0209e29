"""The tools for somebody else's agent, written once for MCP and LangChain.

Listing them loads no heavy library. The database is opened by the first call.
"""

import asyncio
import threading
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError

from zasql.core.errors import InputError
from zasql.core.settings import Settings
from zasql.interfaces.toolbox.outputs import MAX_BYTES, Output
from zasql.interfaces.toolbox.tools import INSTRUCTIONS, TOOLS, Call, MatchValues, Tool

if TYPE_CHECKING:
    from zasql.api import Connection

__all__ = ["INSTRUCTIONS", "Call", "Output", "Tool", "Toolbox"]


class Toolbox:
    """`connect` may block. If it fails, so does that call, and the next one tries again."""

    def __init__(self, connect: Callable[[], "Connection"], settings: Settings):
        self._connect = connect
        self._connecting = threading.Lock()
        self._connection: Connection | None = None
        shows_values = settings.shows_matches
        self.tools = {it.name: it for it in TOOLS if shows_values or it is not MatchValues}

    async def call(self, name: str, arguments: Mapping[str, Any], call: Call) -> Output:
        """Raises a ZasqlError whose message a model may read."""
        tool = self._parse(name, arguments)
        output = await tool.run(self._connection or await asyncio.to_thread(self._open), call)
        if output.size() > MAX_BYTES:
            raise InputError(f"The result would take over {MAX_BYTES:,} bytes. Ask for less.")
        return output

    def _parse(self, name: str, arguments: Mapping[str, Any]) -> Tool:
        if name not in self.tools:
            raise InputError(f"There is no such tool. The tools are {', '.join(self.tools)}.")
        try:
            return self.tools[name].model_validate(arguments)
        except ValidationError as error:
            fault = error.errors()[0]
            place = ".".join(map(str, fault["loc"]))
            raise InputError(f"Argument {place[:100]!r}: {fault['msg']}.") from None

    def _open(self) -> "Connection":
        with self._connecting:
            self._connection = self._connection or self._connect()
            return self._connection
