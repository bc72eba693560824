"""Several processes on one PostgreSQL, and life without it."""

import json
import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

from sqlalchemy import make_url, text

from servers import ServerProcess, wait_until
from support import GOLD_DIR, OVERALL, prediction
from tmgrade.server.store.database import Database


def test_replicas_migrate_once_and_agree_after_races(postgres, tmp_path):
    replicas = [ServerProcess(tmp_path, gold=GOLD_DIR, db=postgres, workers=n, graders=0) for n in (1, 2)]
    with ExitStack() as stack:
        for replica in replicas:
            stack.push(replica.launch())
        wait_until(lambda: all(replica.ready() for replica in replicas))
        assert sum(replica.log.read_text().count("Migrated") for replica in replicas) == 1

        def submit(n):
            # Each of 3 formats gets 4 different documents, each sent twice to each replica.
            document = prediction(format=("image", "mermaid", "svg")[n // 4 % 3]) | {"n": n // 12}
            reply = replicas[n % 2].http.post("/v1/runs/r/predictions", json=document)
            replicas[~n % 2].http.put(
                f"{reply.headers['Location']}/reviews/r{n % 4}", json=OVERALL
            ).raise_for_status()
            return reply

        with ThreadPoolExecutor(12) as pool:
            replies = list(pool.map(submit, range(48)))
        assert sorted(reply.status_code for reply in replies) == [200] * 36 + [201] * 12
        assert len({(each.json()["format"], each.json()["revision"]) for each in replies}) == 12

        first, second = (replica.http.get("/v1/runs/r/report") for replica in replicas)
        assert (first.headers["ETag"], first.json()) == (second.headers["ETag"], second.json())
        assert (first.json()["slots"]["graded"], first.json()["slots"]["revised"]) == (3, 3)
        assert first.json()["sme"]["likert"]["clear_scenarios"]["n"] == 12

        def poll():
            return replicas[1].http.get("/v1/runs/r/report", headers={"If-None-Match": first.headers["ETag"]})

        assert poll().status_code == 304
        replicas[0].http.post("/v1/runs/r/predictions", json=prediction("ledger"))
        assert poll().status_code == 200
        assert 'tmgrade_predictions_stored_total{outcome="valid"}' in "".join(
            replica.http.get("/metrics").text for replica in replicas
        )


def test_a_database_that_goes_away_gives_503_until_it_is_back(postgres, tmp_path):
    name = make_url(postgres).database
    cut_connections = text(
        f"SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = '{name}'"
    )
    with (
        ServerProcess(tmp_path, gold=GOLD_DIR, db=postgres, graders=0) as server,
        closing(Database(os.environ["TEST_POSTGRES_URL"])) as admin,
    ):
        http, body = server.http, json.dumps(prediction())
        http.post("/v1/runs/r/predictions", content=body).raise_for_status()
        with admin.write() as conn:
            conn.execute(text(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false"))
        with admin.write() as conn:
            conn.execute(cut_connections)

        for reply in (
            http.get("/readyz"),
            http.get("/v1/runs/r/report"),
            http.post("/v1/runs/s/predictions", content=body),
        ):
            assert (reply.status_code, reply.json()["code"]) == (503, "database-unavailable")
            assert int(reply.headers["Retry-After"]) > 0
        assert http.get("/healthz", headers={"Host": "grader.example"}).status_code == 200

        with admin.write() as conn:
            conn.execute(text(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true"))
        assert http.get("/readyz").status_code == 200
        assert http.get("/v1/runs/r/report").json()["slots"]["graded"] == 1
        assert http.post("/v1/runs/s/predictions", content=body).status_code == 201

        with admin.write() as conn:
            conn.execute(cut_connections)
        assert http.get("/v1/runs/s/report").status_code == 200, "a restart between requests goes unnoticed"
