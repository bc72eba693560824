"""The pages on which an expert reviews. They get no score, and no answer but the reviewer's own."""

from typing import Annotated, NamedTuple

from fastapi import Path, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse

from tmgrade.core.errors import ConflictError, TmgradeError
from tmgrade.review import questions
from tmgrade.review.model import reviewer_key
from tmgrade.server.api.attachments import read_attachments
from tmgrade.server.api.grading import in_grading_thread
from tmgrade.server.api.routing import PredictionId, RunName, caller_of, needs, service_of
from tmgrade.server.service import reviewing, reviews, run_reports, sheets, spot_checks
from tmgrade.server.service.reviewing import Task
from tmgrade.server.service.reviews import AnsweredElsewhereError
from tmgrade.server.web import receipts
from tmgrade.server.web.drafts import draft_attributes
from tmgrade.server.web.mount import prefix_of
from tmgrade.server.web.pages import (
    Form,
    in_drawing_thread,
    is_from_script,
    page,
    page_router,
    read_form,
    see_other,
)
from tmgrade.server.web.review_forms import form_of, in_words, is_unseen, version
from tmgrade.server.web.review_steps import Steps
from tmgrade.server.web.review_threats import threat_view
from tmgrade.server.web.reviewers import ask_who, reviewer_of
from tmgrade.server.web.spot_check_gaps import gap_notice
from tmgrade.server.web.wording import url

router = page_router()

_REVIEW = needs("review")
_PAGE = 50
Step = Annotated[str, Path(pattern=r"^([1-9][0-9]{0,8}|overall)$")]


class Link(NamedTuple):
    label: str
    address: str


@router.get("/review", openapi_extra=_REVIEW)
def review_index(request: Request, cursor: str | None = None) -> Response:
    if not (reviewer := reviewer_of(request)):
        return ask_who(request)
    listed = run_reports.summaries(service_of(request), _PAGE, cursor)
    runs = [each.model_dump(include={"run", "created_at", "closure"}) for each in listed.items]
    who = {"reviewer": reviewer, "reviewer_key": reviewer_key(reviewer)}
    return page(request, "review_runs.html", 200, runs=runs, next_cursor=listed.next_cursor, **who)


@router.get("/review/runs/{run}", openapi_extra=_REVIEW)
def review_run(request: Request, run: RunName) -> Response:
    if not (reviewer := reviewer_of(request)):
        return ask_who(request)
    receipt = receipts.handed_over(request, run)
    response = _show_worklist(request, run, reviewer, receipt)
    if receipt:
        receipts.forget(request, response)
    return response


@router.post("/review/runs/{run}", openapi_extra=_REVIEW)
async def upload_sheets(request: Request, run: RunName) -> Response:
    if not (reviewer := reviewer_of(request)):
        return ask_who(request, status=422)
    try:
        sent = (run, await read_attachments(request), reviewer)
        receipt = await in_grading_thread(
            request, sheets.upload, service_of(request), caller_of(request), *sent
        )
    except TmgradeError as error:
        request.state.refusal = error
        return await run_in_threadpool(_show_worklist, request, run, reviewer, refusal=error)
    response = see_other(url(f"/review/runs/{run}", reviewer=reviewer))
    receipts.hand_over(request, response, receipt)
    return response


def _show_worklist(
    request: Request,
    run: str,
    reviewer: str,
    receipt: receipts.Receipt | None = None,
    refusal: TmgradeError | None = None,
) -> Response:
    work = reviewing.worklist(service_of(request), caller_of(request), run, reviewer)
    shown = {"reviewer": reviewer, "run": run, "work": work, "receipt": receipt, "refusal": refusal}
    check, gap = spot_checks.with_gap(service_of(request), run, 0)
    return page(
        request,
        "review_run.html",
        refusal.status if refusal else 200,
        reviewer_key=reviewer_key(reviewer),
        steps_of=Steps,
        questions=questions,
        cells=check.cells,
        gap_notice=gap_notice(gap, run, reviewer),
        **shown,
    )


