"""What a route may ask for among its parameters."""

from typing import Annotated

from fastapi import Depends, Request

from zasql.api import Connection
from zasql.interfaces.web.access import caller_of
from zasql.interfaces.web.callers import Caller


# Both are async, as FastAPI would give a plain function a thread.
async def _connection(request: Request) -> Connection:
    connection: Connection = request.app.state.connection
    return connection


async def _caller(request: Request) -> Caller:
    return caller_of(request.scope)


Served = Annotated[Connection, Depends(_connection)]
Calling = Annotated[Caller, Depends(_caller)]
