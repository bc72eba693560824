"""Storing and reading reviewers' answers."""

from collections import defaultdict
from collections.abc import Sequence

from sqlalchemy import Connection

from tmgrade.core.errors import ConflictError, NotFoundError
from tmgrade.reports.answers import (
    Answer,
    AnsweredPrediction,
    PastAnswer,
    PredictionReviews,
    ReviewReceipt,
    StandingReview,
)
from tmgrade.review.answers import ReviewInput
from tmgrade.review.binding import Bound, bind, check_reviewer_count
from tmgrade.review.closure import prediction_gaps
from tmgrade.review.model import Review, Subject, alike_reviewers
from tmgrade.review.rows import Upload
from tmgrade.runs.plan import subject_of
from tmgrade.server.service.access import Caller
from tmgrade.server.service.core import Service, get_prediction, get_run
from tmgrade.server.service.predictions import reviewed_in
from tmgrade.server.store import predictions, reviews, runs
from tmgrade.server.store.predictions import Prediction

_MOST_WARNINGS = 100


class AnsweredElsewhereError(ConflictError):
    code = "answered-elsewhere"

    def __init__(self) -> None:
        super().__init__("You have answered this in another tab or in an upload since this page was opened.")


def subjects_in(
    conn: Connection, run: runs.Run, is_current: bool | None = None
) -> list[tuple[Prediction, Subject]]:
    """A run's revisions, in slot order."""
    gold = runs.gold(conn, run)
    return [
        (each, subject_of(each.slot, each.score, gold[each.slot.system_id], each.id))
        for each in predictions.in_run(conn, run, is_current=is_current)
    ]


def of_prediction(service: Service, prediction_id: str) -> PredictionReviews:
    with service.db.read() as conn:
        prediction = get_prediction(conn, prediction_id)
        reviewed = reviewed_in(conn, prediction)
        history = reviews.history(conn, prediction, with_replaced=True)
    gaps = prediction_gaps(reviewed)
    return PredictionReviews(
        prediction_id=prediction.id,
        current=prediction.is_current,
        closure=not gaps,
        closure_missing=gaps,
        reviews=[_standing(reviewed.reviews[key], reviewed.subject) for key in sorted(reviewed.reviews)],
        history=[PastAnswer(**each._asdict()) for each in history],
    )


def answer(
    service: Service,
    caller: Caller,
    prediction_id: str,
    reviewer_id: str,
    given: ReviewInput,
    seen: Review | None = None,
) -> ReviewReceipt:
    """Store part or all of one reviewer's review. With `seen`, replace no answer but those in it."""
    caller.require_reviewer(reviewer_id)
    with service.db.read() as conn:
        prediction = get_prediction(conn, prediction_id)
        subject = reviewed_in(conn, prediction).subject
    upload = given.as_upload(prediction.id)
    return record(
        service, caller, prediction.run, bind(upload, [subject], reviewer_id=reviewer_id), upload, seen
    )


def record(
    service: Service,
    caller: Caller,
    name: str,
    bound: Sequence[Bound],
    upload: Upload,
    seen: Review | None = None,
) -> ReviewReceipt:
    """Store answers, all or none. Each stays with its revision, even if a later one has just arrived."""
    answers: dict[str, list[Bound]] = defaultdict(list)
    for each in bound:
        caller.require_reviewer(each.answer.reviewer_id)
        answers[each.subject.prediction_id or ""].append(each)
    answered = []
    with service.db.write() as conn:
        run = get_run(conn, name, lock=True)
        for prediction_id, sent in answers.items():
            prediction = get_prediction(conn, prediction_id)
            if prediction.run != run.name:
                raise NotFoundError(
                    f"The run {name} has no prediction {prediction_id}.", code="unknown-prediction"
                )
            before = reviewed_in(conn, prediction)
            given = [it.replacing(before.by(it.answer.reviewer_id).answer_to(it.answer)) for it in sent]
            if seen:
                _check_unchanged(before.by(seen.reviewer_id), seen, given)
            reviews.add(conn, run, prediction, given, caller.name)
            predictions.touch(conn, prediction)
            answered.append(prediction)
        standing = [each for _, given in reviews.current(conn, run) for each in given]
        check_reviewer_count(standing)
        runs.change(conn, run)
    replaced = [
        f"{each.slot} has a newer revision than {each.id}. Its answers are kept, but not counted in the run."
        for each in answered
        if not each.is_current
    ]
    alike = alike_reviewers((each.reviewer_id for each in standing), {it.answer.reviewer_id for it in bound})
    return ReviewReceipt(
        run=name,
        accepted=len(bound),
        skipped=upload.skipped,
        predictions=[
            AnsweredPrediction(
                id=each.id, **each.slot._asdict(), current=each.is_current, answers=len(answers[each.id])
            )
            for each in answered
        ],
        warnings=[*replaced, *alike, *upload.warnings][:_MOST_WARNINGS],
    )


def _check_unchanged(standing: Review, seen: Review, given: Sequence[Answer]) -> None:
    if any(standing.answer_to(each) not in (seen.answer_to(each), each) for each in given):
        raise AnsweredElsewhereError


def _standing(review: Review, subject: Subject) -> StandingReview:
    return StandingReview(
        reviewer_id=review.reviewer_id,
        complete=not review.outstanding(subject),
        overall=review.overall,
        threats=[review.ratings[each.id] for each in subject.threats if each.id in review.ratings],
        labels=[review.labels[each.id] for each in subject.threats if each.id in review.labels],
    )
