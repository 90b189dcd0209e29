"""The graph as `langgraph dev` serves it."""

import asyncio
from dataclasses import dataclass
from functools import lru_cache
from threading import Lock

from zasql.api import Connection, connect
from zasql.graph.ask import build_ask_graph
from zasql.graph.state import Run
from zasql.interfaces.output import to_markdown


@dataclass(frozen=True)
class Context:
    """What a client may choose. Other settings come from `ZASQL_*` variables and `zasql.toml`."""

    database: str = "demo"
    model: str = ""
    preset: str = ""


_connecting = Lock()


@lru_cache(maxsize=8)
def _open(context: Context) -> Connection:
    return connect(context.database, context.model or None, preset=context.preset or None)


def _connection(context: Context) -> Connection:
    with _connecting:
        return _open(context)


async def _start_run(context: Context) -> Run:
    connection = await asyncio.to_thread(_connection, context)
    return Run(await connection.team())


graph = build_ask_graph(Context, _start_run, to_markdown)
