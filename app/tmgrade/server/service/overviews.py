"""What the pages show of runs, beyond their reports."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any, NamedTuple

from pydantic import TypeAdapter
from sqlalchemy import Connection

from tmgrade.gold import Gold
from tmgrade.reports.answers import Answer
from tmgrade.reports.judges import MATCHER, MissedThreat
from tmgrade.reports.resources import RunSummary
from tmgrade.reports.run import RunReport
from tmgrade.server.service import gold, run_reports
from tmgrade.server.service.core import Service, Tagged, get_prediction, get_run, is_name
from tmgrade.server.service.verdicts import chosen_judges
from tmgrade.server.store import missed_threats, overviews, reviews, runs
from tmgrade.server.store.runs import Run

MOST_NOTES = 50
_RUNS_WITH_CHOICES = 200
_ANSWER: TypeAdapter[Answer] = TypeAdapter(Answer)


class Arrivals(NamedTuple):
    """The filled slots of one system and format. They tell a missing slot's 0 from an earned one."""

    graded: int
    unreadable: int


class ReviewerNote(NamedTuple):
    prediction_id: str
    system_id: str
    format: str
    answer: Answer


class Overview(NamedTuple):
    """A run's report, and what its page shows besides. `added` are threats that reviewers found missing."""

    report: RunReport
    arrivals: Mapping[tuple[str, str], Arrivals]
    notes: list[ReviewerNote]
    added: list[MissedThreat]


def of_run(service: Service, name: str, judge: str | None = None) -> Tagged[Overview]:
    with service.db.read() as conn:
        run = get_run(conn, name)
        return Tagged(overview_in(conn, run, judge), run.tag)


def overview_in(conn: Connection, run: Run, judge: str | None = None) -> Overview:
    """A run's report by a judge, with its arrivals, added threats and newest reviewers' notes."""
    report = run_reports.report_in(conn, run, *chosen_judges(conn, judge, run))
    arrivals: dict[tuple[str, str], Arrivals] = {
        (system_id, part): Arrivals(tally.count("graded", part), tally.count("unreadable", part))
        for system_id, tally in runs.tallies(conn, run).items()
        for part in report.formats
    }
    notes = [
        ReviewerNote(prediction_id, system_id, format, _ANSWER.validate_json(body))
        for prediction_id, system_id, format, body in overviews.noted_answers(conn, run, MOST_NOTES)
    ]
    return Overview(report, arrivals, notes, missed_threats.of_run(conn, run))


def notes_on(service: Service, prediction_id: str) -> list[ReviewerNote]:
    with service.db.read() as conn:
        about = get_prediction(conn, prediction_id)
        answers = [each.answer for each in reviews.history(conn, about)]
    return [
        ReviewerNote(about.id, about.slot.system_id, about.slot.format, each)
        for each in answers
        if each.notes
    ]


def added_to(service: Service, prediction_id: str) -> list[MissedThreat]:
    """The threats that reviewers found missing from one prediction."""
    with service.db.read() as conn:
        added = missed_threats.of_run(conn, get_run(conn, get_prediction(conn, prediction_id).run))
    return [each for each in added if each.prediction_id == prediction_id]


def judges_of(service: Service, names: Collection[str]) -> dict[str, list[str]]:
    """For each run, the judges by which it can be shown. The matcher is first."""
    with service.db.read() as conn:
        found = sorted(overviews.model_judges(conn, names))
    judges = {run: [MATCHER] for run in names}
    for run, judge in found:
        judges[run] += [judge] if judge != MATCHER else []
    return judges


def is_offered(service: Service, system_id: str) -> bool:
    """Whether today's gold has this system."""
    with service.db.read() as conn:
        return system_id in gold.current(service, conn)


def pinned_gold(service: Service, name: str, system_id: str) -> Gold | None:
    """A system as a run pins it. None if the run has no such system."""
    with service.db.read() as conn:
        return runs.gold(conn, get_run(conn, name), only=system_id).get(system_id)


def run_names(service: Service) -> list[str]:
    with service.db.read() as conn:
        return overviews.run_names(conn)


def recent_metadata(service: Service) -> list[dict[str, Any]]:
    with service.db.read() as conn:
        return [run.metadata for run in runs.newest(conn, _RUNS_WITH_CHOICES, None, None, None, {})]


def summaries_of(service: Service, names: Iterable[str]) -> list[RunSummary]:
    """Those of these runs that exist, newest first. Each is read as a page of one, from the list's cache."""
    with service.db.read() as conn:
        wanted = {run.seq: name for name in names if is_name(name) and (run := runs.find(conn, name))}
    pages = (run_reports.summaries(service, 1, str(seq + 1)) for seq in sorted(wanted, reverse=True))
    return [each for page in pages for each in page.items if each.run in wanted.values()]
