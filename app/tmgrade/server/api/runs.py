"""Routes that list and manage runs and what they hold."""

from datetime import datetime
from typing import Annotated

from fastapi import Query, Request, Response

from tmgrade.core.vocabulary import Format
from tmgrade.reports.prediction import Report
from tmgrade.reports.resources import (
    FilledSlot,
    Page,
    PredictionSummary,
    RegradeSpec,
    Replaced,
    RunInfo,
    RunSpec,
    RunSummary,
    ThreatList,
)
from tmgrade.reports.run import RunReport
from tmgrade.server.api.judges import JUDGING
from tmgrade.server.api.replies import returns
from tmgrade.server.api.routing import PredictionId, RunName, caller_of, make_router, needs, service_of
from tmgrade.server.service import predictions, regrades, run_reports, runs
from tmgrade.server.service.core import NAME_PATTERN

router = make_router("runs")

_BYTES = "application/octet-stream"
Limit = Annotated[int, Query(ge=1, le=500)]
Cursor = Annotated[str | None, Query(description="The `next_cursor` of the page before.")]


@router.get("/v1/runs", openapi_extra=needs("read"))
def list_runs(
    request: Request,
    limit: Limit = 50,
    cursor: Cursor = None,
    since: Annotated[datetime | None, Query(description="Runs created at or after this time.")] = None,
    complete: bool | None = None,
) -> Page[RunSummary]:
    """Runs, newest first. Any number of `metadata.<key>=<value>` parameters narrow the list.

    A nested key is `metadata.model.name`. Numbers compare as numbers.
    """
    given = request.query_params.items()
    metadata = {key.removeprefix("metadata."): value for key, value in given if key.startswith("metadata.")}
    return run_reports.summaries(service_of(request), limit, cursor, since, complete, metadata)


@router.put(
    "/v1/runs/{run}",
    status_code=201,
    responses={200: {"model": RunInfo, "description": "The run already existed."}},
    openapi_extra=needs("submit"),
)
def declare_run(request: Request, response: Response, run: RunName, spec: RunSpec | None = None) -> RunInfo:
    """Say which slots a run expects. It pins its gold, catalog, rubric, matcher and metrics."""
    info, is_new = runs.declare(service_of(request), run, spec or RunSpec(), caller_of(request))
    response.status_code = 201 if is_new else 200
    return info


@router.get("/v1/runs/{run}", openapi_extra=needs("read", "submit"))
def get_run(request: Request, run: RunName) -> RunInfo:
    """What the run expects."""
    return runs.info(service_of(request), run)


@router.delete("/v1/runs/{run}", status_code=204, openapi_extra=needs("admin"))
def delete_run(request: Request, run: RunName) -> None:
    """Delete a run with its predictions, reports, reviews and verdicts."""
    runs.delete(service_of(request), run)


@router.post("/v1/runs/{run}/seal", openapi_extra=needs("submit"))
def seal_run(request: Request, run: RunName) -> RunInfo:
    """Take no more predictions. Reviews still come in."""
    return runs.seal(service_of(request), run)


@router.post("/v1/runs/{run}/regrade", openapi_extra=needs("admin"))
def regrade_run(request: Request, run: RunName, spec: RegradeSpec | None = None) -> RunReport:
    """Grade every revision again under this release, and swap all reports at once."""
    return regrades.regrade(service_of(request), run, spec or RegradeSpec())


@router.get("/v1/runs/{run}/history", openapi_extra=needs("read"))
def run_history(request: Request, run: RunName) -> Page[Replaced[RunReport]]:
    """The run's report as it stood before each regrade, newest first."""
    return Page(items=run_reports.history(service_of(request), run), next_cursor=None)


@router.get("/v1/runs/{run}/slots", openapi_extra=needs("read", "submit"))
def list_slots(request: Request, run: RunName, limit: Limit = 50, cursor: Cursor = None) -> Page[FilledSlot]:
    """The slots that are filled, newest first, with nothing of their answers or scores."""
    return predictions.filled_slots(service_of(request), run, limit, cursor)


@router.get("/v1/runs/{run}/predictions", openapi_extra=JUDGING)
def list_predictions(
    request: Request,
    run: RunName,
    limit: Limit = 50,
    cursor: Cursor = None,
    system_id: Annotated[str | None, Query(pattern=NAME_PATTERN)] = None,
    format: Format | None = None,
    current: Annotated[bool | None, Query(description="True for only the revisions that count.")] = None,
) -> Page[PredictionSummary]:
    """A run's revisions, newest first. Without the scope `read`, their `metrics` are empty."""
    wanted = (system_id, format, current)
    return predictions.summaries(service_of(request), run, limit, cursor, *wanted, caller_of(request))


@router.get(
    "/v1/predictions/{id}/document",
    response_class=Response,
    responses=returns(_BYTES),
    openapi_extra=needs("read"),
)
def prediction_document(request: Request, id: PredictionId) -> Response:
    """The bytes as they were sent, with any Content-Encoding undone."""
    return Response(predictions.document(service_of(request), id), media_type=_BYTES)


@router.get("/v1/predictions/{id}/threats", openapi_extra=JUDGING)
def prediction_threats(request: Request, id: PredictionId) -> ThreatList:
    """The threats as they were read, in the document's order."""
    return predictions.threats(service_of(request), id)


@router.get("/v1/predictions/{id}/history", openapi_extra=needs("read"))
def prediction_history(request: Request, id: PredictionId) -> Page[Replaced[Report]]:
    """The prediction's report as it was graded before each regrade, newest first."""
    return Page(items=predictions.history(service_of(request), id), next_cursor=None)
