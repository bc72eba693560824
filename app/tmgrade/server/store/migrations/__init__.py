"""Bringing a database up to this release."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import func, inspect, select

from tmgrade.core.errors import TmgradeError
from tmgrade.core.text.phrasing import quote
from tmgrade.server.store.database import Database
from tmgrade.server.store.verdicts import recount_every_run

_LOCK = int.from_bytes(b"tmgrade")
# Other programs have an `alembic_version` too, and `runs` or `tokens`.
_TELLING_TABLES = {"gold_overrides", "past_generations", "run_systems"}


def migrate(db: Database, target: str = "head") -> bool:
    """Apply what is due, in one transaction that replicas take in turn. Whether anything was due."""
    config = Config()
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    scripts = ScriptDirectory.from_config(config)
    with db.write() as conn:
        if not db.is_sqlite:
            conn.execute(select(func.pg_advisory_xact_lock(_LOCK)))
        if (tables := set(inspect(conn).get_table_names())) and not tables & _TELLING_TABLES:
            raise TmgradeError(
                f"{db} holds another program's tables, such as {quote(min(tables))}. "
                "Give tmgrade a database of its own. Nothing was changed."
            )
        current = MigrationContext.configure(conn).get_current_revision()
        if current == scripts.get_current_head():
            return False
        if current and current not in {script.revision for script in scripts.walk_revisions()}:
            raise TmgradeError(
                f"The database has format {current}, from a newer release; this one reads up to "
                f"{scripts.get_current_head()}. Upgrade tmgrade. Nothing was changed.",
                code="newer-database",
            )
        config.attributes["connection"] = conn
        command.upgrade(config, target)
        if target == "head":
            recount_every_run(conn)
    return True
