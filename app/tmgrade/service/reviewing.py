"""One reviewer's work. Nothing here holds a score or another reviewer's answers."""

from dataclasses import dataclass

from tmgrade.document import Document, read_document
from tmgrade.errors import NotFoundError
from tmgrade.gold import Gold
from tmgrade.review.closure import prediction_gaps
from tmgrade.review.model import Review, Reviewed, Subject, reviewer_key
from tmgrade.service import predictions, sheets
from tmgrade.service.access import Caller
from tmgrade.service.core import Service, get_prediction, get_run
from tmgrade.store.predictions import Prediction


@dataclass(frozen=True)
class Task:
    """A prediction to review, with the reviewer's own answers so far."""

    run: str
    subject: Subject
    review: Review
    is_current: bool
    closed: bool


def tasks(service: Service, caller: Caller, name: str, reviewer_id: str) -> list[Task]:
    """One prediction of each system: those that the blank sheets hold."""
    caller.require_reviewer(reviewer_id)
    with service.db.read() as conn:
        run = get_run(conn, name)
        try:
            chosen = sheets.chosen_in(conn, run, sheets.Wanted())
        except NotFoundError:
            return []
        return [_task(each, predictions.reviewed_in(conn, each), reviewer_id) for each, _ in chosen]


def task(service: Service, caller: Caller, prediction_id: str, reviewer_id: str) -> Task:
    caller.require_reviewer(reviewer_id)
    with service.db.read() as conn:
        prediction = get_prediction(conn, prediction_id)
        reviewed = predictions.reviewed_in(conn, prediction)
    if not reviewed.subject.reviewable:
        raise NotFoundError(prediction_gaps(reviewed)[0].message, code="nothing-to-review")
    return _task(prediction, reviewed, reviewer_id)


def material(service: Service, prediction_id: str) -> tuple[Gold, Document]:
    """The system that a prediction is about, and what the model wrote."""
    data = predictions.document(service, prediction_id)
    return predictions.gold(service, prediction_id), read_document(data, service.limits)


def _task(prediction: Prediction, reviewed: Reviewed, reviewer_id: str) -> Task:
    own = reviewed.reviews.get(reviewer_key(reviewer_id), Review(reviewer_id))
    return Task(prediction.run, reviewed.subject, own, prediction.is_current, not prediction_gaps(reviewed))
