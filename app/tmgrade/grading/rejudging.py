"""A graded prediction by another judge than the matcher, whose verdicts came after the grading."""

from collections.abc import Callable
from contextlib import suppress

from tmgrade.core.errors import UnreadableDocumentError
from tmgrade.core.limits import DEFAULT_LIMITS, Limits
from tmgrade.gold import Gold
from tmgrade.grading.evidence import evidence, threats_of
from tmgrade.grading.metrics.judged import Judged, unspecific_threats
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


def report_by(
    given: JudgeVerdicts,
    report: Report,
    score: Score,
    gold: Gold,
    document: Callable[[], bytes],
    limits: Limits = DEFAULT_LIMITS,
) -> Report:
    """The report, with its figures about content and its evidence worked out from these verdicts.

    The `document` is read only if the report does not list its threats, as when no matcher ran.
    """
    if given.judge == MATCHER:
        return report
    judged = _judged(given, score, gold)
    threats = report.threats or _read_again(document(), score, limits)
    metrics = report.metrics | _metrics(judged, score)
    return report.model_copy(update={"metrics": metrics, **evidence(judged, threats, {})})


def metrics_by(given: JudgeVerdicts, score: Score, gold: Gold) -> dict[str, Metric]:
    """The metrics that rest on verdicts, from these."""
    return _metrics(_judged(given, score, gold), score)


def _read_again(document: bytes, score: Score, limits: Limits) -> list[ThreatResult]:
    """The graded threats with their words; with none, if this release reads other threats in the document."""
    from tmgrade.formats.dialects.registry import read_model  # so that a pack does not wait for every reader

    ids = [each.id for each in score.threats]
    with suppress(UnreadableDocumentError):
        model = read_model(document, score.rubric, limits, score.fields)
        if [each.id for each in model.threats] == ids:
            return threats_of(model, unspecific_threats(None, model))
    return [ThreatResult(id=id, says="") for id in ids]


def _judged(given: JudgeVerdicts, score: Score, gold: Gold) -> Judged:
    return Judged.by(given, gold, [each.id for each in score.threats], score.facts)


def _metrics(judged: Judged, score: Score) -> dict[str, Metric]:
    return {
        name: metric if name in score.values else Metric(value=None, reason=NOT_MEASURED)
        for name, metric in measure_judged(judged, score.rubric).items()
    }
