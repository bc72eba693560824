"""Predictions: each revision's document, and its grading in the run's current generation."""

import secrets
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any, NamedTuple

import zstandard
from sqlalchemy import Connection, Row, Select, and_, bindparam, insert, or_, select, update

from tmgrade.grading.metrics.registry import with_every_metric
from tmgrade.grading.score import Score
from tmgrade.reports.prediction import Report
from tmgrade.runs.plan import Slot
from tmgrade.server.store.runs import Run, new_tag
from tmgrade.server.store.tables import documents, gradings, now, predictions, runs

_p = predictions.c


@dataclass(frozen=True)
class Prediction:
    """One revision of a slot."""

    seq: int
    id: str
    run: str
    slot: Slot
    revision: int
    is_current: bool
    document_sha256: str
    submitted_by: str
    created_at: datetime
    generation: str
    tag: str
    packed_score: bytes

    @cached_property
    def score(self) -> Score:
        return Score.model_validate_json(self.packed_score)

    def placed(self, report: Report) -> Report:
        """A report of this revision's document, with where the revision is stored."""
        place = {"id": self.id, "run": self.run, "trial": self.slot.trial, "revision": self.revision}
        return report.model_copy(update=place)


PREDICTIONS = (
    select(predictions, runs.c.name, runs.c.generation, gradings.c.score)
    .join_from(predictions, runs)
    .join(gradings, and_(gradings.c.prediction_seq == _p.seq, gradings.c.generation == runs.c.generation))
)
_BY_ID = PREDICTIONS.where(_p.id == bindparam("id"))
_OF_TRIAL = PREDICTIONS.where(
    _p.run_seq == bindparam("run"),
    _p.system_id == bindparam("system"),
    _p.trial == bindparam("number"),
    or_(_p.is_current, _p.document_sha256 == bindparam("sha256")),
)
_UPDATE = update(predictions).where(_p.seq == bindparam("prediction"))
_INSERT = insert(predictions).returning(_p.seq)
_INSERT_DOCUMENT = insert(documents)
_INSERT_GRADING = insert(gradings)


def from_row(row: Row[*tuple[Any, ...]]) -> Prediction:
    return Prediction(
        seq=row.seq,
        id=row.id,
        run=row.name,
        slot=Slot(row.system_id, row.format, row.trial),
        revision=row.revision,
        is_current=row.is_current,
        document_sha256=row.document_sha256,
        submitted_by=row.submitted_by,
        created_at=row.created_at,
        generation=row.generation,
        tag=row.tag,
        packed_score=row.score,
    )


def find(conn: Connection, prediction_id: str) -> Prediction | None:
    row = conn.execute(_BY_ID, {"id": prediction_id}).first()
    return from_row(row) if row else None


def current(conn: Connection, run: Run, slot: Slot) -> Prediction | None:
    row = conn.execute(_filtered(run, slot._asdict()).where(_p.is_current)).first()
    return from_row(row) if row else None


def of_trial(conn: Connection, run: Run, slot: Slot, sha256: str) -> list[Prediction]:
    """The current revisions of this slot's trial in every format, and any earlier one with these bytes."""
    values = {"run": run.seq, "system": slot.system_id, "number": slot.trial, "sha256": sha256}
    return [from_row(row) for row in conn.execute(_OF_TRIAL, values)]


def in_run(conn: Connection, run: Run, **filters: Any) -> Iterator[Prediction]:
    """Revisions in slot order, a trial's formats together. `filters` are columns; None means any."""
    query = _filtered(run, filters).order_by(_p.system_id, _p.trial, _p.format, _p.revision)
    with conn.execute(query, execution_options={"yield_per": 500}) as rows:
        yield from map(from_row, rows)


def newest(conn: Connection, run: Run, limit: int, before: int | None, **filters: Any) -> list[Prediction]:
    query = _filtered(run, filters).order_by(_p.seq.desc()).limit(limit)
    return [from_row(row) for row in conn.execute(query if before is None else query.where(_p.seq < before))]


