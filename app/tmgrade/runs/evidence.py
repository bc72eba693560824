"""Whether a run's numbers say anything about the model."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from tmgrade.core.text.phrasing import listing, plural
from tmgrade.gold.loading import GoldSet
from tmgrade.grading.metrics.registry import DEFINITIONS, METRICS
from tmgrade.reports.base import RunMetric
from tmgrade.reports.run import Evidence, EvidenceWarning, UnreadExpectation, WarningCode
from tmgrade.runs.plan import Plan
from tmgrade.runs.tally import Tally

# By its key in a tally: a warning's code, what it counts, and what it says.
_WARNINGS: dict[str, tuple[WarningCode, str, str]] = {
    "gold-echo": (
        "gold-echo",
        "prediction",
        "The inventory has the gold's own flow ids, which no diagram shows, in {}.",
    ),
    "copied": ("gold-echo", "prediction", "Threats copy the words of known threats in {}."),
    "same-bytes": (
        "same-bytes",
        "pair",
        "The same bytes were sent for {} of formats, so their agreement measures nothing.",
    ),
    "same-trial": (
        "same-bytes",
        "slot",
        "Another trial's bytes were sent again for {}, as a cache would send them.",
    ),
    "no-threats": ("no-threats", "prediction", "There are no threats at all in {}."),
}
_SELF_JUDGED = "Verdicts came from a token that also submitted to this run: {}."


class Narrowing(NamedTuple):
    """A declaration that made a run ask less. It is `suspect` after results, or in another's run."""

    message: str
    suspect: bool


def evidence(
    plan: Plan,
    tallies: Mapping[str, Tally],
    metrics: Mapping[str, RunMetric],
    narrowings: Sequence[Narrowing],
    self_judged: Mapping[str, Collection[str]],
) -> Evidence:
    gold = plan.gold
    results = [
        metrics[name] for name in METRICS if name in plan.metrics and DEFINITIONS[name].is_in(plan.rubric)
    ]
    warnings = [
        EvidenceWarning(code=code, system_id=system_id, message=message.format(plural(count, unit)))
        for system_id in sorted(gold)
        for key, (code, unit, message) in _WARNINGS.items()
        if (count := tallies[system_id].count("warning", key))
        and not (code == "no-threats" and gold[system_id].expects_zero_threats)
    ]
    warnings += [
        EvidenceWarning(code="self-judged", system_id=system_id, message=_SELF_JUDGED.format(listing(tokens)))
        for system_id, tokens in sorted(self_judged.items())
    ]
    return Evidence(
        earned=sum(each.scored for each in results),
        zeroed=sum(each.zeroed for each in results),
        vacuous=sum(each.not_applicable for each in results),
        warnings=warnings,
        unread_expectations=unread_expectations(gold),
        narrowed=[each.message for each in narrowings],
        suspect_narrowings=[each.message for each in narrowings if each.suspect],
    )


def unread_expectations(gold: GoldSet) -> list[UnreadExpectation]:
    return [
        UnreadExpectation(
            system_id=system_id, key=key, message=f"No check reads {key} in the gold of {system_id}."
        )
        for system_id in sorted(gold)
        for key in gold[system_id].unread_keys
    ]
