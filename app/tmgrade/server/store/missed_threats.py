"""Threats that reviewers added, because a prediction missed them."""

import hashlib
import json

from sqlalchemy import Connection, delete, select, update

from tmgrade.reports.judges import MissedThreat
from tmgrade.review.model import reviewer_key
from tmgrade.server.store.predictions import Prediction
from tmgrade.server.store.runs import Run
from tmgrade.server.store.tables import missed_threats, upsert

_m = missed_threats.c


def add(conn: Connection, run: Run, prediction: Prediction, threat: MissedThreat, by: str) -> int:
    """Store a threat and return its id. One with the same reviewer and words replaces the earlier."""
    row = _row(threat, by)
    write = upsert(conn, missed_threats).values(run_seq=run.seq, prediction_seq=prediction.seq, **row)
    write = write.on_conflict_do_update(index_elements=[_m.prediction_seq, _m.sha256], set_=row)
    seq: int = conn.execute(write.returning(_m.seq)).scalar_one()
    return seq


def replace(conn: Connection, threat: MissedThreat, by: str) -> None:
    conn.execute(update(missed_threats).where(_m.seq == threat.id).values(_row(threat, by)))


def remove(conn: Connection, threat: MissedThreat) -> None:
    conn.execute(delete(missed_threats).where(_m.seq == threat.id))


def of_run(conn: Connection, run: Run) -> list[MissedThreat]:
    """A run's added threats, oldest first. They are about the system, so every revision's count."""
    rows = conn.execute(select(_m.seq, _m.body).where(_m.run_seq == run.seq).order_by(_m.seq))
    return [MissedThreat.model_validate_json(body).model_copy(update={"id": seq}) for seq, body in rows]


def _row(threat: MissedThreat, by: str) -> dict[str, object]:
    key = hashlib.sha256(json.dumps([reviewer_key(threat.reviewer_id), threat.description]).encode())
    body = threat.model_dump_json(exclude={"id"}).encode()
    return {"sha256": key.hexdigest(), "body": body, "uploaded_by": by}
