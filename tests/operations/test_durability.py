"""Whatever was acknowledged is there, whatever happens next."""

import json
import os
import socket
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import pytest
from sqlalchemy import func, select, text

from servers import ServerProcess, wait_until
from support import GOLD, GOLD_DIR, OVERALL, prediction
from tmgrade.server.store import tables
from tmgrade.server.store.database import Database

pytestmark = pytest.mark.slow

TRIALS = 400


class Load:
    """Posts a prediction and a review of it for each trial, and remembers every reply."""

    def __init__(self, server, padding=0):
        self.http = server.http
        self.padding = padding
        self.stored, self.reviewed, self.refusals = {}, [], []
        spec = {"systems": ["helpdesk"], "formats": ["mermaid"], "trials": TRIALS}
        self.http.put("/v1/runs/load", json=spec).raise_for_status()

    def send(self, trial):
        body = json.dumps(prediction() | {"trial": trial, "padding": os.urandom(self.padding).hex()})
        with suppress(httpx.TransportError):
            reply = self.http.post(f"/v1/runs/load/predictions?trial={trial}", content=body)
            if reply.is_success:
                location = reply.headers["Location"]
                self.stored[location] = body
                reply = self.http.put(f"{location}/reviews/r1", json=OVERALL)
                if reply.is_success:
                    self.reviewed.append(location)
            if not reply.is_success:
                self.refusals.append(reply)

    @contextmanager
    def running(self):
        with ThreadPoolExecutor(8) as pool:
            for trial in range(1, TRIALS + 1):
                pool.submit(self.send, trial)
            try:
                wait_until(lambda: len(self.reviewed) >= 20)
                yield
            finally:
                pool.shutdown(cancel_futures=True)

    def assert_kept_by(self, server, stored=None, reviewed=None):
        for location, body in (stored or self.stored).items():
            assert server.http.get(f"{location}/document").text == body
        for location in reviewed or self.reviewed:
            assert server.http.get(location).json()["sme"]["reviewers"] == ["r1"]
        listed = server.http.get("/v1/runs/load/predictions?limit=500&current=true").json()["items"]
        assert server.http.get("/v1/runs/load/report").json()["slots"]["graded"] == len(listed)


def test_a_kill_under_load_loses_nothing_that_was_acknowledged(db, tmp_path):
    with ServerProcess(tmp_path, gold=GOLD_DIR, db=db) as server:
        load = Load(server)
        with load.running():
            server.kill()
        load.assert_kept_by(server.start())
        assert not load.refusals
        assert len(load.stored) < TRIALS
    if "://" not in db:
        with closing(sqlite3.connect(db)) as conn:
            assert conn.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def test_a_regrade_that_is_killed_halfway_leaves_the_old_reports_whole(db, tmp_path):
    with ServerProcess(tmp_path, gold=GOLD_DIR, db=db) as server, closing(Database(db)) as database:

        def gradings():
            with database.read() as conn:
                return conn.scalar(select(func.count()).select_from(tables.gradings))

        load = Load(server)
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(load.send, range(1, 151)))
        changed = GOLD["helpdesk"].inventory | {"llm_components": ["llm"]}
        server.http.put("/v1/gold/helpdesk", json=changed).raise_for_status()
        urls = ["/v1/runs/load/report", *list(load.stored)[::30]]
        before = [server.http.get(url).json() for url in urls]

        with ThreadPoolExecutor(1) as pool:
            regrade = pool.submit(server.http.post, "/v1/runs/load/regrade", json={"gold": "current"})
            wait_until(lambda: gradings() > 150)
            server.kill()
            assert isinstance(regrade.exception(), httpx.TransportError)
        server.start()
        assert [server.http.get(url).json() for url in urls] == before

        after = server.http.post("/v1/runs/load/regrade", json={"gold": "current"}).json()
        assert after["metrics"]["inventory_macro_f1"]["value"] < 1, "the upload outlived the restart"
        assert gradings() == 300, "nothing of the killed regrade is left"


@pytest.fixture
def small_disk():
    """A real file system with 12 MB free. Its `ballast` is larger, as SQLite must copy its log to recover."""
    with TemporaryDirectory() as folder:
        if subprocess.run(
            ["mount", "-t", "tmpfs", "-o", "size=28m", "tmpfs", folder], capture_output=True
        ).returncode:
            pytest.skip("Filling a disk needs the right to mount a tmpfs.")
        try:
            (Path(folder) / "ballast").write_bytes(bytes(16 << 20))
            yield Path(folder)
        finally:
            subprocess.run(["umount", "--lazy", folder], check=True)


@contextmanager
def placed_on(disk, db):
    """The database, with its documents on `disk`."""
    if "://" not in db:
        yield disk / "tmgrade.db", lambda: None
        return
    with closing(Database(db)) as database, database.connect() as conn:
        owner = Path(conn.scalar(text("SHOW data_directory"))).stat()
        (disk / "space").mkdir()
        os.chown(disk / "space", owner.st_uid, owner.st_gid)
        conn.execute(text(f"CREATE TABLESPACE small LOCATION '{disk / 'space'}'"))
        try:
            yield db, lambda: conn.execute(text("ALTER TABLE documents SET TABLESPACE small"))
        finally:
            conn.execute(text("DROP TABLE documents"))
            conn.execute(text("DROP TABLESPACE small"))


def test_a_full_disk_refuses_clearly_keeps_everything_and_recovers(small_disk, db, tmp_path):
    with (
        placed_on(small_disk, db) as (location, move),
        ServerProcess(tmp_path, gold=GOLD_DIR, db=location) as server,
    ):
        move()
        load = Load(server, padding=400_000)
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(load.send, range(1, 50)))
        assert load.stored
        assert {(each.status_code, each.json()["code"]) for each in load.refusals} == {(503, "storage-full")}
        load.assert_kept_by(server)

        (small_disk / "ballast").unlink()
        load.refusals.clear()
        load.send(50)
        assert not load.refusals
        server.kill()
        load.assert_kept_by(server.start())


def test_a_backup_taken_under_load_restores_what_was_acknowledged_before_it(tmp_path, command):
    with ServerProcess(tmp_path, gold=GOLD_DIR) as server:
        load = Load(server)
        with load.running():
            reviewed, stored = list(load.reviewed), dict(load.stored)
            assert command("backup", tmp_path / "copy.db", db=server.db).returncode == 0
        assert not load.refusals
        again = command("backup", tmp_path / "copy.db", db=server.db)
        assert (again.returncode, "never overwrites" in again.stderr) == (2, True)
    with ServerProcess(tmp_path, gold=GOLD_DIR, db=tmp_path / "copy.db") as restored:
        load.assert_kept_by(restored, stored, reviewed)
        assert restored.http.post("/v1/runs/later/predictions", json=prediction()).status_code == 201


def test_a_stop_finishes_the_request_in_hand(tmp_path):
    body = json.dumps(prediction()).encode()
    head = f"POST /v1/runs/r/predictions HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n"
    with (
        ServerProcess(tmp_path, gold=GOLD_DIR) as server,
        socket.create_connection(("127.0.0.1", server.port)) as link,
    ):
        link.sendall(f"{head}Expect: 100-continue\r\n\r\n".encode())
        assert link.recv(99).startswith(b"HTTP/1.1 100")
        server.process.terminate()
        wait_until(lambda: "Shutting down" in server.log.read_text())
        link.sendall(body)
        assert link.recv(99).startswith(b"HTTP/1.1 201")
        link.close()
        assert server.process.wait(30) == 0
