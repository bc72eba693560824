"""Grading: a pure function of a document, its gold, the slot's format and the method."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

from tmgrade.core.errors import LimitError, ProviderFailedError, TmgradeError, UnreadableDocumentError
from tmgrade.core.limits import DEFAULT_LIMITS, Limits
from tmgrade.core.text.encoding import as_bytes
from tmgrade.core.text.phrasing import quote
from tmgrade.core.version import SCORING_VERSION, VERSION
from tmgrade.core.vocabulary import FORMATS, Format, Rubric
from tmgrade.formats.dialects.pack import Document, read_document
from tmgrade.formats.dialects.pack.model import PACK
from tmgrade.formats.model.threats import ThreatModel
from tmgrade.gold import Gold
from tmgrade.gold.catalog import Catalog, load_catalog
from tmgrade.gold.loading import GoldSet, ResolvedBy, identify
from tmgrade.grading import rules
from tmgrade.grading.checking import check
from tmgrade.grading.evidence import matcher_evidence
from tmgrade.grading.matchers import MatcherChoice, choose_matcher
from tmgrade.grading.method import Method, choose_rubric
from tmgrade.grading.metrics.case import Case
from tmgrade.grading.metrics.registry import METRICS, measure
from tmgrade.grading.score import Score, labels_of, score_of
from tmgrade.reports.prediction import Provenance, Report
from tmgrade.reports.review import Sme
from tmgrade.reports.usage import Usage
from tmgrade.review.closure import prediction_gaps
from tmgrade.review.figures import sme_figures
from tmgrade.review.model import Reviewed, Subject


def grade(
    data: bytes | str | dict[str, Any] | list[Any] | None,
    gold: Gold | GoldSet | None = None,
    *,
    catalog: Catalog | None = None,
    format: Format | None = None,
    limits: Limits = DEFAULT_LIMITS,
    rubric: Rubric | None = None,
    matcher: MatcherChoice = "built-in",
    fields: Mapping[str, str] | None = None,
) -> Report:
    """Grade one prediction as its model wrote it.

    `gold` is one system, or several by id for the document to pick from. Without it the rules still
    run. Input that holds no document gets a report too, with the status `unreadable` and the cause.
    `fields` names the columns or keys of its threats, as `{"text": "Bedrohung"}` does.
    """
    systems = systems_in(gold)
    method = Method(
        choose_rubric(rubric, systems),
        choose_matcher(matcher, systems),
        catalog or load_catalog(),
        limits,
        fields or {},
    )
    return grade_slot(as_bytes(data), gold, format, method, scored=False).report


def systems_in(gold: Gold | GoldSet | None) -> list[Gold]:
    return list(gold.values()) if isinstance(gold, Mapping) else [gold] if gold else []


@dataclass(frozen=True)
class Grading:
    """A report, with its part in a run where there is gold, and the refusal if it is unreadable."""

    report: Report
    score: Score | None
    refusal: UnreadableDocumentError | None


def grade_slot(
    data: bytes,
    gold: Gold | GoldSet | None,
    format: Format | None,
    method: Method,
    *,
    usage: Usage | None = None,
    scored: bool = True,
) -> Grading:
    """One pass from bytes to report. An unreadable document is scored as an empty one that earns nothing."""
    if format is not None and format not in FORMATS:
        raise TmgradeError(f"The format {quote(str(format))} is not one of {', '.join(FORMATS)}.")
    answer, refusal = _read(data, method)
    gold, resolved_by = _gold_for(answer, gold)
    case = Case(answer, gold, method.rubric, method.matcher)
    if refusal:
        results = rules.unreadable(refusal.detail)
    else:
        results = check(case, method.catalog, format, method.limits.max_findings)
        if results.findings and isinstance(answer, Document) and "chain_meta" not in answer.raw:
            first = results.findings[0]
            first.message = f"{first.message} {_other_way(data, method)}".rstrip()
    case.valid = "error" not in results.failed.values()
    metrics = measure(case)

    shown_as = format or _declared_format(answer)
    subject = Subject(
        gold.system_id if gold else None,
        shown_as,
        labels_of(answer),
        readable=refusal is None,
        zero_threats_expected=bool(gold and gold.expects_zero_threats),
    )
    report = Report(
        system_id=subject.system_id,
        system_resolved_by=resolved_by,
        format=shown_as,
        rubric=method.rubric,
        dialect=None if refusal else PACK.name if isinstance(answer, Document) else answer.dialect,
        status="unreadable" if refusal else "graded",
        valid=case.valid,
        threat_count=len(answer.threats),
        findings=results.findings,
        findings_omitted=results.omitted,
        checks=results.checks,
        metrics={name: metrics[name] for name in METRICS},
        inventory=case.classes,
        coverage=results.coverage,
        contract=case.contract,
        usage=usage or Usage(),
        provenance=Provenance(
            document_sha256=hashlib.sha256(data).hexdigest(),
            gold_sha256=gold.sha256 if gold else None,
            catalog_sha256=method.catalog.sha256,
            grader_version=VERSION,
            scoring_version=SCORING_VERSION,
            threats_sha256=gold.threats_sha256 if gold else None,
            matcher=method.matcher.identity if gold and gold.needs_matcher else None,
            description_sha256=gold.description_sha256 if gold else None,
        ),
        **matcher_evidence(case),
        **_human_side(Reviewed(subject)),
    )
    failed_call = isinstance(refusal, ProviderFailedError)
    score = (
        score_of(report, case, metrics, results.failed, subject.threats, method.fields, failed_call)
        if gold and scored
        else None
    )
    return Grading(report, score, refusal)


def with_reviews(report: Report, reviewed: Reviewed) -> Report:
    """The report, with the human side worked out from these reviews."""
    return report.model_copy(update=_human_side(reviewed))


def _read(data: bytes, method: Method) -> tuple[Document | ThreatModel, UnreadableDocumentError | None]:
    try:
        if method.rubric == "full":
            return read_document(data, method.limits), None
        from tmgrade.formats.dialects.registry import (
            read_model,  # so that a pack does not wait for every reader
        )

        return read_model(data, method.rubric, method.limits, method.fields), None
    except UnreadableDocumentError as error:
        refusal = error.with_traceback(None)
    if method.rubric != "full":
        return ThreatModel(""), refusal
    if not isinstance(refusal, LimitError) and (way := _other_way(data, method)):
        refusal = UnreadableDocumentError(f"{refusal.detail} {way}", **refusal.extra)
    return Document({}), refusal


def _other_way(data: bytes, method: Method) -> str:
    """What to tell someone who sends another dialect under the rubric `full`."""
    from tmgrade.formats.dialects.registry import foreign_dialect

    if title := foreign_dialect(data, method.limits):
        return (
            f"This reads as another dialect ({title}), and the rubric full takes only prompt pack 3.0. "
            "Grade it with ?rubric=threats, or --rubric threats."
        )
    return ""


def _gold_for(
    answer: Document | ThreatModel, gold: Gold | GoldSet | None
) -> tuple[Gold | None, ResolvedBy | None]:
    if not isinstance(gold, Mapping):
        return gold, "query" if gold else None
    if isinstance(answer, Document):
        return identify(gold, answer.text("system_id"), answer.text("system_name"))
    return identify(gold, answer.system_id, answer.system_name)


def _declared_format(answer: Document | ThreatModel) -> Format | None:
    kind = answer.child("representation").text("kind") if isinstance(answer, Document) else "text"
    return next((each for each in FORMATS if each == kind), None)


def _human_side(reviewed: Reviewed) -> dict[str, Any]:
    gaps = prediction_gaps(reviewed)
    sme = sme_figures([reviewed], predictions=1) if reviewed.reviews else Sme.model_validate(_unreviewed())
    return {"sme": sme, "closure": not gaps, "closure_missing": gaps}


@cache
def _unreviewed() -> dict[str, Any]:
    """The figures before any review, which are the same for every prediction."""
    return sme_figures([], predictions=1).model_dump()
