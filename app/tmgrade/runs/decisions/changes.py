"""How surely one metric changed: over systems like these, and on these very systems."""

from collections.abc import Sequence
from itertools import count

from tmgrade.core.stats.intervals import delta_interval, mean
from tmgrade.core.stats.permutation import TIE, sign_flip_p
from tmgrade.core.stats.trials import Scores, least_p, shuffle_trials
from tmgrade.reports.comparison import ChangeOutcome, Conclusion, MetricChange, TrialsVerdict

_ALPHA = 0.05
# Five systems that all move one way give p = 2/32, which is over `_ALPHA`.
FEWEST_SYSTEMS = 6


def delta(now: float, then: float) -> float:
    return now - then if abs(now - then) > TIE else 0.0


def paired_change(values: Sequence[tuple[float, float]], higher_is_better: bool = True) -> MetricChange:
    """The change in one metric, from each system's value in the run and in the baseline."""
    deltas = [delta(*both) for both in values]
    value, baseline_value = mean([now for now, _ in values]), mean([then for _, then in values])
    ci95, p_value = delta_interval(deltas, value, baseline_value), sign_flip_p(deltas)
    excludes_zero = ci95 is not None and not ci95[0] <= 0 <= ci95[1]
    verdict = _conclusion(mean(deltas), p_value, higher_is_better) if excludes_zero else "inconclusive"
    gains = [each if higher_is_better else -each for each in deltas if each]
    return MetricChange(
        value=value,
        baseline_value=baseline_value,
        delta=mean(deltas),
        ci95=ci95,
        p_value=p_value,
        verdict=verdict,
        outcome=_outcome(verdict, len(values), len(gains), excludes_zero),
        n_systems=len(values),
        n_better=sum(each > 0 for each in gains),
        n_worse=sum(each < 0 for each in gains),
    )


def trials_verdict(systems: Sequence[tuple[Scores, Scores]], higher_is_better: bool = True) -> TrialsVerdict:
    """The verdict of the trials alone, from each system's trials in the run and in the baseline."""
    rise, p_value = shuffle_trials(systems)
    verdict = _conclusion(rise, p_value, higher_is_better)
    trials, baseline_trials = (each.total() for each in systems[0])
    varied = [(now, then) for now, then in systems if len(now + then) > 1]
    # Wherever anything moved, every trial of one run beat every trial of the other.
    is_clear_cut = bool(varied) and all(
        min(now) > max(then) if rise > 0 else max(now) < min(then) for now, then in varied
    )
    could_tell = not is_clear_cut and least_p(len(systems), trials, baseline_trials) <= _ALPHA + TIE
    return TrialsVerdict(
        verdict=verdict,
        p_value=p_value,
        trials=trials,
        baseline_trials=baseline_trials,
        too_few_trials=verdict == "inconclusive" and not could_tell,
    )


def is_too_small(change: MetricChange) -> bool:
    """Whether a change lacks a verdict only because the runs have too few systems and too few trials."""
    trials = change.on_these_systems
    return change.outcome == "too_few_systems" and (trials is None or trials.too_few_trials)


def fewest_trials(systems: int) -> int:
    """How many trials each run needs to prove a change in so many systems."""
    return next(n for n in count(2) if least_p(systems, n, n) <= _ALPHA)


def _conclusion(rise: float, p_value: float, higher_is_better: bool) -> Conclusion:
    if p_value > _ALPHA + TIE:
        return "inconclusive"
    return "better" if (rise > 0) == higher_is_better else "worse"


def _outcome(verdict: Conclusion, systems: int, moved: int, excludes_zero: bool) -> ChangeOutcome:
    if verdict != "inconclusive":
        return verdict
    if not moved:
        return "no_change"
    # Where the interval is clear of 0, only the count of systems that moved stands in the way.
    too_few = (moved if excludes_zero else systems) < FEWEST_SYSTEMS
    return "too_few_systems" if too_few else "no_clear_change"
