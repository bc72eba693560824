"""Declaring, sealing and deleting runs."""

import json
from dataclasses import replace

from sqlalchemy import Connection

from tmgrade.core.errors import ConflictError, ForbiddenError
from tmgrade.core.text.phrasing import listing, plural
from tmgrade.formats.model.fields import check_fields
from tmgrade.grading.matching.known.absent import TURNED_OFF
from tmgrade.reports.judges import MATCHER
from tmgrade.reports.resources import RunInfo, RunSpec
from tmgrade.runs.evidence import Narrowing
from tmgrade.runs.plan import Plan, asks_less, make_plan
from tmgrade.runs.verdicts.checking import deciding_judge
from tmgrade.server.service import gold
from tmgrade.server.service.access import LOCAL, Caller
from tmgrade.server.service.core import Service, check_run_name, get_run
from tmgrade.server.store import predictions, references, reviews, runs, verdicts
from tmgrade.server.store.runs import Run

_MOST_NARROWINGS = 20


def declare(service: Service, name: str, spec: RunSpec, caller: Caller = LOCAL) -> tuple[RunInfo, bool]:
    """Create a run or change what may be changed. Also returns whether it is new."""
    check_run_name(name)
    check_fields(spec.fields or {})
    with service.db.write() as conn:
        created = False
        if runs.find(conn, name) is None:
            plan = make_plan(
                gold.current(service, conn),
                spec.systems,
                spec.formats,
                spec.trials or 1,
                suite=spec.suite,
                rubric=spec.rubric,
                matcher=_matcher(service, spec, None),
            )
            plan = replace(plan, judge=deciding_judge(spec.judge or MATCHER, {}), fields=spec.fields or {})
            created = runs.create(conn, name, plan, service.catalog, declared_by=caller.name)
        run = get_run(conn, name, lock=True)
        if spec.judge is not None:
            run = _change_judge(conn, run, spec.judge, caller)
        if not created and spec.model_dump(exclude={"metadata", "judge"}, exclude_none=True):
            _change_plan(service, conn, run, spec, caller)
        elif caller.may("admin") and _is_open_to_another(run, caller):
            # An admin who names no slots has accepted them as they are.
            runs.change(conn, run, declared_by=caller.name)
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


def _matcher(service: Service, spec: RunSpec, pinned: str | None) -> str:
    if spec.matcher == "none":
        return TURNED_OFF.identity
    if pinned is None or (spec.matcher and pinned == TURNED_OFF.identity):
        return service.matcher.identity
    return pinned


def _change_judge(conn: Connection, run: Run, named: str, caller: Caller) -> Run:
    """Give a run another judge.

    Once it has predictions only an admin may, or a pipeline would see the figures and choose the kindest.
    """
    judge = deciding_judge(named, verdicts.kinds(conn, run))
    if judge == run.judge:
        return run
    if not caller.may("admin") and (not _is_own(run, caller) or predictions.newest(conn, run, 1, None)):
        why = "has predictions" if _is_own(run, caller) else "was declared by someone else"
        raise ForbiddenError(
            f"The run {run.name} {why}, so only an admin may change its judge.", code="judge-fixed"
        )
    runs.change(conn, run, judge=judge)
    predictions.touch_all(conn, run)
    return get_run(conn, run.name)


def _is_own(run: Run, caller: Caller) -> bool:
    return run.declared_by == caller.name or not (run.declared or run.declared_by)


def _change_plan(service: Service, conn: Connection, run: Run, spec: RunSpec, caller: Caller) -> None:
    old = run.plan(runs.gold(conn, run))
    rubric = spec.rubric or old.rubric
    wanted = make_plan(
        gold.current(service, conn) | dict(old.gold),
        spec.systems or (None if spec.suite else list(old.gold)),
        spec.formats or (old.formats if rubric == old.rubric else None),
        spec.trials or old.trials,
        suite=spec.suite,
        rubric=rubric,
        matcher=_matcher(service, spec, old.matcher),
    )
    new = replace(
        wanted,
        metrics=old.metrics,
        judge=old.judge,
        fields=old.fields if spec.fields is None else spec.fields,
    )
    is_own = _is_own(run, caller)
    # An admin's word for the slots protects them, whoever declared them first.
    takes_over = is_own or caller.may("admin")
    if new == old:
        owner = caller.name if takes_over and _is_open_to_another(run, caller) else run.declared_by
        if (run.declared, run.declared_by) != (True, owner):
            runs.change(conn, run, declared=True, declared_by=owner)
        return
    filled, narrowings = len(old) - run.missing, run.narrowings
    _check_changeable(conn, run, old, new)
    if dropped := asks_less(old, new):
        if not caller.may("admin") and (not is_own or _is_reviewed(conn, run)):
            why = "has a review" if is_own else "was declared by someone else"
            raise ForbiddenError(
                f"The run {run.name} {why}, so only an admin may narrow it.", code="run-narrowed"
            )
        message = (
            f"{caller.name} narrowed the run after {plural(filled, 'prediction')}: it dropped {dropped}."
        )
        narrowings.append(Narrowing(message, bool(filled) or not is_own))
        # Suspect ones are kept first, so that no flood of harmless ones pushes them out.
        narrowings = sorted(narrowings, key=lambda each: each.suspect)[-_MOST_NARROWINGS:]
    references.keep(conn, new.gold.values())
    runs.set_systems(conn, run.seq, new.gold, runs.tallies(conn, run))
    runs.change(
        conn,
        run,
        **runs.columns_of(new),
        declared=True,
        declared_by=caller.name if takes_over else None,
        missing=len(new) - filled,
        narrowings_json=json.dumps(narrowings),
    )


def _is_open_to_another(run: Run, caller: Caller) -> bool:
    """Whether someone else may narrow the run as their own. A declared one that has no owner is nobody's."""
    return run.declared_by != caller.name and bool(run.declared_by or not run.declared)


def _is_reviewed(conn: Connection, run: Run) -> bool:
    """Whether a person has reviewed or spot-checked the run.

    Any revision counts, or a pipeline could first replace the one that was reviewed.
    """
    return bool(reviews.of_every_revision(conn, run)) or "person" in verdicts.kinds(conn, run).values()


def _check_changeable(conn: Connection, run: Run, old: Plan, new: Plan) -> None:
    filled = len(old) - run.missing
    if run.sealed:
        raise ConflictError(f"The run {run.name} is sealed, so its slots cannot change.", code="run-sealed")
    if filled and run.declared:
        raise ConflictError(
            f"The run {run.name} has predictions, so its slots cannot change. Start another run.",
            code="slots-fixed",
        )
    if filled and (old.rubric, old.matcher, old.fields) != (new.rubric, new.matcher, new.fields):
        raise ConflictError(
            f"The run {run.name} has predictions, so its rubric, matcher and fields cannot change.",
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
        rubric=run.rubric,
        matcher=run.matcher,
        judge=run.judge,
        fields=run.fields,
        metadata=run.metadata,
        declared=run.declared,
        sealed=run.sealed,
        scoring_version=run.scoring_version,
        created_at=run.created_at,
        updated_at=run.updated_at,
    )
