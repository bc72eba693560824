"""Do the intervals and verdicts keep their promises? A seeded simulation with known right answers.

    python eval/simulate_comparison.py [--repeats 10000] [--gate-repeats 1000]

Each repeat draws a new set of systems, each with its own difficulty, and scores three runs on them
in three formats: a baseline, an equal run, and a run whose true mean is lower by 0.05. A second table
adds trials, and holds the last two runs to `not_worse`. The figures come from the functions that
reports, comparisons and gates use for every metric.
"""

import argparse
from collections import Counter
from typing import NamedTuple

import numpy as np

from tmgrade.core.stats.intervals import t_interval, value_interval
from tmgrade.core.stats.trials import STEPS
from tmgrade.core.text.escaping import markdown_table
from tmgrade.runs.decisions.changes import is_too_small, paired_change, trials_verdict

DROP = 0.05
FORMATS = 3
SIZES = (6, 10, 20)
# Systems, then the trials of the run and of the baseline.
DESIGNS = ((14, 1, 1), (14, 3, 3), (14, 2, 10), (5, 1, 1), (3, 3, 12), (1, 2, 10), (2, 20, 20))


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
    Shape("recall of 6 known threats, mean 0.60", (3, 2), items=6),
)


class Rates(NamedTuple):
    """Shares of the repeats. A width is the interval's mean width over that of Student's t."""

    value_covered: float
    value_width: float
    delta_covered: float
    delta_width: float
    false_alarms: float
    drop_found: float


def simulate(shape, systems, repeats, seed=0):
    random, rate, lowered = _systems(shape, systems, repeats, seed)
    runs = [_trial(shape, each, random).tolist() for each in (rate, rate, lowered)]
    outcomes = [_judge(shape, *repeat) for repeat in zip(*runs, strict=True)]
    *means, value_t, delta_t = np.mean(outcomes, axis=0).tolist()
    rates = Rates(*means)
    return rates._replace(value_width=rates.value_width / value_t, delta_width=rates.delta_width / delta_t)


def simulate_gate(shape, design, repeats, seed=0):
    """How often `not_worse` on one metric fails the equal run, and how often the lower one."""
    systems, trials, baseline_trials = design
    random, rate, lowered = _systems(shape, systems, repeats, seed)
    baselines = _samples(shape, rate, baseline_trials, random)
    return tuple(
        sum(map(_fails, _samples(shape, each, trials, random), baselines)) / repeats
        for each in (rate, lowered)
    )


def _systems(shape, systems, repeats, seed):
    # RandomState is the generator whose stream NumPy has frozen.
    random = np.random.RandomState(seed)
    rate = random.beta(*shape.beta, size=(repeats, systems))
    hurt = random.random_sample(rate.shape) < shape.hurt
    loss = hurt * random.uniform(0, 2 * DROP / (shape.mean * shape.hurt), rate.shape)
    return random, rate, rate * (1 - loss)


def _trial(shape, rate, random):
    slots = random.binomial(shape.items, rate, size=(FORMATS, *rate.shape)) / shape.items
    return (slots * (random.random_sample(slots.shape) >= shape.unreadable)).mean(axis=0)


def _samples(shape, rate, trials, random):
    scores = _trial(shape, np.broadcast_to(rate, (trials, *rate.shape)), random)
    return np.moveaxis(scores, 0, -1)


def _fails(run, baseline):
    """Each run is an array with a row of trials for each system."""
    change = paired_change(list(zip(run.mean(axis=1).tolist(), baseline.mean(axis=1).tolist(), strict=True)))
    if min(run.shape[1], baseline.shape[1]) > 1:
        steps = (map(Counter, np.rint(each * STEPS).astype(int).tolist()) for each in (run, baseline))
        change.on_these_systems = trials_verdict(list(zip(*steps, strict=True)))
    return change.is_worse or (change.delta < 0 and is_too_small(change))


def _judge(shape, baseline, equal, lower):
    alone = value_interval(baseline)
    same, fallen = (paired_change(list(zip(run, baseline, strict=True))) for run in (equal, lower))
    deltas = [now - then for now, then in zip(lower, baseline, strict=True)]
    return (
        alone[0] <= shape.mean <= alone[1],
        _width(alone),
        fallen.ci95[0] <= -DROP <= fallen.ci95[1],
        _width(fallen.ci95),
        same.verdict != "inconclusive",
        fallen.verdict == "worse",
        _width(t_interval(baseline, 0, 1)),
        _width(t_interval(deltas, -1, 1)),
    )


def _width(interval):
    return interval[1] - interval[0]


def table(repeats):
    header = ["Value covered", "Width", "Delta covered", "Width", "Equal called different", "Drop found"]
    cells = ("{:.1%}", "{:.2f}", "{:.1%}", "{:.2f}", "{:.1%}", "{:.1%}")
    rows = [
        [shape.name, systems, *map(str.format, cells, simulate(shape, systems, repeats))]
        for shape in SHAPES
        for systems in SIZES
    ]
    return markdown_table(["Scores", "Systems", *header], rows)


def gate_table(repeats):
    """For each design, the range over the shapes, and the last shape's figure, which is recall's."""
    rows = []
    for design in DESIGNS:
        equal, lower = zip(*(simulate_gate(shape, design, repeats) for shape in SHAPES), strict=True)
        ranges = f"{min(equal):.1%} to {max(equal):.1%}", f"{min(lower):.0%} to {max(lower):.0%}"
        rows.append([str(design[0]), "{}, {}".format(*design[1:]), *ranges, f"{lower[-1]:.0%}"])
    header = ["Systems", "Trials (run, baseline)", "Equal run fails", "Lower run fails", "Lower recall fails"]
    return markdown_table(header, rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--repeats", type=int, default=10_000, help="for each row of intervals")
    parser.add_argument("--gate-repeats", type=int, default=1000, help="for each cell of the gate's table")
    args = parser.parse_args()
    print(table(args.repeats), gate_table(args.gate_repeats), sep="\n\n")
