import json
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

import tmgrade
from servers import Server, free_port
from support import GOLD, GOLD_DIR, prediction, write_run
from tmgrade.server.service.access import create_token
from tmgrade.server.store.opening import open_database


def test_submit_stores_a_folder_and_is_safe_to_repeat(command, server, run, tmp_path):
    folder = write_run(tmp_path / run)
    (folder / "ledger/svg.json").write_text('{"threats": [')
    for _ in range(2):
        result = command("submit", folder, "--run", run, "--metadata", "prompt=v2", url=server.url)
        assert (result.returncode, "svg.json:/ unreadable-document" in result.stdout) == (1, True)
    with tmgrade.Client(server.url) as client:
        assert (
            client.report(run).model_dump_json() == tmgrade.grade_run(folder, GOLD).report.model_dump_json()
        )
        assert len(list(client.predictions(run))) == 9
        assert run in [each.run for each in client.runs(metadata={"prompt": "v2"}, complete=True)]


def test_submit_goes_on_past_a_file_that_is_refused_and_does_not_seal(command, server, run, tmp_path):
    folder = write_run(tmp_path / run, ["ledger"])
    (folder / "ledger/image.json").write_bytes(b" " * (17 << 20))
    result = command("submit", folder, "--run", run, "--systems", "ledger", "--seal", url=server.url)
    assert (result.returncode, "not stored" in result.stderr, "Stored 2 of the 3" in result.stdout) == (
        2,
        True,
        True,
    )
    assert not server.http.get(f"/v1/runs/{run}").json()["sealed"]


def test_a_run_is_sealed_regraded_and_deleted_and_gold_replaced(command, tmp_path):
    folder = write_run(tmp_path / "run", ["helpdesk"])
    (tmp_path / "inventory.json").write_text(
        json.dumps(GOLD["helpdesk"].inventory | {"llm_components": ["llm"]})
    )
    with Server(tmp_path, gold=GOLD_DIR, graders=0) as server:
        with closing(open_database(server.db, create=False)) as db:
            pipeline, admin = (create_token(db, scope, [scope]) for scope in ("submit", "admin"))

        def said(*words, token=admin):
            result = command(*words, url=server.url, token=token)
            return result.returncode, result.stdout + result.stderr

        assert said("submit", folder, "--run", "r", "--systems", "helpdesk", token=pipeline)[0] == 0
        assert said("seal", "r", token=pipeline) == (0, "Sealed r.\n")
        assert said("gold", "upload", tmp_path / "inventory.json", token=pipeline)[0] == 2
        assert said("gold", "upload", tmp_path / "inventory.json")[0] == 0
        assert said("regrade", "--all") == (0, "Regraded r: no metric changed.\n")
        assert "inventory_macro_f1 1.0000 to 0.9444" in said("regrade", "r", "--gold", "current")[1]
        assert said("gold", "retire", "ledger") == (0, "Retired ledger.\n")
        assert said("delete", "r", "--yes") == (0, "Deleted r.\n")
        assert said("delete", "r", "--yes") == (2, "error: There is no run 'r'.\n")


def test_the_client_raises_the_servers_refusal(server):
    with tmgrade.Client(server.url) as client, pytest.raises(tmgrade.TmgradeError) as caught:
        client.grade(prediction(), system_id="helpdsk")
    error = caught.value
    assert (error.status, error.code, error.extra) == (422, "unknown-system", {"suggestions": ["helpdesk"]})


def test_the_client_follows_pages(server, run):
    with tmgrade.Client(server.url) as client:
        for n in range(53):
            client.submit(run, {"n": n}, system_id="ledger", format="svg")
        assert [each.revision for each in client.predictions(run)] == list(range(53, 0, -1))


def test_a_reply_that_is_lost_on_the_way_is_retried_and_stores_once(server, run):
    fates = ["dropped", "busy", "passed"]

    class Proxy(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            reply = server.http.post(self.path, content=body, headers={"Content-Encoding": "gzip"})
            if (fate := fates.pop(0)) != "dropped":
                self.send_response_only(503 if fate == "busy" else reply.status_code)
                self.send_header("Retry-After", "0")
                self.end_headers()
                self.wfile.write(reply.content)

    with (
        HTTPServer(("127.0.0.1", 0), Proxy) as proxy,
        tmgrade.Client(f"http://127.0.0.1:{proxy.server_port}") as client,
    ):
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        report = client.submit(run, prediction())
        proxy.shutdown()
    assert (report.revision, fates) == (1, [])


def test_a_server_that_is_not_there_is_named():
    url = f"http://127.0.0.1:{free_port()}"
    with (
        tmgrade.Client(url, retries=1) as client,
        pytest.raises(tmgrade.TmgradeError, match=f"Cannot reach {url}"),
    ):
        client.report("r")
