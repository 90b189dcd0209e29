"""Storage in a PostgreSQL database, which any number of replicas and databases may share."""

import asyncio
import weakref
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from functools import cached_property
from typing import Any

from sqlalchemy import Engine, create_engine

from zasql.core.settings import Settings
from zasql.database.database import Database
from zasql.database.engines.server import CONNECT_SECONDS, ServerEngine
from zasql.database.location import engine_for
from zasql.memory.storage.base import WAIT_SECONDS, Saver, Storage

# For the log, and as many again for the checkpointer.
CONNECTIONS = 5


class ServerStorage(Storage):
    _begin = (
        # A replica that is cut off while it writes must not hold up the others for ever.
        f"SET LOCAL idle_in_transaction_session_timeout = '{WAIT_SECONDS}s'",
        "SELECT pg_advisory_xact_lock(hashtext('zasql ' || :scope))",
    )

    def __init__(self, url: str, scope: str, settings: Settings):
        server = engine_for(url, settings)
        assert isinstance(server, ServerEngine)
        super().__init__(server.label, scope)
        self._url = url
        self._settings = settings
        self._server = server
        fixed = {"prepare_threshold": None, "client_encoding": "utf8", "context": None}
        self._arguments = {"application_name": "zasql storage", **server.arguments, **fixed}

    @asynccontextmanager
    async def checkpointer(self) -> AsyncIterator[Saver]:
        from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver
        from psycopg import AsyncConnection, OperationalError
        from psycopg_pool import AsyncConnectionPool

        arguments: dict[str, Any] = self._arguments | {"autocommit": True}
        with self.explaining():
            first: AsyncConnection[Any] = await AsyncConnection.connect(**arguments)
            async with first:
                # Polled, as the set-up builds indexes that wait for every statement under way.
                lock = "SELECT 1 WHERE pg_try_advisory_lock(hashtext('zasql checkpoints'))"
                while not (await first.execute(lock)).rowcount:  # noqa: ASYNC110
                    await asyncio.sleep(0.05)
                await AsyncPostgresSaver(first).setup()

        async def check(connection: AsyncConnection[Any]) -> None:
            try:
                await pool.check_connection(connection)
            except OperationalError:
                await pool.drain()  # after a restart, the others are dead as well
                raise

        pool: AsyncConnectionPool[AsyncConnection[Any]] = AsyncConnectionPool(
            kwargs=arguments,
            min_size=1,
            max_size=CONNECTIONS,
            check=check,
            timeout=CONNECT_SECONDS,
            reconnect_timeout=CONNECT_SECONDS,
            open=False,
        )
        async with pool:
            yield AsyncPostgresSaver(pool)

    async def drop_old_checkpoints(self, saver: Saver, thread: str) -> None:
        await saver.aprune([thread], strategy="keep_latest")

    def scrub(self) -> None:
        """That is for the server's vacuum."""

    def is_in(self, database: Database) -> bool:
        if database.dialect != "postgres":
            return False
        with closing(Database(self._url, self._settings)) as ours:
            return ours.identity == database.identity

    @property
    def _driver_errors(self) -> tuple[type[Exception], ...]:
        from psycopg import Error
        from sqlalchemy.exc import TimeoutError

        return Error, TimeoutError, UnicodeError

    @cached_property
    def _engine(self) -> Engine:
        engine = create_engine(
            f"{self._server.driver}://",
            connect_args=self._arguments,
            pool_pre_ping=True,
            pool_size=CONNECTIONS,
            max_overflow=0,
        )
        weakref.finalize(self, engine.dispose)
        return engine

    def _one_line(self, reason: object) -> str:
        return self._server.one_line(reason)
