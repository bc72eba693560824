"""Intervals and the test of trials: against other methods, and in a short simulation."""

import random
from collections import Counter
from itertools import combinations, product
from statistics import fmean

import pytest
from scipy.stats import hypergeom, norm

from simulate_comparison import SHAPES, simulate, simulate_gate
from tmgrade.core.stats.intervals import t_interval, value_interval
from tmgrade.core.stats.trials import STEPS, least_p, shuffle_trials
from tmgrade.runs.decisions.changes import paired_change

each_shape = pytest.mark.parametrize("shape", SHAPES, ids=lambda shape: shape.name)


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


@pytest.mark.parametrize(("trials", "others"), [(2, 2), (3, 3), (4, 4), (2, 5), (12, 3)])
def test_a_collapse_with_no_spread_has_the_least_p_that_its_trials_allow(trials, others):
    unmoved = [(Counter({STEPS: trials}), Counter({STEPS: others}))] * 10
    assert shuffle_trials(unmoved) == (0, 1)
    rise, p_value = shuffle_trials([*unmoved, (Counter({0: trials}), Counter({STEPS: others}))])
    assert (rise < 0, p_value) == (True, pytest.approx(least_p(1, trials, others)))


@pytest.mark.parametrize("seed", range(20))
def test_the_p_of_the_trials_is_that_of_dealing_them_every_way(seed):
    chance = random.Random(seed)
    ours, theirs = chance.randint(2, 3), chance.randint(2, 4)
    possible = chance.choice([(0, STEPS), (40, 60, 80), range(STEPS + 1)])
    systems = [chance.choices(possible, k=ours + theirs) for _ in range(chance.randint(1, 3))]
    gaps = [
        [sum(dealt) * theirs - (sum(scores) - sum(dealt)) * ours for dealt in combinations(scores, ours)]
        for scores in systems
    ]
    seen = sum(each[0] for each in gaps)
    exact = fmean(abs(sum(deal)) >= abs(seen) for deal in product(*gaps))
    shuffled = shuffle_trials([(Counter(scores[:ours]), Counter(scores[ours:])) for scores in systems])
    assert shuffled == (seen, pytest.approx(exact))


@pytest.mark.parametrize("failures", [(3, 0), (60, 40), (4000, 3900)])
def test_thousands_of_trials_get_a_close_estimate(failures):
    now, then = (Counter({0: n, STEPS: 10_000 - n}) for n in failures)
    exact = 2 * hypergeom(20_000, sum(failures), 10_000).cdf(failures[1])
    assert shuffle_trials([(now, +then)]).p_value == pytest.approx(exact, abs=0.015)


def test_the_errors_of_many_sampled_systems_do_not_add_up():
    now, then = Counter({0: 507, STEPS: 493}), Counter({0: 500, STEPS: 500})
    sd = (40 * hypergeom(2000, 1007, 1000).var()) ** 0.5
    assert shuffle_trials([(now, then)] * 40).p_value == pytest.approx(2 * norm.sf(40 * 3.5 / sd), abs=0.005)


@each_shape
@pytest.mark.parametrize("systems", [6, 20])
def test_simulated_intervals_cover_and_equal_runs_are_seldom_called_different(shape, systems):
    rates = simulate(shape, systems, repeats=600)
    # 600 repeats are good to about two points.
    assert min(rates.value_covered, rates.delta_covered) >= 0.92
    assert max(rates.value_width, rates.delta_width) < 2
    assert rates.false_alarms <= 0.06


@pytest.mark.parametrize("design", [(14, 1, 1), (3, 3, 12), (3, 12, 3), (1, 2, 10)], ids=str)
@pytest.mark.parametrize("shape", [SHAPES[0], SHAPES[3]], ids=lambda shape: shape.name)
def test_not_worse_seldom_fails_two_runs_of_one_model(shape, design):
    equal, lower = simulate_gate(shape, design, repeats=300)
    assert equal <= min(0.06, lower)
