"""Declaring, sealing and deleting runs."""

from sqlalchemy import Connection

from tmgrade.errors import ConflictError
from tmgrade.reports.resources import RunInfo, RunSpec
from tmgrade.runs.plan import Plan, make_plan
from tmgrade.service import gold
from tmgrade.service.core import Service, check_run_name, get_run
from tmgrade.store import predictions, references, runs
from tmgrade.store.runs import Run
from tmgrade.text.phrasing import listing


def declare(service: Service, name: str, spec: RunSpec) -> tuple[RunInfo, bool]:
    """Create a run or change what may be changed. Also returns whether it is new."""
    check_run_name(name)
    with service.db.write() as conn:
        created = False
        if runs.find(conn, name) is None:
            plan = make_plan(gold.current(service, conn), spec.systems, spec.formats, spec.trials or 1)
            created = runs.create(conn, name, plan, service.catalog, declared=True)
        run = get_run(conn, name, lock=True)
        if not created and (spec.systems or spec.formats or spec.trials):
            _change_slots(service, conn, run, spec)
        if spec.metadata is not None and spec.metadata != run.metadata:
            runs.set_metadata(conn, run, spec.metadata)
        return _info(conn, name), created


def info(service: Service, name: str) -> RunInfo:
    with service.db.read() as conn:
        return _info(conn, name)


def seal(service: Service, name: str) -> RunInfo:
    with service.db.write() as conn:
        run = get_run(conn, name, lock=True)
        if not run.sealed:
            runs.change(conn, run, sealed=True)
        return _info(conn, name)


def delete(service: Service, name: str) -> None:
    with service.db.write() as conn:
        runs.remove(conn, get_run(conn, name, lock=True))


def _change_slots(service: Service, conn: Connection, run: Run, spec: RunSpec) -> None:
    old = run.plan(runs.gold(conn, run))
    available = gold.current(service, conn) | dict(old.gold)
    new = make_plan(
        available, spec.systems or list(old.gold), spec.formats or old.formats, spec.trials or old.trials
    )
    if new == old:
        if not run.declared:
            runs.change(conn, run, declared=True)
        return
    filled = len(old) - run.missing
    _check_changeable(conn, run, new, filled)
    references.keep(conn, new.gold.values())
    runs.set_systems(conn, run.seq, new.gold, runs.tallies(conn, run))
    runs.change(
        conn, run, declared=True, formats=",".join(new.formats), trials=new.trials, missing=len(new) - filled
    )


def _check_changeable(conn: Connection, run: Run, new: Plan, filled: int) -> None:
    if run.sealed:
        raise ConflictError(f"The run {run.name} is sealed, so its slots cannot change.", code="run-sealed")
    if filled and run.declared:
        raise ConflictError(
            f"The run {run.name} has predictions, so its slots cannot change. Start another run.",
            code="slots-fixed",
        )
    if left_out := [str(slot) for slot in predictions.filled_slots(conn, run) if slot not in new]:
        raise ConflictError(
            f"The new slots leave out stored predictions: {listing(left_out)}.", code="slots-fixed"
        )


def _info(conn: Connection, name: str) -> RunInfo:
    run = get_run(conn, name)
    plan = run.plan(runs.gold(conn, run))
    return RunInfo(
        run=run.name,
        systems=sorted(plan.gold),
        formats=list(plan.formats),
        trials=run.trials,
        metadata=run.metadata,
        declared=run.declared,
        sealed=run.sealed,
        scoring_version=run.scoring_version,
        created_at=run.created_at,
        updated_at=run.updated_at,
    )
