"""What the pages show of runs, beyond their reports."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from pydantic import TypeAdapter
from sqlalchemy import Connection

from tmgrade.reports.answers import Answer
from tmgrade.reports.resources import RunSummary
from tmgrade.reports.run import RunReport
from tmgrade.server.service import run_reports
from tmgrade.server.service.core import Service, Tagged, get_prediction, get_run
from tmgrade.server.service.verdicts import chosen_judges
from tmgrade.server.store import overviews, reviews, runs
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
    report: RunReport
    arrivals: Mapping[tuple[str, str], Arrivals]
    notes: list[ReviewerNote]


def of_run(service: Service, name: str, judge: str | None = None) -> Tagged[Overview]:
    with service.db.read() as conn:
        run = get_run(conn, name)
        return Tagged(overview_in(conn, run, judge), run.tag)


def overview_in(conn: Connection, run: Run, judge: str | None = None) -> Overview:
    """With the newest notes only."""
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
    return Overview(report, arrivals, notes)


def notes_on(service: Service, prediction_id: str) -> list[ReviewerNote]:
    with service.db.read() as conn:
        about = get_prediction(conn, prediction_id)
        answers = [each.answer for each in reviews.history(conn, about)]
    return [
        ReviewerNote(about.id, about.slot.system_id, about.slot.format, each)
        for each in answers
        if each.notes
    ]


def run_names(service: Service) -> list[str]:
    with service.db.read() as conn:
        return overviews.run_names(conn)


def recent_metadata(service: Service) -> list[dict[str, Any]]:
    with service.db.read() as conn:
        return [run.metadata for run in runs.newest(conn, _RUNS_WITH_CHOICES, None, None, None, {})]


def summaries_of(service: Service, names: Iterable[str]) -> list[RunSummary]:
    """These runs, newest first. Each is read as a page of one, so it shares the list's cache."""
    with service.db.read() as conn:
        wanted = {get_run(conn, name).seq: name for name in names}
    pages = (run_reports.summaries(service, 1, str(seq + 1)) for seq in sorted(wanted, reverse=True))
    return [each for page in pages for each in page.items if each.run in wanted.values()]
