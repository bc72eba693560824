"""Averaging a metric within each system, then over the systems that it applies to."""

from collections.abc import Sequence
from functools import lru_cache
from math import comb, fsum

from tmgrade.document import Document
from tmgrade.gold import Gold
from tmgrade.matching.alignment import Alignment
from tmgrade.metrics.classes import score_classes
from tmgrade.metrics.contracts import check_contract
from tmgrade.reports.run import RunMetric, SlotCounts, SystemMetric
from tmgrade.runs.plan import JACCARDS, Plan
from tmgrade.runs.tally import PAIRS, Tally
from tmgrade.scoring.intervals import mean, t_interval
from tmgrade.scoring.metrics import METRICS, measure

SLOT_METRICS = (*METRICS, "valid_rate")
RUN_METRICS = (*SLOT_METRICS, *JACCARDS)


@lru_cache(maxsize=512)
def inapplicable(gold: Gold) -> dict[str, str]:
    """The metrics and classes that this gold gives nothing to check, each with the reason.

    These are the ones that stay null for an empty document. For the others, an absent one scores 0.
    """
    nothing = Document({})
    alignment = Alignment(nothing.inventory, gold)
    classes = score_classes(alignment)
    metrics = measure(nothing, alignment, classes, check_contract(nothing, alignment))
    reasons = {name: metric.reason for name, metric in metrics.items() if metric.reason}
    reasons |= {kind: f"The gold has no {kind}." for kind, scored in classes.items() if scored.f1 is None}
    if gold.expects_zero_threats:
        reasons |= {name: "The contract expects zero threats." for name in JACCARDS if "referent" in name}
    return reasons


def system_metric(name: str, gold: Gold, tally: Tally, formats: Sequence[str], trials: int) -> SystemMetric:
    """One metric of one system, over the given formats."""
    reason = inapplicable(gold).get(name)
    parts, expected = formats, len(formats) * trials
    if name in JACCARDS:
        parts, expected = () if reason else [PAIRS], comb(len(formats), 2) * trials
        reason = reason if expected else "The run has one format."

    scored = sum(tally.count("scored", part, name) for part in parts)
    total = fsum(tally.total(part, name) for part in parts)
    unreadable = 0 if reason else sum(tally.count("unreadable", part) for part in parts)
    zeroed = 0 if reason else expected - scored
    return SystemMetric(
        value=total / (scored + zeroed) if scored + zeroed else None,
        reason=None if scored + zeroed else reason,
        received_only=total / (scored + unreadable) if scored + unreadable else None,
        scored=scored,
        zeroed=zeroed,
        not_applicable=expected - scored - zeroed,
    )


def run_metric(systems: Sequence[SystemMetric]) -> RunMetric:
    values = [each.value for each in systems if each.value is not None]
    received = [each.received_only for each in systems if each.received_only is not None]
    reasons = dict.fromkeys(each.reason or "" for each in systems)
    return RunMetric(
        value=mean(values) if values else None,
        reason=None if values else " ".join(reasons),
        received_only=mean(received) if received else None,
        ci95=t_interval(values, 0.0, 1.0),
        scored=sum(each.scored for each in systems),
        zeroed=sum(each.zeroed for each in systems),
        not_applicable=sum(each.not_applicable for each in systems),
        n_systems=len(values),
    )


def slot_counts(plan: Plan, tallies: Sequence[Tally]) -> SlotCounts:
    """The slots of as many of the plan's systems as there are tallies."""
    counts = {
        name: sum(tally.count(name, part) for tally in tallies for part in plan.formats)
        for name in ("graded", "unreadable", "valid", "revised")
    }
    expected = len(tallies) * len(plan.formats) * plan.trials
    return SlotCounts(expected=expected, missing=expected - counts["graded"] - counts["unreadable"], **counts)
