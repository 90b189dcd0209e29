"""The health check, which anybody may call."""

import asyncio
import time
from typing import Literal

from fastapi import Response
from pydantic import BaseModel

from zasql.core.errors import ZasqlError
from zasql.database.database import Database

_FRESH_SECONDS = 1
_PATIENCE_SECONDS = 0.5


class Health(BaseModel):
    status: Literal["ok", "unavailable"]


class HealthCheck:
    """However many ask, the database gets one query at a time, and at most one a second."""

    def __init__(self, database: Database):
        self._database = database
        self._probe: asyncio.Task[None] | None = None
        self._stale_at = 0.0
        self._is_up = True

    async def health(self, response: Response) -> Health:
        """Status 503 while the database cannot be reached. A busy one counts as before."""
        if self._probe is None or (self._probe.done() and time.monotonic() > self._stale_at):
            self._probe = asyncio.create_task(asyncio.to_thread(self._try_database))
        await asyncio.wait([self._probe], timeout=_PATIENCE_SECONDS)
        response.status_code = 200 if self._is_up else 503
        return Health(status="ok" if self._is_up else "unavailable")

    def _try_database(self) -> None:
        try:
            self._database.run("SELECT 1")
            self._is_up = True
        except ZasqlError:
            self._is_up = False
        self._stale_at = time.monotonic() + _FRESH_SECONDS
