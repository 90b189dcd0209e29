"""The toolbox as LangChain tools."""

from typing import Any

from langchain_core.tools import BaseTool, StructuredTool, ToolException

from zasql.api import Connection
from zasql.core.errors import ZasqlError
from zasql.core.loop import wait_for
from zasql.interfaces.toolbox import Call, Tool, Toolbox


def langchain_tools(
    connection: Connection, *, owner: str = "", trusted: bool = False
) -> list[BaseTool]:
    """Tools for an agent, sync and async. Only `ask` needs the connection's chat model.

    Threads belong to `owner`. With `trusted`, feedback is the word of the database's owner.
    """
    toolbox, call = Toolbox(lambda: connection, connection.settings), Call(owner, trusted)

    def adapted(tool: type[Tool]) -> BaseTool:
        async def run(**arguments: Any) -> str:
            try:
                return (await toolbox.call(tool.name, arguments, call)).model_dump_json()
            except ZasqlError as error:
                raise ToolException(str(error)) from error

        return StructuredTool(
            name=tool.name,
            description=tool.description(),
            args_schema=tool.arguments_schema(),
            func=lambda **arguments: wait_for(run(**arguments)),
            coroutine=run,
            handle_tool_error=True,
        )

    return list(map(adapted, toolbox.tools.values()))
