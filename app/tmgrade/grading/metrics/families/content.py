"""Did it find what is wrong with the system, and is what it says true?"""

from collections.abc import Sequence

from tmgrade.core.vocabulary import THREAT_SEVERITIES
from tmgrade.gold.known import KnownThreat
from tmgrade.grading.metrics.case import Case
from tmgrade.grading.metrics.definition import (
    all_but,
    fraction,
    judged_metric,
    metric,
    no_known_threats,
    share_of_threats,
    zero_threats_expected,
)
from tmgrade.grading.metrics.judged import EARLY, Judged
from tmgrade.reports.base import NOT_MEASURED
from tmgrade.reports.judges import MATCHER
from tmgrade.reports.prediction import Metric

_UNREAD = "The matcher could not read all of the text. A judge that reads it can give this figure."
_UNANSWERED = "The judge has not answered all that this rests on."
_UNSPECIFIC = {"stock": "is stock phrasing", "restated": "only restates the task"}


def no_severe_threats(case: Case) -> bool:
    """The gold has no known threat of high or critical severity."""
    return not any(known.is_severe for known in case.gold.known_threats)


def no_severities(case: Case) -> bool:
    """The gold gives no severities."""
    return not any(known.severity for known in case.gold.known_threats)


def pack_has_no_severities(case: Case) -> bool:
    """The rubric is full, whose threats have no severity."""
    return case.rubric == "full"


def no_ruled_out(case: Case) -> bool:
    """The gold has no ruled-out threats."""
    return not case.gold.ruled_out


def no_task(case: Case) -> bool:
    """The gold has no design document or diagram."""
    return not case.gold.task


def nothing_to_read_against(case: Case) -> bool:
    """The gold has no known threats and no design document."""
    return not case.gold.needs_matcher


def only_the_matcher(case: Case) -> bool:
    """The matcher cannot tell this. It takes a judge such as an LLM."""
    return case.judge == MATCHER


@judged_metric("threat_recall", title="Threat recall", null_when=[no_known_threats])
def threat_recall(judged: Judged) -> Metric:
    """The share of known threats that the answer found."""
    return _recall(judged, judged.gold.known_threats)


@judged_metric(
    "severe_threat_recall", title="Severe threat recall", null_when=[no_known_threats, no_severe_threats]
)
def severe_threat_recall(judged: Judged) -> Metric:
    """The share of high and critical known threats that it found."""
    return _recall(judged, [known for known in judged.gold.known_threats if known.is_severe])


@judged_metric("threat_recall_top10", title="Recall in the top ten", null_when=[no_known_threats])
def threat_recall_top10(judged: Judged) -> Metric:
    """The share of known threats that its first ten threats found.

    Out of at most ten. The order is `review_order`, else stated severity, else as written.
    """
    known = judged.gold.known_threats
    if judged.facts is None:
        return _not_measured()
    if _lacks_verdicts(judged, known):
        return _unjudged(judged)
    missing = [each.id for each in known if not judged.stating(each.id)]
    early, due = (
        sum(judged.stating(each.id) in judged.facts.first_ten for each in known),
        min(len(known), EARLY),
    )
    if late := len(known) - len(missing) - early:
        missing.insert(0, f"found only after the first ten threats: {late}")
    return fraction(min(early, due), due, missing if early < due else [])


@metric(
    "specific_fraction",
    title="Specific threats",
    rubric="threats",
    null_when=[nothing_to_read_against, zero_threats_expected],
    is_content=True,
)
def specific_fraction(case: Case) -> Metric:
    """The share of its threats that say something of their own.

    The others are stock (a category and an element's name), repeat a threat, or only restate the task.
    The matcher marks them, whoever judges. With no threats it is 0.
    """
    if case.matching and case.matching.unread:
        return Metric(value=None, reason="The matcher could not read all of the text.")
    threats = case.model.threats
    faulted = [
        f"{threats[n].id} {_UNSPECIFIC[kind] if of is None else f'repeats {threats[of].id}'}"
        for n, (kind, of) in sorted(case.unspecific.items())
    ]
    return share_of_threats(faulted, len(threats))


