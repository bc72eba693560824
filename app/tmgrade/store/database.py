"""Connections and transactions, on SQLite and PostgreSQL."""

import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from importlib.util import find_spec
from pathlib import Path

from sqlalchemy import URL, Connection, Engine, create_engine, exc, make_url

from tmgrade.errors import TmgradeError, UnavailableError

_PATIENCE_SECONDS = 30
# Without these a server that vanishes leaves its clients waiting for many minutes.
_POSTGRES_DEFAULTS = {
    "connect_timeout": "3",
    "keepalives_idle": "5",
    "keepalives_interval": "2",
    "keepalives_count": "3",
    "tcp_user_timeout": "10000",
}


class Database:
    """`location` is a SQLite file's path, or a `sqlite://` or `postgresql://` URL."""

    def __init__(self, location: str) -> None:
        self.url = _parse(location)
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
            failed = (
                isinstance(error, exc.OperationalError | exc.InterfaceError) or error.connection_invalidated
            )
            if failed or type(error) is exc.DatabaseError:  # the bare class is SQLite's "not a database"
                raise _unavailable(error.orig) from error.orig
            raise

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
        return create_engine(
            self.url.set(drivername="postgresql+psycopg", query=_POSTGRES_DEFAULTS | dict(self.url.query)),
            hide_parameters=True,
            isolation_level="AUTOCOMMIT",  # as on SQLite, `read` and `write` say BEGIN themselves
            pool_size=10,
            max_overflow=5,
            pool_timeout=_PATIENCE_SECONDS,
        )


def _parse(location: str) -> URL:
    try:
        url = make_url(location) if "://" in location else URL.create("sqlite", database=location)
    except (exc.ArgumentError, ValueError):
        raise TmgradeError("The database URL cannot be read. Expected postgresql://user@host/name.") from None
    if url.get_backend_name() in ("postgresql", "postgres"):
        return url.set(drivername="postgresql")
    if url.get_backend_name() != "sqlite":
        raise TmgradeError(f"tmgrade stores in SQLite or PostgreSQL, not {url.get_backend_name()}.")
    if not url.database or url.database == ":memory:":
        raise TmgradeError("SQLite needs a file: what the service acknowledges must be on disk.")
    return URL.create("sqlite", database=str(Path(url.database).expanduser().absolute()))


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


def _unavailable(cause: BaseException | None) -> UnavailableError:
    state = getattr(cause, "sqlite_errorname", None) or getattr(cause, "sqlstate", None) or ""
    if state in ("SQLITE_FULL", "53100"):
        return UnavailableError("The database's disk is full, so nothing was stored.", code="storage-full")
    if state.startswith("SQLITE_IOERR"):
        return UnavailableError(
            "The database's disk is full or failing. It is safe to retry.", code="storage-full"
        )
    return UnavailableError(
        "The database is not available. It is safe to retry.", code="database-unavailable"
    )
