"""Judges and their verdicts, with running totals so that a report never has to read them all."""

from collections import defaultdict

from sqlalchemy import ColumnElement, Connection, and_, delete, select

from tmgrade.reports.judges import JudgeKind, JudgeVerdicts, Verdict
from tmgrade.runs.verdicts.summary import Total
from tmgrade.server.store.predictions import PREDICTIONS, Prediction, from_row
from tmgrade.server.store.runs import Run
from tmgrade.server.store.tables import judges, now, predictions, upsert, verdict_totals, verdicts

_p, _v, _t = predictions.c, verdicts.c, verdict_totals.c


def kinds(conn: Connection, run: Run) -> dict[str, JudgeKind]:
    query = select(judges.c.name, judges.c.kind).where(judges.c.run_seq == run.seq)
    return {row.name: row.kind for row in conn.execute(query)}


def merge(conn: Connection, run: Run, prediction: Prediction, given: JudgeVerdicts, by: str) -> None:
    """Store checked verdicts in a locked run, each in place of the judge's last on its wording."""
    enrol = upsert(conn, judges).values(run_seq=run.seq, name=given.judge, kind=given.kind)
    conn.execute(enrol.on_conflict_do_nothing())
    judge = conn.scalar(select(judges.c.seq).where(judges.c.run_seq == run.seq, judges.c.name == given.judge))
    rows = [
        {
            "wording": each.wording,
            "found": each.threat_id is not None,
            "body": each.model_dump_json().encode(),
        }
        for each in given.verdicts
    ]
    shared = {"prediction_seq": prediction.seq, "judge_seq": judge, "uploaded_by": by, "created_at": now()}
    write = upsert(conn, verdicts)
    changes = {name: write.excluded[name] for name in ("found", "body", "uploaded_by", "created_at")}
    counted = and_(_p.seq == prediction.seq, _p.is_current, _v.judge_seq == judge)
    _count(conn, counted, -1)
    conn.execute(
        write.on_conflict_do_update(index_elements=verdicts.primary_key, set_=changes),
        [shared | row for row in rows],
    )
    _count(conn, counted, 1)


def uncount(conn: Connection, replaced: Prediction) -> None:
    """Take a revision's verdicts out of the totals, now that another fills its slot."""
    if replaced.score.status == "graded":
        _count(conn, _p.seq == replaced.seq, -1)


def recount(conn: Connection, run: Run) -> None:
    """Total the verdicts anew, since a regrade may change which predictions are readable."""
    in_run = select(judges.c.seq).where(judges.c.run_seq == run.seq)
    conn.execute(delete(verdict_totals).where(_t.judge_seq.in_(in_run)))
    judged = select(_v.prediction_seq).where(_v.judge_seq.in_(in_run))
    for each in map(from_row, conn.execute(PREDICTIONS.where(_p.seq.in_(judged), _p.is_current)).all()):
        if each.score.status == "graded":
            _count(conn, _p.seq == each.seq, 1)


def _count(conn: Connection, which: ColumnElement[bool], sign: int) -> None:
    query = select(_v.judge_seq, _p.system_id, _v.wording, _v.found).join_from(verdicts, predictions)
    rows = [
        {
            "judge_seq": judge,
            "system_id": system_id,
            "wording": wording,
            "judged": sign,
            "found": sign * found,
        }
        for judge, system_id, wording, found in conn.execute(query.where(which))
    ]
    if rows:
        add = upsert(conn, verdict_totals)
        sums = {name: _t[name] + add.excluded[name] for name in ("judged", "found")}
        conn.execute(add.on_conflict_do_update(index_elements=verdict_totals.primary_key, set_=sums), rows)


def totals(conn: Connection, run: Run) -> dict[tuple[str, str, str], Total]:
    query = select(judges.c.name, _t.system_id, _t.wording, _t.judged, _t.found).join(verdict_totals)
    rows = conn.execute(query.where(judges.c.run_seq == run.seq))
    return {(name, system, wording): Total(judged, found) for name, system, wording, judged, found in rows}


def of_prediction(conn: Connection, prediction: Prediction) -> list[JudgeVerdicts]:
    """Its verdicts on every wording."""
    return _by_prediction(conn, _v.prediction_seq == prediction.seq)[prediction.seq]


def checked_by_people(conn: Connection, run: Run) -> list[tuple[Prediction, list[JudgeVerdicts]]]:
    """The current predictions on which a person has a verdict, each with every judge's."""
    people = select(judges.c.seq).where(judges.c.run_seq == run.seq, judges.c.kind == "person")
    answered = select(_v.prediction_seq).where(_v.judge_seq.in_(people)).correlate(None)
    given = _by_prediction(conn, _v.prediction_seq.in_(answered))
    found = map(from_row, conn.execute(PREDICTIONS.where(_p.seq.in_(answered), _p.is_current)))
    return [(each, given[each.seq]) for each in found]


def _by_prediction(conn: Connection, which: ColumnElement[bool]) -> dict[int, list[JudgeVerdicts]]:
    query = select(_v.prediction_seq, judges.c.name, judges.c.kind, _v.body).join_from(verdicts, judges)
    bodies: dict[tuple[int, str, JudgeKind], list[Verdict]] = defaultdict(list)
    for seq, name, kind, body in conn.execute(query.where(which)):
        bodies[seq, name, kind].append(Verdict.model_validate_json(body))
    given: dict[int, list[JudgeVerdicts]] = defaultdict(list)
    for (seq, name, kind), each in sorted(bodies.items()):
        given[seq].append(JudgeVerdicts(judge=name, kind=kind, verdicts=each))
    return given
