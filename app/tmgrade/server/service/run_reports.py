"""Reading runs: their reports, and the list of them."""

import hashlib
from collections import OrderedDict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import UTC, datetime

from sqlalchemy import Connection

from tmgrade.reports.resources import Page, Replaced, RunSummary
from tmgrade.reports.run import RunReport
from tmgrade.review.model import Reviewed
from tmgrade.runs.plan import subject_of
from tmgrade.runs.render.tables import run_csv
from tmgrade.runs.report import RunState, headline_figures, run_report
from tmgrade.runs.verdicts.summary import RunVerdicts
from tmgrade.server.service.core import Service, Tagged, get_run, paged
from tmgrade.server.service.verdicts import chosen_judges, of_run_in, scores_by
from tmgrade.server.store import generations, predictions, reviews, runs, verdicts
from tmgrade.server.store.runs import Run

# By a run's tag, which is never reused, so that none goes stale. A few kilobytes each.
_summaries: OrderedDict[str, RunSummary] = OrderedDict()
_MOST_SUMMARIES = 5000


def report(service: Service, name: str, judge: str | None = None) -> Tagged[RunReport]:
    """A run's report, by its own judge unless another is asked for."""
    with service.db.read() as conn:
        run = get_run(conn, name)
        return Tagged(report_in(conn, run, *chosen_judges(conn, judge, run)), run.tag)


def report_in(conn: Connection, run: Run, judge: str | None = None) -> RunReport:
    """A run's report, in an open transaction. `judge` is a name from `chosen_judges`."""
    return run_report(_state(conn, run, judge or run.judge, with_people=True))


def _state(conn: Connection, run: Run, judge: str, *, with_people: bool) -> RunState:
    """Read all that a run's report is made from. Only `with_people` reads what grows with the run."""
    gold = runs.gold(conn, run)
    reviewed: list[Reviewed] = []
    replaced: list[Reviewed] = []
    for each, answers in reviews.of_every_revision(conn, run) if with_people else ():
        subject = subject_of(each.slot, each.score, gold[each.slot.system_id], each.id)
        (reviewed if each.is_current else replaced).append(Reviewed(subject, answers))
    return RunState(
        run.name,
        replace(run.plan(gold), judge=judge),
        runs.tallies(conn, run),
        reviewed,
        run.catalog_sha256,
        run.scoring_version,
        run.narrowings,
        of_run_in(conn, run, gold)
        if with_people
        else RunVerdicts(verdicts.kinds(conn, run), verdicts.tallies(conn, run)),
        replaced,
    )


def table(service: Service, name: str, judge: str | None = None) -> Tagged[str]:
    with service.db.read() as conn:
        run = get_run(conn, name)
        (judge,) = chosen_judges(conn, judge, run)
        scores = scores_by(conn, run, judge, predictions.in_run(conn, run, is_current=True))
        return Tagged(run_csv(replace(run.plan(runs.gold(conn, run)), judge=judge), scores), run.tag)


def history(service: Service, name: str) -> list[Replaced[RunReport]]:
    with service.db.read() as conn:
        past = generations.past_run_reports(conn, get_run(conn, name))
        return [Replaced(replaced_at=moment, report=each) for moment, each in past]


def summaries(
    service: Service,
    limit: int = 50,
    cursor: str | None = None,
    since: datetime | None = None,
    complete: bool | None = None,
    metadata: Mapping[str, str] | None = None,
) -> Page[RunSummary]:
    """A page of runs, newest first. `since` bounds their creation, in UTC unless it has a zone."""
    if since:
        # Clamped, since the first and last day of the calendar cannot be moved to UTC.
        since = since.replace(tzinfo=since.tzinfo or UTC)
        since = min(max(since, datetime(1970, 1, 1, tzinfo=UTC)), datetime(9999, 1, 1, tzinfo=UTC))
    with service.db.read() as conn:
        return paged(
            lambda most, before: runs.newest(conn, most, before, since, complete, metadata or {}),
            lambda run: _summary(conn, run),
            limit,
            cursor,
        )


def _summary(conn: Connection, run: Run) -> RunSummary:
    held = _summaries.pop(run.tag, None)
    summary = _summaries[run.tag] = held or _summarise(conn, run)
    if len(_summaries) > _MOST_SUMMARIES:
        _summaries.popitem(last=False)
    return summary


def _summarise(conn: Connection, run: Run) -> RunSummary:
    # Only closure rests on reviews, and a run that lacks a slot has none.
    state = _state(conn, run, run.judge, with_people=not run.missing)
    task = (run.rubric, *sorted(state.plan.formats), *state.systems)
    gold = [state.plan.gold[each] for each in state.systems]
    described = [each.description_sha256 for each in gold if each.description_sha256]
    return RunSummary(
        run=run.name,
        created_at=run.created_at,
        updated_at=run.updated_at,
        sealed=run.sealed,
        rubric=run.rubric,
        judge=run.judge,
        task=_digest(task),
        gold=_digest([f"{each.sha256}/{each.threats_sha256}" for each in gold]),
        scoring=_digest([str(run.scoring_version), state.plan.matcher, run.catalog_sha256]),
        descriptions=_digest(described) if described else "",
        metadata=run.metadata,
        **headline_figures(state),
    )


def _digest(words: Iterable[str]) -> str:
    return hashlib.sha256(" ".join(words).encode()).hexdigest()[:12]
