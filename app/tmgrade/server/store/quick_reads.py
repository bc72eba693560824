"""One-row reads for the event loop: what every poll and every token check costs."""

import asyncio
import sqlite3
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING, Any

from sqlalchemy import text

from tmgrade.core.errors import UnavailableError
from tmgrade.server.store.database import Database

if TYPE_CHECKING:
    from psycopg import AsyncConnection

Row = tuple[Any, ...] | None
Query = tuple[str, str]

_RUN_TAG = "SELECT tag FROM runs WHERE name = :key"
_PREDICTION_TAG = (
    "SELECT p.tag || r.generation FROM predictions p JOIN runs r ON r.seq = p.run_seq WHERE p.id = :key"
)
_TOKEN = (
    "SELECT name, scopes, reviewer_id, judge FROM tokens WHERE secret_sha256 = :key AND revoked_at IS NULL"
)
_ANY_TOKEN = "SELECT 1 FROM tokens WHERE id <> :key LIMIT 1"
_compiled = cache(text)


class QuickReads:
    """Reads of one row on the event loop.

    Nothing is cached: each answer comes from a query that started after it was asked for.
    """

    def __init__(self, db: Database) -> None:
        self._db = db
        self._sqlite: sqlite3.Connection | None = None
        self._postgres: AsyncConnection | None = None
        self._postgres_turn = asyncio.Lock()
        self._running: dict[Query, asyncio.Task[Row]] = {}
        self._next: dict[Query, asyncio.Task[Row]] = {}

    async def run_tag(self, name: str) -> str | None:
        return row[0] if (row := await self._row(_RUN_TAG, name)) else None

    async def prediction_tag(self, prediction_id: str) -> str | None:
        return row[0] if (row := await self._row(_PREDICTION_TAG, prediction_id)) else None

    async def token(self, secret_sha256: str) -> Row:
        """The name, scopes, reviewer id and judge of a live token."""
        return await self._row(_TOKEN, secret_sha256)

    async def any_token(self) -> bool:
        """Whether a token was ever made. Revoking the last one does not open the service."""
        return await self._row(_ANY_TOKEN, "") is not None

    def close(self) -> None:
        if self._sqlite:
            self._sqlite.close()
        self._drop_postgres()

    async def _row(self, sql: str, key: str) -> Row:
        # Everyone who asks the same before the next query starts shares that query.
        query = sql, key
        if query not in self._next:
            self._next[query] = asyncio.create_task(self._in_turn(query))
        return await asyncio.shield(self._next[query])

    async def _in_turn(self, query: Query) -> Row:
        if query in self._running:
            await asyncio.wait([self._running[query]])
        self._running[query] = self._next.pop(query)
        try:
            if self._db.is_sqlite:
                with suppress(sqlite3.Error):
                    return self._from_sqlite(*query)
            elif (rows := await self._from_postgres(*query)) is not None:
                return next(iter(rows), None)
            # The pool's way is slower, but waits its turn and words a failure.
            return await asyncio.to_thread(self._fetch, *query)
        finally:
            del self._running[query]

    def _from_sqlite(self, sql: str, key: str) -> Row:
        # A WAL reader waits for no writer, and takes less time than a hop to a thread.
        self._sqlite = self._sqlite or self._db.open_sqlite(timeout=0)
        return next(iter(self._sqlite.execute(sql, {"key": key}).fetchall()), None)

    async def _from_postgres(self, sql: str, key: str) -> list[tuple[Any, ...]] | None:
        """Run a query on a connection of our own, which spares a hop to a thread. None if it fails."""
        from psycopg import Error

        async with self._postgres_turn:
            try:
                if self._postgres is None or self._postgres.closed:
                    self._postgres = await self._db.open_postgres()
                cursor = await self._postgres.execute(sql.replace(":key", "%s").encode(), [key])
                return await cursor.fetchall()
            except Error:
                self._drop_postgres()
                return None

    def _drop_postgres(self) -> None:
        if self._postgres:
            self._postgres.pgconn.finish()
        self._postgres = None

    def _fetch(self, sql: str, key: str) -> Row:
        # Every request starts with such a read. After a restart of the database the first try finds its
        # connection dead, which renews the whole pool for less than a ping before every query would cost.
        with suppress(UnavailableError):
            return self._fetch_once(sql, key)
        return self._fetch_once(sql, key)

    def _fetch_once(self, sql: str, key: str) -> Row:
        with self._db.connect() as conn:
            row = conn.execute(_compiled(sql), {"key": key}).first()
        return tuple(row) if row else None
