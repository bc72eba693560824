"""Reading stored predictions."""

from collections.abc import Iterable

from sqlalchemy import Connection

from tmgrade.gold import Gold
from tmgrade.grading.metrics.registry import METRICS
from tmgrade.grading.prediction import with_reviews
from tmgrade.grading.threats import read_threats
from tmgrade.reports.prediction import Report
from tmgrade.reports.resources import Page, PredictionSummary, Replaced, ThreatList
from tmgrade.review.model import Reviewed
from tmgrade.runs.plan import subject_of
from tmgrade.runs.verdicts.checking import prediction_judges
from tmgrade.server.service.access import LOCAL, Caller
from tmgrade.server.service.core import Service, Tagged, get_prediction, get_run, paged
from tmgrade.server.service.verdicts import standing_in
from tmgrade.server.store import generations, predictions, reviews, runs
from tmgrade.server.store.predictions import Prediction


def report(service: Service, prediction_id: str) -> Tagged[Report]:
    with service.db.read() as conn:
        prediction = get_prediction(conn, prediction_id)
        reviewed = with_reviews(predictions.report(conn, prediction), reviewed_in(conn, prediction))
        pinned = _gold_in(conn, prediction)
        reviewed.judges = prediction_judges(standing_in(conn, prediction, pinned), pinned)
    return Tagged(reviewed, prediction.tag + prediction.generation)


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
    return read_threats(data, pinned, prediction.score.rubric, service.limits)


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
        return paged(
            lambda most, before: predictions.newest(conn, run, most, before, **filters),
            lambda each: _summary(each, METRICS if caller.may("read") else ()),
            limit,
            cursor,
        )


def _gold_in(conn: Connection, prediction: Prediction) -> Gold:
    system_id = prediction.slot.system_id
    return runs.gold(conn, get_run(conn, prediction.run), only=system_id)[system_id]


def _summary(prediction: Prediction, metrics: Iterable[str]) -> PredictionSummary:
    score = prediction.score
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
