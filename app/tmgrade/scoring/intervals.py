from collections.abc import Sequence
from math import fsum, sqrt


def mean(values: Sequence[float]) -> float:
    return fsum(values) / len(values)


def t_interval(values: Sequence[float], low: float, high: float) -> tuple[float, float] | None:
    """The 95% Student-t interval of the mean, clipped to `low` and `high`. None under three values."""
    n = len(values)
    if n < 3:
        return None
    from scipy.special import stdtrit  # slow to import

    centre = mean(values)
    deviation = sqrt(fsum((value - centre) ** 2 for value in values) / (n - 1))
    half = float(stdtrit(n - 1, 0.975)) * deviation / sqrt(n)
    return max(low, centre - half), min(high, centre + half)
