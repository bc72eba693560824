"""Copying a SQLite database while it is in use."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from tmgrade.core.errors import TmgradeError
from tmgrade.server.store.database import Database


def back_up(db: Database, target: Path) -> None:
    """Write one snapshot to `target`, which appears whole and checked, or not at all."""
    if not db.is_sqlite:
        raise TmgradeError("`backup` is for SQLite. Back PostgreSQL up with pg_dump.")
    if not db.path.exists():
        raise TmgradeError(f"There is no database at {db}. Name it with --db or TMGRADE_DB.")
    if target.exists():
        raise TmgradeError(f"{target} exists. Choose a new name; a backup never overwrites.")
    if not target.parent.is_dir():
        raise TmgradeError(f"There is no folder {target.parent}.")
    with TemporaryDirectory(dir=target.parent, prefix=".backup-") as scratch:
        draft = Path(scratch) / target.name
        try:
            with closing(db.open_sqlite()) as source:
                source.execute("VACUUM INTO ?", [str(draft)])
            with closing(sqlite3.connect(draft)) as copy:
                (state,) = copy.execute("PRAGMA quick_check(1)").fetchone()
        except sqlite3.Error as error:
            raise TmgradeError(f"{db} could not be copied to {target}: {error}.") from None
        if state != "ok":
            raise TmgradeError(f"The copy of {db} is damaged: {state}.")
        with draft.open("r+b") as written:
            os.fsync(written.fileno())
        draft.rename(target)
