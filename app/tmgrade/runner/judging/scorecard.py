"""Holding a judge's verdicts against a labelled set."""

from collections.abc import Iterator, Sequence
from functools import partial

from pydantic import Field

from tmgrade.core.stats.intervals import mean
from tmgrade.gold import Gold
from tmgrade.grading.matching.known.result import Matcher
from tmgrade.grading.threats import threat_list
from tmgrade.reports.base import Model, Number
from tmgrade.reports.judges import Verdict
from tmgrade.runner.judging.labelled import LabelledDocument, LabelledSet
from tmgrade.runner.judging.predictions import JudgeTarget
from tmgrade.runs.verdicts.checking import pinned_threats
from tmgrade.runs.verdicts.trust import Checked, agreement


class Scorecard(Model):
    """A cell is one known threat in one document. A figure is null where no judged cell bears on it."""

    judge: str
    cells: int = Field(description="Those whose label is certain.")
    judged: int = Field(description="Those of them that have a verdict. The figures are over these.")
    accuracy: Number | None
    true_positive_rate: Number | None
    false_positive_rate: Number | None
    kappa: Number | None


class Exam:
    """Some systems of a labelled set, and a judge's verdicts on them."""

    def __init__(self, labelled: LabelledSet, systems: Sequence[str]) -> None:
        self._documents: list[tuple[Gold, LabelledDocument, dict[str, bool]]] = []
        for system in systems:
            gold = labelled.gold_of(system)
            self._documents += [(gold, document, {}) for document in labelled.documents_of(system)]

    def targets(self) -> Iterator[JudgeTarget]:
        for gold, document, found in self._documents:
            label, threats = f"{document.system}/{document.voice}", threat_list(document.model, None).items
            yield JudgeTarget(label, pinned_threats(gold), threats, (), partial(_note, found))

    def put_to(self, matcher: Matcher) -> None:
        for gold, document, found in self._documents:
            found.update(
                (it.known.id, it.found is True) for it in matcher.match(document.model, gold).pairings
            )

    def scorecard(self, judge: str) -> Scorecard:
        cells = [
            (found.get(known.id), truth)
            for gold, document, found in self._documents
            for known in gold.known_threats
            if (truth := document.truth(known.id)) is not None
        ]
        judged = [Checked(verdict, truth) for verdict, truth in cells if verdict is not None]
        agreed = agreement(judged)
        stated, unstated = ([it.judge for it in judged if it.people == truth] for truth in (True, False))
        return Scorecard(
            judge=judge,
            cells=len(cells),
            judged=len(judged),
            accuracy=agreed.accuracy if agreed else None,
            true_positive_rate=mean(stated) if stated else None,
            false_positive_rate=mean(unstated) if unstated else None,
            kappa=agreed.kappa if agreed else None,
        )


def _note(found: dict[str, bool], verdicts: Sequence[Verdict]) -> None:
    found.update((verdict.known_id, verdict.threat_id is not None) for verdict in verdicts)
