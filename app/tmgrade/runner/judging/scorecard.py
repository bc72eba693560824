"""Holding a judge's verdicts and standings against a labelled set."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from pydantic import Field

from tmgrade.core.stats.intervals import mean
from tmgrade.gold import Gold
from tmgrade.grading.matching.known.result import Matcher
from tmgrade.grading.metrics.judged import matcher_verdicts
from tmgrade.grading.threats import threat_list
from tmgrade.reports.base import Model, Number
from tmgrade.reports.judges import StandingKind
from tmgrade.runner.judging.labelled import LabelledDocument, LabelledSet
from tmgrade.runner.judging.predictions import JudgeTarget, unstored_target
from tmgrade.runs.verdicts.trust import Checked, agreement


class Figures(Model):
    """How a judge's yes or no compares with the labels. A figure is null where no judged cell bears on it."""

    cells: int = Field(description="Those whose label is certain.")
    judged: int = Field(description="Those of them that have an answer. The figures are over these.")
    accuracy: Number | None
    true_positive_rate: Number | None
    false_positive_rate: Number | None
    kappa: Number | None


class Scorecard(Figures):
    """A judge's figures on a labelled set.

    A cell is one known threat in one document, and a positive is one that the document states.
    """

    judge: str
    standings: Figures | None = Field(
        description="A cell is one threat, and a positive one that is contradicted or invented. "
        "Null for the matcher, and for a set with no such labels."
    )


class _Item(NamedTuple):
    gold: Gold
    document: LabelledDocument
    standings: Mapping[str, StandingKind]
    target: JudgeTarget


class Exam:
    """Some systems of a labelled set, and a judge's answers on them."""

    def __init__(self, labelled: LabelledSet, systems: Sequence[str]) -> None:
        self._items = []
        for system in systems:
            gold = labelled.gold_of(system)
            for document in labelled.documents_of(system):
                threats = threat_list(document.model, None)
                target = unstored_target(f"{system}/{document.voice}", gold, threats, "examined")
                self._items.append(_Item(gold, document, labelled.standings_of(document), target))

    @property
    def targets(self) -> list[JudgeTarget]:
        return [each.target for each in self._items]

    def put_to(self, matcher: Matcher) -> None:
        for gold, document, _, target in self._items:
            matching = matcher.match(document.model, gold)
            target.given.verdicts = matcher_verdicts(matching, document.model).verdicts

    def scorecard(self, judge: str, *, with_standings: bool) -> Scorecard:
        known, standings = [], []
        for gold, document, labels, target in self._items:
            found = {each.known_id: each.threat_id is not None for each in target.given.verdicts}
            truths = {each.id: document.truth(each.id) for each in gold.known_threats}
            known += [(found.get(id), truth) for id, truth in truths.items() if truth is not None]
            false = {each.threat_id: each.standing != "holds" for each in target.given.threats}
            standings += [(false.get(id), label != "holds") for id, label in labels.items() if gold.task]
        scored = _figures(standings) if with_standings and standings else None
        return Scorecard(judge=judge, **dict(_figures(known)), standings=scored)


def _figures(cells: Sequence[tuple[bool | None, bool]]) -> Figures:
    """A judge's figures, from each cell's answer, if it has one, and its label."""
    judged = [Checked(answer, truth) for answer, truth in cells if answer is not None]
    agreed = agreement(judged)
    positives, negatives = ([it.judge for it in judged if it.people == truth] for truth in (True, False))
    return Figures(
        cells=len(cells),
        judged=len(judged),
        accuracy=agreed.accuracy if agreed else None,
        true_positive_rate=mean(positives) if positives else None,
        false_positive_rate=mean(negatives) if negatives else None,
        kappa=agreed.kappa if agreed else None,
    )
