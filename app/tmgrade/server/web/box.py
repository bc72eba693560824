"""The box that grades whatever is pasted or dropped into it, and stores nothing."""

import base64
from typing import Any, NamedTuple

from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool

from tmgrade.core.errors import InvalidGoldError, TmgradeError, UnknownSystemError, UnreadableDocumentError
from tmgrade.core.limits import Limits
from tmgrade.core.text.encoding import UNICODE_OR_WINDOWS, decode
from tmgrade.core.text.keys import normalise
from tmgrade.core.vocabulary import Rubric
from tmgrade.formats.dialects.pack.model import PACK
from tmgrade.formats.dialects.registry import read_model
from tmgrade.gold import Gold
from tmgrade.gold.loading import gold_of_task
from tmgrade.grading.method import Method, choose_rubric
from tmgrade.reports.prediction import Report
from tmgrade.reports.resources import GoldSummary
from tmgrade.server.api.grading import in_grading_thread
from tmgrade.server.api.routing import needs, service_of
from tmgrade.server.service import Service, gold, submissions
from tmgrade.server.service.submissions import Submission
from tmgrade.server.web import samples
from tmgrade.server.web.evidence import evidence_for
from tmgrade.server.web.pages import Form, in_drawing_thread, page, page_router, read_form

router = page_router()

_READ = needs("read")
# How much of a document's start may be its title, after a chat's greeting.
_TITLE = 300


class Entered(NamedTuple):
    """What the box holds. An empty `system_id` or `rubric` leaves the choice to the document."""

    data: bytes = b""
    system_id: str = ""
    rubric: str = ""
    design: str = ""

    @property
    def text(self) -> str:
        return _as_text(self.data)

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
    pasted = form.get("document", "")
    data = pasted.encode() if pasted.strip() else _file_in(form, "file")
    entered = Entered(data, form.get("system_id", ""), form.get("rubric", ""), form.get("design", "").strip())
    try:
        if "dropped_design" in form:
            entered = entered._replace(design=_design_in(_file_in(form, "dropped_design")))
        if "dropped_design" in form and not data:
            response = await run_in_threadpool(box_page, request, entered)
        else:
            sent = entered._replace(data=_file_in(form, "dropped")) if "dropped" in form else entered
            graded = await in_grading_thread(request, _grade, service_of(request), sent)
            response = await in_drawing_thread(_result_page, request, entered, sent, *graded)
    except (UnknownSystemError, InvalidGoldError) as error:
        response = await run_in_threadpool(box_page, request, entered, error=error)
    # Under `no-store`, Back would ask to send the form again.
    response.headers["Cache-Control"] = "private, no-cache"
    return response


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


def _grade(service: Service, sent: Entered) -> tuple[Report, Gold | None]:
    if sent.design and sent.system_id:
        raise UnknownSystemError("Choose a system or give a design document, and not both.")
    if sent.design:
        system = gold_of_task(sent.design.encode())
        method = Method("threats", service.matcher, service.catalog, service.limits)
        return service.graders.grade(sent.data, system, "text", method).report, system
    rubric = choose_rubric(sent.rubric or service.graders.run(_widest_rubric, sent.data, service.limits), ())

    def against(system_id: str) -> Report:
        submission = Submission(sent.data, system_id or None, record_failure=True, rubric=rubric)
        return submissions.grade(service, submission).report

    report = against(sent.system_id)
    if not report.system_id and (named := _in_title(sent.text, gold.summaries(service, every_suite=True))):
        report = against(named)
    return report, gold.get(service, report.system_id) if report.system_id else None


def _widest_rubric(data: bytes, limits: Limits) -> Rubric:
    """The rubric that asks for all that the document's dialect can hold.

    What has no threats is refused as a plain list is, and not with the faults of the pack's schema.
    """
    try:
        model = read_model(data, "threats", limits)
    except UnreadableDocumentError:
        return "threats"
    if model.dialect == PACK.name:
        return "full"
    return "inventory" if any(model.inventory.entries.values()) else "threats"


def _in_title(text: str, systems: list[GoldSummary]) -> str | None:
    """The system whose id or name stands at the start of a text, if there is just one."""
    title = f"-{normalise(text[:_TITLE].partition('|')[0])}-"
    named = {
        f"-{key}-": each.system_id
        for each in systems
        for name in (each.system_id, each.system_name)
        if (key := normalise(name)) and f"-{key}-" in title
    }
    # "Ledger export" names that system, and not "Ledger" as well.
    whole = {id for key, id in named.items() if not any(key in other for other in named.keys() - {key})}
    return whole.pop() if len(whole) == 1 else None


def _result_page(
    request: Request, entered: Entered, sent: Entered, report: Report, against: Gold | None
) -> Response:
    """A dropped file takes the place of what the box held only if it has threats."""
    is_kept = sent != entered and bool(entered.data) and not report.threat_count
    evidence = evidence_for(report, sent.data, against, service_of(request).limits)
    box = _box(request, entered if is_kept else sent)
    return page(request, "prediction.html", is_kept=is_kept, **evidence, **box)


def _box(request: Request, entered: Entered) -> dict[str, Any]:
    return {"entered": entered, "systems": gold.summaries(service_of(request), every_suite=True)}


def _file_in(form: Form, field: str) -> bytes:
    """A file comes as its bytes, so that any encoding grades as it does through the API."""
    try:
        return base64.b64decode(form.get(field, ""), validate=True)
    except ValueError:
        raise TmgradeError("The file did not arrive whole. Drop it again.", code="unreadable-body") from None


def _design_in(file: bytes) -> str:
    if text := _as_text(file).strip():
        return text
    raise InvalidGoldError(
        "That design document is empty, or is not text. Save it as Markdown or plain text."
    )


def _as_text(data: bytes) -> str:
    """Empty for a file that is not text."""
    try:
        text = decode(data, UNICODE_OR_WINDOWS)
    except UnreadableDocumentError:
        return ""
    return "" if "\0" in text else text
