"""Under a sub-path, nothing on a page points outside it."""

import re
from contextlib import closing
from html import unescape
from urllib.parse import urlsplit

import pytest
from fastapi.testclient import TestClient

from support import GOLD_DIR, prediction
from tmgrade.server.app import create_app
from tmgrade.server.service.access import create_token
from tmgrade.server.settings import Settings
from tmgrade.server.store.opening import open_database
from tmgrade.server.web import box, downloads, predictions, review, runs, samples, systems, trends
from tmgrade.server.web.pages import PageRoute

ROOT = "/tools/tm"


@pytest.fixture(params=[ROOT, ""], ids=["prefix kept", "prefix taken off"])
def mounted(request, tmp_path):
    """A client that sends paths within the service as a proxy would pass them on."""
    db = str(tmp_path / "tmgrade.db")
    with closing(open_database(db, create=True)) as opened:
        token = create_token(opened, "root", ["admin"], None)
    app = create_app(Settings(db=db, gold=GOLD_DIR, graders=0))

    async def proxied(scope, receive, send):
        await app(scope | {"root_path": ROOT} if scope["type"] == "http" else scope, receive, send)

    with TestClient(proxied, base_url=f"http://127.0.0.1{request.param}", follow_redirects=False) as client:
        client.token = token
        yield client


def test_every_address_on_every_page_is_under_the_root(mounted):
    waiting, seen = (
        ["/sign-in", "/nowhere", "/compare?run=a&baseline=b", "/review?reviewer=cy", "/examples/careful"],
        set(),
    )

    def check(reply):
        assert not reply.is_server_error, reply.url
        for address in map(unescape, re.findall(r'\b(?:href|src|action|data-source)="([^"#]+)', reply.text)):
            assert address.startswith(f"{ROOT}/"), f"{reply.url} has {address}"
            yield address.removeprefix(ROOT)

    assert list(check(mounted.get("/sign-in")))
    mounted.headers.update({"Authorization": f"Bearer {mounted.token}", "Accept": "text/html"})
    assert f"http://127.0.0.1{ROOT}/v1/runs/" in mounted.get("/").text
    for run, threats in (("a", 1), ("a", 2), ("b", 1)):
        document = prediction("helpdesk")
        del document["threats"][threats:]
        stored = mounted.post(f"/v1/runs/{run}/predictions?system_id=helpdesk&format=mermaid", json=document)
        waiting.append(f"/predictions/{stored.json()['id']}")
    waiting += [
        *check(mounted.get("/compare?run=a&baseline=b")),
        "/runs/a/predictions",
        *check(mounted.post("/grade", data={"document": "{}"})),
    ]
    while waiting:
        address = waiting.pop()
        path = urlsplit(address).path
        if (address if "reviewer" in address else path) in seen:
            continue
        seen |= {path, address}
        if not path.startswith(("/v1/", "/docs", "/static/", "/sign-out")):
            waiting += check(mounted.get(address))
    modules = trends, runs, downloads, systems, box, samples, predictions, review
    routes = [route for module in modules for route in module.router.routes if isinstance(route, PageRoute)]
    assert [each.path for each in routes if not any(map(each.path_regex.match, seen))] == []


def test_signing_in_stays_under_the_root(mounted):
    assert mounted.get("/grade?a=1").headers["location"].endswith("/sign-in?next=%2Fgrade%3Fa%3D1")
    for reply in (mounted.post("/sign-in", data={"token": mounted.token}), mounted.post("/sign-out")):
        assert f"Path={ROOT}" in reply.headers["set-cookie"].split("; ")


def test_the_addresses_that_a_script_is_given_are_under_the_root(mounted, store):
    mounted.headers.update({"Authorization": f"Bearer {mounted.token}", "Accept": "application/json"})
    first, later = store(mounted), store(mounted, threats=2)
    told = mounted.get(f"/review/predictions/{first}?reviewer=cy").json()
    assert told["successor"] == f"{ROOT}/review/predictions/{later}?reviewer=cy"
    saved = mounted.post(f"/review/predictions/{later}/1?reviewer=cy").json()
    assert saved["next"] == f"{ROOT}/review/predictions/{later}/2?reviewer=cy"
