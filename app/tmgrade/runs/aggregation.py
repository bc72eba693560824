"""Averaging a metric within each system, then over the systems that it applies to."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from math import comb, fsum, sqrt

from tmgrade.core.stats.intervals import mean, value_interval
from tmgrade.core.stats.trials import STEPS
from tmgrade.core.text.phrasing import plural, quote
from tmgrade.core.vocabulary import CLASSES, Rubric
from tmgrade.gold import Gold
from tmgrade.grading.matching.known.absent import absence
from tmgrade.grading.metrics.case import Case
from tmgrade.grading.metrics.families.content import threat_recall_top10
from tmgrade.grading.metrics.registry import CONTENT_METRICS, DEFINITIONS, JACCARDS, JUDGED_METRICS
from tmgrade.reports.base import NOT_MEASURED, RunMetric, SystemMetric
from tmgrade.reports.judges import MATCHER
from tmgrade.reports.run import SlotCounts
from tmgrade.runs.plan import Plan
from tmgrade.runs.tally import PAIRS, Tally


def inapplicable(plan: Plan, system_id: str) -> dict[str, str]:
    """The metrics and classes that the run does not check in a system, each with the reason.

    These are the ones that stay null for an empty document. For the others, an absent one scores 0.
    """
    return _inapplicable(plan.gold[system_id], plan.rubric, plan.matcher, plan.metrics, plan.judge)


@lru_cache(maxsize=2048)
def _inapplicable(
    gold: Gold, rubric: Rubric, matcher: str, pinned: frozenset[str], judge: str
) -> dict[str, str]:
    nothing = Case.empty(gold, rubric, absence(matcher), judge)
    reasons = {
        name: each.why_null(nothing) if name in pinned else NOT_MEASURED for name, each in DEFINITIONS.items()
    }
    for kind in CLASSES:
        is_empty = kind in nothing.classes and nothing.classes[kind].f1 is None
        reasons[kind] = f"The gold has no {kind}." if is_empty else reasons["inventory_macro_f1"]
    return {name: reason for name, reason in reasons.items() if reason}


def system_metric(
    name: str, plan: Plan, system_id: str, tally: Tally, formats: Sequence[str], judged: Tally | None = None
) -> SystemMetric:
    """One metric of one system, over the given formats. `judged` is for any judge but the matcher."""
    reason = inapplicable(plan, system_id).get(name)
    parts, expected = formats, len(formats) * plan.trials
    if name in JACCARDS:
        parts, expected = [PAIRS], comb(len(formats), 2) * plan.trials
        reason = reason if expected else "The run has one format."
    elif judged and name == threat_recall_top10.name and not tally.counts_threats:
        reason = reason or NOT_MEASURED  # which threats come first was not kept, so no verdict can give it
    if reason:
        return _null(reason, not_applicable=expected)

    values = judged if judged and name in JUDGED_METRICS else tally
    scored = graded = unreadable = 0
    for part in parts:
        scored += values.count("scored", part, name) + (tally.count("empty", part) if values is judged else 0)
        graded += tally.count("graded", part)
        unreadable += tally.count("unreadable", part)
    if name in CONTENT_METRICS and scored < graded:
        why = _unjudged(plan.judge if values is judged else MATCHER)
        return _null(why, scored=scored, zeroed=expected - graded, unjudged=graded - scored)
    total = fsum([values.total(part, name) for part in parts]) if scored else 0.0
    deviation = values.deviation(parts, name, plan.trials)
    spread = None if deviation is None else deviation / (expected // plan.trials)
    return _measured(total, scored, unreadable, expected, spread)


# A report has over a thousand of these figures, and most of them are alike.
@lru_cache(maxsize=1024)
def _null(
    reason: str, *, scored: int = 0, zeroed: int = 0, unjudged: int = 0, not_applicable: int = 0
) -> SystemMetric:
    counts = {"scored": scored, "zeroed": zeroed, "unjudged": unjudged, "not_applicable": not_applicable}
    return SystemMetric(value=None, reason=reason, received_only=None, **counts)


@lru_cache(maxsize=8192)
def _measured(
    total: float, scored: int, unreadable: int, expected: int, spread: float | None
) -> SystemMetric:
    return SystemMetric(
        value=total / expected,
        received_only=total / (scored + unreadable) if scored + unreadable else None,
        scored=scored,
        zeroed=expected - scored,
        not_applicable=0,
        sd_trials=spread,
    )


def _unjudged(judge: str) -> str:
    if judge == MATCHER:
        return "The matcher could not read all of the text. It reads English, within limits."
    return f"The judge {quote(judge)} has not answered all that this rests on."


def run_metric(systems: Sequence[SystemMetric]) -> RunMetric:
    """The mean over systems. Leaving out one that is not judged yet would bend it, so then it is null."""
    waiting = [each for each in systems if each.unjudged]
    unjudged = sum(each.unjudged for each in waiting)
    counted = () if waiting else systems
    values = [each.value for each in counted if each.value is not None]
    received = [each.received_only for each in counted if each.received_only is not None]
    reason = " ".join(dict.fromkeys(each.reason or "" for each in waiting or systems))
    if waiting:
        reason += f" That leaves {plural(unjudged, 'prediction')} unjudged."
    return RunMetric(
        value=mean(values) if values else None,
        reason=None if values else reason,
        received_only=mean(received) if received else None,
        ci95=value_interval(values),
        sd_trials=_pooled([each.sd_trials for each in counted if each.value is not None]),
        scored=sum(each.scored for each in systems),
        zeroed=sum(each.zeroed for each in systems),
        unjudged=unjudged,
        not_applicable=sum(each.not_applicable for each in systems),
        n_systems=len(values),
    )


def _pooled(deviations: Sequence[float | None]) -> float | None:
    """The standard deviation between trials, pooled over systems. None if any system lacks its own."""
    variances = [each**2 for each in deviations if each is not None]
    return sqrt(mean(variances)) if variances and len(variances) == len(deviations) else None


def scores_of_trials(totals: Counter[int], parts: int, trials: int) -> list[tuple[float, int]]:
    """Each score that a trial had, with how many trials had it.

    `totals` counts the trials by their sum over `parts` slots. A trial that it leaves out had 0.
    """
    scores = Counter({0: trials - totals.total()})
    for total, count in totals.items():
        scores[round(total / parts)] += count
    return [(steps / STEPS, count) for steps, count in sorted(scores.items()) if count]


def slot_counts(plan: Plan, tallies: Sequence[Tally]) -> SlotCounts:
    """How many slots are expected, graded, missing and so on, in the systems whose tallies are given."""
    counts = {
        name: sum(tally.count(name, part) for tally in tallies for part in plan.formats)
        for name in ("graded", "unreadable", "valid", "revised")
    }
    expected = len(tallies) * len(plan.formats) * plan.trials
    failed = [tally.failed_calls for tally in tallies]
    return SlotCounts(
        expected=expected,
        missing=expected - counts["graded"] - counts["unreadable"],
        failed_calls=None if None in failed else sum(filter(None, failed)),
        **counts,
    )
