"""One reviewer's work. Nothing here holds a score or another reviewer's answers."""

from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from tmgrade.core.errors import NotFoundError, UnreadableDocumentError
from tmgrade.formats.dialects.pack import Document, read_document
from tmgrade.formats.dialects.pack.model import NAME as PACK
from tmgrade.formats.dialects.registry import read_model
from tmgrade.formats.model.threats import ThreatModel
from tmgrade.gold import Gold
from tmgrade.review.closure import prediction_gaps
from tmgrade.review.model import Review, Reviewed, Subject, alike_reviewers, reviewer_key
from tmgrade.runs.plan import Slot
from tmgrade.server.service import predictions, sheets
from tmgrade.server.service.access import Caller
from tmgrade.server.service.core import Service, get_prediction, get_run
from tmgrade.server.store import predictions as stored_predictions
from tmgrade.server.store import reviews
from tmgrade.server.store.predictions import Prediction


@dataclass(frozen=True)
class Task:
    """A prediction to review, with the reviewer's own answers so far."""

    run: str
    subject: Subject
    review: Review
    is_current: bool
    closed: bool


class Assignment(NamedTuple):
    """A task on a reviewer's list.

    `is_chosen` is whether the blank sheets hold it. `replaced` is the last earlier revision that they
    answered.
    """

    task: Task
    is_chosen: bool
    replaced: Task | None


class Worklist(NamedTuple):
    assignments: list[Assignment]
    warnings: list[str]


class Successor(NamedTuple):
    """What to review in place of a replaced prediction. `id` is None if the system has nothing left."""

    id: str | None
    is_same_slot: bool


class System(NamedTuple):
    """The system that a prediction is about, as its run pins it, and the prediction's slot."""

    run: str
    slot: Slot
    gold: Gold

    @property
    def is_read_as_text(self) -> bool:
        """Whether the model was given the design document, and not a diagram."""
        return self.slot.format == "text" or not self.gold.has_inventory


class ReviewMaterial(NamedTuple):
    """The system that a prediction is about, and what the model wrote. A `pack` says more of each threat."""

    gold: Gold
    model: ThreatModel
    pack: Document | None


def worklist(service: Service, caller: Caller, name: str, reviewer_id: str) -> Worklist:
    """One prediction of each system, as on the blank sheets, and every slot that the reviewer has begun."""
    caller.require_reviewer(reviewer_id)
    key = reviewer_key(reviewer_id)
    with service.db.read() as conn:
        run, chosen = get_run(conn, name), set()
        with suppress(NotFoundError):
            chosen = {each.slot for each, _ in sheets.chosen_in(conn, run, sheets.Wanted())}
        answered = reviews.of_every_revision(conn, run)
        own = [each for each, given in answered if any(reviewer_key(one.reviewer_id) == key for one in given)]
        replaced = {each.slot: each for each in own if not each.is_current}

        def task_of(prediction: Prediction) -> Task:
            return _task(prediction, predictions.reviewed_in(conn, prediction), reviewer_id)

        assignments = [
            Assignment(
                task_of(current), slot in chosen, task_of(replaced[slot]) if slot in replaced else None
            )
            for slot in sorted(chosen | {each.slot for each in own})
            for current in stored_predictions.newest(conn, run, 1, None, **slot._asdict())
        ]
    reviewers = {one.reviewer_id for each, given in answered if each.is_current for one in given}
    return Worklist(assignments, alike_reviewers({reviewer_id, *reviewers}, among=[reviewer_id]))


def task(service: Service, caller: Caller, prediction_id: str, reviewer_id: str) -> Task:
    caller.require_reviewer(reviewer_id)
    with service.db.read() as conn:
        prediction = get_prediction(conn, prediction_id)
        reviewed = predictions.reviewed_in(conn, prediction)
    if not reviewed.subject.reviewable:
        raise NotFoundError(prediction_gaps(reviewed)[0].message, code="nothing-to-review")
    return _task(prediction, reviewed, reviewer_id)


def successor(service: Service, prediction_id: str) -> Successor | None:
    """What to review in place of a prediction that has been replaced: the one that every list now offers."""
    with service.db.read() as conn:
        prediction = get_prediction(conn, prediction_id)
        if prediction.is_current:
            return None
        try:
            wanted = sheets.Wanted(systems=[prediction.slot.system_id])
            ((chosen, _),) = sheets.chosen_in(conn, get_run(conn, prediction.run), wanted)
        except NotFoundError:
            return Successor(None, False)
    return Successor(chosen.id, chosen.slot == prediction.slot)


def material(service: Service, prediction_id: str) -> ReviewMaterial:
    with service.db.read() as conn:
        prediction = get_prediction(conn, prediction_id)
        data = stored_predictions.document(conn, prediction)
    model = read_model(data, prediction.score.rubric, service.limits, prediction.score.fields)
    pack = None
    # The pack's own reader is the stricter, and what it refuses only loses some details here.
    with suppress(UnreadableDocumentError):
        pack = read_document(data, service.limits) if model.dialect == PACK else None
    return ReviewMaterial(predictions.gold(service, prediction_id), model, pack)


def system(service: Service, prediction_id: str) -> System:
    with service.db.read() as conn:
        prediction = get_prediction(conn, prediction_id)
    return System(prediction.run, prediction.slot, predictions.gold(service, prediction_id))


def _task(prediction: Prediction, reviewed: Reviewed, reviewer_id: str) -> Task:
    own = reviewed.by(reviewer_id)
    return Task(prediction.run, reviewed.subject, own, prediction.is_current, not prediction_gaps(reviewed))
