"""A connection for the database's owner, whose conversations may also learn rules."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

from zasql.agents.distiller.study import Study
from zasql.api import Connection, connect
from zasql.core.loop import wait_for
from zasql.learning.learner import Learner

Teachable = tuple[Connection, Callable[[], Study]]


@contextmanager
def teachable(database: str, settings: Mapping[str, Any]) -> Iterator[Teachable]:
    """The Distiller is assembled when it is first needed, on the connection's own models."""
    with ExitStack() as stack:
        connection = stack.enter_context(connect(database, **settings))

        @cache
        def learner() -> Learner:
            arguments = {**settings, "model": wait_for(connection.team()).panel}
            return stack.enter_context(Learner(database, **arguments))

        yield connection, lambda: learner().study()
