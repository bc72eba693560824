"""Threats that a reviewer sees and a prediction missed. They change no figure, and are drafts for gold."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from sqlalchemy import Connection

from tmgrade.core.errors import ConflictError, NotFoundError, TmgradeError
from tmgrade.core.text.phrasing import quote
from tmgrade.reports.judges import MissedThreat, MissedThreatInput
from tmgrade.review.model import reviewer_fault, reviewer_key
from tmgrade.server.service.access import Caller
from tmgrade.server.service.core import Service, get_prediction, get_run
from tmgrade.server.store import missed_threats, predictions, runs
from tmgrade.server.store.predictions import Prediction
from tmgrade.server.store.runs import Run
from tmgrade.server.store.tables import now


def add(
    service: Service, caller: Caller, prediction_id: str, reviewer_id: str, given: MissedThreatInput
) -> MissedThreat:
    with _changing(service, caller, prediction_id, reviewer_id) as (conn, run, prediction):
        threat = MissedThreat(
            prediction_id=prediction.id,
            **prediction.slot._asdict(),
            reviewer_id=reviewer_id.strip(),
            **given.model_dump(),
            created_at=now(),
        )
        return threat.model_copy(
            update={"id": missed_threats.add(conn, run, prediction, threat, caller.name)}
        )


def correct(
    service: Service, caller: Caller, prediction_id: str, reviewer_id: str, id: int, given: MissedThreatInput
) -> MissedThreat:
    with _changing(service, caller, prediction_id, reviewer_id) as (conn, run, prediction):
        own = _own(conn, run, prediction, reviewer_id)
        threat = _find(own, prediction_id, id).model_copy(update=given.model_dump())
        others = (each for each in own if each.id != id and each.prediction_id == prediction_id)
        if any(each.description == threat.description for each in others):
            raise ConflictError(
                f"{quote(reviewer_id)} has added another threat with this description.",
                code="repeated-threat",
            )
        missed_threats.replace(conn, threat, caller.name)
    return threat


def remove(service: Service, caller: Caller, prediction_id: str, reviewer_id: str, id: int) -> None:
    with _changing(service, caller, prediction_id, reviewer_id) as (conn, run, prediction):
        missed_threats.remove(conn, _find(_own(conn, run, prediction, reviewer_id), prediction_id, id))


def of_run(service: Service, name: str) -> list[MissedThreat]:
    with service.db.read() as conn:
        return missed_threats.of_run(conn, get_run(conn, name))


def by_reviewer(service: Service, caller: Caller, prediction_id: str, reviewer_id: str) -> list[MissedThreat]:
    """What one reviewer has added to the prediction's system, in its run."""
    caller.require_reviewer(reviewer_id)
    with service.db.read() as conn:
        prediction = get_prediction(conn, prediction_id)
        return _own(conn, get_run(conn, prediction.run), prediction, reviewer_id)


def _find(own: Sequence[MissedThreat], prediction_id: str, id: int) -> MissedThreat:
    for each in own:
        if (each.prediction_id, each.id) == (prediction_id, id):
            return each
    raise NotFoundError(
        f"This reviewer has no missed threat {id} on {prediction_id}. It may have been removed.",
        code="unknown-missed-threat",
    )


def _own(conn: Connection, run: Run, prediction: Prediction, reviewer_id: str) -> list[MissedThreat]:
    wanted = (prediction.slot.system_id, reviewer_key(reviewer_id))
    added = missed_threats.of_run(conn, run)
    return [each for each in added if (each.system_id, reviewer_key(each.reviewer_id)) == wanted]


@contextmanager
def _changing(
    service: Service, caller: Caller, prediction_id: str, reviewer_id: str
) -> Iterator[tuple[Connection, Run, Prediction]]:
    """A transaction with the run locked, after which open result pages see that it has changed."""
    caller.require_reviewer(reviewer_id)
    if fault := reviewer_fault(reviewer_id):
        raise TmgradeError(fault)
    with service.db.write() as conn:
        prediction = get_prediction(conn, prediction_id)
        run = get_run(conn, prediction.run, lock=True)
        yield conn, run, prediction
        predictions.touch(conn, prediction)
        runs.change(conn, run)
