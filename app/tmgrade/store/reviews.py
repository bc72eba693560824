"""Reviewers' answers."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from pydantic import TypeAdapter
from sqlalchemy import Connection, insert, select

from tmgrade.review.model import Answer
from tmgrade.store.predictions import PREDICTIONS, Prediction, from_row
from tmgrade.store.runs import Run
from tmgrade.store.tables import answers, now, predictions

_ANSWER: TypeAdapter[Answer] = TypeAdapter(Answer)


class StoredAnswer(NamedTuple):
    answer: Answer
    uploaded_by: str
    created_at: datetime


def add(conn: Connection, run: Run, prediction: Prediction, given: Sequence[Answer], by: str) -> None:
    shared = {"run_seq": run.seq, "prediction_seq": prediction.seq, "uploaded_by": by, "created_at": now()}
    conn.execute(insert(answers), [{**shared, "body": _ANSWER.dump_json(answer)} for answer in given])


def history(conn: Connection, prediction: Prediction) -> list[StoredAnswer]:
    """Every answer about a prediction, oldest first."""
    query = select(answers).where(answers.c.prediction_seq == prediction.seq).order_by(answers.c.seq)
    return [
        StoredAnswer(_ANSWER.validate_json(row.body), row.uploaded_by, row.created_at)
        for row in conn.execute(query)
    ]


def current(conn: Connection, run: Run) -> list[tuple[Prediction, list[Answer]]]:
    """The run's current predictions that have answers, each with them, oldest first."""
    in_run = answers.c.run_seq == run.seq
    given: dict[int, list[Answer]] = defaultdict(list)
    for seq, body in conn.execute(
        select(answers.c.prediction_seq, answers.c.body).where(in_run).order_by("seq")
    ):
        given[seq].append(_ANSWER.validate_json(body))
    if not given:
        return []
    answered = predictions.c.seq.in_(select(answers.c.prediction_seq).where(in_run))
    found = map(from_row, conn.execute(PREDICTIONS.where(answered, predictions.c.is_current)))
    return [(each, given[each.seq]) for each in sorted(found, key=lambda each: each.slot)]
