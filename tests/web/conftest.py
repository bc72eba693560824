import json
import os
import shutil
from contextlib import closing

import pytest
from playwright.sync_api import expect, sync_playwright

from club import write_club
from known_support import KNOWN, write_gold
from page_support import MARKUP
from servers import Server
from support import GOLD_DIR, prediction
from tmgrade.server.api.guard import SESSION_COOKIE
from tmgrade.server.service.access import create_token
from tmgrade.server.store.opening import open_database

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
    "--disable-quic",
]
NO_CHROMIUM = "Browser tests skipped: install chromium, or set CHROMIUM to its path."


# Playwright keeps an event loop running in this thread, which other modules must not find there.
@pytest.fixture(scope="module")
def browser():
    program = shutil.which(os.environ.get("CHROMIUM") or "chromium")
    if not program:
        (pytest.fail if os.environ.get("TEST_REQUIRE_ALL") else pytest.skip)(NO_CHROMIUM)
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture
def new_page(browser):
    """Opens a tab with cookies of its own. A console error, a dialog or a foreign request fails the test."""
    contexts, trouble = [], []

    def open_page(server, expected=(), **options):
        contexts.append(browser.new_context(base_url=server.url, **options))
        contexts[-1].add_cookies(getattr(server, "cookies", []))
        page = contexts[-1].new_page()

        def logged(message):
            if message.type in ("error", "warning") and not any(each in message.text for each in expected):
                trouble.append(message.text)

        page.on("console", logged)
        page.on("pageerror", lambda error: trouble.append(error))
        page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda sent: sent.url.startswith(f"{server.url}/") or trouble.append(sent.url))
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not trouble


@pytest.fixture(scope="session")
def guarded(tmp_path_factory):
    """A server that needs tokens. `tokens` has them by name, and `http` is signed in as the admin."""
    server = Server(tmp_path_factory.mktemp("guarded"), gold=GOLD_DIR, graders=0)
    holders = {"root": "admin", "reader": "read", "pipeline": "submit", "ann": "review", "bo": "review"}
    with closing(open_database(server.db, create=True)) as db:
        server.tokens = {
            name: create_token(db, name, [scope], name if scope == "review" else None)
            for name, scope in holders.items()
        }
    server.http.headers["Authorization"] = f"Bearer {server.tokens['root']}"
    with server:
        yield server


@pytest.fixture
def store(run):
    """Stores a document, by default a sound one with a few threats, and returns its id."""

    def post(http, document=None, system="helpdesk", format="mermaid", threats=3, into=run):
        if document is None:
            document = prediction(system, format)
            del document["threats"][threats:]
        reply = http.post(
            f"/v1/runs/{into}/predictions",
            params={"system_id": system, "format": format, "record_failure": True},
            content=document if isinstance(document, bytes) else json.dumps(document),
        )
        assert reply.is_success, reply.text
        return reply.json()["id"]

    return post


@pytest.fixture(scope="session")
def knowing(tmp_path_factory, matcher):
    """A server whose systems have known threats. `vault` is private, and `bare` has no inventory.

    Its `http`, and a page from `new_page`, are signed in as an admin with `cookies`.
    """
    folder = tmp_path_factory.mktemp("knowing")
    gold = write_gold(folder / "gold")
    write_club(gold)
    write_club(gold, "secret-club", private=True)
    marked = [each | {"title": each["title"] + MARKUP} for each in KNOWN["threats"]]
    write_gold(gold, "marked", {"threats": marked})
    secret = [each | {"id": f"hush-{n}", "title": f"Hush {n}"} for n, each in enumerate(KNOWN["threats"])]
    write_gold(gold, "vault", {"threats": secret}, private=True)
    placeless = [{key: value for key, value in each.items() if key != "on"} for each in KNOWN["threats"]]
    write_gold(gold, "bare", {"threats": placeless}, {"system_name": "Bare"})
    with Server(folder, gold=gold, graders=0) as server:
        with closing(open_database(server.db, create=False)) as db:
            secret = create_token(db, "root", ["admin"])
        server.http.headers["Authorization"] = f"Bearer {secret}"
        server.cookies = [{"name": SESSION_COOKIE, "value": secret, "url": server.url}]
        yield server


@pytest.fixture
def declare(knowing):
    """Makes a run of the rubric `threats`, sends each system its document, and returns their ids."""

    def make(name, documents, spec=None, **usage):
        spec = {"systems": list(documents), "rubric": "threats"} | (spec or {})
        knowing.http.put(f"/v1/runs/{name}", json=spec).raise_for_status()
        query = usage | {"record_failure": True}
        replies = [
            knowing.http.post(
                f"/v1/runs/{name}/predictions", params=query | {"system_id": system}, content=data
            )
            for system, data in documents.items()
        ]
        return [reply.raise_for_status().json()["id"] for reply in replies]

    return make