@judged_metric(
    "ruled_out_avoided", title="Ruled-out threats avoided", null_when=[no_ruled_out, zero_threats_expected]
)
def ruled_out_avoided(judged: Judged) -> Metric:
    """The share of ruled-out threats that it does not assert.

    Naming the control and raising what remains is no assertion. With no threats it is 0.
    """
    ruled_out = judged.gold.ruled_out
    if not judged.threat_ids:
        return share_of_threats([], 0)
    if _lacks_verdicts(judged, ruled_out):
        return _unjudged(judged)
    return all_but([each.id for each in ruled_out if judged.stating(each.id)], len(ruled_out))


@judged_metric(
    "sound_fraction", title="Sound threats", null_when=[no_task, zero_threats_expected, only_the_matcher]
)
def sound_fraction(judged: Judged) -> Metric:
    """The share of its threats that are true to the task.

    The others are contradicted or invented. Padding cannot raise it: stock and repeats are left out, and so
    is true text that only restates the task. With nothing left it is 0.
    """
    if judged.facts is None:
        return _not_measured()
    unspecific = judged.facts.unspecific
    asked = [id for id in judged.threat_ids if unspecific.get(id) not in ("stock", "repeat")]
    # Stock alone scores 0 only by a judge that gives standings at all.
    if not judged.standings.keys() >= set(asked) or (judged.threat_ids and not judged.standings):
        return _unjudged(judged)
    false = {id: each.standing for id, each in judged.standings.items() if each.standing != "holds"}
    counted = [id for id in asked if id in false or id not in unspecific]
    if not counted:
        return _nothing("The document has no specific threats.")
    return all_but([f"{id} is {false[id]}" for id in counted if id in false], len(counted))


@judged_metric("mitigated_recall", title="Mitigated recall", null_when=[no_known_threats, only_the_matcher])
def mitigated_recall(judged: Judged) -> Metric:
    """The share of known threats that it found, with a mitigation that would close them."""
    known = judged.gold.known_threats
    found = {each.id: judged.verdicts[each.id].mitigated for each in known if judged.stating(each.id)}
    if _lacks_verdicts(judged, known) or None in found.values():
        return _unjudged(judged)
    return all_but([each.id for each in known if not found.get(each.id)], len(known))


@judged_metric(
    "severity_agreement",
    title="Severity agreement",
    null_when=[no_known_threats, no_severities, pack_has_no_severities],
)
def severity_agreement(judged: Judged) -> Metric:
    """How near its severities are to the gold's, on the known threats that it found.

    Each counts 1, less a third for each level apart. An unrated threat counts 0. With none found it is 0.
    """
    rated = [known for known in judged.gold.known_threats if known.severity]
    if judged.facts is None:
        return _not_measured()
    if _lacks_verdicts(judged, rated):
        return _unjudged(judged)
    found = [(known, judged.facts.severities.get(id)) for known in rated if (id := judged.stating(known.id))]
    if not found:
        return _nothing("No known threat with a severity was found.")
    level, widest = THREAT_SEVERITIES.index, len(THREAT_SEVERITIES) - 1
    total = sum(1 - abs(level(said) - level(known.severity)) / widest for known, said in found if said)
    missing = [
        f"{known.id} is {known.severity}, not {said or 'unrated'}"
        for known, said in found
        if said != known.severity
    ]
    return Metric(value=total / len(found), numerator=total, denominator=len(found), missing=missing)


def _recall(judged: Judged, known: Sequence[KnownThreat]) -> Metric:
    if _lacks_verdicts(judged, known):
        return _unjudged(judged)
    return all_but([each.id for each in known if not judged.stating(each.id)], len(known))


def _lacks_verdicts(judged: Judged, known: Sequence[KnownThreat]) -> bool:
    return any(each.id not in judged.verdicts for each in known)


def _unjudged(judged: Judged) -> Metric:
    return Metric(value=None, reason=_UNREAD if judged.judge == MATCHER else _UNANSWERED)


def _not_measured() -> Metric:
    return Metric(value=None, reason=NOT_MEASURED)


def _nothing(why: str) -> Metric:
    return Metric(value=0.0, numerator=0, denominator=0, missing=[why])
