"""Grading what a pipeline sends, and storing it."""

from dataclasses import dataclass

from tmgrade.core.errors import ForbiddenError, TmgradeError, UnavailableError, UnknownSystemError
from tmgrade.core.vocabulary import Format, Rubric
from tmgrade.gold import Gold
from tmgrade.gold.loading import GoldSet, find_gold
from tmgrade.grading.method import Method, choose_rubric
from tmgrade.grading.prediction import systems_in, with_reviews
from tmgrade.grading.privacy import without_answers
from tmgrade.reports.judges import MATCHER
from tmgrade.reports.prediction import Report
from tmgrade.reports.usage import Usage
from tmgrade.review.model import Reviewed
from tmgrade.runs.plan import Plan, Slot, subject_of
from tmgrade.server.service import filing, gold, predictions
from tmgrade.server.service.access import LOCAL, Caller
from tmgrade.server.service.core import Service, check_run_name
from tmgrade.server.service.graders import PackedGrading
from tmgrade.server.service.terms import terms_for
from tmgrade.server.store.predictions import Revision, compressed


@dataclass(frozen=True)
class Submission:
    """A model's output, and what the request says about it. What is None is taken from the document."""

    data: bytes
    system_id: str | None = None
    format: Format | None = None
    trial: int = 1
    record_failure: bool = False
    rubric: Rubric | None = None
    usage: Usage | None = None


def grade(service: Service, sent: Submission, caller: Caller = LOCAL) -> PackedGrading:
    """Grade against today's gold and store nothing."""
    with service.db.connect() as conn:
        systems = gold.current(service, conn)
    against = _against(sent, systems)
    rubric = choose_rubric(sent.rubric, systems_in(against))
    method = Method(rubric, service.matcher, service.catalog, service.limits)
    graded = _grade(service, sent, against, sent.format, method)
    if not caller.sees_answers and any(each.private for each in systems_in(against)):
        system_id = graded.report.system_id
        if system_id and systems[system_id].private:
            raise ForbiddenError(
                f"{system_id} is private, so this token can only submit it to a run.", code="private-gold"
            )
    return graded


def submit(service: Service, name: str, sent: Submission, caller: Caller = LOCAL) -> tuple[Report, bool]:
    """Grade and store. Also returns whether this made a new revision."""
    check_run_name(name)
    system_id = sent.system_id
    # Grading holds no lock, so a regrade or a new declaration can change the run's terms meanwhile.
    for _ in range(4):
        with service.db.connect() as conn:
            terms = terms_for(service, conn, name, system_id, sent.format, sent.rubric)
        format = sent.format or _only_format(name, terms.plan)
        graded = _grade(service, sent, _against(sent, terms.systems), format, terms.method)
        report, slot = graded.report, _slot(graded.report, sent)
        system_id, against = slot.system_id, terms.systems[slot.system_id]
        if terms.is_new and system_id not in terms.plan.gold:
            continue  # the document named a system of another suite, which the new run then takes
        terms.require_matcher(name, against)
        packed = compressed(sent.data), graded.report_json, graded.score_json
        revision = Revision(slot, caller.name, report.provenance.document_sha256, *packed)
        if filed := filing.file(service, name, revision, terms):
            stored, is_new = filed
            if is_new and terms.plan.judge == MATCHER:
                unreviewed = Reviewed(subject_of(slot, stored.score, against, stored.id))
                report = with_reviews(stored.placed(report), unreviewed)
            else:
                report = predictions.report(service, stored.id).value
            return _as_seen_by(service, caller, report, against), is_new
    raise UnavailableError(f"The gold of the run {name} keeps changing. It is safe to retry.")


def _against(sent: Submission, systems: GoldSet) -> Gold | GoldSet:
    return systems if sent.system_id is None else find_gold(systems, sent.system_id)


def _grade(
    service: Service, sent: Submission, against: Gold | GoldSet, format: Format | None, method: Method
) -> PackedGrading:
    graded = service.graders.grade(sent.data, against, format, method, sent.usage)
    if graded.refusal and not sent.record_failure:
        raise graded.refusal
    return graded


def _only_format(name: str, plan: Plan) -> Format | None:
    """The format for a request that names none: the run's only one.

    None under the rubric `full`, where the document says its format.
    """
    if plan.rubric == "full":
        return None
    if len(plan.formats) > 1:
        raise TmgradeError(
            f"The run {name} has several formats. Add ?format= with one of {', '.join(plan.formats)}.",
            code="unknown-format",
        )
    return plan.formats[0]


def _as_seen_by(service: Service, caller: Caller, report: Report, pinned: Gold) -> Report:
    if caller.sees_answers:
        return report
    with service.db.connect() as conn:
        return without_answers(report) if gold.is_private(service, conn, pinned) else report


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
