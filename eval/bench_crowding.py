"""How much one kind of heavy request costs everyone else, each as a ratio within one run.

    .venv/bin/python eval/bench_crowding.py

Needs Linux. For each part it starts its own server on loopback, on a scratch database, and stops it again.
"""

import gzip
import re
import statistics
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from bench_service import GOLD, document
from servers import ServerProcess

SYSTEM = next(iter(GOLD.values()))


def seconds(call):
    started = time.perf_counter()
    call().raise_for_status()
    return time.perf_counter() - started


def worst_wait(server, heavy, count):
    """The slowest report fetched during `count` calls of `heavy` at once, against a usual one before."""

    def poll():
        time.sleep(0.01)
        return seconds(lambda: server.http.get("/v1/runs/polled/report"))

    server.http.put("/v1/runs/polled").raise_for_status()
    server.http.post("/v1/grade", content="{}").raise_for_status()  # waits for the graders to start
    usual, waits = statistics.median(poll() for _ in range(50)), []
    with ThreadPoolExecutor(count) as pool:
        calls = [pool.submit(seconds, heavy) for _ in range(count)]
        while not waits or not all(call.done() for call in calls):
            waits.append(poll())
    worst, whole = max(waits), max(call.result() for call in calls)
    return f"{worst * 1000:.0f} / {usual * 1000:.0f} ms = {worst / usual:.0f}, in {whole:.1f} s"


def drawing(server):
    server.http.put("/v1/gold/uploaded", json=SYSTEM.inventory | {"system_id": "uploaded"}).raise_for_status()
    figure = worst_wait(server, lambda: server.http.get("/v1/gold/uploaded/diagram.png"), 14)
    print(f"slowest report during 14 PNG fetches of uploaded gold / usual: {figure}")


def exporting(server):
    body = document(SYSTEM, 14_000_000)
    stored = server.http.post(f"/v1/runs/large/predictions?system_id={SYSTEM.system_id}", content=body)
    at = stored.raise_for_status().headers["Location"]
    for kind in ("json", "csv"):
        figure = worst_wait(server, lambda kind=kind: server.http.get(f"{at}/export.{kind}"), 1)
        print(f"slowest report during export.{kind} of {len(body) / 1e6:.0f} MB / usual: {figure}")


def inflating(server):
    def peak():
        status = Path(f"/proc/{server.process.pid}/status").read_text()
        return int(re.search(r"VmHWM:\s+(\d+)", status)[1]) / 1024

    def post(_):
        return server.http.post("/v1/grade", content=body, headers={"Content-Encoding": "gzip"}).status_code

    body = gzip.compress(b"{}".ljust(16_000_000))
    before = peak()
    with ThreadPoolExecutor(40) as pool:
        statuses = dict(Counter(pool.map(post, range(40))))
    figure = f"{peak():.0f} / {before:.0f} MB = {peak() / before:.1f}, statuses {statuses}"
    print(f"the worker's peak memory after 40 gzip posts of {len(body) / 1000:.0f} kB / before: {figure}")


def main():
    for part in (drawing, exporting, inflating):
        with tempfile.TemporaryDirectory() as scratch, ServerProcess(Path(scratch)) as server:
            part(server)


if __name__ == "__main__":
    main()
