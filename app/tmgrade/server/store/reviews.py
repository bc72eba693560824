"""Reviewers' answers."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from pydantic import TypeAdapter
from sqlalchemy import ColumnElement, Connection, bindparam, case, false, func, insert, select, true, update

from tmgrade.reports.answers import Answer, OverallAnswer
from tmgrade.review.model import reviewer_key
from tmgrade.runs.plan import Slot
from tmgrade.server.store.predictions import PREDICTIONS, Prediction, from_row
from tmgrade.server.store.runs import Run
from tmgrade.server.store.tables import answers, now, predictions

_ANSWER: TypeAdapter[Answer] = TypeAdapter(Answer)
_STANDS = answers.c.is_replaced == false()
_MARK_REPLACED = update(answers).where(answers.c.seq == bindparam("answer")).values(is_replaced=True)


class StoredAnswer(NamedTuple):
    answer: Answer
    uploaded_by: str
    created_at: datetime


def add(conn: Connection, run: Run, prediction: Prediction, given: Sequence[Answer], by: str) -> None:
    """Append answers and mark those that they replace. The run must be locked."""
    shared = {"run_seq": run.seq, "prediction_seq": prediction.seq, "uploaded_by": by, "created_at": now()}
    rows = [{**shared, "body": _ANSWER.dump_json(answer), "is_replaced": False} for answer in given]
    conn.execute(insert(answers), rows)
    unmarked = select(answers.c.seq, answers.c.body).where(
        answers.c.prediction_seq == prediction.seq, _STANDS
    )
    questions = {seq: _question(_ANSWER.validate_json(body)) for seq, body in conn.execute(unmarked)}
    latest = {questions[seq]: seq for seq in sorted(questions)}
    if earlier := questions.keys() - latest.values():
        conn.execute(_MARK_REPLACED, [{"answer": seq} for seq in sorted(earlier)])


def _question(answer: Answer) -> tuple[str, str, str]:
    threat_id = "" if isinstance(answer, OverallAnswer) else answer.threat_id
    return reviewer_key(answer.reviewer_id), answer.sheet, threat_id


def history(conn: Connection, prediction: Prediction, *, with_replaced: bool = False) -> list[StoredAnswer]:
    """The answers about a prediction, oldest first."""
    wanted = answers.c.prediction_seq == prediction.seq, true() if with_replaced else _STANDS
    query = select(answers).where(*wanted).order_by(answers.c.seq)
    return [
        StoredAnswer(_ANSWER.validate_json(row.body), row.uploaded_by, row.created_at)
        for row in conn.execute(query)
    ]


def current(conn: Connection, run: Run) -> list[tuple[Prediction, list[Answer]]]:
    """The run's current predictions that have answers, each with those that stand, oldest first."""
    return _answered(conn, run, predictions.c.is_current)


def of_every_revision(conn: Connection, run: Run) -> list[tuple[Prediction, list[Answer]]]:
    return _answered(conn, run, true())


def slots_in_turn(conn: Connection, run: Run) -> list[Slot]:
    """The filled slots: first those with an answer about any revision, then the rest, as they were filled.

    So neither a revision nor a later arrival changes which slot the next reviewer is given.
    """
    answered = predictions.c.seq.in_(
        select(answers.c.prediction_seq).where(answers.c.run_seq == run.seq, _STANDS)
    )
    slot = [predictions.c[name] for name in Slot._fields]
    query = select(*slot).where(predictions.c.run_seq == run.seq).group_by(*slot)
    turn = func.min(case((answered, 0), else_=1)), func.min(predictions.c.seq)
    return [Slot(*row) for row in conn.execute(query.order_by(*turn))]


def _answered(
    conn: Connection, run: Run, which: ColumnElement[bool]
) -> list[tuple[Prediction, list[Answer]]]:
    in_run = (answers.c.run_seq == run.seq) & _STANDS
    query = select(answers.c.prediction_seq, answers.c.body).join(predictions).where(in_run, which)
    given: dict[int, list[Answer]] = defaultdict(list)
    for seq, body in conn.execute(query.order_by(answers.c.seq)):
        given[seq].append(_ANSWER.validate_json(body))
    if not given:
        return []
    answered = predictions.c.seq.in_(select(answers.c.prediction_seq).where(in_run))
    found = map(from_row, conn.execute(PREDICTIONS.where(answered, which)))
    return [(each, given[each.seq]) for each in sorted(found, key=lambda each: (each.slot, each.revision))]
