"""Times a judged run's report, and one more verdict, against the size of the run.

python eval/bench_judges.py
"""

import sys
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from timeit import timeit

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from judge_support import THREATS, fill, verdicts, write_systems
from servers import ServerProcess
from tmgrade import Client

TRIALS = (50, 500)


def judged_run(client, trials):
    """A model's verdict on every cell, and a person's on the first 30 of the spot check."""
    run = f"trials-{trials}"
    for prediction, system in fill(client, run, trials).items():
        put = partial(client.put_verdicts, prediction, "llm", verdicts(system, 1))
        put()
    for item in client.spot_check(run, 30).items:
        client.put_verdicts(
            item.prediction_id, "ann", [{"known_id": item.known_id, "threat_id": None}], kind="person"
        )
    return {"report": partial(client.report, run), "verdict": put}


def main():
    with (
        TemporaryDirectory() as folder,
        ServerProcess(Path(folder), gold=write_systems(Path(folder, "gold"))) as server,
        Client(server.url) as client,
    ):
        runs = [judged_run(client, trials) for trials in TRIALS]
        for name in runs[0]:
            # In turn, so that whatever else the machine is doing slows both alike.
            rounds = [[1000 * timeit(calls[name], number=1) for calls in runs] for _ in range(40)]
            small, large = map(median, zip(*rounds, strict=True))
            sizes = " and ".join(f"{trials * len(THREATS):,}" for trials in TRIALS)
            print(f"A {name}, {sizes} predictions: {small:.0f} and {large:.0f} ms, {large / small:.2f} times")


if __name__ == "__main__":
    main()
