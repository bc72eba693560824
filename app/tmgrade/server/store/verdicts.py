"""Judges and their verdicts, with running totals so that a report never has to read them all."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import islice

from sqlalchemy import Connection, delete, select

from tmgrade.gold import Gold
from tmgrade.gold.loading import GoldSet
from tmgrade.reports.judges import MATCHER, JudgeKind, JudgeVerdicts, Standing, Verdict
from tmgrade.runs.plan import Slot
from tmgrade.runs.verdicts.checking import STANDING_KEY, key_of, still_counting
from tmgrade.runs.verdicts.totals import JudgedSlot, VerdictTally, tally_verdicts
from tmgrade.server.store import predictions, runs, tables
from tmgrade.server.store.predictions import PREDICTIONS, Prediction, from_row
from tmgrade.server.store.runs import Run
from tmgrade.server.store.tables import judges, now, upsert, verdict_tallies, verdicts

_p, _v, _t = tables.predictions.c, verdicts.c, verdict_tallies.c
_BATCH = 500


def kinds(conn: Connection, run: Run) -> dict[str, JudgeKind]:
    """The run's judges but the matcher: all that have answered, and the one that it names."""
    query = select(judges.c.name, judges.c.kind).where(judges.c.run_seq == run.seq)
    named: dict[str, JudgeKind] = {} if run.judge == MATCHER else {run.judge: "model"}
    return named | {row.name: row.kind for row in conn.execute(query)}


def merge(conn: Connection, run: Run, prediction: Prediction, given: JudgeVerdicts, by: str) -> None:
    """Store checked verdicts in a locked run, each in place of the judge's last answer to its question."""
    enrol = upsert(conn, judges).values(run_seq=run.seq, name=given.judge, kind=given.kind)
    conn.execute(enrol.on_conflict_do_nothing())
    judge = conn.scalar(select(judges.c.seq).where(judges.c.run_seq == run.seq, judges.c.name == given.judge))
    shared = {"prediction_seq": prediction.seq, "judge_seq": judge, "uploaded_by": by, "created_at": now()}
    rows = [
        shared | {"wording": key_of(each), "body": each.model_dump_json().encode()}
        for each in given.verdicts + given.threats
    ]
    write = upsert(conn, verdicts)
    changes = {name: write.excluded[name] for name in ("body", "uploaded_by", "created_at")}
    conn.execute(write.on_conflict_do_update(index_elements=verdicts.primary_key, set_=changes), rows)


@contextmanager
def keeping_totals(conn: Connection, run: Run, slot: Slot, gold: Gold) -> Iterator[None]:
    """Keep the verdict totals right across a change to one slot of a locked run.

    It takes out what the slot's trial counted before the block, and adds what it counts after.
    """

    def trial() -> list[JudgedSlot]:
        current = predictions.of_trial(conn, run, slot, "")
        return list(judged_slots(conn, current, {slot.system_id: gold}))

    before = trial()
    yield
    if (after := trial()) and any(each.judges for each in before + after):
        packed = conn.scalar(select(_t.tally).filter_by(run_seq=run.seq, system_id=slot.system_id))
        tally = VerdictTally.unpack(packed) if packed else VerdictTally()
        tally.add_judged(before, gold, -1)
        tally.add_judged(after, gold)
        _save(conn, run, {slot.system_id: tally})


def recount(conn: Connection, run: Run) -> None:
    """Total a run's verdicts anew, as after a regrade."""
    conn.execute(delete(verdict_tallies).where(_t.run_seq == run.seq))
    if kinds(conn, run):
        current = predictions.in_run(conn, run, is_current=True)
        gold = runs.gold(conn, run)
        _save(conn, run, tally_verdicts(gold, judged_slots(conn, current, gold)))


def recount_every_run(conn: Connection) -> None:
    """Total every run's verdicts anew after a migration, which then need not know how."""
    judged = select(tables.runs).where(tables.runs.c.seq.in_(select(judges.c.run_seq)))
    for row in conn.execute(judged).all():
        recount(conn, Run(*row))


def _save(conn: Connection, run: Run, totals: Mapping[str, VerdictTally]) -> None:
    if rows := [{"run_seq": run.seq, "system_id": key, "tally": it.pack()} for key, it in totals.items()]:
        write = upsert(conn, verdict_tallies)
        changes = {"tally": write.excluded.tally}
        conn.execute(
            write.on_conflict_do_update(index_elements=verdict_tallies.primary_key, set_=changes), rows
        )


def tallies(conn: Connection, run: Run) -> dict[str, VerdictTally]:
    rows = conn.execute(select(_t.system_id, _t.tally).where(_t.run_seq == run.seq))
    return {system_id: VerdictTally.unpack(packed) for system_id, packed in rows}


def judged_slots(conn: Connection, chosen: Iterable[Prediction], gold: GoldSet) -> Iterator[JudgedSlot]:
    """Each prediction, in order, with the verdicts that count on it."""
    remaining = iter(chosen)
    while batch := list(islice(remaining, _BATCH)):
        kept = _kept(conn, [each.seq for each in batch])
        for each in batch:
            counting = still_counting(kept[each.seq], gold[each.slot.system_id], each.score)
            yield JudgedSlot(each.slot, each.score, counting)


def of_prediction(conn: Connection, prediction: Prediction) -> list[JudgeVerdicts]:
    """All of a prediction's stored verdicts, also those on words that the gold no longer has."""
    return _kept(conn, [prediction.seq])[prediction.seq]


def checked_by_people(conn: Connection, run: Run) -> list[Prediction]:
    """The current predictions on which a person has a verdict."""
    people = select(judges.c.seq).where(judges.c.run_seq == run.seq, judges.c.kind == "person")
    answered = select(_v.prediction_seq).where(_v.judge_seq.in_(people)).correlate(None)
    return list(map(from_row, conn.execute(PREDICTIONS.where(_p.seq.in_(answered), _p.is_current))))


def _kept(conn: Connection, seqs: list[int]) -> dict[int, list[JudgeVerdicts]]:
    query = select(verdicts, judges.c.name, judges.c.kind).join(judges).where(_v.prediction_seq.in_(seqs))
    given: dict[tuple[int, str], JudgeVerdicts] = {}
    for row in conn.execute(query):
        if (own := given.get((row.prediction_seq, row.name))) is None:
            own = given[row.prediction_seq, row.name] = JudgeVerdicts(judge=row.name, kind=row.kind)
        if row.wording.startswith(STANDING_KEY):
            own.threats.append(Standing.model_validate_json(row.body))
        else:
            own.verdicts.append(Verdict.model_validate_json(row.body))
        own.written_by = sorted({*own.written_by, row.uploaded_by})
    kept: dict[int, list[JudgeVerdicts]] = defaultdict(list)
    for seq, name in sorted(given):
        kept[seq].append(given[seq, name])
    return kept
