"""Connections and transactions, on SQLite and PostgreSQL."""

import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sqlalchemy import Connection, Engine, create_engine, exc

from tmgrade.core.errors import TmgradeError, UnavailableError
from tmgrade.server.store.locations import parse_location, refuse_unknown_parameters

if TYPE_CHECKING:
    from psycopg import AsyncConnection

_PATIENCE_SECONDS = 30
# Without these a server that vanishes leaves its clients waiting for many minutes.
_POSTGRES_DEFAULTS = {
    "connect_timeout": "3",
    "keepalives_idle": "5",
    "keepalives_interval": "2",
    "keepalives_count": "3",
    "tcp_user_timeout": "10000",
}
_POSTGRES_OPTIONS: dict[str, Any] = {
    # Behind a pooler such as PgBouncer, the next transaction may get another connection.
    "prepare_threshold": None,
    # A database in SQL_ASCII would otherwise give bytes for text.
    "client_encoding": "utf8",
}
_READ_ONLY_TRANSACTION, _INSUFFICIENT_PRIVILEGE = "25006", "42501"
_WRITE_NOTHING = "UPDATE tokens SET name = name WHERE 1 = 0"
_READ_ONLY = "database-read-only"
NOT_ALLOWED = "database-forbidden"


class Database:
    """`location` is a SQLite file's path, or a `sqlite://` or `postgresql://` URL."""

    def __init__(self, location: str) -> None:
        self.url = parse_location(location)
        self.is_sqlite = self.url.drivername == "sqlite"
        self._engine = self._sqlite_engine() if self.is_sqlite else self._postgres_engine()
        # SQLite has one writer. Queueing for it here is fairer and quicker than its own polling.
        self._writer: AbstractContextManager[object] = threading.Lock() if self.is_sqlite else nullcontext()

    def __str__(self) -> str:
        return str(self.path) if self.is_sqlite else self.url.set(query={}).render_as_string()

    @property
    def path(self) -> Path:
        return Path(self.url.database or "")

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """One consistent snapshot."""
        with self.connect() as conn, conn.begin():
            conn.exec_driver_sql("BEGIN" if self.is_sqlite else "BEGIN ISOLATION LEVEL REPEATABLE READ")
            yield conn

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """One transaction, on disk when the block ends. Changes to a run lock its row first."""
        with self._writer, self.connect() as conn, conn.begin():
            conn.exec_driver_sql(
                "BEGIN IMMEDIATE" if self.is_sqlite else "BEGIN ISOLATION LEVEL READ COMMITTED"
            )
            yield conn

    @contextmanager
    def connect(self) -> Iterator[Connection]:
        """A connection outside any transaction. A failure of the database becomes `UnavailableError`."""
        try:
            with self._engine.connect() as conn:
                yield conn
        except exc.TimeoutError as error:
            raise _unavailable(error) from error
        except exc.DBAPIError as error:
            if not _is_the_databases_fault(error):
                raise
            refusal = _unavailable(error.orig)
            if refusal.code == _READ_ONLY:
                # A connection stays read-only after the database no longer is, or stays on a former primary.
                self._engine.dispose()
            raise refusal from error.orig

    def check_writable(self) -> None:
        """Raises `UnavailableError` if a write would. It changes nothing, and waits for no other writer."""
        if not self.is_sqlite:
            with self.connect() as conn:
                conn.exec_driver_sql(_WRITE_NOTHING)
            return
        try:
            with closing(self.open_sqlite(timeout=0)) as own:
                own.execute(_WRITE_NOTHING)
        except sqlite3.Error as error:
            if not _state(error).startswith("SQLITE_BUSY"):
                raise _unavailable(error) from error

    def close(self) -> None:
        self._engine.dispose()

    def open_sqlite(self, timeout: float = _PATIENCE_SECONDS) -> sqlite3.Connection:
        conn = sqlite3.connect(self.path, timeout=timeout, isolation_level=None, check_same_thread=False)
        try:
            _use_wal(conn, timeout)
            conn.executescript(
                "PRAGMA synchronous=FULL; PRAGMA foreign_keys=ON; PRAGMA journal_size_limit=67108864"
            )
        except sqlite3.Error:
            conn.close()
            raise
        return conn

    async def open_postgres(self) -> "AsyncConnection":
        """A connection outside the pool, for the event loop."""
        from psycopg import AsyncConnection

        _, given = self._engine.dialect.create_connect_args(self._engine.url)
        return await AsyncConnection.connect(autocommit=True, **{**given, **_POSTGRES_OPTIONS})

    def _sqlite_engine(self) -> Engine:
        # Last in, first out keeps few connections, and so few page caches, in use.
        return create_engine(
            self.url,
            creator=self.open_sqlite,
            hide_parameters=True,
            pool_size=8,
            max_overflow=-1,
            pool_use_lifo=True,
        )

    def _postgres_engine(self) -> Engine:
        if find_spec("psycopg") is None:
            raise TmgradeError(
                "PostgreSQL needs the `postgres` extra: pip install '.[postgres]' in a checkout."
            )
        from psycopg.pq import Conninfo

        refuse_unknown_parameters(self.url, {option.keyword.decode() for option in Conninfo.get_defaults()})
        return create_engine(
            self.url.set(drivername="postgresql+psycopg", query=_POSTGRES_DEFAULTS | dict(self.url.query)),
            hide_parameters=True,
            connect_args=_POSTGRES_OPTIONS,
            isolation_level="AUTOCOMMIT",  # as on SQLite, `read` and `write` say BEGIN themselves
            pool_size=10,
            max_overflow=5,
            pool_timeout=_PATIENCE_SECONDS,
        )


def _use_wal(conn: sqlite3.Connection, timeout: float) -> None:
    # Switching a new file to WAL fails at once, whatever the timeout, while another process does the same.
    deadline = time.monotonic() + timeout
    while True:
        try:
            conn.execute("PRAGMA journal_mode=WAL")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)


def _state(cause: BaseException | None) -> str:
    return getattr(cause, "sqlite_errorname", None) or getattr(cause, "sqlstate", None) or ""


def _is_the_databases_fault(error: exc.DBAPIError) -> bool:
    return (
        isinstance(error, exc.OperationalError | exc.InterfaceError)
        or error.connection_invalidated
        or type(error) is exc.DatabaseError  # the bare class is SQLite's "not a database"
        or _state(error.orig) in (_READ_ONLY_TRANSACTION, _INSUFFICIENT_PRIVILEGE)
    )


def _unavailable(cause: BaseException | None) -> UnavailableError:
    state = _state(cause)
    if state == _READ_ONLY_TRANSACTION or state.startswith("SQLITE_READONLY"):
        return UnavailableError("The database is read-only, so nothing can be stored.", code=_READ_ONLY)
    if state == _INSUFFICIENT_PRIVILEGE:
        return UnavailableError("The service's database role lacks a privilege.", code=NOT_ALLOWED)
    if state in ("SQLITE_FULL", "53100"):
        return UnavailableError("The database's disk is full, so nothing was stored.", code="storage-full")
    if state.startswith("SQLITE_IOERR"):
        return UnavailableError(
            "The database's disk is full or failing. It is safe to retry.", code="storage-full"
        )
    return UnavailableError(
        "The database is not available. It is safe to retry.", code="database-unavailable"
    )
