"""95% intervals for a mean over systems. All are None under three systems.

Student's t alone is too sure of scores that pile up at one end, since a small sample often holds none
of the few systems that lie far out. Two rules mend that: the interval leans with the skew of the
sample, and it leaves room for a system at either extreme that the sample happened to miss.
"""

from collections.abc import Sequence
from math import fsum, sqrt

Interval = tuple[float, float]

_FEWEST = 3
# The weight of the missed system. At 0.75, coverage in eval/simulate_comparison.py falls to 93%.
_MISSED = 0.85


def mean(values: Sequence[float]) -> float:
    return fsum(values) / len(values)


def t_interval(values: Sequence[float], low: float, high: float) -> Interval | None:
    """Student's t interval for the mean, clipped to `low` and `high`."""
    if len(values) < _FEWEST:
        return None
    return _clipped(_score_intervals(values)[0], low, high)


def value_interval(values: Sequence[float]) -> Interval | None:
    """The interval for the mean of scores from 0 to 1."""
    if len(values) < _FEWEST:
        return None
    _, (low, high) = _score_intervals(values)
    return _clipped((min(low, _with_missed(values, 0)), max(high, _with_missed(values, 1))), 0, 1)


def delta_interval(deltas: Sequence[float], value: float, baseline_value: float) -> Interval | None:
    """The interval for the mean change in scores.

    It contains the paired t interval, and contains 0 only if that does.

    In the missed system, one run scores its mean and the other 0 or 1. Where the systems agree on the
    direction, the missed system on the side of 0 is one that did not change.
    """
    if len(deltas) < _FEWEST:
        return None
    (low, high), leaning = _score_intervals(deltas)
    fall, rise = min(-baseline_value, value - 1), max(1 - baseline_value, value)
    lows = [_with_missed(deltas, 0)] if low > 0 else [leaning[0], _with_missed(deltas, fall)]
    highs = [_with_missed(deltas, 0)] if high < 0 else [leaning[1], _with_missed(deltas, rise)]
    return _clipped((min(low, *lows), max(high, *highs)), -1, 1)


def _score_intervals(values: Sequence[float]) -> tuple[Interval, Interval]:
    """Two intervals of t standard errors around the mean: with a fixed variance, and with a moving one.

    The first is Student's. In the second, as in Wilson's interval for a proportion, the variance moves
    with the mean that is tried. Its slope is the third moment over the second.
    """
    from scipy.special import stdtrit  # slow to import

    n, centre = len(values), mean(values)
    offsets = [value - centre for value in values]
    squares, cubes = fsum(each**2 for each in offsets), fsum(each**3 for each in offsets)
    scale = float(stdtrit(n - 1, 0.975)) ** 2 / n
    half = sqrt(scale * squares / (n - 1))
    lean = scale * cubes / squares / 2 if squares else 0.0
    reach = sqrt(half**2 + lean**2)
    return (centre - half, centre + half), (centre + lean - reach, centre + lean + reach)


def _with_missed(values: Sequence[float], missed: float) -> float:
    return (fsum(values) + _MISSED * missed) / (len(values) + _MISSED)


def _clipped(interval: Interval, low: float, high: float) -> Interval:
    return max(float(low), interval[0]), min(float(high), interval[1])
