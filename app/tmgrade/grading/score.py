"""What a run keeps of each prediction, in order to aggregate."""

from collections.abc import Mapping
from typing import Any

from pydantic import Field

from tmgrade.core.vocabulary import Rubric
from tmgrade.formats.dialects.pack import Document
from tmgrade.formats.model.threats import ThreatModel
from tmgrade.grading.matching.alignment import Alignment
from tmgrade.grading.metrics.case import Case
from tmgrade.grading.metrics.judged import Judged, ThreatFacts
from tmgrade.grading.metrics.registry import id_sets
from tmgrade.reports.base import Model, Severity
from tmgrade.reports.prediction import Metric, Report, Status
from tmgrade.review.model import ThreatLabels, threat_labels


class Score(Model):
    """One prediction's part in its run, at full precision. Stored, so fields are only ever added."""

    status: Status
    valid: bool
    document_sha256: str
    values: dict[str, float | None]
    failed_rules: dict[str, Severity]
    unmet: list[str]
    id_sets: dict[str, list[str]]
    echoes_gold: bool
    threats: list[ThreatLabels]
    rubric: Rubric = "full"
    fields: dict[str, str] = Field(default_factory=dict)
    # The known and ruled-out threats that the judge found stated; None where the matcher did not run.
    found: list[str] | None = None
    # Those on which it gave no verdict, and how many of its verdicts on known threats it is not sure of.
    unjudged: list[str] = Field(default_factory=list)
    unsure: int = 0
    facts: ThreatFacts | None = None
    usage: dict[str, float] = Field(default_factory=dict)
    # Whether it holds a provider's failure in place of an answer; None if graded before that was recorded.
    failed_call: bool | None = None

    @property
    def is_empty(self) -> bool:
        """Whether its run counts it as an answer with no threats, which is 0 by any judge, unasked."""
        return self.facts is not None and not self.threats


def score_of(
    report: Report,
    case: Case,
    metrics: Mapping[str, Metric],
    failed_rules: dict[str, Severity],
    threats: list[ThreatLabels],
    fields: Mapping[str, str],
    failed_call: bool,
) -> Score:
    values = {name: metric.value for name, metric in metrics.items()}
    graded = report.status == "graded"
    return Score(
        status=report.status,
        valid=report.valid,
        document_sha256=report.provenance.document_sha256,
        values=values | {kind: scored.f1 for kind, scored in report.inventory.items()},
        failed_rules=failed_rules,
        unmet=[each.id for each in report.contract.unmet] if report.contract and graded else [],
        id_sets=id_sets(case),
        echoes_gold=_echoes_gold(case.alignment),
        threats=threats,
        rubric=case.rubric,
        fields=dict(fields),
        facts=case.judged.facts,
        usage=report.usage.given,
        failed_call=failed_call,
        **(verdict_counts(case.judged) if case.matching else {}),
    )


def verdict_counts(judged: Judged) -> dict[str, Any]:
    """The fields of a score that hold a judge's verdicts."""
    known = [each.id for each in judged.gold.known_threats]
    ids = [*known, *(each.id for each in judged.gold.ruled_out)]
    return {
        "found": [id for id in ids if judged.stating(id)],
        "unjudged": [id for id in ids if id not in judged.verdicts],
        "unsure": sum(id in judged.verdicts and judged.verdicts[id].sure is False for id in known),
    }


def labels_of(answer: Document | ThreatModel) -> list[ThreatLabels]:
    if isinstance(answer, Document):
        return threat_labels(answer)
    return [ThreatLabels(each.id, each.stride, each.cia) for each in answer.threats]


def _echoes_gold(alignment: Alignment) -> bool:
    """Whether the inventory has exactly the gold's ids, even those of flows, which no diagram shows.

    Each flow id must also be on the gold's flow: a model and a gold may both just count f1, f2, f3.
    """
    gold, predicted = alignment.gold, alignment.inventory.entries
    same_ids = all(
        {entry.id_key for entry in predicted[kind]} == {element.id_key for element in elements}
        for kind, elements in gold.elements.items()
    )
    same_flows = [
        (entry := alignment.seen_as.get(flow)) and entry.id_key == flow.id_key for flow in gold.flows
    ]
    return same_ids and bool(same_flows) and all(same_flows)
