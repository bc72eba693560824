"""Databases as operators really have them: pooled, read-only, misnamed or somebody else's."""

import secrets
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from sqlalchemy import inspect, make_url

from middlemen import pgbouncer
from servers import Server
from support import GOLD_DIR, prediction
from tmgrade.core.errors import TmgradeError, UnavailableError
from tmgrade.server.store.database import Database
from tmgrade.server.store.opening import open_database


def execute(location, *statements):
    with closing(Database(location)) as db, db.connect() as conn:
        for statement in statements:
            conn.exec_driver_sql(statement)


def refusal(location):
    with pytest.raises(TmgradeError) as caught:
        open_database(location, create=True)
    assert "\n" not in caught.value.detail
    return caught.value.detail


def test_every_request_succeeds_through_pgbouncer_in_transaction_mode(postgres, tmp_path):
    with pgbouncer(postgres) as pooled, Server(tmp_path, db=pooled, gold=GOLD_DIR, graders=0) as server:

        def post_and_poll(n):
            stored = server.http.post(f"/v1/runs/r{n % 4}/predictions", json=prediction() | {"n": n})
            polls = [server.http.get(path) for path in (f"/v1/runs/r{n % 4}/report", "/readyz")]
            return [reply.status_code for reply in (stored, *polls)]

        with ThreadPoolExecutor(8) as pool:
            assert list(pool.map(post_and_poll, range(40))) == [[201, 200, 200]] * 40


def test_a_read_only_database_is_a_503_fails_readiness_and_recovers(postgres, tmp_path):
    name = make_url(postgres).database
    with Server(tmp_path, db=postgres, gold=GOLD_DIR, graders=0) as server:
        server.http.put("/v1/runs/before").raise_for_status()
        execute(
            postgres,
            f"ALTER DATABASE {name} SET default_transaction_read_only = on",
            "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity"
            " WHERE datname = current_database() AND pid <> pg_backend_pid()",
        )
        for reply in (server.http.put("/v1/runs/during"), server.http.get("/readyz")):
            assert (reply.status_code, reply.json()["code"]) == (503, "database-read-only")
            assert reply.headers["Retry-After"]
        assert server.http.get("/v1/runs/before/report").status_code == 200

        execute(
            postgres,
            "SET default_transaction_read_only = off",
            f"ALTER DATABASE {name} RESET default_transaction_read_only",
        )
        server.http.get("/readyz")  # may meet a connection that the report opened, which is still read-only
        assert server.http.get("/readyz").status_code == 200
        assert server.http.put("/v1/runs/after").status_code == 201


def test_a_sqlite_file_is_ready_while_it_is_written_but_not_while_it_is_read_only(tmp_path):
    def set_write_version(version):  # SQLite only reads a later version; a file's mode would not stop root
        with db.path.open("r+b") as file:
            file.seek(18)
            file.write(bytes([version]))

    with closing(open_database(str(tmp_path / "tmgrade.db"), create=True)) as db, db.write():
        db.check_writable()
    set_write_version(3)
    with pytest.raises(UnavailableError, match="read-only"):
        db.check_writable()
    set_write_version(2)
    db.check_writable()


@pytest.mark.parametrize(
    ("location", "cause"),
    [
        ("host=127.0.0.1 user=ann password=hunter2", "is no URL"),
        ("password = 'hunter2://' dbname = tm", "is no URL"),
        ("Host=127.0.0.1;Password=hunter2", "is no URL"),
        ("ann:hunter2@127.0.0.1/tm", "is no URL"),
        ("postgresql:/ann:hunter2@127.0.0.1/tm", "is no URL"),
        ("jdbc:postgresql://127.0.0.1/tm?password=hunter2", "cannot be read"),
        ("postgresql://ann:a@hunter2@127.0.0.1/tm", "%40"),
        ("postgresql://ann:a@hunter2/b@127.0.0.1/tm", "%40"),
        ("postgresql://ann:a@hunter2?b=c@127.0.0.1/tm", "%40"),
        ("postgresql://ann:a@hunter2?b@127.0.0.1/tm", "%40"),
        ("postgresql://ann:a@b:hunter2@127.0.0.1/tm", "cannot be read"),
        ("postgresql://ann:hunter2@127.0.0.1/tm?pgbouncer=true", "unknown parameter 'pgbouncer'"),
        ("sqlite:///tm.db?mode=ro", "unknown parameter 'mode'"),
    ],
)
def test_a_misnamed_database_is_refused_before_it_is_opened_and_keeps_its_password(location, cause):
    with pytest.raises(TmgradeError) as caught:
        Database(location)
    assert cause in caught.value.detail
    assert "hunter2" not in caught.value.detail


@pytest.mark.parametrize("name", ["./a=b.db", "data/env=prod/tm.db", "ann@home.db", "12:30.db"])
def test_an_unusual_file_name_is_still_a_file(name):
    assert Database(name).is_sqlite


def test_a_parameter_with_a_bad_value_is_one_line(postgres):
    assert "connect_timeout" in refusal(f"{postgres}?connect_timeout=soon")


def test_a_database_with_no_encoding_of_its_own_keeps_text(postgres):
    name = f"ascii_{secrets.token_hex(4)}"
    execute(postgres, f"CREATE DATABASE {name} ENCODING 'SQL_ASCII' LOCALE 'C' TEMPLATE template0")
    location = make_url(postgres).set(database=name).render_as_string(hide_password=False)
    try:
        with closing(open_database(location, create=True)) as db, db.read() as conn:
            assert conn.exec_driver_sql("SELECT %s", ("café",)).scalar() == "café"
    finally:
        execute(postgres, f"DROP DATABASE {name} WITH (FORCE)")


def test_a_role_that_may_not_create_tables_is_told_so(postgres):
    role = f"guest_{secrets.token_hex(4)}"
    execute(
        postgres, f"CREATE ROLE {role} LOGIN PASSWORD 'a@b'", "REVOKE CREATE ON SCHEMA public FROM PUBLIC"
    )
    try:
        as_guest = make_url(postgres).set(username=role, password="a@b").render_as_string(hide_password=False)
        assert "needs CREATE on the schema" in refusal(as_guest)
    finally:
        execute(postgres, f"DROP ROLE {role}")


@pytest.mark.parametrize("revision", [None, "0001", "ae1027a6acf"])
def test_another_programs_database_is_refused_and_left_alone(db, revision):
    execute(db, "CREATE TABLE runs (id integer)")
    if revision:
        execute(db, f"CREATE TABLE alembic_version AS SELECT '{revision}' AS version_num")
    assert "another program's tables" in refusal(db)
    with closing(Database(db)) as left, left.read() as conn:
        assert set(inspect(conn).get_table_names()) - {"alembic_version"} == {"runs"}
