"""Storing and reading reviewers' answers."""

from collections.abc import Mapping, Sequence

from tmgrade.errors import NotFoundError
from tmgrade.review.model import Answer, Reviewed, Subject
from tmgrade.scoring.slots import subject_of
from tmgrade.service.access import Caller
from tmgrade.service.core import Service, get_prediction, get_run
from tmgrade.service.predictions import reviewed_in
from tmgrade.store import predictions, reviews, runs
from tmgrade.store.predictions import Prediction
from tmgrade.store.reviews import StoredAnswer


def subjects(service: Service, name: str) -> list[tuple[Prediction, Subject]]:
    """Every revision in a run, in slot order."""
    with service.db.read() as conn:
        run = get_run(conn, name)
        gold = runs.gold(conn, run)
        return [
            (each, subject_of(each.slot, each.score, gold[each.slot.system_id], each.id))
            for each in predictions.in_run(conn, run)
        ]


def reviewed(service: Service, prediction_id: str) -> Reviewed:
    with service.db.read() as conn:
        return reviewed_in(conn, get_prediction(conn, prediction_id))


def history(service: Service, prediction_id: str) -> list[StoredAnswer]:
    with service.db.read() as conn:
        return reviews.history(conn, get_prediction(conn, prediction_id))


def record(service: Service, caller: Caller, name: str, answers: Mapping[str, Sequence[Answer]]) -> None:
    """Store answers, by prediction id, all or none."""
    for given in answers.values():
        for answer in given:
            caller.require_reviewer(answer.reviewer_id)
    with service.db.write() as conn:
        run = get_run(conn, name, lock=True)
        for prediction_id, given in answers.items():
            prediction = get_prediction(conn, prediction_id)
            if prediction.run != run.name:
                raise NotFoundError(
                    f"The run {name} has no prediction {prediction_id}.", code="unknown-prediction"
                )
            reviews.add(conn, run, prediction, given, caller.name)
            predictions.touch(conn, prediction)
        runs.change(conn, run)
