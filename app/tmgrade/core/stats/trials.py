"""Whether two runs differ by more than their trials do, with the systems held fixed."""

from collections import Counter
from collections.abc import Sequence
from math import comb, exp, gcd, log
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from numpy import float64
    from numpy.random import RandomState
    from numpy.typing import NDArray

# A trial's score is kept in whole steps from 0 to this, so that any number of trials takes the same room.
# Halves, thirds, quarters, fifths and sixths stay exact.
STEPS = 120
# For each score in steps, how many of one system's trials had it.
Scores = Counter[int]

# Counting every deal of one system may take this many additions: a few milliseconds.
_MOST_ADDITIONS = 4_000_000
# What one call to NumPy costs, in additions.
_ADDITIONS_A_CALL = 2000
# Beyond that, the systems share this many random deals, and none gets under a tenth of them.
_DRAWS = 5000


class Shuffled(NamedTuple):
    # Above 0 where the first run's scores are higher, and below where they are lower.
    rise: int
    p_value: float


class _Spread(NamedTuple):
    """The chance of each whole number, from the least that is possible upwards."""

    least: int
    chances: "NDArray[float64]"


def shuffle_trials(systems: Sequence[tuple[Scores, Scores]]) -> Shuffled:
    """How often dealing each system's trials to the two runs at random would set them this far apart.

    This is the stratified permutation test. All systems have the same two numbers of trials, so a deal is
    as extreme as the sum that it gives one run. It is exact, but for systems with dozens of varied trials.
    """
    import numpy as np

    trials, other_trials = (each.total() for each in systems[0])
    if trials > other_trials:
        rise, p_value = shuffle_trials([(then, now) for now, then in systems])
        return Shuffled(-rise, p_value)

    # A system whose trials are all alike gives the same sum in every deal.
    varied = [(now, both) for now, then in systems if len(both := now + then) > 1]
    # Sums are multiplied by the number of all trials, which keeps their mean a whole number.
    scale = trials + other_trials
    mean = trials * sum(_sum(both) for _, both in varied)
    rise = scale * sum(_sum(now) for now, _ in varied) - mean
    if not rise:
        return Shuffled(0, 1.0)
    # NumPy never changes the stream of a RandomState, so the same runs always give the same p.
    random, draws = np.random.RandomState(0), _DRAWS // min(len(varied), 10)
    least, chances = _of_total([_dealt_sums(both, trials, random, draws) for _, both in varied])
    distances = abs(scale * (least + np.arange(len(chances))) - mean)
    return Shuffled(rise, min(1.0, max(0.0, float(chances[distances >= abs(rise)].sum()))))


def least_p(systems: int, trials: int, other_trials: int) -> float:
    """The p of the clearest change that so many systems and trials could show."""
    ways = 2 if trials == other_trials else 1
    return ways * exp(-systems * log(comb(trials + other_trials, trials)))


def _sum(scores: Scores) -> int:
    return sum(score * count for score, count in scores.items())


def _of_total(parts: Sequence[_Spread]) -> _Spread:
    """The spread of the total of independent sums: their convolution, taken by halves."""
    from numpy.fft import irfft, rfft

    if len(parts) == 1:
        return parts[0]
    left, right = _of_total(parts[::2]), _of_total(parts[1::2])
    length = len(left.chances) + len(right.chances) - 1
    padded = 1 << length.bit_length()
    chances = irfft(rfft(left.chances, padded) * rfft(right.chances, padded))
    return _Spread(left.least + right.least, chances[:length])


def _dealt_sums(scores: Scores, dealt: int, random: "RandomState", draws: int) -> _Spread:
    """The spread of the sum of `dealt` of the scores, taken at random."""
    import numpy as np

    least = min(scores)
    unit = gcd(*(score - least for score in scores))
    reduced = Counter({(score - least) // unit: count for score, count in sorted(scores.items())})
    additions = reduced.total() * max(dealt**2 * max(reduced), _ADDITIONS_A_CALL)
    ways = (
        _counted(reduced, dealt) if additions <= _MOST_ADDITIONS else _sampled(reduced, dealt, random, draws)
    )
    first, last = map(int, ways.nonzero()[0][[0, -1]])
    chances = np.zeros((last - first) * unit + 1)
    chances[::unit] = ways[first : last + 1] / ways.sum()
    return _Spread(dealt * least + first * unit, chances)


def _counted(scores: Scores, dealt: int) -> "NDArray[float64]":
    """`ways[n, total]` is the number of ways to take n of the scores so far, with that total."""
    import numpy as np

    width = dealt * max(scores) + 1
    ways = np.zeros((dealt + 1, width))
    ways[0, 0] = 1
    for score in scores.elements():
        ways[1:, score:] += ways[:-1, : width - score]
    return np.array(ways[dealt])


def _sampled(scores: Scores, dealt: int, random: "RandomState", draws: int) -> "NDArray[float64]":
    """How often each total came up in so many random deals."""
    import numpy as np

    totals, left, rest = np.zeros(draws, int), np.full(draws, dealt), scores.total()
    for score, count in scores.items():
        rest -= count
        taken = random.hypergeometric(count, rest, left.clip(1)).clip(max=left)
        totals += score * taken
        left -= taken
    return np.bincount(totals).astype(float)
