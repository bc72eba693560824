"""Uploaded gold is drawn once, and drawing delays only drawing."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from fastapi.testclient import TestClient

from servers import wait_until
from support import GOLD, GOLD_DIR
from tmgrade.core.errors import UnavailableError
from tmgrade.server.app import create_app
from tmgrade.server.service import drawings
from tmgrade.server.settings import Settings
from tmgrade.server.store.opening import open_database

DIAGRAM = "/v1/gold/uploaded/diagram"


@pytest.fixture
def start(tmp_path):
    db = str(tmp_path / "tmgrade.db")
    open_database(db, create=True).close()
    return lambda: TestClient(create_app(Settings(db=db, gold=GOLD_DIR, graders=0)), "http://127.0.0.1")


def upload(http, name):
    inventory = GOLD["helpdesk"].inventory | {"system_id": "uploaded", "system_name": name}
    http.put("/v1/gold/uploaded", json=inventory).raise_for_status()


def test_gold_is_drawn_once_for_each_version_and_never_for_a_304(start, monkeypatch):
    drawn, render = [], drawings.render
    monkeypatch.setattr(drawings, "render", lambda gold, kind: drawn.append(kind) or render(gold, kind))
    with start() as http:
        upload(http, "First")
        first, second = http.get(f"{DIAGRAM}.mmd"), http.get(f"{DIAGRAM}.mmd")
    assert (first.content, len(drawn)) == (second.content, 1)
    held = {"If-None-Match": first.headers["ETag"]}
    with start() as http:
        assert (http.get(f"{DIAGRAM}.mmd", headers=held).status_code, len(drawn)) == (304, 1)
        upload(http, "Second")
        assert (http.get(f"{DIAGRAM}.mmd", headers=held).status_code, len(drawn)) == (200, 2)


def test_more_fetches_than_threads_wait_for_one_drawing_and_hold_up_nothing_else(start, monkeypatch):
    drawn, may_finish = [], threading.Event()

    def slowly(gold, kind):
        drawn.append(kind)
        assert kind != "png" or may_finish.wait(30)
        return kind.encode()

    monkeypatch.setattr(drawings, "render", slowly)
    with start() as http, ThreadPoolExecutor(14) as pool:
        upload(http, "First")
        fetches = [pool.submit(http.get, f"{DIAGRAM}.png") for _ in range(14)]
        wait_until(lambda: drawn)
        assert http.put("/v1/runs/r").status_code == 201
        assert http.get(f"{DIAGRAM}.mmd").content == b"mmd"
        assert not any(fetch.done() for fetch in fetches)
        may_finish.set()
        assert {fetch.result().content for fetch in fetches} == {b"png"}
    assert drawn == ["png", "mmd"]


def test_a_failed_drawing_is_tried_again(start, monkeypatch):
    def fail(gold, kind):
        raise UnavailableError("No Graphviz.")

    with start() as http:
        upload(http, "First")
        with monkeypatch.context() as patch:
            patch.setattr(drawings, "render", fail)
            assert http.get(f"{DIAGRAM}.mmd").status_code == 503
        assert http.get(f"{DIAGRAM}.mmd").status_code == 200
