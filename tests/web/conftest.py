import json
import os
import shutil
from contextlib import closing

import pytest
from playwright.sync_api import expect, sync_playwright

from servers import Server
from support import GOLD_DIR, prediction
from tmgrade.service.access import create_token
from tmgrade.store.opening import open_database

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