def _filtered(run: Run, filters: dict[str, Any]) -> Select[*tuple[Any, ...]]:
    wanted = [_p[column] == value for column, value in filters.items() if value is not None]
    return PREDICTIONS.where(_p.run_seq == run.seq, *wanted)


def filled_slots(conn: Connection, run: Run) -> list[Slot]:
    query = select(_p.system_id, _p.format, _p.trial).where(_p.run_seq == run.seq, _p.is_current)
    return [Slot(*row) for row in conn.execute(query)]


def in_another_trial(conn: Connection, run: Run, slot: Slot, sha256: str) -> bool:
    """Whether another trial of this system and format has these bytes as its current revision."""
    query = _filtered(run, {"system_id": slot.system_id, "format": slot.format, "document_sha256": sha256})
    return conn.execute(query.where(_p.is_current, _p.trial != slot.trial).limit(1)).first() is not None


class Revision(NamedTuple):
    """A graded document as it is stored, made ready before its transaction starts."""

    slot: Slot
    by: str
    sha256: str
    document: bytes
    report: bytes
    score: bytes


def compressed(document: bytes) -> bytes:
    # A sixth of the bytes saves a commit more than packing them costs.
    return zstandard.compress(document, level=1)


def add(conn: Connection, run: Run, content: Revision, replaces: Prediction | None) -> Prediction:
    """Store the slot's next revision."""
    slot, by = content.slot, content.by
    if replaces:
        conn.execute(_UPDATE, {"prediction": replaces.seq, "is_current": False})
    values: dict[str, Any] = {
        # The hash's start lets a review sheet be checked against a file, with no server.
        "id": f"p_{secrets.token_hex(6)}{content.sha256[:12]}",
        "revision": replaces.revision + 1 if replaces else 1,
        "is_current": True,
        "document_sha256": content.sha256,
        "submitted_by": by,
        "tag": new_tag(),
        "created_at": now(),
    }
    seq = conn.execute(_INSERT, {**values, **slot._asdict(), "run_seq": run.seq}).scalar_one()
    conn.execute(_INSERT_DOCUMENT, {"prediction_seq": seq, "body": content.document})
    add_grading(conn, seq, run.generation, content.report, content.score)
    return Prediction(
        seq=seq, run=run.name, slot=slot, generation=run.generation, packed_score=content.score, **values
    )


def add_grading(conn: Connection, seq: int, generation: str, report: bytes, score: bytes) -> None:
    conn.execute(
        _INSERT_GRADING, {"prediction_seq": seq, "generation": generation, "report": report, "score": score}
    )


def touch(conn: Connection, prediction: Prediction) -> None:
    """Mark a prediction's report as changed."""
    conn.execute(_UPDATE, {"prediction": prediction.seq, "tag": new_tag()})


def touch_all(conn: Connection, run: Run) -> None:
    conn.execute(update(predictions).where(_p.run_seq == run.seq).values(tag=new_tag()))


def has_submitted(conn: Connection, run: Run, caller: str) -> bool:
    query = select(_p.seq).where(_p.run_seq == run.seq, _p.submitted_by == caller)
    return conn.scalar(query.limit(1)) is not None


def report(conn: Connection, prediction: Prediction) -> Report:
    """The report as it was graded, without reviews."""
    where = (gradings.c.prediction_seq == prediction.seq, gradings.c.generation == prediction.generation)
    packed = conn.execute(select(gradings.c.report).where(*where)).scalar_one()
    stored = Report.model_validate_json(packed)
    stored.metrics = with_every_metric(stored.metrics)
    return prediction.placed(stored)


def document(conn: Connection, prediction: Prediction) -> bytes:
    query = select(documents.c.body).where(documents.c.prediction_seq == prediction.seq)
    return zstandard.decompress(conn.execute(query).scalar_one())
