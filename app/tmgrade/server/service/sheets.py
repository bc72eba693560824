"""Handing out blank review sheets, and taking in filled ones."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import Connection

from tmgrade.core.vocabulary import Format
from tmgrade.formats.dialects.registry import read_model
from tmgrade.reports.answers import ReviewReceipt
from tmgrade.review.binding import bind, require_one_reviewer
from tmgrade.review.blank import SheetEntry, blank_csv, choose
from tmgrade.review.model import Reviewed, Subject
from tmgrade.review.rows import Sheet
from tmgrade.review.uploads import SentFile, read_files
from tmgrade.server.service import reviews
from tmgrade.server.service.access import Caller
from tmgrade.server.service.core import Service, get_run
from tmgrade.server.store import predictions
from tmgrade.server.store import reviews as stored
from tmgrade.server.store.predictions import Prediction
from tmgrade.server.store.runs import Run


@dataclass(frozen=True)
class Wanted:
    """Whom blank sheets are for, and which predictions they choose from."""

    reviewer_id: str | None = None
    systems: Sequence[str] = ()
    format: Format | None = None
    trial: int | None = None


def csv(service: Service, caller: Caller, name: str, sheet: Sheet, wanted: Wanted) -> bytes:
    return blank_csv(sheet, _entries(service, name, wanted), wanted.reviewer_id or caller.reviewer_id)


def workbook(service: Service, caller: Caller, name: str, wanted: Wanted) -> bytes:
    from tmgrade.review.workbook import blank_workbook

    return blank_workbook(_entries(service, name, wanted), wanted.reviewer_id or caller.reviewer_id)


def upload(
    service: Service,
    caller: Caller,
    name: str,
    files: Sequence[SentFile],
    reviewer_id: str | None = None,
    format: Format | None = None,
    trial: int | None = None,
) -> ReviewReceipt:
    """Store sheets, workbooks and corrections files, all or none. With `reviewer_id`, as nobody else's."""
    caller.require("review")
    with service.db.read() as conn:
        subjects = [subject for _, subject in reviews.subjects_in(conn, get_run(conn, name))]
    read = read_files(files, service.limits)
    if reviewer_id:
        caller.require_reviewer(reviewer_id)
        require_one_reviewer(read, reviewer_id)
    bound = bind(read, subjects, reviewer_id=reviewer_id or caller.reviewer_id, format=format, trial=trial)
    return reviews.record(service, caller, name, bound, read)


def chosen_in(conn: Connection, run: Run, wanted: Wanted) -> list[tuple[Prediction, Subject]]:
    """The one prediction of each system that every reviewer is given."""
    given = {each.id: answers for each, answers in stored.current(conn, run)}
    turns = {slot: turn for turn, slot in enumerate(stored.slots_in_turn(conn, run))}
    current = sorted(reviews.subjects_in(conn, run, is_current=True), key=lambda each: turns[each[0].slot])
    by_id = {subject.prediction_id: each for each, subject in current}
    reviewed = (Reviewed(subject, given.get(each.id, ())) for each, subject in current)
    chosen = choose(reviewed, wanted.systems, wanted.format, wanted.trial)
    return [(by_id[subject.prediction_id], subject) for subject in chosen]


def _entries(service: Service, name: str, wanted: Wanted) -> list[SheetEntry]:
    with service.db.read() as conn:
        return [
            SheetEntry(
                subject,
                read_model(
                    predictions.document(conn, each), each.score.rubric, service.limits, each.score.fields
                ),
            )
            for each, subject in chosen_in(conn, get_run(conn, name), wanted)
        ]
