"""Pages that wait for a drawing hold up nothing else."""

import threading
from concurrent.futures import ThreadPoolExecutor

from fastapi.testclient import TestClient

from servers import wait_until
from support import GOLD, GOLD_DIR, prediction
from tmgrade.core.errors import TmgradeError
from tmgrade.server.app import create_app
from tmgrade.server.settings import Settings
from tmgrade.server.store.opening import open_database
from tmgrade.server.web import diagrams


def test_more_waiting_pages_than_shared_threads_leave_reports_free(tmp_path, monkeypatch):
    waiting, gave_up, may_finish = [], [], threading.Event()

    def slowly(*_, **__):
        waiting.append(True)
        gave_up.append(not may_finish.wait(10))
        raise TmgradeError("Not drawn.")

    monkeypatch.setattr(diagrams, "draw", slowly)
    db = str(tmp_path / "tmgrade.db")
    open_database(db, create=True).close()
    app = create_app(Settings(db=db, gold=GOLD_DIR, graders=0))
    with TestClient(app, "http://127.0.0.1") as http, ThreadPoolExecutor(14) as pool:
        http.put(
            "/v1/gold/helpdesk", json=GOLD["helpdesk"].inventory | {"notes": "No other test draws this."}
        )
        stored = http.post("/v1/runs/r/predictions", json=prediction()).json()["id"]
        pages = [pool.submit(http.get, f"/predictions/{stored}") for _ in range(14)]
        wait_until(lambda: len(waiting) >= 6)
        assert http.get("/v1/runs/r/report").status_code == 200
        assert len(waiting) == 6
        may_finish.set()
        assert {page.result().status_code for page in pages} == {200}
    assert not any(gave_up)
