"""What holds for every route: HEAD, unknown parameters and the rule for run names."""

import json

import pytest

from servers import wait_until
from support import prediction

IGNORED = "Tmgrade-Ignored-Parameters"


def logged(server, reply):
    request_id = reply.headers["X-Request-ID"]
    lines = wait_until(lambda: [line for line in server.log.read_text().splitlines() if request_id in line])
    return json.loads(lines[0])


@pytest.mark.parametrize(
    "path", ["/healthz", "/v1/gold/helpdesk", "/grade", "/docs/swagger-ui.css", "/v1/runs/no"]
)
def test_head_is_get_without_the_body(server, path):
    head, get = server.http.head(path), server.http.get(path)
    assert (head.status_code, head.content) == (get.status_code, b"")
    for name in ("Content-Length", "Content-Type", "ETag"):
        assert head.headers.get(name) == get.headers.get(name)
    assert (logged(server, head)["method"], logged(server, head)["route"]) == (
        "HEAD",
        logged(server, get)["route"],
    )


def test_an_unknown_parameter_is_named_in_the_reply_and_the_log(server, run):
    reply = server.http.post(f"/v1/runs/{run}/predictions?trial=1&epoch=hush&run=x", json=prediction())
    assert (reply.status_code, reply.headers[IGNORED]) == (201, "epoch, run")
    line = logged(server, reply)
    assert (line["level"], line["ignored_parameters"]) == ("warning", ["epoch", "run"])
    assert "hush" not in json.dumps(line)


@pytest.mark.parametrize(
    ("address", "named"),
    [
        ("/v1/runs?model=x&metadata.model.name=x&limit=1", "model"),
        ("/v1/runs?metadata.model=x", None),
        ("/v1/gold?metadata.model=x", "metadata.model"),
        ("/v1/runs/absent/report?a=1&a=2", "a"),
        ("/review?reviewer=ann", None),
        ("/grade?sytem=x", "sytem"),
        ("/healthz?%0D%0Aa:%20%E2%82%AC,=1", "%0D%0Aa%3A%20%E2%82%AC%2C"),
    ],
)
def test_every_route_names_what_it_ignores(http, address, named):
    assert http.get(address).headers.get(IGNORED) == named


def test_the_header_stays_short_enough_for_a_proxy(http):
    query = "&".join(f"{n}{'é' * 30}=1" for n in range(200))
    assert len(http.get(f"/healthz?{query}").headers[IGNORED]) < 2100


@pytest.mark.parametrize(
    ("method", "path", "name"),
    [
        ("PUT", "fix/login", "fix/login"),
        ("GET", "fix%2Flogin", "fix/login"),
        ("POST", "fix/login/predictions", "fix/login"),
        ("POST", "ann/fix/login/predictions", "ann/fix/login"),
        ("GET", "fix/login/report", "fix/login"),
        ("GET", "fix/login/compare/main", "fix/login"),
        ("GET", "main/compare/fix%2Flogin", "fix/login"),
        ("PUT", "fix login", "fix login"),
    ],
)
def test_a_bad_run_name_gets_the_naming_rule(http, method, path, name):
    reply = http.request(method, f"/v1/runs/{path}")
    assert reply.status_code == 422
    assert reply.json()["detail"].startswith(f"'{name}' cannot name a run. Use up to 100 letters")


def test_a_mistyped_route_is_not_blamed_on_the_name(http):
    assert http.get("/v1/runs/main/reprot").status_code == 404
    assert http.put("/v1/runs/main/predictions").status_code == 405
