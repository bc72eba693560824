"""The sign-flip permutation test. NumPy is slow to import, so it loads on first use."""

from collections.abc import Sequence
from hashlib import shake_128
from math import fsum
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from numpy import float64
    from numpy.typing import NDArray

# Figures closer than this are one figure reached by different arithmetic.
TIE = 1e-9
_MOST_EXACT = 32
_DRAWS = 100_000


def sign_flip_p(deltas: Sequence[float]) -> float:
    """The p-value: the share of all ways to sign the deltas whose sum is at least as far from 0.

    Exact for up to 32 deltas that are not 0. Beyond that it is estimated from a fixed sample of signs.
    """
    sizes = sorted(abs(delta) for delta in deltas if delta)
    reach = abs(fsum(deltas)) - TIE
    if reach <= 0:
        return 1.0
    return _exact(sizes, reach) if len(sizes) <= _MOST_EXACT else _sampled(sizes, reach)


def _exact(sizes: list[float], reach: float) -> float:
    """The exact p-value. For each sum of half the sizes, it bisects the sorted sums of the other half."""
    left, right = _signed_sums(sizes[::2]), _signed_sums(sizes[1::2])
    right.sort()
    low_tail = int(right.searchsorted(-reach - left, side="right").sum())
    return 2 * low_tail / (len(left) * len(right))


def _sampled(sizes: list[float], reach: float) -> float:
    """The p-value from random signs, eight to a byte.

    The bytes come from a hash, which no library's release can change.
    """
    import numpy as np

    sums = np.zeros(_DRAWS)
    for start in range(0, len(sizes), 8):
        signs = np.frombuffer(shake_128(str(start).encode()).digest(_DRAWS), np.uint8)
        sums += _signed_sums(sizes[start : start + 8]).take(signs, mode="wrap")
    # The observed signs count as a draw, so the estimate is never 0.
    return (int((abs(sums) >= reach).sum()) + 1) / (_DRAWS + 1)


def _signed_sums(sizes: list[float]) -> "NDArray[float64]":
    import numpy as np

    sums = np.zeros(1)
    for size in sizes:
        sums = np.concatenate([sums - size, sums + size])
    return sums
