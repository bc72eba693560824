"""Routes for expert review."""

from typing import Annotated

from anyio import CapacityLimiter, to_thread
from fastapi import Depends, Path, Query, Request, Response

from tmgrade.core.limits import MOST_TRIALS
from tmgrade.core.vocabulary import Format
from tmgrade.reports.answers import PredictionReviews, ReviewReceipt
from tmgrade.review.answers import ReviewInput
from tmgrade.review.rows import Sheet
from tmgrade.server.api.attachments import read_attachments
from tmgrade.server.api.grading import in_grading_thread
from tmgrade.server.api.replies import CSV, returns
from tmgrade.server.api.routing import PredictionId, RunName, caller_of, make_router, needs, service_of
from tmgrade.server.service import reviews, sheets

XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"

router = make_router("reviews")
_FILE = (
    "One CSV sheet, an .xlsx workbook or an expert-corrections.json, under any content type. "
    "Or a multipart form of such files."
)
_HAND_OUT = needs("read", "review")
# A large workbook takes seconds to write. On a thread of their own, workbooks wait only for each other.
_WORKBOOK_THREAD = CapacityLimiter(1)

Reviewer = Annotated[str | None, Query(description="By default a review token's own reviewer id.")]
Systems = Annotated[list[str] | None, Query(description="By default every system. May be repeated.")]
Trial = Annotated[int | None, Query(ge=1, le=MOST_TRIALS)]


async def _wanted(
    reviewer_id: Reviewer = None, system_id: Systems = None, format: Format | None = None, trial: Trial = None
) -> sheets.Wanted:
    return sheets.Wanted(reviewer_id, system_id or (), format, trial)


Wanted = Annotated[sheets.Wanted, Depends(_wanted)]


@router.post("/v1/runs/{run}/reviews", openapi_extra=needs("review", raw_body=_FILE))
async def upload_review(
    request: Request,
    run: RunName,
    reviewer_id: Reviewer = None,
    format: Format | None = None,
    trial: Trial = None,
) -> ReviewReceipt:
    """Store a filled sheet, whole or not at all. The parameters say what its rows do not.

    With `reviewer_id`, a row that names another reviewer is refused.
    """
    sent = (await read_attachments(request), reviewer_id, format, trial)
    return await in_grading_thread(
        request, sheets.upload, service_of(request), caller_of(request), run, *sent
    )


@router.get(
    "/v1/runs/{run}/sheets/{sheet}.csv",
    response_class=Response,
    responses=returns(CSV),
    openapi_extra=_HAND_OUT,
)
def blank_sheet(request: Request, run: RunName, sheet: Sheet, wanted: Wanted) -> Response:
    """A blank sheet with one prediction of each system, the same for every reviewer."""
    content = sheets.csv(service_of(request), caller_of(request), run, sheet, wanted)
    return _download(content, CSV, f"{run}-{sheet}.csv")


@router.get(
    "/v1/runs/{run}/sheets.xlsx", response_class=Response, responses=returns(XLSX), openapi_extra=_HAND_OUT
)
async def blank_workbook(request: Request, run: RunName, wanted: Wanted) -> Response:
    """The three blank sheets as one workbook, with drop-downs and a guide."""
    asked = (service_of(request), caller_of(request), run, wanted)
    content = await to_thread.run_sync(sheets.workbook, *asked, limiter=_WORKBOOK_THREAD)
    return _download(content, XLSX, f"{run}-review.xlsx")


@router.put("/v1/predictions/{id}/reviews/{reviewer_id}", openapi_extra=needs("review"))
def put_review(
    request: Request,
    id: PredictionId,
    reviewer_id: Annotated[str, Path(examples=["ann"])],
    review: ReviewInput,
) -> ReviewReceipt:
    """Store answers as JSON. Each replaces the reviewer's earlier one for its sheet and threat."""
    return reviews.answer(service_of(request), caller_of(request), id, reviewer_id, review)


@router.get("/v1/predictions/{id}/reviews", openapi_extra=needs("read"))
def prediction_reviews(request: Request, id: PredictionId) -> PredictionReviews:
    """Each reviewer's standing answers, and every answer ever given with who uploaded it."""
    return reviews.of_prediction(service_of(request), id)


def _download(content: bytes, media_type: str, name: str) -> Response:
    headers = {"Content-Disposition": f'attachment; filename="{name}"', "Cache-Control": "no-store"}
    return Response(content, media_type=media_type, headers=headers)
