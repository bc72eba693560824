"""Grading: a pure function of a document, its gold, the catalog and the slot's format."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

from tmgrade import rules
from tmgrade.document import Document, read_document
from tmgrade.errors import TmgradeError, UnreadableDocumentError
from tmgrade.gold import Gold
from tmgrade.gold.catalog import Catalog, load_catalog
from tmgrade.gold.loading import GoldSet, ResolvedBy, identify
from tmgrade.limits import DEFAULT_LIMITS, Limits
from tmgrade.matching.alignment import Alignment
from tmgrade.metrics.classes import score_classes
from tmgrade.metrics.contracts import check_contract
from tmgrade.reports.prediction import Provenance, Report
from tmgrade.reports.review import Sme
from tmgrade.review.closure import prediction_gaps
from tmgrade.review.figures import sme_figures
from tmgrade.review.model import Reviewed, Subject, threat_labels
from tmgrade.runs.plan import Score, score_of
from tmgrade.scoring.metrics import measure, measure_without_gold
from tmgrade.text.encoding import as_bytes
from tmgrade.text.phrasing import quote
from tmgrade.version import SCORING_VERSION, VERSION
from tmgrade.vocabulary import FORMATS, Format


def grade(
    data: bytes | str | dict[str, Any],
    gold: Gold | GoldSet | None = None,
    *,
    catalog: Catalog | None = None,
    format: Format | None = None,
    limits: Limits = DEFAULT_LIMITS,
) -> Report:
    """Grade one prediction as its model wrote it.

    `gold` is one system, or several by id for the document to pick from. Without it the rules still
    run. Input that holds no document gets a report too, with the status `unreadable` and the cause.
    """
    return Grading(as_bytes(data), gold, catalog or load_catalog(), format, limits).report


@dataclass(frozen=True)
class Graded:
    """A report, with its part in a run where there is gold, and the refusal if it is unreadable."""

    report: Report
    score: Score | None
    refusal: UnreadableDocumentError | None


def grade_slot(
    data: bytes, gold: Gold | GoldSet | None, catalog: Catalog, format: Format | None, limits: Limits
) -> Graded:
    grading = Grading(data, gold, catalog, format, limits)
    return Graded(grading.report, grading.score(), grading.refusal)


def with_reviews(report: Report, reviewed: Reviewed) -> Report:
    """The report, with the human side worked out from these reviews."""
    return report.model_copy(update=_human_side(reviewed))


class Grading:
    """One pass from bytes to report. An unreadable document is scored as an empty one that earns nothing."""

    def __init__(
        self,
        data: bytes,
        gold: Gold | GoldSet | None,
        catalog: Catalog,
        format: Format | None,
        limits: Limits,
    ) -> None:
        if format is not None and format not in FORMATS:
            raise TmgradeError(f"The format {quote(str(format))} is not one of {', '.join(FORMATS)}.")
        self.refusal: UnreadableDocumentError | None = None
        try:
            self.doc = doc = read_document(data, limits)
        except UnreadableDocumentError as error:
            self.doc = doc = Document({})
            self.refusal = error.with_traceback(None)

        gold, resolved_by = _gold_for(doc, gold)
        self.alignment = alignment = Alignment(doc.inventory, gold) if gold else None
        classes = score_classes(alignment) if alignment else {}
        contract = check_contract(doc, alignment) if alignment else None
        metrics = measure(doc, alignment, classes, contract) if alignment else measure_without_gold(doc)
        if self.refusal:
            self.verdict = rules.unreadable(self.refusal.detail)
        else:
            self.verdict = rules.check(doc, rules.Context(alignment, catalog, format), limits.max_findings)

        format = format or _declared_format(doc)
        subject = Subject(
            gold.system_id if gold else None,
            format,
            threat_labels(doc),
            readable=self.refusal is None,
            zero_threats_expected=bool(gold and gold.expects_zero_threats),
        )
        self.report = Report(
            system_id=subject.system_id,
            system_resolved_by=resolved_by,
            format=format,
            status="unreadable" if self.refusal else "graded",
            valid="error" not in self.verdict.failed.values(),
            threat_count=len(doc.threats),
            findings=self.verdict.findings,
            findings_omitted=self.verdict.omitted,
            checks=self.verdict.checks,
            metrics=metrics,
            inventory=classes,
            coverage=self.verdict.coverage,
            contract=contract,
            provenance=Provenance(
                document_sha256=hashlib.sha256(data).hexdigest(),
                gold_sha256=gold.sha256 if gold else None,
                catalog_sha256=catalog.sha256,
                grader_version=VERSION,
                scoring_version=SCORING_VERSION,
            ),
            **_human_side(Reviewed(subject)),
        )

    def score(self) -> Score | None:
        return (
            score_of(self.report, self.doc, self.alignment, self.verdict.failed) if self.alignment else None
        )


def _gold_for(doc: Document, gold: Gold | GoldSet | None) -> tuple[Gold | None, ResolvedBy | None]:
    if isinstance(gold, Mapping):
        return identify(gold, doc)
    return gold, "query" if gold else None


def _declared_format(doc: Document) -> Format | None:
    kind = doc.child("representation").text("kind")
    return next((each for each in FORMATS if each == kind), None)


def _human_side(reviewed: Reviewed) -> dict[str, Any]:
    gaps = prediction_gaps(reviewed)
    sme = sme_figures([reviewed], predictions=1) if reviewed.reviews else Sme.model_validate(_unreviewed())
    return {"sme": sme, "closure": not gaps, "closure_missing": gaps}


@cache
def _unreviewed() -> dict[str, Any]:
    """The figures before any review, which are the same for every prediction."""
    return sme_figures([], predictions=1).model_dump()
