"""Opening a database, and migrating it if that is due."""

from sqlalchemy.exc import DBAPIError

from tmgrade.core.errors import TmgradeError, UnavailableError
from tmgrade.server.logs import logger
from tmgrade.server.store.database import NOT_ALLOWED, Database
from tmgrade.server.store.migrations import migrate

_GRANT = " The role must own tmgrade's tables, and needs CREATE on the schema to make them."


def open_database(location: str, *, create: bool) -> Database:
    """A database that is up to date, or a refusal that an operator can act on."""
    db = Database(location)
    if db.is_sqlite and not db.path.exists():
        if not create:
            raise TmgradeError(f"There is no database at {db}. Name it with --db or TMGRADE_DB.")
        db.path.parent.mkdir(parents=True, exist_ok=True)
    try:
        if migrate(db):
            logger.info("Migrated the database.")
    except (TmgradeError, DBAPIError) as error:
        db.close()
        if not isinstance(error, UnavailableError | DBAPIError):
            raise
        cause = str(error.__cause__).partition("\n")[0].rstrip(".")
        advice = _GRANT if error.code == NOT_ALLOWED else ""
        raise TmgradeError(f"Cannot open the database {db}: {cause}.{advice}") from None
    return db
