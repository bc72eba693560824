"""The box that grades whatever is pasted or dropped into it, and stores nothing."""

import base64
from typing import Any, NamedTuple

from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool

from tmgrade.core.errors import TmgradeError, UnknownSystemError, UnreadableDocumentError
from tmgrade.core.limits import Limits
from tmgrade.core.text.encoding import UNICODE_OR_WINDOWS, decode
from tmgrade.core.vocabulary import Rubric
from tmgrade.formats.dialects.pack.model import PACK
from tmgrade.formats.dialects.registry import read_model
from tmgrade.grading.method import choose_rubric
from tmgrade.reports.prediction import Report
from tmgrade.server.api.grading import in_grading_thread
from tmgrade.server.api.routing import needs, service_of
from tmgrade.server.service import Service, gold, submissions
from tmgrade.server.service.submissions import Submission
from tmgrade.server.web import samples
from tmgrade.server.web.evidence import evidence_for
from tmgrade.server.web.pages import Form, in_drawing_thread, page, page_router, read_form

router = page_router()

_READ = needs("read")


class Entered(NamedTuple):
    """What the box holds. An empty `system_id` or `rubric` leaves the choice to the document."""

    data: bytes = b""
    system_id: str = ""
    rubric: str = ""

    @property
    def text(self) -> str:
        """Empty for a file that is not text."""
        try:
            text = decode(self.data, UNICODE_OR_WINDOWS)
        except UnreadableDocumentError:
            return ""
        return "" if "\0" in text else text

    @property
    def kept_file(self) -> str:
        """What the box cannot show as text, for the form to send again."""
        return "" if self.text else base64.b64encode(self.data).decode()


@router.get("/grade", openapi_extra=_READ)
def grade_form(request: Request) -> Response:
    return box_page(request)


@router.post("/grade", openapi_extra=_READ)
async def grade_page(request: Request) -> Response:
    form = await read_form(request, holds_document=True)
    entered = Entered(_pasted(form), form.get("system_id", ""), form.get("rubric", ""))
    try:
        report = await in_grading_thread(request, _grade, service_of(request), entered)
    except UnknownSystemError as error:
        return await run_in_threadpool(box_page, request, entered, error=error)
    return await in_drawing_thread(_result_page, request, entered, report)


def box_page(
    request: Request,
    entered: Entered | None = None,
    *,
    first: bool = False,
    error: TmgradeError | None = None,
) -> Response:
    """With `first`, as the front page of a service that has no runs."""
    values = _box(request, entered or Entered()) | {"base": request.base_url, "sample_system": samples.SYSTEM}
    return page(request, "grade.html", error.status if error else 200, first=first, error=error, **values)


def fitting_rubric(data: bytes, limits: Limits) -> Rubric:
    """The rubric that asks for all that the document's dialect can hold, and no more."""
    try:
        model = read_model(data, "threats", limits)
    except UnreadableDocumentError:
        return "threats"
    if model.dialect == PACK.name:
        return "full"
    return "inventory" if any(model.inventory.entries.values()) else "threats"


def _grade(service: Service, entered: Entered) -> Report:
    named = entered.rubric or service.graders.run(fitting_rubric, entered.data, service.limits)
    sent = Submission(
        entered.data, entered.system_id or None, record_failure=True, rubric=choose_rubric(named, ())
    )
    return submissions.grade(service, sent).report


def _result_page(request: Request, entered: Entered, report: Report) -> Response:
    service = service_of(request)
    against = gold.get(service, report.system_id) if report.system_id else None
    evidence = evidence_for(report, entered.data, against, service.limits)
    return page(request, "prediction.html", **evidence, **_box(request, entered))


def _box(request: Request, entered: Entered) -> dict[str, Any]:
    return {"entered": entered, "systems": gold.summaries(service_of(request), every_suite=True)}


def _pasted(form: Form) -> bytes:
    """A dropped file comes as its bytes, so that any encoding grades as it does through the API."""
    if "file" not in form or form.get("document", "").strip():
        return form.get("document", "").encode()
    try:
        return base64.b64decode(form["file"], validate=True)
    except ValueError:
        raise TmgradeError("The file did not arrive whole. Drop it again.", code="unreadable-body") from None
