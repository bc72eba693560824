import sqlite3
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from sqlalchemy import text

from commands import as_process
from tmgrade.core.errors import TmgradeError
from tmgrade.server.store import tables
from tmgrade.server.store.database import Database
from tmgrade.server.store.opening import open_database


def test_the_migrations_build_the_tables_that_the_code_uses(db):
    with closing(open_database(db, create=True)) as database, database.read() as conn:
        assert compare_metadata(MigrationContext.configure(conn), tables.metadata) == []


def test_a_database_from_a_newer_release_is_refused_untouched(db):
    with closing(open_database(db, create=True)) as database:
        with database.write() as conn:
            conn.execute(text("UPDATE alembic_version SET version_num = '9999'"))
        result = as_process("serve", "--port", 0, db=db)
        assert (result.returncode, "newer release" in result.stderr) == (2, True)
        with database.read() as conn:
            assert conn.scalar(text("SELECT version_num FROM alembic_version")) == "9999"


def test_another_programs_file_is_refused(tmp_path):
    with closing(sqlite3.connect(tmp_path / "theirs.db")) as theirs:
        theirs.execute("CREATE TABLE invoices (n)")
    (tmp_path / "notes.txt").write_text("Not a database, though long enough to have a header. " * 9)
    with pytest.raises(TmgradeError, match="another program's tables"):
        open_database(str(tmp_path / "theirs.db"), create=True)
    with pytest.raises(TmgradeError, match="not a database"):
        open_database(str(tmp_path / "notes.txt"), create=True)


@pytest.mark.parametrize(
    ("location", "cause"),
    [
        (":memory:", "needs a file"),
        ("mysql://host/db", "not mysql"),
        ("postgresql://u:secret@h:x/db", "cannot be read"),
    ],
)
def test_unusable_locations_are_refused(location, cause):
    with pytest.raises(TmgradeError, match=cause) as caught:
        Database(location)
    assert "secret" not in caught.value.detail


def test_sqlite_commits_reach_the_disk(tmp_path):
    with closing(Database(str(tmp_path / "a.db"))) as database, database.write() as conn:
        pragmas = [
            conn.scalar(text(f"PRAGMA {name}")) for name in ("journal_mode", "synchronous", "foreign_keys")
        ]
    assert pragmas == ["wal", 2, 1]
