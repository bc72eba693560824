"""Storing and reading judges' verdicts."""

from collections.abc import Iterable, Iterator
from functools import cache

from sqlalchemy import Connection

from tmgrade.core.errors import NotFoundError
from tmgrade.core.text.phrasing import listing, quote
from tmgrade.gold import Gold
from tmgrade.gold.loading import GoldSet
from tmgrade.grading.rejudging import score_by
from tmgrade.grading.score import Score
from tmgrade.reports.judges import MATCHER, JudgeVerdicts, PredictionVerdicts, VerdictReceipt, VerdictsInput
from tmgrade.review.model import reviewer_key
from tmgrade.runs.plan import Slot
from tmgrade.runs.verdicts.checking import (
    checked,
    deciding_judge,
    doubts,
    enrolled_name,
    said_by,
    still_counting,
)
from tmgrade.runs.verdicts.summary import RunVerdicts
from tmgrade.server.service.access import LOCAL, Caller, require_judge
from tmgrade.server.service.core import Service, get_prediction, get_run
from tmgrade.server.store import predictions, runs, verdicts
from tmgrade.server.store.predictions import Prediction
from tmgrade.server.store.runs import Run


def record(
    service: Service, caller: Caller, prediction_id: str, judge: str, given: VerdictsInput
) -> VerdictReceipt:
    """Store verdicts, all or none. They stay with their revision, even if a later one has just arrived."""
    with service.db.write() as conn:
        if given.kind == "person":
            caller.require_reviewer(judge)
        else:
            require_judge(conn, caller, judge)
        run, prediction, gold = locked_in(conn, prediction_id)
        name = enrolled_name(judge, given.kind, verdicts.kinds(conn, run))
        store_in(conn, run, prediction, gold, JudgeVerdicts(judge=name, **dict(given)), caller)
        warnings = doubts(said_by(name, counting_in(conn, prediction, gold)), gold)
    if not prediction.is_current:
        warnings.append(
            f"{prediction.slot} has a newer revision. These are kept, but not counted in the run."
        )
    return VerdictReceipt(
        run=run.name,
        prediction_id=prediction.id,
        judge=name,
        current=prediction.is_current,
        accepted=len(given.verdicts) + len(given.threats),
        warnings=warnings,
    )


def locked_in(conn: Connection, prediction_id: str) -> tuple[Run, Prediction, Gold]:
    """A prediction and its gold, with its run locked."""
    run = get_run(conn, get_prediction(conn, prediction_id).run, lock=True)
    # Read again under the lock: a post or a regrade may have come first.
    prediction = get_prediction(conn, prediction_id)
    return run, prediction, pinned_gold(conn, run, prediction)


def store_in(
    conn: Connection, run: Run, prediction: Prediction, gold: Gold, given: JudgeVerdicts, by: Caller
) -> None:
    """Check verdicts and store them, in a locked run."""
    accepted = checked(given, gold, prediction.score)
    with verdicts.keeping_totals(conn, run, prediction.slot, gold):
        verdicts.merge(conn, run, prediction, accepted, by.name)
    predictions.touch(conn, prediction)
    runs.change(conn, run)


def of_prediction(
    service: Service, caller: Caller, prediction_id: str, judge: str | None = None
) -> PredictionVerdicts:
    """The verdicts that count and that the caller may see, of every judge or of one."""
    with service.db.read() as conn:
        prediction = get_prediction(conn, prediction_id)
        given = counting_in(conn, prediction, pinned_gold(conn, get_run(conn, prediction.run), prediction))
    wanted = [each for each in given if judge is None or reviewer_key(each.judge) == reviewer_key(judge)]
    return PredictionVerdicts(
        prediction_id=prediction.id,
        current=prediction.is_current,
        judges=[each for each in wanted if _may_see(caller, each)],
    )


def _may_see(caller: Caller, given: JudgeVerdicts) -> bool:
    """Whether the caller may see these verdicts.

    A model that saw people's answers could copy them, and a person who saw a model's would lean on it.
    """
    if given.kind == "model":
        return caller.may("read", "judge")
    return caller.may("read") or reviewer_key(given.judge) == reviewer_key(caller.reviewer_id or "")


def counting_in(conn: Connection, prediction: Prediction, gold: Gold) -> list[JudgeVerdicts]:
    return still_counting(verdicts.of_prediction(conn, prediction), gold, prediction.score)


def chosen_judges(conn: Connection, asked: str | None, *shown: Run) -> list[str]:
    """For each run, the judge by which to show it: the one that was asked for, else its own.

    A name that none of the runs knows is refused. Where only some do, the others' figures are null.
    """
    if not asked:
        return [run.judge for run in shown]
    kinds = [verdicts.kinds(conn, run) for run in shown]
    names = [deciding_judge(asked, each) for each in kinds]
    known = dict.fromkeys([MATCHER, *(name for each in kinds for name in each if each[name] == "model")])
    if known.keys().isdisjoint(names):
        raise NotFoundError(
            f"There is no judge {quote(asked)} here. Judges: {listing(known)}.", code="unknown-judge"
        )
    return names


def scores_by(
    conn: Connection, run: Run, judge: str, chosen: Iterable[Prediction]
) -> Iterator[tuple[Slot, Score]]:
    """The scores of these predictions, in order, by one judge."""
    if judge == MATCHER:
        return ((each.slot, each.score) for each in chosen)
    gold = runs.gold(conn, run)
    return (
        (slot, score_by(said_by(judge, given), score, gold[slot.system_id]))
        for slot, score, given in verdicts.judged_slots(conn, chosen, gold)
    )


def of_run_in(conn: Connection, run: Run, gold: GoldSet) -> RunVerdicts:
    """What a run's report needs to know of its verdicts. It can be used only while `conn` is open."""

    @cache
    def is_graded(slot: Slot) -> bool:
        prediction = predictions.current(conn, run, slot)
        return prediction is not None and prediction.score.status == "graded"

    if not (kinds := verdicts.kinds(conn, run)):
        return RunVerdicts(is_graded=is_graded)
    slots = list(verdicts.judged_slots(conn, verdicts.checked_by_people(conn, run), gold))
    tallies = verdicts.tallies(conn, run)
    # An open service has no tokens, so it cannot tell a judge from a pipeline.
    writers = {name for tally in tallies.values() for name in tally.writers} - {LOCAL.name}
    both = {name for name in writers if predictions.has_submitted(conn, run, name)}
    self_judged = {
        key: names for key, it in tallies.items() if (names := sorted(both.intersection(it.writers)))
    }
    return RunVerdicts(kinds, tallies, slots, is_graded, self_judged)


def pinned_gold(conn: Connection, run: Run, prediction: Prediction) -> Gold:
    """The gold that a run pins for one of its predictions."""
    system_id = prediction.slot.system_id
    return runs.gold(conn, run, only=system_id)[system_id]
