"""Times review sheets against the size of the job, and a health check made while each is in hand.

python eval/bench_reviews.py
"""

import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from review_support import filled_csv, sheet
from servers import ServerProcess
from support import GOLD_DIR, prediction

UPLOADS = (1, 10, 30)


def timed(call, status=200):
    started = time.perf_counter()
    reply = call()
    assert reply.status_code == status, reply.text
    return 1000 * (time.perf_counter() - started)


def store(http, run, threats):
    document = prediction()
    document["threats"] = [document["threats"][0] | {"id": f"T{n}"} for n in range(threats)]
    reply = http.post(f"/v1/runs/{run}/predictions?system_id=helpdesk&format=mermaid", json=document)
    return reply.raise_for_status().json()["id"]


def repeated_uploads(http):
    """A run for each count, timed in turn, so that whatever else the machine is doing slows all alike."""
    calls = {}
    for count in UPLOADS:
        run = f"/v1/runs/uploads-{count}"
        stored = store(http, f"uploads-{count}", 1000)
        filled = filled_csv(http.get(f"{run}/sheets/threats.csv?reviewer_id=ann").content)
        for _ in range(count):
            http.post(f"{run}/reviews", content=filled).raise_for_status()
        answer = {"threats": [{"threat_id": "T1", "realistic": 3, "false_positive": False}]}
        calls["report", count] = partial(http.get, f"{run}/report")
        calls["save", count] = partial(http.put, f"/v1/predictions/{stored}/reviews/ann", json=answer)
    rounds = [{key: timed(call) for key, call in calls.items()} for _ in range(15)]
    for name in ("report", "save"):
        took = [median(each[name, count] for each in rounds) for count in UPLOADS]
        shown = ", ".join(f"{each:.0f}" for each in took)
        print(f"A {name} after {UPLOADS} uploads: {shown} ms; last over first {took[-1] / took[0]:.2f}")


def beside_polls(http, name, call, status):
    poll, polls = partial(http.get, "/healthz"), []
    idle = median(timed(poll) for _ in range(50))
    with ThreadPoolExecutor(1) as pool:
        job = pool.submit(timed, call, status)
        while not job.done():
            polls.append(timed(poll))
            time.sleep(0.01)
    print(f"{name}: {job.result():.0f} ms; a poll meanwhile {median(polls):.1f} ms, idle {idle:.1f} ms")


def main():
    with (
        TemporaryDirectory() as folder,
        ServerProcess(Path(folder), gold=GOLD_DIR, log_level="warning") as server,
    ):
        http = server.http
        store(http, "large", 2000)
        download = partial(http.get, "/v1/runs/large/sheets.xlsx")
        beside_polls(http, "sheets.xlsx of 2,000 threats", download, 200)
        rows = sheet("threats", *(f"ann,helpdesk,mermaid,T{n},4,no," for n in range(50_001)))
        upload = partial(http.post, "/v1/runs/large/reviews", content=rows)
        beside_polls(http, "Refusing 50,001 rows", upload, 422)
        repeated_uploads(http)


if __name__ == "__main__":
    main()
