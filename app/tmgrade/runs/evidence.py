"""Whether a run's numbers say anything about the model."""

from collections.abc import Mapping

from tmgrade.gold.loading import GoldSet
from tmgrade.reports.run import Evidence, EvidenceWarning, RunMetric, UnreadExpectation, WarningCode
from tmgrade.runs.tally import Tally
from tmgrade.scoring.metrics import METRICS
from tmgrade.text.phrasing import plural

_WARNINGS: dict[WarningCode, tuple[str, str]] = {
    "gold-echo": ("prediction", "The inventory has the gold's own flow ids, which no diagram shows, in {}."),
    "same-bytes": (
        "pair",
        "The same bytes were sent for {} of formats, so their agreement measures nothing.",
    ),
    "no-threats": ("prediction", "There are no threats at all in {}."),
}


def evidence(gold: GoldSet, tallies: Mapping[str, Tally], metrics: Mapping[str, RunMetric]) -> Evidence:
    results = [metrics[name] for name in METRICS]
    return Evidence(
        earned=sum(each.scored for each in results),
        zeroed=sum(each.zeroed for each in results),
        vacuous=sum(each.not_applicable for each in results),
        warnings=[
            EvidenceWarning(code=code, system_id=system_id, message=message.format(plural(count, unit)))
            for system_id in sorted(gold)
            for code, (unit, message) in _WARNINGS.items()
            if (count := tallies[system_id].count("warning", code))
            and not (code == "no-threats" and gold[system_id].expects_zero_threats)
        ],
        unread_expectations=unread_expectations(gold),
    )


def unread_expectations(gold: GoldSet) -> list[UnreadExpectation]:
    return [
        UnreadExpectation(
            system_id=system_id, key=key, message=f"No check reads {key} in the gold of {system_id}."
        )
        for system_id in sorted(gold)
        for key in gold[system_id].unread_keys
    ]
