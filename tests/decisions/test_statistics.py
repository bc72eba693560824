"""Intervals and the test of trials: against other methods, and in a short simulation."""

import random
from itertools import combinations, product
from statistics import fmean, stdev

import pytest

from simulate_comparison import DESIGNS, SHAPES, simulate, simulate_gate
from tmgrade.core.stats.intervals import t_interval, value_interval
from tmgrade.core.stats.trials import Sample, shuffled_trials_p
from tmgrade.runs.decisions.changes import paired_change

each_shape = pytest.mark.parametrize("shape", SHAPES, ids=lambda shape: shape.name)


def sample(scores):
    return Sample(fmean(scores), stdev(scores), len(scores))


def test_an_even_spread_gets_students_interval():
    scores = [0.2, 0.4, 0.5, 0.6, 0.8]
    assert value_interval(scores) == pytest.approx(t_interval(scores, 0, 1))


@pytest.mark.parametrize("seed", range(30))
def test_an_interval_has_width_holds_its_mean_and_mirrors(seed):
    chance = random.Random(seed)
    scores = chance.choices([0, 0.1, 0.9, 1], k=chance.randint(1, 3))
    pairs = [(chance.choice(scores), chance.choice(scores[-2:])) for _ in range(chance.randint(3, 12))]
    change, mirrored = paired_change(pairs), paired_change([pair[::-1] for pair in pairs])
    for (low, high), centre, floor in (
        (change.ci95, change.delta, -1),
        (value_interval([now for now, _ in pairs]), change.value, 0),
    ):
        assert floor <= low <= centre <= high <= 1
        assert high - low > 0.01
    assert mirrored.ci95 == pytest.approx((-change.ci95[1], -change.ci95[0]))


def test_a_total_collapse_has_width_too():
    assert paired_change([(0, 1)] * 6).ci95 == pytest.approx((-1, -6 / 6.85))


@pytest.mark.parametrize(("trials", "is_clear"), [(2, False), (3, False), (4, True), (30, True)])
def test_trials_with_no_spread_prove_a_change_only_when_there_are_enough(trials, is_clear):
    unmoved = [(Sample(1, 0, trials), Sample(1, 0, trials))] * 10
    assert shuffled_trials_p(unmoved) == 1
    assert (shuffled_trials_p([*unmoved, (Sample(0, 0, trials), Sample(1, 0, trials))]) <= 0.05) == is_clear


def test_the_p_of_the_trials_is_close_to_that_of_dealing_them_every_way():
    chance = random.Random(1)
    systems = [[chance.random() + 0.2 * (n < 4) for n in range(9)] for _ in range(2)]
    gaps = [
        [sum(dealt) / 4 - (sum(scores) - sum(dealt)) / 5 for dealt in combinations(scores, 4)]
        for scores in systems
    ]
    seen = abs(sum(each[0] for each in gaps))
    exact = fmean(abs(sum(deal)) >= seen for deal in product(*gaps))
    samples = [(sample(scores[:4]), sample(scores[4:])) for scores in systems]
    assert shuffled_trials_p(samples) == pytest.approx(exact, abs=0.02)


@each_shape
@pytest.mark.parametrize("systems", [6, 20])
def test_simulated_intervals_cover_and_equal_runs_are_seldom_called_different(shape, systems):
    rates = simulate(shape, systems, repeats=600)
    # 600 repeats are good to about two points.
    assert min(rates.value_covered, rates.delta_covered) >= 0.92
    assert max(rates.value_width, rates.delta_width) < 2
    assert rates.false_alarms <= 0.06


@pytest.mark.parametrize("design", DESIGNS, ids=str)
def test_not_worse_seldom_fails_two_runs_of_one_model(design):
    equal, lower = simulate_gate(SHAPES[0], design, repeats=400)
    assert equal <= 0.06 < lower