@router.get("/review/predictions/{id}", openapi_extra=_REVIEW)
def resume(request: Request, id: PredictionId) -> Response:
    """Leads to the first open step. An open page's script asks here whether it has been replaced."""
    if not (reviewer := reviewer_of(request)):
        return ask_who(request)
    steps = _steps(request, id, reviewer)
    if is_from_script(request):
        link = _successor(request, steps.task)
        return JSONResponse(
            {"successor": prefix_of(request) + link.address, "label": link.label} if link else {}
        )
    return see_other(steps.address(steps.first_open or 1))


@router.get("/review/predictions/{id}/{step}", openapi_extra=_REVIEW)
async def review_step(request: Request, id: PredictionId, step: Step) -> Response:
    if not (reviewer := reviewer_of(request)):
        return ask_who(request)
    return await in_drawing_thread(_open, request, id, step, reviewer)


def _open(request: Request, id: str, step: str, reviewer: str) -> Response:
    steps = _steps(request, id, reviewer)
    number = steps.number(step)
    return _show(request, steps, number, form_of(steps, number).standing())


@router.post("/review/predictions/{id}/{step}", openapi_extra=_REVIEW)
async def answer_step(request: Request, id: PredictionId, step: Step) -> Response:
    if not (reviewer := reviewer_of(request)):
        return ask_who(request, status=422)
    return await run_in_threadpool(_answer, request, id, step, reviewer, await read_form(request))


def _answer(request: Request, id: str, step: str, reviewer: str, sent: Form) -> Response:
    """Store what is answered, even if the rest is not. A script that saves as it goes asks for JSON."""
    steps = _steps(request, id, reviewer)
    number = steps.number(step)
    form = form_of(steps, number)
    changes, lacking = form.read(sent)
    try:
        if is_unseen(form.standing(), sent):
            raise AnsweredElsewhereError
        if changes.overall or changes.threats or changes.labels:
            reviews.answer(service_of(request), caller_of(request), id, reviewer, changes, steps.task.review)
            steps = _steps(request, id, reviewer)
    except AnsweredElsewhereError as error:
        return _offer_choice(request, _steps(request, id, reviewer), number, sent, error)
    if is_from_script(request):
        seen = version(form_of(steps, number).standing())
        progress = {"lacking": lacking, "done": steps.is_done(number), "all_stored": seen == version(sent)}
        return JSONResponse(progress | {"seen": seen, "next": prefix_of(request) + steps.after(number)})
    if lacking:
        return _show(request, steps, number, sent, lacking, 422)
    return see_other(steps.after(number))


def _offer_choice(request: Request, steps: Steps, number: int, sent: Form, error: TmgradeError) -> Response:
    """Show the answer that the page had not seen. Once seen, it may be replaced."""
    standing = form_of(steps, number).standing()
    detail = f"{error.detail} That answer is: {in_words(standing)}."
    if is_from_script(request):
        raise ConflictError(detail, code=error.code, seen=version(standing))
    return _show(request, steps, number, sent, f"Not saved. {detail} Save again to replace it.", error.status)


def _show(
    request: Request, steps: Steps, number: int, values: Form, fault: str = "", status: int = 200
) -> Response:
    material = reviewing.material(service_of(request), steps.prediction_id)
    threat, diagram = threat_view(material, steps, number)
    system = reviewing.system(service_of(request), steps.prediction_id)
    what = f"threat {number}" if threat else "the overall questions"
    return page(
        request,
        "review_step.html",
        status,
        steps=steps,
        number=number,
        system=system,
        draft=draft_attributes(request, steps.draft_key(number), system, what, steps.address(number)),
        threat=threat,
        diagram=diagram,
        questions=questions,
        values=values,
        seen=version(form_of(steps, number).standing()),
        successor=_successor(request, steps.task),
        fault=fault,
    )


def _successor(request: Request, task: Task) -> Link | None:
    """Where a replaced prediction's page sends its reviewer."""
    reviewer = task.review.reviewer_id
    if not (later := reviewing.successor(service_of(request), task.subject.prediction_id or "")):
        return None
    if not later.id:
        return Link("Back to your list", url(f"/review/runs/{task.run}", reviewer=reviewer))
    label = "Review the new revision" if later.is_same_slot else "Review the prediction that is offered now"
    return Link(label, url(f"/review/predictions/{later.id}", reviewer=reviewer))


def _steps(request: Request, id: str, reviewer: str) -> Steps:
    return Steps(reviewing.task(service_of(request), caller_of(request), id, reviewer))
