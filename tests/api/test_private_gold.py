"""Private gold is never served openly, and each scope learns of it only what its work needs."""

import json
import re
from contextlib import closing

import pytest
from fastapi.routing import iter_route_contexts

import club
from servers import Server, ServerProcess
from support import GOLD, GOLD_DIR
from tmgrade.gold import parse_gold
from tmgrade.server.app import create_app
from tmgrade.server.service import access, gold
from tmgrade.server.service.core import needs_tokens
from tmgrade.server.settings import Settings
from tmgrade.server.store import references
from tmgrade.server.store.opening import open_database

PRIVATE = GOLD["ledger"].inventory | {"private": True}


def bearer(secret):
    return {"Authorization": f"Bearer {secret}"}


@pytest.mark.slow
def test_private_gold_closes_its_service_and_every_replica(db, tmp_path):
    inventory = tmp_path / "gold/ledger/inventory.json"
    inventory.parent.mkdir(parents=True)
    inventory.write_text(json.dumps(PRIVATE))
    with Server(tmp_path, gold=GOLD_DIR, db=db) as replica:
        assert replica.http.get("/v1/gold").status_code == 200
        with ServerProcess(tmp_path, gold=tmp_path / "gold", db=db, graders=0) as server:
            (secret,) = re.findall(r"admin token.*(tmg_\S+)", server.log.read_text())
            for each in (server, replica):
                assert each.http.get("/v1/gold/ledger").status_code == 401
                assert each.http.get("/v1/gold/ledger", headers=bearer(secret)).status_code == 200


@pytest.mark.parametrize("left", ["uploaded", "pinned", "retired"])
def test_private_gold_in_a_database_with_no_token_closes_the_service(service, tmp_path, left):
    assert not needs_tokens("127.0.0.1", {}, service.db)
    with Server(tmp_path, gold=GOLD_DIR, db=service.settings.db) as server:
        with service.db.write() as conn:
            references.override(conn, parse_gold(PRIVATE))
        if left == "pinned":
            server.http.put("/v1/runs/old", json={"systems": ["ledger"]}).raise_for_status()
            gold.upload(service, "ledger", GOLD["ledger"].inventory)
        if left == "retired":
            gold.retire(service, "ledger")
    with Server(tmp_path, gold=GOLD_DIR, db=service.settings.db) as server:
        assert server.http.get("/v1/runs").status_code == 401
        assert server.http.get("/").headers["Location"] == "/sign-in"


def test_an_open_service_takes_no_private_gold_and_says_how_to_make_a_token(tmp_path, command):
    with Server(tmp_path, gold=GOLD_DIR) as server:
        refused = server.http.put("/v1/gold/ledger", json=PRIVATE)
        assert (refused.status_code, refused.json()["code"]) == (403, "open-service")
        assert "private" not in server.http.get("/v1/gold/ledger").json()
        advice = re.search("`tmgrade (.*)`", refused.json()["detail"])[1]
        secret = command(*advice.split(), db=server.db).stdout.strip()
        assert server.http.put("/v1/gold/ledger", json=PRIVATE, headers=bearer(secret)).json()["private"]


# What gives away each kind of answer. A quote and `rests_on` are the task's words, so they go by key.
SIGNS = {
    "known": "shared-password|no-backup|open-export|share one password|never backed up|with no sign-in",
    "ruled out": "SQL injection reads|Queries take parameters|sniffing",
    "tags": '"authentication"|"rests_on": ?\\["',
    "standings": 'no payment provider|"quote": ?"A|A telling reason',
    "marks": '"mark": ?"',
    "reviews": "Receipts are kept|It misses the backup",
}
JUDGED_AGAINST = {
    "GET /v1/predictions/{id}/known-threats": {"known", "ruled out"},
    "GET /v1/gold/{system_id}/threats": {"known", "ruled out", "tags"},
}
MAY_LEARN = {
    "submit": {},
    "judge": JUDGED_AGAINST
    | {
        f"GET /v1/predictions/{{id}}/verdicts{of}": {"known", "ruled out", "standings"}
        for of in ("", "/{judge}")
    },
    "review": JUDGED_AGAINST
    | {"GET /v1/runs/{run}/spot-check": {"known"}, "GET /runs/{run}/spot-check": {"known"}},
}


@pytest.fixture(scope="module")
def told(tmp_path_factory, matcher):
    """By scope and route, the kinds of answer that the reply gives away about a judged private system."""
    folder = tmp_path_factory.mktemp("private")
    with Server(folder, gold=club.write_club(folder / "gold", private=True)) as server:
        with closing(open_database(server.db, create=False)) as db:
            as_ = {
                scope: bearer(access.create_token(db, scope, [scope], "bo" if scope == "review" else None))
                for scope in (*MAY_LEARN, "admin")
            }
        http = server.http
        http.put("/v1/runs/r", json={"rubric": "threats", "judge": "llm"}, headers=as_["submit"])
        http.headers.update(as_["admin"])
        id = http.post("/v1/runs/r/predictions?system_id=club", content=club.answer()).json()["id"]
        at, note = f"/v1/predictions/{id}", {"threat_id": "T1", "notes": "It misses the backup."}
        for method, url, body in (
            ("PUT", "verdicts/llm", {"kind": "model", "verdicts": club.VERDICTS, "threats": club.STANDINGS}),
            ("PUT", "reviews/ann", {"labels": [note]}),
            ("POST", "reviews/ann/missed-threats", {"description": "Receipts are kept for ever."}),
        ):
            http.request(method, f"{at}/{url}", json=body).raise_for_status()

        routes = iter_route_contexts(create_app(Settings()).routes)
        asked = [("GET", route.path_format) for route in routes if "GET" in route.methods]
        asked += [
            ("POST", "/v1/grade"),
            ("POST", "/grade"),
            ("POST", "/v1/runs/{run}/predictions"),
            ("PUT", "/v1/runs/{run}"),
        ]
        names = {
            "run": "r",
            "baseline": "r",
            "id": id,
            "system_id": "club",
            "judge": "llm",
            "step": "1",
            "sheet": "threats",
        }
        found = {scope: {} for scope in as_}
        for scope, headers in as_.items():
            for method, path in asked:
                url = re.sub(r"\{(\w+)\}", lambda name: names.get(name[1], "absent"), path)
                body = {"POST": club.answer(), "PUT": "{}"}.get(method)
                query = {"system_id": "club", "rubric": "threats"}
                text = http.request(method, url, params=query, content=body, headers=headers).text
                if kinds := {kind for kind, signs in SIGNS.items() if re.search(signs, text)}:
                    found[scope][f"{method} {path}"] = kinds
    return found


@pytest.mark.parametrize("scope", MAY_LEARN)
def test_no_route_or_page_tells_a_scope_more_than_its_work_needs(told, scope):
    assert set().union(*told["admin"].values()) == set(SIGNS)
    assert told[scope] == MAY_LEARN[scope]
