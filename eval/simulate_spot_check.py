"""Does the interval of `calibrated_recall` keep its promise? A seeded simulation with known right answers.

    python eval/simulate_spot_check.py [--repeats 4000]

Each repeat draws a run of eight systems, each with its own recall and from 2 to 20 known threats, in
nine slots. A judge errs on it at the given rates, and people check a random sample of its cells. The
right answer is what people would find in all of them. "People alone" is the width of Wilson's interval
on the same answers, with no judge.
"""

import argparse
from math import sqrt
from typing import NamedTuple

import numpy as np

from tmgrade.core.text.escaping import markdown_table
from tmgrade.runs.verdicts.trust import Checked, Population, calibrated

SYSTEMS = 8
SLOTS = 9
SIZES = (30, 100)
Z95 = 1.959964


class Judge(NamedTuple):
    name: str
    credits: float  # the share of unstated known threats that it calls stated
    overlooks: float  # the share of stated ones that it misses


JUDGES = (
    Judge("right 98%", 0.02, 0.02),
    Judge("right 90%", 0.10, 0.10),
    Judge("lenient", 0.25, 0.02),
    Judge("harsh", 0.02, 0.25),
    Judge("very lenient", 0.60, 0.0),
    Judge("very harsh", 0.0, 0.60),
)


class Result(NamedTuple):
    """Means over the repeats."""

    bias: float
    calibrated_bias: float
    coverage: float
    width: float
    width_alone: float


def simulate(judge, size, repeats, seed=0):
    random, rows = np.random.default_rng(seed), []
    for _ in range(repeats):
        cells = random.integers(2, 21, SYSTEMS) * SLOTS
        weights = np.repeat(1 / (SYSTEMS * cells), cells)
        stated = random.random(len(weights)) < np.repeat(random.beta(3, 3, SYSTEMS), cells)
        said = stated ^ (random.random(len(weights)) < np.where(stated, judge.overlooks, judge.credits))
        truth, recall = float(weights @ stated), float(weights @ said)

        drawn = random.choice(len(weights), size, replace=False)
        sample = list(map(Checked, *(each[drawn].tolist() for each in (said, stated, weights))))
        figure = calibrated(recall, sample, Population(len(weights), 1.0, float(weights @ weights)))
        low, high = figure.ci95
        alone = _width_alone(stated[drawn], weights[drawn], size / len(weights))
        rows.append((recall - truth, figure.value - truth, low <= truth <= high, high - low, alone))
    return Result(*np.mean(rows, axis=0))


def _width_alone(answers, weights, checked):
    """Wilson's interval at Kish's effective size, with the same credit for the share that is checked."""
    share, n = weights @ answers / weights.sum(), weights.sum() ** 2 / (weights @ weights) / (1 - checked)
    return 2 * Z95 * sqrt(share * (1 - share) / n + (Z95 / (2 * n)) ** 2) / (1 + Z95**2 / n)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--repeats", type=int, default=4000)
    repeats, rows = parser.parse_args().repeats, []
    for judge in JUDGES:
        for size in SIZES:
            it = simulate(judge, size, repeats)
            biases = (f"{each:+.3f}" for each in (it.bias, it.calibrated_bias))
            widths = (f"{it.width:.2f}", f"{it.width_alone:.2f}", f"{1 - it.width / it.width_alone:.0%}")
            rows.append((judge.name, str(size), *biases, f"{it.coverage:.1%}", *widths))
    header = ("Judge", "Checked", "Bias", "Calibrated", "Coverage", "Width", "People alone", "Narrower by")
    print(markdown_table(header, rows))


if __name__ == "__main__":
    main()
