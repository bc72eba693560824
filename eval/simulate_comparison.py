"""Do the intervals and verdicts keep their promises? A seeded simulation with known right answers.

    python eval/simulate_comparison.py [--repeats 10000]

Each repeat draws a new set of systems, each with its own difficulty, and scores three runs on them
in three formats: a baseline, an equal run, and a run whose true mean is lower by 0.05. The figures
come from `run_metric` and `paired_change`, which reports and comparisons use for every metric.
"""

import argparse
from typing import NamedTuple

import numpy as np

from tmgrade.reports.run import SystemMetric
from tmgrade.runs.aggregation import run_metric
from tmgrade.scoring.comparison import paired_change
from tmgrade.text.escaping import markdown_table

DROP = 0.05
FORMATS = 3
SIZES = (6, 10, 20)


class Shape(NamedTuple):
    """How scores arise: a system gets each of `items` right at a rate drawn from Beta(`beta`)."""

    name: str
    beta: tuple[float, float]
    items: int = 20
    unreadable: float = 0.0  # the share of slots that score 0 whatever the system
    hurt: float = 1.0  # the share of systems that bear the whole drop

    @property
    def mean(self):
        return self.beta[0] / sum(self.beta) * (1 - self.unreadable)


SHAPES = (
    Shape("mid-range, mean 0.70", (7, 3)),
    Shape("skewed near 1, mean 0.95", (9.5, 0.5)),
    Shape("mean 0.90, then 3% of slots unreadable", (18, 2), unreadable=0.03),
    Shape("pass or fail, mean 0.90", (9, 1), items=1),
    Shape("mean 0.95, the drop falls on 1 system in 5", (9.5, 0.5), hurt=0.2),
)


class Rates(NamedTuple):
    """Shares of the repeats."""

    value_covered: float
    delta_covered: float
    false_alarms: float
    drop_found: float


def simulate(shape, systems, repeats, seed=0):
    # RandomState is the generator whose stream NumPy has frozen.
    random = np.random.RandomState(seed)
    rate = random.beta(*shape.beta, size=(repeats, systems))
    hurt = random.random_sample(rate.shape) < shape.hurt
    loss = hurt * random.uniform(0, 2 * DROP / (shape.mean * shape.hurt), rate.shape)
    runs = [_system_means(shape, each, random) for each in (rate, rate, rate * (1 - loss))]
    outcomes = [_judge(shape, *repeat) for repeat in zip(*runs, strict=True)]
    return Rates(*np.mean(outcomes, axis=0).tolist())


def _system_means(shape, rate, random):
    slots = random.binomial(shape.items, rate, size=(FORMATS, *rate.shape)) / shape.items
    return (slots * (random.random_sample(slots.shape) >= shape.unreadable)).mean(axis=0).tolist()


def _judge(shape, baseline, equal, lower):
    counts = {"scored": FORMATS, "zeroed": 0, "not_applicable": 0}
    alone = run_metric([SystemMetric(value=value, received_only=value, **counts) for value in baseline])
    same, fallen = (paired_change(list(zip(run, baseline, strict=True))) for run in (equal, lower))
    return (
        alone.ci95[0] <= shape.mean <= alone.ci95[1],
        fallen.ci95[0] <= -DROP <= fallen.ci95[1],
        same.verdict != "inconclusive",
        fallen.verdict == "worse",
    )


def table(repeats):
    header = ["Scores", "Systems", "Value covered", "Delta covered", "Equal called different", "Drop found"]
    rows = [
        [shape.name, systems, *(f"{rate:.1%}" for rate in simulate(shape, systems, repeats))]
        for shape in SHAPES
        for systems in SIZES
    ]
    return markdown_table(header, rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--repeats", type=int, default=10_000, help="for each row")
    print(table(parser.parse_args().repeats))
