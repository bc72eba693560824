import re
import sqlite3
from contextlib import closing

import pytest
from fastapi import FastAPI

from servers import Server
from support import GOLD_DIR, prediction
from tmgrade.core.errors import TmgradeError
from tmgrade.server.api.routing import make_router
from tmgrade.server.service import access
from tmgrade.server.store.opening import open_database

OPEN = {"/healthz", "/readyz"}
# Every write, with the scopes besides admin that may make it. A new route must be added here on purpose.
WRITES = {
    "POST /v1/grade": {"read", "submit"},
    "POST /v1/retests/score": {"read", "submit"},
    "POST /v1/predictions/{id}/exports/{kind}/check": {"read", "submit"},
    "POST /v1/runs/{run}/gate": {"read"},
    "PUT /v1/runs/{run}": {"submit"},
    "POST /v1/runs/{run}/predictions": {"submit"},
    "POST /v1/runs/{run}/seal": {"submit"},
    "POST /v1/runs/{run}/reviews": {"review"},
    "PUT /v1/predictions/{id}/reviews/{reviewer_id}": {"review"},
    "POST /v1/predictions/{id}/reviews/{reviewer_id}/missed-threats": {"review"},
    "PUT /v1/predictions/{id}/reviews/{reviewer_id}/missed-threats/{missed_id}": {"review"},
    "DELETE /v1/predictions/{id}/reviews/{reviewer_id}/missed-threats/{missed_id}": {"review"},
    "PUT /v1/predictions/{id}/verdicts/{judge}": {"review", "judge"},
    "POST /v1/runs/{run}/regrade": set(),
    "DELETE /v1/runs/{run}": set(),
    "PUT /v1/gold/{system_id}": set(),
    "DELETE /v1/gold/{system_id}": set(),
}


@pytest.fixture(scope="module")
def locked(tmp_path_factory):
    """A server with a token for each scope, as headers in `as_`."""
    with Server(tmp_path_factory.mktemp("locked"), gold=GOLD_DIR, graders=0) as server:
        assert server.http.get("/v1/runs").status_code == 200
        with closing(open_database(server.db, create=False)) as db:
            server.secrets = {
                scope: access.create_token(db, scope, [scope], "r1" if scope == "review" else None)
                for scope in access.SCOPES
            }
        server.as_ = {
            scope: {"Authorization": f"Bearer {secret}"} for scope, secret in server.secrets.items()
        }
        yield server


def operations(http):
    for path, methods in http.get("/openapi.json").json()["paths"].items():
        for method, operation in methods.items():
            yield method.upper(), path, re.sub(r"\{\w+\}", "absent", path), operation


def test_no_route_is_open_by_accident(locked):
    walked = list(operations(locked.http))
    for method, path, url, _ in walked:
        for headers in ({}, {"Authorization": "Bearer tmg_wrong"}, {"Authorization": "Bearer"}):
            reply = locked.http.request(method, url, headers=headers)
            assert reply.status_code == (200 if path in OPEN else 401), (method, path)
            assert path in OPEN or reply.headers["WWW-Authenticate"] == "Bearer"
    assert len(walked) > 30


def test_each_route_lets_in_exactly_the_scopes_that_it_documents(locked):
    writes = {}
    for method, path, url, operation in operations(locked.http):
        admitted = {
            scope
            for scope, headers in locked.as_.items()
            if locked.http.request(method, url, headers=headers).status_code != 403
        }
        documented = {each["token"][0] for each in operation["security"]}
        assert admitted == ((documented | {"admin"}) if documented else set(access.SCOPES)), (method, path)
        if method != "GET":
            writes[f"{method} {path}"] = admitted - {"admin"}
    assert writes == WRITES


