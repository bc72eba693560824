"""What a run keeps of each prediction, in order to aggregate."""

from collections.abc import Mapping

from pydantic import Field

from tmgrade.core.vocabulary import Rubric
from tmgrade.formats.dialects.pack import Document
from tmgrade.formats.model.threats import ThreatModel
from tmgrade.grading.matching.alignment import Alignment
from tmgrade.grading.metrics.case import Case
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
    # The known threats that the matcher found; None where it did not run.
    found: list[str] | None = None
    usage: dict[str, float] = Field(default_factory=dict)


def score_of(
    report: Report,
    case: Case,
    metrics: Mapping[str, Metric],
    failed_rules: dict[str, Severity],
    threats: list[ThreatLabels],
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
        found=[each.id for each in report.known_threats if each.found] if case.matching else None,
        usage=report.usage.given,
    )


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
