"""The pages on which an expert reviews. They get no score, and no answer but the reviewer's own."""

from typing import Annotated

from fastapi import Path, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse

from tmgrade.api.routing import PredictionId, RunName, caller_of, needs, service_of
from tmgrade.review.model import reviewer_fault
from tmgrade.service import reviewing, reviews, run_reports
from tmgrade.web.pages import Form, page, page_router, read_form, see_other
from tmgrade.web.review_forms import OverallForm, ThreatForm
from tmgrade.web.review_steps import Steps, threat_view
from tmgrade.web.wording import url

router = page_router()

_REVIEW = needs("review")
_PAGE = 50
Step = Annotated[str, Path(pattern=r"^([1-9][0-9]{0,8}|overall)$")]


@router.get("/review", openapi_extra=_REVIEW)
def review_index(request: Request, cursor: str | None = None) -> Response:
    if not (reviewer := _reviewer(request)):
        return _ask_who(request)
    listed = run_reports.summaries(service_of(request), _PAGE, cursor)
    runs = [each.model_dump(include={"run", "created_at", "closure"}) for each in listed.items]
    return page(request, "review_runs.html", reviewer=reviewer, runs=runs, next_cursor=listed.next_cursor)


@router.get("/review/runs/{run}", openapi_extra=_REVIEW)
def review_run(request: Request, run: RunName) -> Response:
    if not (reviewer := _reviewer(request)):
        return _ask_who(request)
    tasks = reviewing.tasks(service_of(request), caller_of(request), run, reviewer)
    return page(request, "review_run.html", reviewer=reviewer, run=run, work=list(map(Steps, tasks)))


@router.get("/review/predictions/{id}", openapi_extra=_REVIEW)
def resume(request: Request, id: PredictionId) -> Response:
    if not (reviewer := _reviewer(request)):
        return _ask_who(request)
    steps = _steps(request, id, reviewer)
    return see_other(steps.address(steps.first_open or 1))


@router.get("/review/predictions/{id}/{step}", openapi_extra=_REVIEW)
def review_step(request: Request, id: PredictionId, step: Step) -> Response:
    if not (reviewer := _reviewer(request)):
        return _ask_who(request)
    steps = _steps(request, id, reviewer)
    number = steps.number(step)
    return _show(request, steps, number, _form_of(steps, number).standing())


@router.post("/review/predictions/{id}/{step}", openapi_extra=_REVIEW)
async def answer_step(request: Request, id: PredictionId, step: Step) -> Response:
    if not (reviewer := _reviewer(request)):
        return _ask_who(request, status=422)
    return await run_in_threadpool(_answer, request, id, step, reviewer, await read_form(request))


def _answer(request: Request, id: str, step: str, reviewer: str, sent: Form) -> Response:
    """Store what is answered, even if the rest is not. A script that saves as it goes asks for JSON."""
    steps = _steps(request, id, reviewer)
    number = steps.number(step)
    changes, lacking = _form_of(steps, number).read(sent)
    if changes.overall or changes.threats or changes.labels:
        reviews.answer(service_of(request), caller_of(request), id, reviewer, changes)
        steps = _steps(request, id, reviewer)
    if request.headers.get("accept") == "application/json":
        return JSONResponse({"lacking": lacking, "done": steps.is_done(number)})
    if lacking:
        return _show(request, steps, number, sent, lacking)
    following = number + 1 if number < steps.last else steps.first_open
    run_index = url(f"/review/runs/{steps.task.run}", reviewer=reviewer)
    return see_other(steps.address(following) if following else run_index)


def _show(request: Request, steps: Steps, number: int, values: Form, lacking: str = "") -> Response:
    gold, doc = reviewing.material(service_of(request), steps.prediction_id)
    threat, diagram = threat_view(gold, doc, steps, number)
    shown = {"steps": steps, "number": number, "threat": threat, "diagram": diagram, "values": values}
    return page(request, "review_step.html", 422 if lacking else 200, lacking=lacking, **shown)


def _form_of(steps: Steps, number: int) -> OverallForm | ThreatForm:
    threat = steps.threat(number)
    return ThreatForm(steps.task.review, threat) if threat else OverallForm(steps.task.review)


def _steps(request: Request, id: str, reviewer: str) -> Steps:
    return Steps(reviewing.task(service_of(request), caller_of(request), id, reviewer))


def _reviewer(request: Request) -> str | None:
    """Whoever the address names, else the token's reviewer. A review token can name only its own."""
    caller = caller_of(request)
    named = request.query_params.get("reviewer") or caller.reviewer_id or ""
    if reviewer_fault(named):
        return None
    caller.require_reviewer(named)
    return named.strip()


def _ask_who(request: Request, status: int = 200) -> Response:
    typed = request.query_params.get("reviewer", "")
    fault = reviewer_fault(typed) if typed else None
    return page(request, "review_who.html", 422 if fault else status, typed=typed, fault=fault)
