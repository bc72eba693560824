"""The page about one prediction, whether it is stored or was just pasted."""

import base64

from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool

from tmgrade.api.grading import in_grading_thread
from tmgrade.api.routing import PredictionId, needs, service_of
from tmgrade.document import Document, read_document
from tmgrade.errors import TmgradeError, UnreadableDocumentError
from tmgrade.gold import Gold
from tmgrade.matching.alignment import Alignment
from tmgrade.reports.prediction import Report
from tmgrade.service import gold, predictions, submissions
from tmgrade.service.submissions import Submission
from tmgrade.version import SCORING_VERSION
from tmgrade.web import excerpts, grids
from tmgrade.web.markdown import render_markdown
from tmgrade.web.marks import marked_diagram
from tmgrade.web.pages import Form, page, page_router, read_form

router = page_router()

_READ = needs("read")


@router.get("/predictions/{id}", openapi_extra=_READ)
def prediction_page(request: Request, id: PredictionId) -> Response:
    service = service_of(request)
    report = predictions.report(service, id).value
    data, pinned = predictions.document(service, id), predictions.gold(service, id)
    return _show(request, report, data, pinned, replaced=not predictions.is_current(service, id))


@router.get("/grade", openapi_extra=_READ)
def grade_form(request: Request) -> Response:
    systems = gold.summaries(service_of(request))
    return page(request, "grade.html", first=False, systems=systems, base=request.base_url)


@router.post("/grade", openapi_extra=_READ)
async def grade_page(request: Request) -> Response:
    service, form = service_of(request), await read_form(request, holds_document=True)
    sent = Submission(_pasted(form), form.get("system_id"), record_failure=True)
    report = (await in_grading_thread(request, submissions.grade, service, sent)).report
    against = await run_in_threadpool(gold.get, service, report.system_id) if report.system_id else None
    return await run_in_threadpool(_show, request, report, sent.data, against)


def _pasted(form: Form) -> bytes:
    """A dropped file comes as its bytes, so that any encoding grades as it does through the API."""
    if "file" not in form:
        return form.get("document", "").encode()
    try:
        return base64.b64decode(form["file"], validate=True)
    except ValueError:
        raise TmgradeError("The file did not arrive whole. Drop it again.", code="unreadable-body") from None


def _show(
    request: Request, report: Report, data: bytes, against: Gold | None, replaced: bool = False
) -> Response:
    try:
        doc, unread = read_document(data, service_of(request).limits), None
    except UnreadableDocumentError:
        doc, unread = Document({}), excerpts.ends_of(data)
    alignment = Alignment(doc.inventory, against) if against and unread is None else None
    return page(
        request,
        "prediction.html",
        report=report,
        gold=against,
        replaced=replaced,
        outdated=report.provenance.scoring_version != SCORING_VERSION,
        unread=unread,
        findings=excerpts.with_excerpts(report.findings, doc),
        diagram=alignment and marked_diagram(alignment),
        stride=alignment and grids.stride_grid(doc, alignment),
        phantom_b=alignment and grids.phantom_b_grid(doc, alignment),
        written=render_markdown(doc.child("report").text("markdown")),
    )
