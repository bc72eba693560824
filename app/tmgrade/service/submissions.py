"""Grading what a pipeline sends, and storing it."""

from dataclasses import dataclass

from sqlalchemy import Connection

from tmgrade.catalog import Catalog
from tmgrade.errors import ConflictError, TmgradeError, UnavailableError, UnknownSystemError
from tmgrade.gold.loading import GoldSet, find_gold
from tmgrade.grade import with_reviews
from tmgrade.names import listing
from tmgrade.reports.prediction import Report
from tmgrade.review.model import Reviewed
from tmgrade.scoring.slots import Slot, make_plan, subject_of
from tmgrade.scoring.tally import Filled, Tally
from tmgrade.service import gold
from tmgrade.service.core import Service, check_run_name, get_run, is_name
from tmgrade.service.graders import Result
from tmgrade.service.predictions import report_in
from tmgrade.store import predictions, references, runs
from tmgrade.store.predictions import Content, Prediction
from tmgrade.store.runs import Run
from tmgrade.version import SCORING_VERSION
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
        content = Content.of(sent.data, result.score.document_sha256, result.report_json, result.score_json)
        with service.db.write() as conn:
            run = _locked_run(service, conn, name)
            gold_sha256, tally = _expecting(conn, run, slot)
            if (gold_sha256, run.catalog_sha256) != (against.sha256, catalog.sha256):
                continue
            trial = predictions.of_trial(conn, run, slot, content.sha256)
            if same := [
                each for each in trial if (each.slot, each.document_sha256) == (slot, content.sha256)
            ]:
                return report_in(conn, same[0]), False
            stored = _store(conn, run, slot, content, by, trial, tally)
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
    run = runs.find(conn, name)
    if run is None:
        return gold.current(service, conn), service.catalog
    same_catalog = run.catalog_sha256 == service.catalog.sha256
    catalog = service.catalog if same_catalog else references.catalog(conn, run.catalog_sha256)
    if system_id and is_name(system_id) and (named := runs.gold(conn, run, only=system_id)):
        return named, catalog
    # With today's gold beneath, a system that the run does not expect is told apart from a mistyped one.
    return gold.current(service, conn) | runs.gold(conn, run), catalog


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


def _locked_run(service: Service, conn: Connection, name: str) -> Run:
    if run := runs.find(conn, name, lock=True):
        return run
    runs.create(conn, name, make_plan(gold.current(service, conn)), service.catalog, declared=False)
    return get_run(conn, name, lock=True)


def _expecting(conn: Connection, run: Run, slot: Slot) -> tuple[str, Tally]:
    """The gold's hash and the tally of the slot's system, if the run expects the slot."""
    system = runs.system(conn, run, slot.system_id)
    if system and slot.format in run.formats.split(",") and slot.trial <= run.trials:
        return system
    plan = run.plan(runs.gold(conn, run))
    advice = "" if run.declared else f" Declare other slots with PUT /v1/runs/{run.name}."
    raise TmgradeError(
        f"The run {run.name} does not expect {slot.system_id} as {slot.format}, trial {slot.trial}. "
        f"It expects {listing(sorted(plan.gold))} as {listing(plan.formats)}, "
        f"up to trial {run.trials}.{advice}",
        code="unexpected-slot",
    )


def _store(
    conn: Connection, run: Run, slot: Slot, content: Content, by: str, trial: list[Prediction], tally: Tally
) -> Prediction:
    _check_open(run)
    current: dict[str, Prediction] = {each.slot.format: each for each in trial if each.is_current}
    stored = predictions.add(conn, run, slot, content, by, replaces=current.get(slot.format))
    for sign, counted in ((-1, current), (1, current | {slot.format: stored})):
        tally.add({format: Filled(each.score, each.revision) for format, each in counted.items()}, sign)
    runs.set_tally(conn, run, slot.system_id, tally)
    runs.change(conn, run, missing=run.missing - (stored.revision == 1))
    return stored


def _check_open(run: Run) -> None:
    if run.sealed:
        raise ConflictError(f"The run {run.name} is sealed and takes no more predictions.", code="run-sealed")
    if run.scoring_version != SCORING_VERSION:
        raise ConflictError(
            f"The run {run.name} was graded under scoring version {run.scoring_version}, and this "
            f"release has {SCORING_VERSION}. Regrade it first, or start another run.",
            code="scoring-version-differs",
        )
