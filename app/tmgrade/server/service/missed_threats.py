"""Threats that a reviewer sees and a prediction missed. They change no figure, and wait for gold's author."""

from tmgrade.core.errors import TmgradeError
from tmgrade.reports.judges import MissedThreat, MissedThreatInput
from tmgrade.review.model import reviewer_fault, reviewer_key
from tmgrade.server.service.access import Caller
from tmgrade.server.service.core import Service, get_prediction, get_run
from tmgrade.server.store import missed_threats
from tmgrade.server.store.tables import now


def add(
    service: Service, caller: Caller, prediction_id: str, reviewer_id: str, given: MissedThreatInput
) -> MissedThreat:
    caller.require_reviewer(reviewer_id)
    if fault := reviewer_fault(reviewer_id):
        raise TmgradeError(fault)
    with service.db.write() as conn:
        prediction = get_prediction(conn, prediction_id)
        run = get_run(conn, prediction.run, lock=True)
        threat = MissedThreat(
            prediction_id=prediction.id,
            **prediction.slot._asdict(),
            reviewer_id=reviewer_id.strip(),
            **given.model_dump(),
            created_at=now(),
        )
        missed_threats.add(conn, run, prediction, threat, caller.name)
    return threat


def of_run(service: Service, name: str) -> list[MissedThreat]:
    with service.db.read() as conn:
        return missed_threats.of_run(conn, get_run(conn, name))


def by_reviewer(service: Service, caller: Caller, prediction_id: str, reviewer_id: str) -> list[MissedThreat]:
    """What one reviewer has added to the prediction's system, in its run."""
    caller.require_reviewer(reviewer_id)
    with service.db.read() as conn:
        prediction = get_prediction(conn, prediction_id)
        added = missed_threats.of_run(conn, get_run(conn, prediction.run))
    wanted = (prediction.slot.system_id, reviewer_key(reviewer_id))
    return [each for each in added if (each.system_id, reviewer_key(each.reviewer_id)) == wanted]
