from collections import Counter
from itertools import islice, product

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chisquare
from sklearn.metrics import cohen_kappa_score

from simulate_spot_check import JUDGES, simulate
from tmgrade.runs.verdicts.order import shuffled
from tmgrade.runs.verdicts.trust import Checked, Population, agreement, calibrated

KNOWN = [("a", "x"), ("a", "y"), ("b", "x")]


@given(st.text(), st.integers(1, 12))
def test_the_order_has_every_cell_once_and_a_new_known_threat_moves_none(seed, slots):
    order = list(shuffled(seed, KNOWN, slots))
    assert sorted(order) == [(*known, slot) for known, slot in product(KNOWN, range(slots))]
    grown = shuffled(seed, [("a", "new"), *reversed(KNOWN)], slots)
    assert [each for each in grown if each.known_id != "new"] == order


def test_every_order_is_as_likely_as_any_other():
    orders = Counter(tuple(shuffled(f"run-{n}", KNOWN[:2], 2)) for n in range(4800))
    assert len(orders) == 24
    assert chisquare(list(orders.values())).pvalue > 0.01


def test_the_start_of_an_endless_order_can_be_read():
    assert len(set(islice(shuffled("run", KNOWN, 10**15), 30))) == 30


@given(st.lists(st.tuples(st.booleans(), st.booleans())))
def test_kappa_is_cohens(more):
    pairs = [(True, True), (False, True), *more]
    got = agreement([Checked(*each) for each in pairs])
    assert got.kappa == pytest.approx(cohen_kappa_score(*zip(*pairs, strict=True)))
    assert got.accuracy == pytest.approx(sum(a == b for a, b in pairs) / len(pairs))


def test_one_answer_throughout_has_no_kappa():
    assert agreement([Checked(True, 1)] * 3).model_dump() == {"cells": 3, "accuracy": 1, "kappa": None}
    assert agreement([]) is None


def test_a_judge_with_no_error_yet_leaves_doubt_that_shrinks_to_none():
    widths = []
    for checked in (10, 30, 99, 100):
        figure = calibrated(0.5, [Checked(True, 1, 0.01)] * checked, Population(100, 1, 0.01))
        assert figure.value == 0.5
        widths.append(figure.ci95[1] - figure.ci95[0])
    assert widths[0] > widths[1] > widths[2] > widths[3] == 0


@pytest.mark.parametrize("size", [30, 100])
@pytest.mark.parametrize("judge", [each for each in JUDGES if each.name in ("lenient", "harsh")])
def test_the_interval_covers_what_people_would_find(judge, size):
    result = simulate(judge, size, repeats=1000)
    assert result.coverage >= 0.93
    assert abs(result.calibrated_bias) < 0.01 < 0.1 < abs(result.bias)
    assert result.width < result.width_alone
