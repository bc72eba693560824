import random
from fractions import Fraction
from itertools import product

import pytest
from scipy.stats import binomtest

from tmgrade.core.stats.permutation import sign_flip_p


def counted_in_fractions(deltas):
    sums = [sum(signed) for signed in product(*((delta, -delta) for delta in deltas))]
    return sum(abs(each) >= abs(sum(deltas)) for each in sums) / len(sums)


@pytest.mark.parametrize("seed", range(30))
def test_sums_that_tie_on_paper_tie_in_floats(seed):
    rng = random.Random(seed)
    deltas = [Fraction(rng.randint(-4, 6), rng.choice([6, 10])) for _ in range(rng.randint(1, 9))]
    assert sign_flip_p([float(delta) for delta in deltas]) == counted_in_fractions(deltas)


@pytest.mark.parametrize(("up", "down"), [(5, 0), (6, 0), (22, 10), (16, 16)])
def test_equal_sizes_give_the_sign_test_however_many_systems_did_not_move(up, down):
    deltas = [0.1] * up + [-0.1] * down + [0.0] * 100
    assert sign_flip_p(deltas) == pytest.approx(binomtest(up, up + down).pvalue, rel=1e-9)


@pytest.mark.parametrize(("up", "down"), [(22, 11), (60, 40), (530, 470)])
def test_many_systems_get_a_close_estimate(up, down):
    deltas = [1 / 3] * up + [-1 / 3] * down
    assert sign_flip_p(deltas) == pytest.approx(binomtest(up, up + down).pvalue, abs=0.003)


def test_an_estimate_depends_on_neither_order_nor_direction_and_is_never_zero():
    rng = random.Random(1)
    deltas = [rng.gauss(0.02, 0.1) for _ in range(50)]
    assert sign_flip_p(deltas) == sign_flip_p([-delta for delta in reversed(deltas)])
    assert 0 < sign_flip_p([0.1] * 50) < 1e-4
