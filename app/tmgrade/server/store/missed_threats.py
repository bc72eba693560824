"""Threats that reviewers added, because a prediction missed them."""

import hashlib
import json

from sqlalchemy import Connection, select

from tmgrade.reports.judges import MissedThreat
from tmgrade.review.model import reviewer_key
from tmgrade.server.store.predictions import Prediction
from tmgrade.server.store.runs import Run
from tmgrade.server.store.tables import missed_threats, upsert

_m = missed_threats.c


def add(conn: Connection, run: Run, prediction: Prediction, threat: MissedThreat, by: str) -> None:
    """The same reviewer's same description replaces the earlier one, so a retry adds nothing."""
    key = hashlib.sha256(json.dumps([reviewer_key(threat.reviewer_id), threat.description]).encode())
    content = {"body": threat.model_dump_json().encode(), "uploaded_by": by}
    write = upsert(conn, missed_threats).values(
        run_seq=run.seq, prediction_seq=prediction.seq, sha256=key.hexdigest(), **content
    )
    conn.execute(write.on_conflict_do_update(index_elements=[_m.prediction_seq, _m.sha256], set_=content))


def of_run(conn: Connection, run: Run) -> list[MissedThreat]:
    """Of every revision, since they are about the system. Oldest first."""
    bodies = conn.scalars(select(_m.body).where(_m.run_seq == run.seq).order_by(_m.seq))
    return [MissedThreat.model_validate_json(body) for body in bodies]
