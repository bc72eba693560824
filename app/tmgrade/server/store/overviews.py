"""Small reads for the pages, which touch no report."""

from collections.abc import Collection

from sqlalchemy import Connection, LargeBinary, false, func, select, union

from tmgrade.server.store.runs import Run
from tmgrade.server.store.tables import answers, judges, predictions, runs

# How an answer's JSON ends when it has no note.
_NO_NOTE = b'"notes":""}'


def run_names(conn: Connection) -> list[str]:
    """Every run, newest first."""
    return list(conn.scalars(select(runs.c.name).order_by(runs.c.seq.desc())))


def model_judges(conn: Connection, names: Collection[str]) -> list[tuple[str, str]]:
    """Each of these runs with each model that has judged it, and with the judge that it names."""
    answered = select(runs.c.name, judges.c.name).join_from(judges, runs).where(judges.c.kind == "model")
    queries = (answered, select(runs.c.name, runs.c.judge))
    return [tuple(row) for row in conn.execute(union(*(it.where(runs.c.name.in_(names)) for it in queries)))]


def noted_answers(conn: Connection, run: Run, limit: int) -> list[tuple[str, str, str, bytes]]:
    """The newest standing answers that have a note, each after its prediction's id, system and format."""
    body, about = answers.c.body, predictions.c
    ending = func.substr(body, func.length(body) - len(_NO_NOTE) + 1, type_=LargeBinary)
    query = (
        select(about.id, about.system_id, about.format, body)
        .join_from(answers, predictions)
        .where(answers.c.run_seq == run.seq, answers.c.is_replaced == false(), about.is_current)
        .where(ending != _NO_NOTE)
    )
    return [tuple(row) for row in conn.execute(query.order_by(answers.c.seq.desc()).limit(limit))]
