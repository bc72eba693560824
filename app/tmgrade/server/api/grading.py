"""Routes that grade."""

from collections.abc import Callable
from typing import Annotated, Any, TypeVar

from anyio import to_thread
from fastapi import Query, Request, Response

from tmgrade.core.limits import MOST_TRIALS
from tmgrade.core.vocabulary import Format, Rubric
from tmgrade.reports.prediction import Report
from tmgrade.reports.usage import Amount, Tokens, Usage
from tmgrade.server.api.bodies import read_body
from tmgrade.server.api.observe import STORED
from tmgrade.server.api.replies import JSON
from tmgrade.server.api.routing import RunName, caller_of, make_router, needs, service_of
from tmgrade.server.service import submissions
from tmgrade.server.service.submissions import Submission

T = TypeVar("T")
router = make_router("grading")

_BODY = "The model's output as it came: perhaps in a code fence or after reasoning. Any content type."
SystemId = Annotated[
    str | None,
    Query(description="By default the document's `system_id`, else the gold with its `system_name`."),
]
SlotFormat = Annotated[
    Format | None,
    Query(description="By default the document's `representation.kind`, or the run's only one."),
]
Applying = Annotated[
    Rubric | None,
    Query(description="`full` reads only prompt pack 3.0; the others read any dialect."),
]
RecordFailure = Annotated[
    bool, Query(description="Report a body with no document as `unreadable`, not as a 422.")
]


async def in_grading_thread(request: Request, job: Callable[..., T], *args: Any) -> T:
    """Run a job on grading's own threads, so that a queue of documents does not hold up reports."""
    return await to_thread.run_sync(job, *args, limiter=request.app.state.grading_threads)


@router.post("/v1/grade", response_model=Report, openapi_extra=needs("submit", "read", raw_body=_BODY))
async def grade(
    request: Request,
    system_id: SystemId = None,
    format: SlotFormat = None,
    record_failure: RecordFailure = False,
    rubric: Applying = None,
) -> Response:
    """Grade a prediction and store nothing. A poor document is a successful grading."""
    sent = Submission(
        await read_body(request), system_id or None, format, record_failure=record_failure, rubric=rubric
    )
    result = await in_grading_thread(
        request, submissions.grade, service_of(request), sent, caller_of(request)
    )
    return Response(result.report_json, media_type=JSON)


@router.post(
    "/v1/runs/{run}/predictions",
    status_code=201,
    responses={200: {"model": Report, "description": "The slot already has these bytes; nothing changed."}},
    openapi_extra=needs("submit", raw_body=_BODY),
)
async def submit_prediction(
    request: Request,
    response: Response,
    run: RunName,
    system_id: SystemId = None,
    format: SlotFormat = None,
    trial: Annotated[int, Query(ge=1, le=MOST_TRIALS)] = 1,
    record_failure: RecordFailure = False,
    rubric: Applying = None,
    input_tokens: Tokens = None,
    output_tokens: Tokens = None,
    seconds: Amount = None,
    cost_usd: Amount = None,
) -> Report:
    """Grade and store, as the slot's latest revision. A 2xx means it is on disk, and retries are safe."""
    usage = Usage(input_tokens=input_tokens, output_tokens=output_tokens, seconds=seconds, cost_usd=cost_usd)
    sent = Submission(
        await read_body(request), system_id or None, format, trial, record_failure, rubric, usage
    )
    by = caller_of(request)
    report, is_new = await in_grading_thread(request, submissions.submit, service_of(request), run, sent, by)
    response.status_code = 201 if is_new else 200
    response.headers["Location"] = f"/v1/predictions/{report.id}"
    if is_new:
        STORED.labels(
            "valid" if report.valid else "invalid" if report.status == "graded" else "unreadable"
        ).inc()
    return report
