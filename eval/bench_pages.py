"""Times the run page for a run of 30 predictions and one of 1,020, on the same ten systems.

python eval/bench_pages.py
"""

import json
import sys
import time
from collections import defaultdict
from itertools import product
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

import tmgrade
from plain_gold import plain_gold
from servers import ServerProcess
from synthetic import sound_prediction
from tmgrade.core.vocabulary import DIAGRAM_FORMATS

TRIALS = {"small": 1, "large": 34}
ROUNDS = 50


def fill(http, run, systems):
    http.put(f"/v1/runs/{run}", json={"systems": list(systems), "trials": TRIALS[run]}).raise_for_status()
    for (system, gold), format in product(systems.items(), DIAGRAM_FORMATS):
        body = json.dumps(sound_prediction(gold, format))
        for trial in range(1, TRIALS[run] + 1):
            slot = {"system_id": system, "format": format, "trial": trial}
            http.post(f"/v1/runs/{run}/predictions", params=slot, content=body).raise_for_status()


def timed(http, run, status, headers=None):
    started = time.perf_counter()
    reply = http.get(f"/runs/{run}", headers=headers)
    assert reply.status_code == status, reply.text
    return reply, 1000 * (time.perf_counter() - started)


def main():
    systems = dict(sorted(tmgrade.load_gold_set().items())[:10])
    pages, polls, sizes = defaultdict(list), defaultdict(list), {}
    with (
        TemporaryDirectory() as folder,
        ServerProcess(Path(folder), gold=plain_gold(Path(folder)), log_level="warning") as server,
    ):
        for run in TRIALS:
            fill(server.http, run, systems)
        # In turn, so that whatever else the machine is doing slows both alike.
        for _, run in product(range(ROUNDS), TRIALS):
            reply, took = timed(server.http, run, 200)
            pages[run].append(took)
            polls[run].append(timed(server.http, run, 304, {"If-None-Match": reply.headers["etag"]})[1])
            sizes[run] = len(reply.content)
    for run, trials in TRIALS.items():
        print(
            f"{len(systems) * len(DIAGRAM_FORMATS) * trials:>5,} predictions: "
            f"page {median(pages[run]):.1f} ms, "
            f"{sizes[run] / 1000:.1f} kB; unchanged poll {median(polls[run]):.2f} ms"
        )
    print(f"Page, large over small: {median(pages['large']) / median(pages['small']):.2f}")


if __name__ == "__main__":
    main()
