"""Averaging a metric within each system, then over the systems that it applies to."""

from collections.abc import Sequence
from functools import lru_cache
from math import comb, fsum, sqrt

from tmgrade.core.stats.intervals import mean, value_interval
from tmgrade.core.vocabulary import CLASSES, Rubric
from tmgrade.gold import Gold
from tmgrade.grading.matching.known.absent import absence
from tmgrade.grading.metrics.case import Case
from tmgrade.grading.metrics.registry import DEFINITIONS, JACCARDS, NOT_MEASURED
from tmgrade.reports.run import RunMetric, SlotCounts, SystemMetric
from tmgrade.runs.plan import Plan
from tmgrade.runs.tally import PAIRS, Tally


def inapplicable(plan: Plan, system_id: str) -> dict[str, str]:
    """The metrics and classes that the run does not check in a system, each with the reason.

    These are the ones that stay null for an empty document. For the others, an absent one scores 0.
    """
    return _inapplicable(plan.gold[system_id], plan.rubric, plan.matcher, plan.metrics)


@lru_cache(maxsize=512)
def _inapplicable(gold: Gold, rubric: Rubric, matcher: str, pinned: frozenset[str]) -> dict[str, str]:
    nothing = Case.empty(gold, rubric, absence(matcher))
    reasons = {
        name: each.why_null(nothing) if name in pinned else NOT_MEASURED for name, each in DEFINITIONS.items()
    }
    for kind in CLASSES:
        is_empty = kind in nothing.classes and nothing.classes[kind].f1 is None
        reasons[kind] = f"The gold has no {kind}." if is_empty else reasons["inventory_macro_f1"]
    return {name: reason for name, reason in reasons.items() if reason}


def system_metric(
    name: str, plan: Plan, system_id: str, tally: Tally, formats: Sequence[str]
) -> SystemMetric:
    """One metric of one system, over the given formats."""
    reason = inapplicable(plan, system_id).get(name)
    parts, expected = formats, len(formats) * plan.trials
    if name in JACCARDS:
        parts, expected = () if reason else [PAIRS], comb(len(formats), 2) * plan.trials
        reason = reason if expected else "The run has one format."
    if reason == NOT_MEASURED:
        parts = ()  # a later post may have it, but not every slot

    scored = sum(tally.count("scored", part, name) for part in parts)
    total = fsum(tally.total(part, name) for part in parts)
    unreadable = 0 if reason else sum(tally.count("unreadable", part) for part in parts)
    zeroed = 0 if reason else expected - scored
    deviation = tally.deviation(parts, name, plan.trials) if scored + zeroed else None
    return SystemMetric(
        value=total / (scored + zeroed) if scored + zeroed else None,
        reason=None if scored + zeroed else reason,
        received_only=total / (scored + unreadable) if scored + unreadable else None,
        scored=scored,
        zeroed=zeroed,
        not_applicable=expected - scored - zeroed,
        sd_trials=None if deviation is None else deviation / (expected // plan.trials),
    )


def run_metric(systems: Sequence[SystemMetric]) -> RunMetric:
    values = [each.value for each in systems if each.value is not None]
    received = [each.received_only for each in systems if each.received_only is not None]
    reasons = dict.fromkeys(each.reason or "" for each in systems)
    return RunMetric(
        value=mean(values) if values else None,
        reason=None if values else " ".join(reasons),
        received_only=mean(received) if received else None,
        ci95=value_interval(values),
        sd_trials=_pooled([each.sd_trials for each in systems if each.value is not None]),
        scored=sum(each.scored for each in systems),
        zeroed=sum(each.zeroed for each in systems),
        not_applicable=sum(each.not_applicable for each in systems),
        n_systems=len(values),
    )


def _pooled(deviations: Sequence[float | None]) -> float | None:
    """Every system has the same number of trials. Without one system's spread, the whole has none."""
    variances = [each**2 for each in deviations if each is not None]
    return sqrt(mean(variances)) if variances and len(variances) == len(deviations) else None


def slot_counts(plan: Plan, tallies: Sequence[Tally]) -> SlotCounts:
    """The slots of as many of the plan's systems as there are tallies."""
    counts = {
        name: sum(tally.count(name, part) for tally in tallies for part in plan.formats)
        for name in ("graded", "unreadable", "valid", "revised")
    }
    expected = len(tallies) * len(plan.formats) * plan.trials
    return SlotCounts(expected=expected, missing=expected - counts["graded"] - counts["unreadable"], **counts)
