"""Comparing a judge with people: how often they agree, and its recall corrected by its errors."""

from collections.abc import Sequence
from math import fsum, sqrt
from typing import NamedTuple

from tmgrade.core.stats.intervals import mean
from tmgrade.reports.judges import IntervalFigure, JudgeAgreement

# Under this many answers, an interval would span most of the scale.
FEWEST_CHECKED = 10
_Z95 = 1.959964


class Checked(NamedTuple):
    """One cell: the judge's verdict, the share of people who found it stated, and its weight in recall."""

    judge: bool
    people: float
    weight: float = 1.0


class Population(NamedTuple):
    """All cells that could be checked: how many, and the sums of their weights and of the squares."""

    cells: int
    weight: float
    squares: float


def agreement(cells: Sequence[Checked]) -> JudgeAgreement | None:
    if not cells:
        return None
    accuracy = mean([1 - abs(each.judge - each.people) for each in cells])
    judge, people = mean([each.judge for each in cells]), mean([each.people for each in cells])
    chance = judge * people + (1 - judge) * (1 - people)
    kappa = (accuracy - chance) / (1 - chance) if chance < 1 else None
    return JudgeAgreement(cells=len(cells), accuracy=accuracy, kappa=kappa)


def calibrated(recall: float, sample: Sequence[Checked], population: Population) -> IntervalFigure:
    """Prediction-powered inference: the judge's `recall`, corrected by its errors on a random sample.

    The checked cells count as people answered them, and the rest by the sample's mean error.
    """
    if len(sample) < (fewest := min(FEWEST_CHECKED, population.cells)):
        reason = f"It takes the first {fewest} answers of the spot check, and has {len(sample)}."
        return IntervalFigure(value=None, reason=reason)
    errors = [(each.people - each.judge, each.weight) for each in sample]
    known = recall + fsum(error * weight for error, weight in errors)
    if len(sample) == population.cells:
        return IntervalFigure(value=_clip(known), ci95=(_clip(known), _clip(known)))

    unchecked = population.weight - fsum(weight for _, weight in errors)
    value = known + unchecked * _mean_and_variance(errors)[0]
    # One imagined error each way (Bonett and Price), or a sample that shows none would leave no doubt.
    typical = population.squares / population.weight
    error, variance = _mean_and_variance([*errors, (1, typical), (-1, typical)])
    centre = known + unchecked * error
    half = _Z95 * sqrt(variance * unchecked * population.weight)
    low, high = min(centre - half, value), max(centre + half, value)
    return IntervalFigure(value=_clip(value), ci95=(_clip(low), _clip(high)))


def _mean_and_variance(weighted: Sequence[tuple[float, float]]) -> tuple[float, float]:
    """A weighted mean, and the variance of that mean."""
    total, n = fsum(weight for _, weight in weighted), len(weighted)
    centre = fsum(value * weight for value, weight in weighted) / total
    spread = fsum((weight * (value - centre)) ** 2 for value, weight in weighted)
    return centre, spread / total**2 * n / (n - 1)


def _clip(share: float) -> float:
    return min(1.0, max(0.0, share))
