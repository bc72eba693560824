"""The evidence in a report: what a judge made of each known threat, ruled-out threat and threat."""

from collections.abc import Mapping, Sequence
from typing import Any

from tmgrade.core.text.escaping import one_line
from tmgrade.core.text.phrasing import snippet
from tmgrade.formats.model.threats import ThreatModel
from tmgrade.gold.known import KnownThreat
from tmgrade.grading.matching.known.result import Unspecific
from tmgrade.grading.metrics.case import Case
from tmgrade.grading.metrics.judged import Judged
from tmgrade.reports.judges import Verdict
from tmgrade.reports.prediction import KnownThreatResult, Mark, RuledOutResult, ThreatResult

_LONGEST = 400

# By known threat: the id of the threat that came nearest, and the matcher's score for it.
Nearest = Mapping[str, tuple[str | None, float | None]]


def matcher_evidence(case: Case) -> dict[str, Any]:
    """The report's fields of evidence, by the matcher. Empty where it did not run."""
    if not case.matching:
        return {}
    ids = case.judged.threat_ids
    nearest = {
        it.known.id: (None if it.threat is None else ids[it.threat], it.score)
        for it in case.matching.pairings
    }
    return evidence(case.judged, threats_of(case.model, case.unspecific), nearest)


def threats_of(model: ThreatModel, unspecific: Mapping[int, Unspecific]) -> list[ThreatResult]:
    """Each threat's words, and whether it is stock or a repeat. Neither depends on the judge."""
    threats = model.threats
    results = [
        ThreatResult(
            id=each.id, says=one_line(snippet(": ".join(filter(None, (each.title, each.text))), _LONGEST))
        )
        for each in threats
    ]
    for place, (kind, of) in unspecific.items():
        results[place].unspecific, results[place].repeats = kind, None if of is None else threats[of].id
    return results


def evidence(judged: Judged, threats: Sequence[ThreatResult], nearest: Nearest) -> dict[str, Any]:
    """The report's fields of evidence, by any judge. What another judge made of `threats` is replaced."""
    gold, says = judged.gold, {each.id: each.says for each in threats}
    stated, asserted = (
        {judged.stating(each.id): each.id for each in reversed(listed)}
        for listed in (gold.known_threats, gold.ruled_out)
    )
    return {
        "judge": judged.judge,
        "known_threats": [
            _known(each, judged.verdicts.get(each.id), says, nearest) for each in gold.known_threats
        ],
        "ruled_out": [_ruled_out(each, judged.verdicts.get(each.id)) for each in gold.ruled_out],
        "threats": [_marked(each, judged, stated.get(each.id), asserted.get(each.id)) for each in threats],
    }


def _known(
    known: KnownThreat, verdict: Verdict | None, says: Mapping[str, str], nearest: Nearest
) -> KnownThreatResult:
    threat_id = verdict.threat_id if verdict else None
    near_id, score = nearest.get(known.id, (None, None))
    return KnownThreatResult(
        id=known.id,
        title=known.heading,
        severity=known.severity,
        found=threat_id is not None if verdict else None,
        threat_id=threat_id,
        nearest_threat_id=None if threat_id else near_id,
        threat_says=says.get(threat_id or near_id or "", ""),
        score=score,
        sure=verdict.sure if verdict else None,
        mitigated=verdict.mitigated if verdict and threat_id else None,
        reason=verdict.reason if verdict else "",
        tags=list(known.tags),
        rests_on=list(known.rests_on),
    )


def _ruled_out(known: KnownThreat, verdict: Verdict | None) -> RuledOutResult:
    return RuledOutResult(
        id=known.id,
        title=known.heading,
        because=known.because,
        asserted=verdict.threat_id is not None if verdict else None,
        threat_id=verdict.threat_id if verdict else None,
        sure=verdict.sure if verdict else None,
    )


def _marked(
    threat: ThreatResult, judged: Judged, known_id: str | None, ruled_out_id: str | None
) -> ThreatResult:
    given = judged.standings.get(threat.id)
    mark: Mark | None = threat.unspecific
    if known_id or ruled_out_id:
        mark = "known" if known_id else "ruled_out"
    elif given and given.standing != "holds":
        mark = given.standing
    return ThreatResult(
        id=threat.id,
        says=threat.says,
        mark=mark,
        known_id=known_id,
        ruled_out_id=ruled_out_id,
        standing=given.standing if given else None,
        quote=given.quote if given else "",
        reason=given.reason if given else "",
        unspecific=threat.unspecific,
        repeats=threat.repeats,
    )
