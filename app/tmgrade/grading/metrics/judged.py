"""An answer beside one judge's verdicts: all that a figure about content may look at."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from tmgrade.core.text.keys import normalise
from tmgrade.core.vocabulary import ThreatSeverity
from tmgrade.formats.model.threats import ThreatModel
from tmgrade.gold import Gold
from tmgrade.grading.matching.known.result import Matching, Unspecific
from tmgrade.reports.base import Model
from tmgrade.reports.judges import MATCHER, JudgeVerdicts, Standing, Verdict
from tmgrade.reports.prediction import UnspecificKind

EARLY = 10


class ThreatFacts(Model):
    """What the figures need to know of an answer's threats, by id, whoever judges. Stored with its score."""

    first_ten: list[str]
    severities: dict[str, ThreatSeverity]
    unspecific: dict[str, UnspecificKind]


@dataclass(frozen=True)
class Judged:
    """`verdicts` are by known or ruled-out id, and `standings` by threat id. What is absent is unjudged."""

    gold: Gold
    threat_ids: Sequence[str]
    # None for an answer that was graded before these were kept.
    facts: ThreatFacts | None
    judge: str
    verdicts: Mapping[str, Verdict]
    standings: Mapping[str, Standing] = field(default_factory=dict)

    @classmethod
    def by(
        cls, given: JudgeVerdicts, gold: Gold, threat_ids: Sequence[str], facts: ThreatFacts | None
    ) -> "Judged":
        """An answer with no threats states nothing, so it needs no verdict."""
        unasked = [] if threat_ids else [*gold.known_threats, *gold.ruled_out]
        verdicts = [*(Verdict(known_id=each.id, threat_id=None) for each in unasked), *given.verdicts]
        standings = {each.threat_id: each for each in given.threats}
        return cls(
            gold, threat_ids, facts, given.judge, {each.known_id: each for each in verdicts}, standings
        )

    def stating(self, known_id: str) -> str | None:
        """The id of the threat that states a known or ruled-out threat, if the judge names one."""
        return verdict.threat_id if (verdict := self.verdicts.get(known_id)) else None


def matcher_verdicts(matching: Matching | None, model: ThreatModel) -> JudgeVerdicts:
    """The matcher's answers in the form that every judge gives."""
    verdicts = [
        Verdict(
            known_id=each.known.id,
            threat_id=model.threats[each.threat].id if each.found and each.threat is not None else None,
            sure=each.sure,
        )
        for each in ((*matching.pairings, *matching.ruled_out) if matching else ())
        if each.found is not None
    ]
    return JudgeVerdicts(judge=MATCHER, kind="model", verdicts=verdicts)


def unspecific_threats(matching: Matching | None, model: ThreatModel) -> Mapping[int, Unspecific]:
    """By place. Where no matcher ran, only word-for-word repeats are known."""
    if matching:
        return matching.unspecific
    first: dict[str, int] = {}
    places = (first.setdefault(normalise(each.says), n) for n, each in enumerate(model.threats))
    return {n: Unspecific("repeat", place) for n, place in enumerate(places) if place != n}


def threat_facts(model: ThreatModel, unspecific: Mapping[int, Unspecific]) -> ThreatFacts:
    return ThreatFacts(
        first_ten=[model.threats[place].id for place in model.review_order[:EARLY]],
        severities={each.id: each.severity for each in model.threats if each.severity},
        unspecific={model.threats[place].id: each.kind for place, each in unspecific.items()},
    )
