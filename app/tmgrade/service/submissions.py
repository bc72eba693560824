"""Grading what a pipeline sends, and storing it."""

from dataclasses import dataclass

from sqlalchemy import Connection

from tmgrade.catalog import Catalog
from tmgrade.errors import ConflictError, TmgradeError, UnavailableError, UnknownSystemError
from tmgrade.gold import Gold
from tmgrade.gold.loading import GoldSet, find_gold
from tmgrade.grade import Graded, with_reviews
from tmgrade.names import listing
from tmgrade.reports.prediction import Report
from tmgrade.review.model import Reviewed
from tmgrade.scoring.slots import Score, Slot, make_plan, subject_of
from tmgrade.scoring.tally import Filled
from tmgrade.service import gold
from tmgrade.service.core import Service, check_run_name, get_run, is_name
from tmgrade.service.predictions import report_in
from tmgrade.store import predictions, references, runs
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


def grade(service: Service, sent: Submission) -> Report:
    """Grade against today's gold and store nothing."""
    with service.db.connect() as conn:
        systems = gold.current(service, conn)
    return _grade(service, sent, systems, service.catalog).report


def submit(service: Service, name: str, sent: Submission, by: str) -> tuple[Report, bool]:
    """Grade and store. Also returns whether this made a new revision."""
    check_run_name(name)
    # Grading holds no lock, so a regrade or a new declaration can change the run's gold meanwhile.
    for _ in range(3):
        with service.db.read() as conn:
            systems, catalog = _pins(service, conn, name, sent.system_id)
        graded = _grade(service, sent, systems, catalog)
        slot = _slot(graded, sent)
        assert graded.score is not None
        with service.db.write() as conn:
            run = _locked_run(service, conn, name)
            pinned = _expected_gold(conn, run, slot)
            if (pinned.sha256, run.catalog_sha256) == (graded.report.provenance.gold_sha256, catalog.sha256):
                return _store(conn, run, slot, pinned, graded.report, graded.score, sent.data, by)
    raise UnavailableError(f"The gold of the run {name} keeps changing. It is safe to retry.")


def _grade(service: Service, sent: Submission, systems: GoldSet, catalog: Catalog) -> Graded:
    against = systems if sent.system_id is None else find_gold(systems, sent.system_id)
    graded = service.graders.grade(sent.data, against, catalog, sent.format)
    if graded.refusal and not sent.record_failure:
        raise graded.refusal
    return graded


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


def _slot(graded: Graded, sent: Submission) -> Slot:
    report = graded.report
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


def _expected_gold(conn: Connection, run: Run, slot: Slot) -> Gold:
    plan = run.plan(runs.gold(conn, run, only=slot.system_id))
    if slot not in plan:
        advice = "" if run.declared else f" Declare other slots with PUT /v1/runs/{run.name}."
        raise TmgradeError(
            f"The run {run.name} does not expect {slot.system_id} as {slot.format}, trial {slot.trial}. "
            f"It expects {listing(sorted(runs.gold(conn, run)))} as {listing(plan.formats)}, "
            f"up to trial {run.trials}.{advice}",
            code="unexpected-slot",
        )
    return plan.gold[slot.system_id]


def _store(
    conn: Connection, run: Run, slot: Slot, pinned: Gold, report: Report, score: Score, data: bytes, by: str
) -> tuple[Report, bool]:
    known = predictions.of_trial(conn, run, slot, score.document_sha256)
    for each in known:
        if each.slot == slot and each.document_sha256 == score.document_sha256:
            return report_in(conn, each), False
    _check_open(run)

    current = {each.slot.format: each for each in known if each.is_current}
    replaced = current.get(slot.format)
    revision = replaced.revision + 1 if replaced else 1
    prediction_id = predictions.new_id(score.document_sha256)
    report = report.model_copy(
        update={"id": prediction_id, "run": run.name, "trial": slot.trial, "revision": revision}
    )
    report = with_reviews(report, Reviewed(subject_of(slot, score, pinned, prediction_id)))
    predictions.add(conn, run, report, score, data, by, replaced)

    trial: dict[str, Filled] = {format: Filled(each.score, each.revision) for format, each in current.items()}
    tally = runs.tallies(conn, run, only=slot.system_id)[slot.system_id]
    tally.add(trial, sign=-1)
    tally.add(trial | {slot.format: Filled(score, revision)})
    runs.set_tally(conn, run, slot.system_id, tally)
    runs.change(conn, run, missing=run.missing - (replaced is None))
    return report, True


def _check_open(run: Run) -> None:
    if run.sealed:
        raise ConflictError(f"The run {run.name} is sealed and takes no more predictions.", code="run-sealed")
    if run.scoring_version != SCORING_VERSION:
        raise ConflictError(
            f"The run {run.name} was graded under scoring version {run.scoring_version}, and this "
            f"release has {SCORING_VERSION}. Regrade it first, or start another run.",
            code="scoring-version-differs",
        )
