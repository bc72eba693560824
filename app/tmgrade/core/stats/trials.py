"""Whether two runs differ by more than their trials do, with the systems held fixed."""

from collections.abc import Sequence
from math import comb, erfc, exp, fsum, log, sqrt
from typing import NamedTuple

from tmgrade.core.stats.permutation import TIE


class Sample(NamedTuple):
    """One system's trials in one run."""

    mean: float
    sd: float
    trials: int


def shuffled_trials_p(samples: Sequence[tuple[Sample, Sample]]) -> float:
    """How often dealing each system's trials to the two runs at random would set them this far apart.

    This is the stratified permutation test in its normal form (Mantel, 1963). Its variance is that of both
    runs' trials together, so it holds where neither run varies. The result is never below what the exact
    test could give: three equal trials against three prove nothing.
    """
    varying = [(now, then) for now, then in samples if max(now.sd, then.sd, abs(now.mean - then.mean)) > TIE]
    if not varying:
        return 1.0
    gap = fsum(now.mean - then.mean for now, then in varying)
    variance = fsum(_variance(now, then) for now, then in varying)
    log_deals = fsum(log(comb(now.trials + then.trials, now.trials)) for now, then in varying)
    return max(erfc(abs(gap) / sqrt(2 * variance)), 2 * exp(-log_deals))


def _variance(now: Sample, then: Sample) -> float:
    """The variance of the difference between the two means, over all ways to deal the trials."""
    scale = 1 / now.trials + 1 / then.trials
    within = (now.trials - 1) * now.sd**2 + (then.trials - 1) * then.sd**2
    between = (now.mean - then.mean) ** 2 / scale
    return (within + between) / (now.trials + then.trials - 1) * scale
