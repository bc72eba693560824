"""Reading stored predictions."""

from collections.abc import Iterable
from functools import partial

from sqlalchemy import Connection

from tmgrade.gold import Gold
from tmgrade.grading.metrics.registry import METRICS
from tmgrade.grading.prediction import with_reviews
from tmgrade.grading.rejudging import report_by
from tmgrade.grading.score import Score
from tmgrade.grading.threats import read_threats
from tmgrade.reports.judges import MATCHER
from tmgrade.reports.prediction import Report
from tmgrade.reports.resources import FilledSlot, Page, PredictionSummary, Replaced, ThreatList
from tmgrade.review.model import Reviewed
from tmgrade.runs.failed_calls import is_failed_call
from tmgrade.runs.plan import subject_of
from tmgrade.runs.verdicts.checking import prediction_judges, said_by
from tmgrade.server.service.access import LOCAL, Caller
from tmgrade.server.service.core import Service, Tagged, get_prediction, get_run, paged
from tmgrade.server.service.verdicts import chosen_judges, counting_in, pinned_gold, scores_by
from tmgrade.server.store import generations, predictions, reviews
from tmgrade.server.store.predictions import Prediction


def report(service: Service, prediction_id: str, judge: str | None = None) -> Tagged[Report]:
    """A prediction's report with its reviews, by its run's judge unless another is asked for."""
    with service.db.read() as conn:
        prediction = get_prediction(conn, prediction_id)
        run = get_run(conn, prediction.run)
        (judge,), pinned = chosen_judges(conn, judge, run), pinned_gold(conn, run, prediction)
        reviewed = with_reviews(predictions.report(conn, prediction), reviewed_in(conn, prediction))
        given = counting_in(conn, prediction, pinned)
        stored = partial(predictions.document, conn, prediction)
        judged = report_by(said_by(judge, given), reviewed, prediction.score, pinned, stored, service.limits)
    judged.judges = prediction_judges(given, pinned, prediction.score)
    return Tagged(judged, prediction.tag + prediction.generation)


def reviewed_in(conn: Connection, prediction: Prediction) -> Reviewed:
    subject = subject_of(prediction.slot, prediction.score, _gold_in(conn, prediction), prediction.id)
    return Reviewed(subject, [each.answer for each in reviews.history(conn, prediction)])


def document(service: Service, prediction_id: str) -> bytes:
    """The bytes as they were sent."""
    with service.db.read() as conn:
        return predictions.document(conn, get_prediction(conn, prediction_id))


def threats(service: Service, prediction_id: str) -> ThreatList:
    """What was read of the document. An unreadable one is refused with its cause."""
    with service.db.read() as conn:
        prediction = get_prediction(conn, prediction_id)
        data, pinned = predictions.document(conn, prediction), _gold_in(conn, prediction)
    return read_threats(data, pinned, prediction.score.rubric, service.limits, prediction.score.fields)


def is_current(service: Service, prediction_id: str) -> bool:
    """Whether it is the revision of its slot that counts."""
    with service.db.read() as conn:
        return get_prediction(conn, prediction_id).is_current


def gold(service: Service, prediction_id: str) -> Gold:
    """The gold that the prediction's run pins for it."""
    with service.db.read() as conn:
        return _gold_in(conn, get_prediction(conn, prediction_id))


def history(service: Service, prediction_id: str) -> list[Replaced[Report]]:
    with service.db.read() as conn:
        past = generations.past_reports(conn, get_prediction(conn, prediction_id))
        return [Replaced(replaced_at=moment, report=each) for moment, each in past]


def summaries(
    service: Service,
    name: str,
    limit: int = 50,
    cursor: str | None = None,
    system_id: str | None = None,
    format: str | None = None,
    current: bool | None = None,
    caller: Caller = LOCAL,
) -> Page[PredictionSummary]:
    """A run's revisions, newest first. Only a caller who may read gets their metrics."""
    filters = {"system_id": system_id, "format": format, "is_current": current}
    with service.db.read() as conn:
        run = get_run(conn, name)
        page = paged(
            lambda most, before: predictions.newest(conn, run, most, before, **filters),
            lambda each: each,
            limit,
            cursor,
        )
        metrics = METRICS if caller.may("read") else ()
        scores = scores_by(conn, run, run.judge if metrics else MATCHER, page.items)
        items = [_summary(each, score, metrics) for each, (_, score) in zip(page.items, scores, strict=True)]
    return Page(items=items, next_cursor=page.next_cursor)


def filled_slots(service: Service, name: str, limit: int = 50, cursor: str | None = None) -> Page[FilledSlot]:
    """The slots of a run that have a prediction, newest first."""
    with service.db.read() as conn:
        run = get_run(conn, name)
        return paged(
            lambda most, before: predictions.newest(conn, run, most, before, is_current=True),
            lambda each: _filled_slot(conn, each),
            limit,
            cursor,
        )


def _filled_slot(conn: Connection, prediction: Prediction) -> FilledSlot:
    failed = prediction.score.status != "graded" and is_failed_call(predictions.document(conn, prediction))
    return FilledSlot(**prediction.slot._asdict(), failed_call=failed, created_at=prediction.created_at)


def _gold_in(conn: Connection, prediction: Prediction) -> Gold:
    return pinned_gold(conn, get_run(conn, prediction.run), prediction)


def _summary(prediction: Prediction, score: Score, metrics: Iterable[str]) -> PredictionSummary:
    return PredictionSummary(
        id=prediction.id,
        **prediction.slot._asdict(),
        revision=prediction.revision,
        current=prediction.is_current,
        status=score.status,
        valid=score.valid,
        threat_count=len(score.threats),
        submitted_by=prediction.submitted_by,
        created_at=prediction.created_at,
        metrics={name: score.values.get(name) for name in metrics},
    )
