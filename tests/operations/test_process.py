"""The server as an operator sees it: logs, metrics, start-up and its grader processes."""

import gzip
import json
import logging
import os
import shutil
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from prometheus_client.parser import text_string_to_metric_families

from commands import as_process
from servers import ServerProcess, wait_until
from support import GOLD_DIR, prediction
from tmgrade.server.logs import JsonFormatter

needs_proc = pytest.mark.skipif(sys.platform != "linux", reason="Finds processes through /proc.")


def graders(server):
    tasks = Path(f"/proc/{server.process.pid}/task")
    children = [pid for file in tasks.glob("*/children") for pid in file.read_text().split()]
    return [int(pid) for pid in children if b"spawn_main" in Path(f"/proc/{pid}/cmdline").read_bytes()]


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def test_logs_are_json_with_request_ids_and_no_text_or_tokens(server, run):
    headers = {"Authorization": "Bearer tmg_private", "X-Request-ID": run}
    server.http.post(
        f"/v1/runs/{run}/predictions", json=prediction() | {"perspective": "private"}, headers=headers
    )
    refused = server.http.post("/v1/grade?system_id=private", content='{"private": 1, "private": 2}')
    wait_until(lambda: refused.headers["X-Request-ID"] in server.log.read_text())
    lines = {line.get("request_id"): line for line in map(json.loads, server.log.read_text().splitlines())}
    assert (lines[run]["status"], lines[run]["route"]) == (201, "/v1/runs/{run}/predictions")
    assert lines[refused.headers["X-Request-ID"]]["code"] == "unknown-system"
    assert "private" not in server.log.read_text()


def test_a_logged_exception_keeps_its_place_but_not_its_message():
    with pytest.raises(ValueError, match="secret") as caught:
        int("sec" + "ret")
    record = logging.makeLogRecord(
        {"msg": "failed", "levelname": "ERROR", "exc_info": (caught.type, caught.value, caught.tb)}
    )
    line = JsonFormatter().format(record)
    assert (json.loads(line)["error"], "test_process.py" in line, "secret" in line) == (
        "ValueError",
        True,
        False,
    )


def test_metrics_count_requests_by_route_and_not_by_path(http, run):
    def count():
        samples = [
            each
            for family in text_string_to_metric_families(http.get("/metrics").text)
            for each in family.samples
        ]
        labels = {"method": "GET", "route": "/v1/runs/{run}/report", "status": "404"}
        return sum(
            each.value for each in samples if each.name == "tmgrade_requests_total" and each.labels == labels
        )

    before = count()
    http.get(f"/v1/runs/{run}/report")
    assert count() == before + 1
    assert run not in http.get("/metrics").text


@needs_proc
def test_graders_are_replaced_when_they_die_and_end_with_the_server(tmp_path):
    with ServerProcess(tmp_path, gold=GOLD_DIR) as server:
        os.kill(graders(server)[0], signal.SIGKILL)
        for _ in range(3):
            assert server.http.post("/v1/grade", json=prediction()).json()["valid"]
        left = graders(server)
        server.process.kill()
        assert left
        wait_until(lambda: not any(map(is_running, left)))


def test_limits_are_settings(tmp_path):
    with ServerProcess(
        tmp_path, gold=GOLD_DIR, max_body_bytes=200, max_depth=3, max_items=1, max_findings=1
    ) as server:
        bodies = [" " * 201, '{"a": [[[]]]}', '{"threats": [1, 2]}', '{"a": [[]]}']
        replies = [server.http.post("/v1/grade", content=body) for body in bodies]
    assert [reply.status_code for reply in replies] == [413, 422, 422, 200]
    assert (len(replies[-1].json()["findings"]), replies[-1].json()["findings_omitted"] > 0) == (1, True)


def test_a_start_that_cannot_work_says_why_and_exits_2(server, tmp_path):
    for settings, cause in [
        ({"port": server.port}, "Cannot listen"),
        ({"gold": tmp_path}, "no gold here"),
        ({"catalog": tmp_path}, "personas.json"),
        ({"max_depth": "deep"}, "TMGRADE_MAX_DEPTH"),
        ({"db": tmp_path}, "Cannot open the database"),
    ]:
        result = as_process("serve", cwd=tmp_path, **{"port": 0, **settings})
        assert (result.returncode, cause in result.stderr, "Traceback" in result.stderr) == (2, True, False)


@pytest.mark.skipif(not shutil.which("prlimit"), reason="Capping memory needs prlimit.")
@pytest.mark.slow
def test_within_1_gib_floods_are_refused_and_a_crowd_is_served(tmp_path):
    floods = {
        gzip.compress(b" " * (1 << 22)) * 400: 413,
        b"[" * (16 << 20): 422,
        b'{"threats": [' + b"{}," * 5_000_000 + b"{}]}": 422,
        b'{"threats": [' + b"{}," * 900_000 + b"{}]}": 422,
        json.dumps(prediction() | {"stride_considerations": [{}] * 900_000}).encode(): 200,
    }
    with ServerProcess(tmp_path, prefix=["prlimit", f"--as={1 << 30}"], gold=GOLD_DIR) as server:
        assert [server.http.post("/v1/grade", content=body).status_code for body in floods] == [
            *floods.values()
        ]

        def post_and_review(n):
            stored = server.http.post(f"/v1/runs/r{n}/predictions", json=prediction()).raise_for_status()
            server.http.put(
                f"{stored.headers['Location']}/reviews/r1", json={"labels": [{"threat_id": "T1"}]}
            )
            return server.http.get(f"/v1/runs/r{n}/report").json()["sme"]["hamming_loss"]["cia"]["value"]

        with ThreadPoolExecutor(32) as pool:
            assert list(pool.map(post_and_review, range(64))) == [0] * 64
