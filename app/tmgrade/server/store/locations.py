"""Reading what `--db` names. No refusal repeats it, since it may hold a password."""

import re
from collections.abc import Collection
from pathlib import Path

from sqlalchemy import URL, exc, make_url

from tmgrade.core.errors import TmgradeError
from tmgrade.core.text.phrasing import quote

_EXPECTED = "Expected postgresql://user@host/name"
# `host=db user=ann`, a URL with a slash missing, and `ann:secret@db/name`.
_NO_FILE_NAME = re.compile(r"[\w\s]+=|(postgres|postgresql|sqlite):(?!//)|[^/:]{2,}:(?!//).*@")


def parse_location(location: str) -> URL:
    """The database that a SQLite file's path, or a `sqlite://` or `postgresql://` URL, names."""
    if _NO_FILE_NAME.match(location):
        raise TmgradeError(
            f"The database looks like a connection string, but is no URL. {_EXPECTED}. "
            "If it is a SQLite file, put ./ before its name."
        )
    try:
        url = make_url(location) if "://" in location else URL.create("sqlite", database=location)
    except (exc.ArgumentError, ValueError):
        raise TmgradeError(f"The database URL cannot be read. {_EXPECTED}.") from None
    if url.get_backend_name() in ("postgresql", "postgres"):
        _refuse_split_password(location, url)
        return url.set(drivername="postgresql")
    if url.get_backend_name() != "sqlite":
        raise TmgradeError(f"tmgrade stores in SQLite or PostgreSQL, not {url.get_backend_name()}.")
    if not url.database or url.database == ":memory:":
        raise TmgradeError("SQLite needs a file: what the service acknowledges must be on disk.")
    refuse_unknown_parameters(url, known=())
    return URL.create("sqlite", database=str(Path(url.database).expanduser().absolute()))


def refuse_unknown_parameters(url: URL, known: Collection[str]) -> None:
    for name in url.query:
        if name not in known:
            raise TmgradeError(f"The database URL has the unknown parameter {quote(name)}. Remove it.")


def _refuse_split_password(location: str, url: URL) -> None:
    # The password ends at its first @, and the rest would be shown as the host, the name or a parameter.
    after = location.partition("@")[2]
    if url.password is not None and "@" in (after.partition("?")[0] if url.database else after):
        raise TmgradeError(
            "The database URL has a second @. Write an @ in the password as %40, or set PGPASSWORD."
        )
