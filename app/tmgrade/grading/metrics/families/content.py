"""Did it find what is wrong with the system?"""

from collections.abc import Sequence

from tmgrade.grading.matching.known.result import Matching, Pairing
from tmgrade.grading.metrics.case import Case
from tmgrade.grading.metrics.definition import all_but, fraction, metric, no_known_threats, share_of_threats
from tmgrade.reports.prediction import Metric

_EARLY = 10


def no_severe_threats(case: Case) -> bool:
    """The gold has no known threat of high or critical severity."""
    return not any(known.is_severe for known in case.gold.known_threats)


@metric("threat_recall", title="Threat recall", rubric="threats", null_when=[no_known_threats])
def threat_recall(case: Case) -> Metric:
    """Known threats that some threat states."""
    return _recall(_matching(case).pairings)


@metric(
    "severe_threat_recall",
    title="Severe threat recall",
    rubric="threats",
    null_when=[no_known_threats, no_severe_threats],
)
def severe_threat_recall(case: Case) -> Metric:
    """High and critical known threats that some threat states."""
    return _recall([each for each in _matching(case).pairings if each.known.is_severe])


@metric("threat_recall_top10", title="Recall in the top ten", rubric="threats", null_when=[no_known_threats])
def threat_recall_top10(case: Case) -> Metric:
    """Known threats that the first ten threats state.

    Out of at most ten. The order is `review_order`, else stated severity, else as written.
    """
    matching = _matching(case)
    missing = _missed(matching.pairings)
    due = min(len(matching.pairings), _EARLY)
    early = sum(
        bool(each.found) and each.threat in case.model.review_order[:_EARLY] for each in matching.pairings
    )
    if late := len(matching.pairings) - len(missing) - early:
        missing.insert(0, f"found only after the first ten threats: {late}")
    return fraction(early, due, missing if early < due else [])


@metric("specific_fraction", title="Specific threats", rubric="threats", null_when=[no_known_threats])
def specific_fraction(case: Case) -> Metric:
    """Threats that are neither stock nor near repeats.

    A stock threat restates its category and its element's name. With no threats it is 0.
    """
    threats, unspecific = case.model.threats, _matching(case).unspecific
    return share_of_threats(
        [f"{threats[n].id} {unspecific[n].kind}" for n in sorted(unspecific)], len(threats)
    )


def _matching(case: Case) -> Matching:
    assert case.matching is not None
    return case.matching


def _missed(pairings: Sequence[Pairing]) -> list[str]:
    return [each.known.id for each in pairings if not each.found]


def _recall(pairings: Sequence[Pairing]) -> Metric:
    return all_but(_missed(pairings), len(pairings))
