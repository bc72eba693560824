"""The gradings that a regrade writes aside, and those that it replaced."""

from collections.abc import Iterator
from datetime import datetime

from sqlalchemy import Connection, delete, insert, select

from tmgrade.reports.prediction import Report
from tmgrade.reports.run import RunReport
from tmgrade.server.store.predictions import PREDICTIONS, Prediction, from_row
from tmgrade.server.store.runs import Run
from tmgrade.server.store.tables import gradings, now, past_generations, predictions

_past = past_generations.c


def after(conn: Connection, run: Run, seq: int, limit: int) -> list[Prediction]:
    """The revisions that arrived after `seq`, in order. Writers take turns, so none is skipped."""
    query = PREDICTIONS.where(predictions.c.run_seq == run.seq, predictions.c.seq > seq)
    return [from_row(row) for row in conn.execute(query.order_by(predictions.c.seq).limit(limit))]


def retire(conn: Connection, run: Run, report: RunReport, successor: str) -> None:
    """Keep the run's present generation as history, and drop what unfinished regrades left behind."""
    values = {"generation": run.generation, "replaced_at": now(), "report": report.model_dump_json().encode()}
    conn.execute(insert(past_generations).values(run_seq=run.seq, **values))
    conn.execute(
        delete(gradings).where(
            gradings.c.prediction_seq.in_(select(predictions.c.seq).where(predictions.c.run_seq == run.seq)),
            gradings.c.generation != successor,
            gradings.c.generation.not_in(select(_past.generation).where(_past.run_seq == run.seq)),
        )
    )


def past_run_reports(conn: Connection, run: Run) -> Iterator[tuple[datetime, RunReport]]:
    query = select(_past.replaced_at, _past.report).where(_past.run_seq == run.seq)
    for replaced_at, report in conn.execute(query.order_by(_past.replaced_at.desc())):
        yield replaced_at, RunReport.model_validate_json(report)


def past_reports(conn: Connection, prediction: Prediction) -> Iterator[tuple[datetime, Report]]:
    query = (
        select(_past.replaced_at, gradings.c.report)
        .join_from(gradings, past_generations, _past.generation == gradings.c.generation)
        .where(gradings.c.prediction_seq == prediction.seq)
    )
    for replaced_at, report in conn.execute(query.order_by(_past.replaced_at.desc())):
        yield replaced_at, prediction.placed(Report.model_validate_json(report))