def test_a_pipeline_gets_its_task_but_not_the_answers_and_a_reviewer_no_scores(locked):
    stored = locked.http.post("/v1/runs/r/predictions", json=prediction(), headers=locked.as_["submit"])
    for scope, url, status in [
        ("submit", "/v1/gold/helpdesk/diagram.mmd", 200),
        ("submit", "/v1/gold/helpdesk", 403),
        *(("judge", f"/v1/{path}", 200) for path in ("rules", "schemas/threats", "gold/helpdesk/context")),
        ("judge", "/v1/gold/helpdesk/diagram.mmd", 200),
        ("judge", "/v1/gold/helpdesk", 403),
        ("review", "/v1/runs/r/report", 403),
        ("review", stored.headers["Location"], 403),
    ]:
        assert locked.http.get(url, headers=locked.as_[scope]).status_code == status
    assert (
        locked.http.get("/v1/runs/r/predictions", headers=locked.as_["read"]).json()["items"][0][
            "submitted_by"
        ]
        == "submit"
    )


def test_a_route_must_say_who_may_call_it():
    with pytest.raises(TypeError, match="needs"):
        make_router("new").get("/new")(FastAPI.openapi)


def test_tokens_are_made_listed_and_revoked_from_the_command(locked, command):
    made = command("token", "create", "grafana", "--scope", "read,submit", db=locked.db)
    secret = made.stdout.strip()
    headers = {"Authorization": f"Bearer {secret}"}
    assert locked.http.get("/v1/runs", headers=headers).status_code == 200
    listed = command("token", "list", db=locked.db).stdout
    assert re.search(r"grafana +read submit", listed)
    with closing(sqlite3.connect(locked.db)) as conn:
        assert secret not in listed + "".join(conn.iterdump()) + locked.log.read_text()
    assert command("token", "revoke", "grafana", db=locked.db).returncode == 0
    assert locked.http.get("/v1/runs", headers=headers).json()["code"] == "invalid-token"


def test_the_first_token_is_made_only_where_one_is_needed(service):
    assert access.first_token(service.db, is_needed=False) is None
    assert access.first_token(service.db, is_needed=True).startswith("tmg_")
    assert access.first_token(service.db, is_needed=True) is None
    access.revoke_token(service.db, "admin")
    assert access.first_token(service.db, is_needed=False), "revoking every token does not open the service"


@pytest.mark.parametrize(
    ("name", "scopes", "reviewer"),
    [
        ("a", [], None),
        ("a", ["root"], None),
        ("a", ["review"], " "),
        ("a", ["review"], "#1"),
        ("a", ["read"], "r1"),
        ("a\n", ["read"], None),
    ],
)
def test_senseless_tokens_are_refused(tmp_path, name, scopes, reviewer):
    with closing(open_database(str(tmp_path / "a.db"), create=True)) as db, pytest.raises(TmgradeError):
        access.create_token(db, name, scopes, reviewer)


@pytest.mark.parametrize(
    ("headers", "code"),
    [
        ({"Origin": "https://elsewhere.example"}, "cross-site-write"),
        ({"Origin": "http://127.0.0.1:1"}, "cross-site-write"),
        ({"Origin": "null"}, "cross-site-write"),
        ({"Sec-Fetch-Site": "cross-site"}, "cross-site-write"),
        ({"Sec-Fetch-Site": "same-site"}, "cross-site-write"),
        ({"Host": "rebound.example"}, "foreign-host"),
        ({"Host": "localhost.rebound.example"}, "foreign-host"),
        ({"Host": "rebound.example", "Sec-Fetch-Site": "same-origin"}, "foreign-host"),
        ({"Host": "localhost:9", "Origin": "http://localhost:9"}, None),
        ({"Host": "[::1]:9", "Sec-Fetch-Site": "same-origin"}, None),
    ],
)
def test_an_open_service_is_closed_to_other_sites(http, headers, code):
    reply = http.post("/v1/grade", content="{}", headers=headers)
    assert (reply.status_code, reply.json().get("code")) == (403 if code else 200, code)


def test_with_tokens_any_host_name_is_served(locked):
    assert (
        locked.http.get("/v1/runs", headers={"Host": "grader.example", **locked.as_["read"]}).status_code
        == 200
    )
