"""A graded prediction by another judge than the matcher, whose verdicts came after the grading."""

from tmgrade.gold import Gold
from tmgrade.grading.evidence import evidence
from tmgrade.grading.metrics.judged import Judged
from tmgrade.grading.metrics.registry import measure_judged
from tmgrade.grading.score import Score, verdict_counts
from tmgrade.reports.base import NOT_MEASURED
from tmgrade.reports.judges import MATCHER, JudgeVerdicts
from tmgrade.reports.prediction import Metric, Report, ThreatResult


def score_by(given: JudgeVerdicts, score: Score, gold: Gold) -> Score:
    """The score, with every figure that rests on verdicts worked out from these."""
    if given.judge == MATCHER:
        return score
    judged = _judged(given, score, gold)
    values = {name: metric.value for name, metric in _metrics(judged, score).items() if name in score.values}
    return score.model_copy(update={"values": score.values | values, **verdict_counts(judged)})


def report_by(given: JudgeVerdicts, report: Report, score: Score, gold: Gold) -> Report:
    """The report, with its figures about content and its evidence worked out from these verdicts."""
    if given.judge == MATCHER:
        return report
    judged = _judged(given, score, gold)
    threats = report.threats or [ThreatResult(id=id, says="") for id in judged.threat_ids]
    metrics = report.metrics | _metrics(judged, score)
    return report.model_copy(update={"metrics": metrics, **evidence(judged, threats, {})})


def metrics_by(given: JudgeVerdicts, score: Score, gold: Gold) -> dict[str, Metric]:
    """The metrics that rest on verdicts, from these."""
    return _metrics(_judged(given, score, gold), score)


def _judged(given: JudgeVerdicts, score: Score, gold: Gold) -> Judged:
    return Judged.by(given, gold, [each.id for each in score.threats], score.facts)


def _metrics(judged: Judged, score: Score) -> dict[str, Metric]:
    return {
        name: metric if name in score.values else Metric(value=None, reason=NOT_MEASURED)
        for name, metric in measure_judged(judged, score.rubric).items()
    }
