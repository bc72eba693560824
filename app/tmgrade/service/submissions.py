"""Grading what a pipeline sends, and storing it."""

from dataclasses import dataclass

from sqlalchemy import Connection

from tmgrade.errors import TmgradeError, UnavailableError, UnknownSystemError
from tmgrade.gold.catalog import Catalog
from tmgrade.gold.loading import GoldSet, find_gold
from tmgrade.grade import with_reviews
from tmgrade.reports.prediction import Report
from tmgrade.review.model import Reviewed
from tmgrade.runs.plan import Slot, subject_of
from tmgrade.service import filing, gold, predictions
from tmgrade.service.core import Service, check_run_name, is_name
from tmgrade.service.graders import Result
from tmgrade.store import references, runs
from tmgrade.store.predictions import Content
from tmgrade.vocabulary import Format


@dataclass(frozen=True)
class Submission:
    """A model's output, and what the request says about it. What is None is taken from the document."""

    data: bytes
    system_id: str | None = None
    format: Format | None = None
    trial: int = 1
    record_failure: bool = False


def grade(service: Service, sent: Submission) -> Result:
    """Grade against today's gold and store nothing."""
    with service.db.connect() as conn:
        systems = gold.current(service, conn)
    return _grade(service, sent, systems, service.catalog)


def submit(service: Service, name: str, sent: Submission, by: str) -> tuple[Report, bool]:
    """Grade and store. Also returns whether this made a new revision."""
    check_run_name(name)
    # Grading holds no lock, so a regrade or a new declaration can change the run's gold meanwhile.
    for _ in range(3):
        with service.db.connect() as conn:
            systems, catalog = _pins(service, conn, name, sent.system_id)
        result = _grade(service, sent, systems, catalog)
        slot = _slot(result.report, sent)
        against = systems[slot.system_id]
        content = Content.of(
            sent.data, result.report.provenance.document_sha256, result.report_json, result.score_json
        )
        filed = filing.file(service, name, filing.Entry(slot, content, against.sha256, catalog.sha256, by))
        if filed is None:
            continue
        stored = filed.prediction
        if not filed.is_new:
            return predictions.report(service, stored.id).value, False
        unreviewed = Reviewed(subject_of(slot, stored.score, against, stored.id))
        return with_reviews(stored.placed(result.report), unreviewed), True
    raise UnavailableError(f"The gold of the run {name} keeps changing. It is safe to retry.")


def _grade(service: Service, sent: Submission, systems: GoldSet, catalog: Catalog) -> Result:
    against = systems if sent.system_id is None else find_gold(systems, sent.system_id)
    result = service.graders.grade(sent.data, against, catalog, sent.format)
    if result.refusal and not sent.record_failure:
        raise result.refusal
    return result


def _pins(service: Service, conn: Connection, name: str, system_id: str | None) -> tuple[GoldSet, Catalog]:
    if system_id and is_name(system_id) and (pinned := runs.pins(conn, name, system_id)):
        return {system_id: pinned[0]}, _catalog(service, conn, pinned[1])
    run = runs.find(conn, name)
    if run is None:
        return gold.current(service, conn), service.catalog
    # With today's gold beneath, a system that the run does not expect is told apart from a mistyped one.
    return gold.current(service, conn) | runs.gold(conn, run), _catalog(service, conn, run.catalog_sha256)


def _catalog(service: Service, conn: Connection, sha256: str) -> Catalog:
    return service.catalog if sha256 == service.catalog.sha256 else references.catalog(conn, sha256)


def _slot(report: Report, sent: Submission) -> Slot:
    if report.system_id is None:
        raise UnknownSystemError(
            "Nothing says which gold system this is about. Add ?system_id= to the request."
        )
    if report.format is None:
        raise TmgradeError(
            "The document's representation.kind names no format. Add ?format=image, mermaid or svg.",
            code="unknown-format",
        )
    return Slot(report.system_id, report.format, sent.trial)
