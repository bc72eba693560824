"""Storing and reading judges' verdicts."""

from functools import cache

from sqlalchemy import Connection

from tmgrade.gold import Gold
from tmgrade.gold.loading import GoldSet
from tmgrade.reports.judges import JudgeVerdicts, PredictionVerdicts, VerdictReceipt, VerdictsInput
from tmgrade.review.model import reviewer_key
from tmgrade.runs.plan import Slot
from tmgrade.runs.verdicts.checking import checked, enrolled_name, overworked_threats, standing
from tmgrade.runs.verdicts.summary import JudgedSlot, RunVerdicts
from tmgrade.server.service.access import Caller
from tmgrade.server.service.core import Service, get_prediction, get_run
from tmgrade.server.store import predictions, runs, verdicts
from tmgrade.server.store.predictions import Prediction
from tmgrade.server.store.runs import Run


def record(
    service: Service, caller: Caller, prediction_id: str, judge: str, given: VerdictsInput
) -> VerdictReceipt:
    """Store verdicts, all or none. They stay with their revision, even if a later one has just arrived."""
    if given.kind == "person":
        caller.require_reviewer(judge)
    else:
        caller.require("judge")
    with service.db.write() as conn:
        run, prediction, gold = locked_in(conn, prediction_id)
        name = enrolled_name(judge, given.kind, verdicts.kinds(conn, run))
        accepted = checked(given.verdicts, gold, prediction.score)
        store_in(conn, run, prediction, JudgeVerdicts(judge=name, kind=given.kind, verdicts=accepted), caller)
        (own,) = (each for each in standing_in(conn, prediction, gold) if each.judge == name)
    warnings = overworked_threats(own.verdicts)
    if not prediction.is_current:
        warnings.append(
            f"{prediction.slot} has a newer revision. These are kept, but not counted in the run."
        )
    return VerdictReceipt(
        run=run.name,
        prediction_id=prediction.id,
        judge=name,
        current=prediction.is_current,
        accepted=len(accepted),
        warnings=warnings,
    )


def locked_in(conn: Connection, prediction_id: str) -> tuple[Run, Prediction, Gold]:
    """A prediction and its gold, with its run locked."""
    run = get_run(conn, get_prediction(conn, prediction_id).run, lock=True)
    # Read again under the lock: a post or a regrade may have come first.
    prediction = get_prediction(conn, prediction_id)
    return run, prediction, _gold_of(conn, run, prediction)


def store_in(conn: Connection, run: Run, prediction: Prediction, given: JudgeVerdicts, by: Caller) -> None:
    verdicts.merge(conn, run, prediction, given, by.name)
    predictions.touch(conn, prediction)
    runs.change(conn, run)


def of_prediction(
    service: Service, caller: Caller, prediction_id: str, judge: str | None = None
) -> PredictionVerdicts:
    """The standing verdicts that the caller may see, of every judge or of one."""
    with service.db.read() as conn:
        prediction = get_prediction(conn, prediction_id)
        given = standing_in(conn, prediction, _gold_of(conn, get_run(conn, prediction.run), prediction))
    wanted = [each for each in given if judge is None or reviewer_key(each.judge) == reviewer_key(judge)]
    return PredictionVerdicts(
        prediction_id=prediction.id,
        current=prediction.is_current,
        judges=[each for each in wanted if _may_see(caller, each)],
    )


def _may_see(caller: Caller, given: JudgeVerdicts) -> bool:
    """A model that saw people's answers could copy them, and a person who saw a model's would lean on it."""
    if given.kind == "model":
        return caller.may("read", "judge")
    return caller.may("read") or reviewer_key(given.judge) == reviewer_key(caller.reviewer_id or "")


def standing_in(conn: Connection, prediction: Prediction, gold: Gold) -> list[JudgeVerdicts]:
    return _standing(verdicts.of_prediction(conn, prediction), prediction, gold) if gold.known_threats else []


def of_run_in(conn: Connection, run: Run, gold: GoldSet) -> RunVerdicts:
    """What the run's report needs. It asks `conn` about slots, so it lasts only as long as that is open."""

    @cache
    def is_graded(slot: Slot) -> bool:
        prediction = predictions.current(conn, run, slot)
        return prediction is not None and prediction.score.status == "graded"

    if not (kinds := verdicts.kinds(conn, run)):
        return RunVerdicts(is_graded=is_graded)
    slots = [
        JudgedSlot(each.slot, each.score.found, _standing(given, each, gold[each.slot.system_id]))
        for each, given in verdicts.checked_by_people(conn, run)
    ]
    return RunVerdicts(kinds, verdicts.totals(conn, run), slots, is_graded)


def _standing(given: list[JudgeVerdicts], prediction: Prediction, gold: Gold) -> list[JudgeVerdicts]:
    if prediction.score.status != "graded":  # a regrade may have found it unreadable
        return []
    pinned = (each.model_copy(update={"verdicts": standing(each.verdicts, gold)}) for each in given)
    return [each for each in pinned if each.verdicts]


def _gold_of(conn: Connection, run: Run, prediction: Prediction) -> Gold:
    system_id = prediction.slot.system_id
    return runs.gold(conn, run, only=system_id)[system_id]
