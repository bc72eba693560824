"""The two promises: what a release stored still opens, and what its manual showed still works."""

import gzip
import json
import pkgutil
import sqlite3
from contextlib import closing

import pytest
from sqlalchemy import Boolean, DateTime, MetaData, func, select

import tmgrade
from releases import imports_in, manual, public_names, shown
from servers import Server
from support import GOLD_DIR, ROOT, prediction
from tmgrade import RunReport
from tmgrade.server.store.database import Database
from tmgrade.server.store.migrations import migrate

RELEASES = sorted((ROOT / "tests/data/releases").iterdir())
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)


def unpacked(file):
    return gzip.decompress(file.read_bytes()).decode()


def restore(release, db):
    """The release's database as it left it. PostgreSQL gets the same rows, in that release's tables."""
    on_postgres = "://" in db
    with closing(sqlite3.connect(":memory:" if on_postgres else db)) as dump:
        dump.executescript(unpacked(release / "database.sql.gz"))
        if on_postgres:
            with closing(Database(db)) as database:
                migrate(database, release.name)
                with database.write() as conn:
                    copy_rows(dump, conn)


def copy_rows(dump, conn):
    convert = {Boolean: bool, DateTime: lambda text: text and f"{text}+00"}
    tables = MetaData()
    tables.reflect(conn, only=lambda name, _: name != "alembic_version")
    for table in tables.sorted_tables:
        casts = [convert.get(type(column.type.as_generic()), lambda value: value) for column in table.c]
        for row in dump.execute(f"SELECT {', '.join(table.c.keys())} FROM {table.name}"):
            values = [cast(value) for cast, value in zip(casts, row, strict=True)]
            conn.exec_driver_sql(
                f"INSERT INTO {table.name} VALUES ({', '.join(['%s'] * len(row))})", tuple(values)
            )
        if "seq" in table.c:
            conn.execute(select(func.setval(f"{table.name}_seq_seq", func.max(table.c.seq))))


def as_far_as(old, new):
    """`new`, without the keys that later releases added. Why a figure is null may be put in other words.

    The first release's `ci95` was Student's t, and is now wider. That is a correction and no break. Its
    recorded run has under three systems, and so no interval, which is why none is excused here.
    """
    if isinstance(old, dict) and isinstance(new, dict):
        excused = {"grader_version"} | ({"reason"} if "value" in old and new.get("reason") else set())
        return {key: old[key] if key in excused else as_far_as(old[key], new[key]) for key in old}
    if isinstance(old, list) and isinstance(new, list):
        return [as_far_as(*pair) for pair in zip(old, new, strict=True)]
    return new


@each_release
def test_what_a_release_stored_opens_whole_and_can_be_built_on(release, db, tmp_path):
    restore(release, db)
    recorded = json.loads(unpacked(release / "replies.json.gz"))
    with Server(tmp_path, gold=GOLD_DIR, db=db, graders=0) as server:
        http = server.http
        assert http.get("/v1/runs").status_code == 401
        http.headers["Authorization"] = f"Bearer {recorded['token']}"
        for url, old in recorded["replies"].items():
            assert as_far_as(old, shown(http.get(url))) == old, url
        stored = (each["id"] for each in http.get("/v1/runs/kept/predictions").json()["items"])
        pages = ("/", "/rank", "/runs/kept", "/runs/kept/report.html", "/compare?run=kept&baseline=kept")
        for url in (*pages, *(f"/predictions/{each}" for each in stored)):
            assert http.get(url).status_code == 200, url
        assert http.post("/v1/runs/kept/regrade").json()["closure"] is True
        assert http.post("/v1/runs/new/predictions?system_id=ledger", json=prediction("ledger")).is_success


@each_release
def test_no_public_name_is_gone(release):
    held = set((release / "public-names.txt").read_text().splitlines())
    paths = {name for name in held if name.startswith("import ")}
    assert not held - paths - set(public_names())
    assert all(callable(pkgutil.resolve_name(path.removeprefix("import "))) for path in paths)


def test_every_import_in_the_manual_works():
    assert imports_in("`tmgrade.a.B`, tmgrade.c.d.e(x), from tmgrade.f import g, tmgrade.db") == {
        "tmgrade.a.B",
        "tmgrade.c.d.e",
        "tmgrade.f.g",
    }
    assert all(pkgutil.resolve_name(path) for path in imports_in(manual()))


def test_what_the_first_release_never_measured_is_null_until_a_regrade(db, tmp_path):
    restore(RELEASES[0], db)
    recorded = json.loads(unpacked(RELEASES[0] / "replies.json.gz"))
    saved = RunReport.model_validate(recorded["replies"]["/v1/runs/kept/report"])
    later = "aligned_inventory_f1"
    floor = {"min": {later: 0}}
    (check,) = tmgrade.gate(saved, floor).checks
    assert not check.passed
    assert "Regrade" in check.message
    with Server(tmp_path, gold=GOLD_DIR, db=db, graders=0) as server:
        client = tmgrade.Client(server.url, recorded["token"])
        with client:
            old = client.report("kept")
            assert (old.metrics[later].value, old.metrics[later].zeroed) == (None, 0)
            assert "Regrade" in old.metrics[later].reason
            assert not client.gate("kept", floor).passed
            assert "Regrade" in client.prediction(next(client.predictions("kept")).id).metrics[later].reason
            new = client.regrade("kept")
    assert new.metrics[later].value == 1
    for baseline in (old, saved):
        assert tmgrade.compare(new, baseline).metrics[later].delta is None
        assert not tmgrade.gate(
            saved, {"max_drop": {later: 1}, "allow": ["scoring_version"]}, baseline
        ).passed


def test_a_releases_verdicts_give_figures_and_what_they_cannot_give_asks_for_a_regrade(db, tmp_path):
    restore(RELEASES[1], db)
    token = json.loads(unpacked(RELEASES[1] / "replies.json.gz"))["token"]
    with Server(tmp_path, gold=GOLD_DIR, db=db) as server, tmgrade.Client(server.url, token) as client:
        client.declare("content", judge="script")
        stored = client.prediction(next(client.predictions("content")).id)
        assert stored.known_threats[0].threat_says
        for report in (stored, client.report("content")):
            assert report.metrics["threat_recall"].value == 0.5
            assert "Regrade" in report.metrics["threat_recall_top10"].reason
        assert client.regrade("content").metrics["threat_recall_top10"].value == 0.5


def test_the_newest_format_has_a_dump():
    migrations = sorted((ROOT / "app/tmgrade/server/store/migrations/versions").glob("[0-9]*.py"))
    assert migrations[-1].name.startswith(RELEASES[-1].name)
