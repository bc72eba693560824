"""The routes that dashboards poll."""

from collections.abc import Callable

from fastapi import Request, Response

from tmgrade.reports.prediction import Report
from tmgrade.reports.run import RunReport
from tmgrade.runs.render.outline import prediction_outline, run_outline
from tmgrade.runs.render.tables import prediction_csv
from tmgrade.server.api.replies import CSV, JSON, MARKDOWN, NOT_MODIFIED, conditional, returns
from tmgrade.server.api.routing import JudgeName, PredictionId, RunName, make_router, needs, service_of
from tmgrade.server.service import Service, Tagged, predictions, run_reports

router = make_router("reports")
_READ = needs("read")


@router.get("/v1/runs/{run}/report", response_model=RunReport, responses=NOT_MODIFIED, openapi_extra=_READ)
async def run_report(request: Request, run: RunName, judge: JudgeName = None) -> Response:
    """The run's metrics, evidence and closure. Send its ETag as If-None-Match to poll cheaply."""
    return await _of_run(
        request, run, JSON, lambda service: run_reports.report(service, run, judge).map(_json)
    )


@router.get(
    "/v1/runs/{run}/report.csv",
    response_class=Response,
    responses=returns(CSV) | NOT_MODIFIED,
    openapi_extra=_READ,
)
async def run_report_csv(request: Request, run: RunName, judge: JudgeName = None) -> Response:
    """One row for each expected slot."""
    return await _of_run(request, run, CSV, lambda service: run_reports.table(service, run, judge))


@router.get(
    "/v1/runs/{run}/report.md",
    response_class=Response,
    responses=returns(MARKDOWN) | NOT_MODIFIED,
    openapi_extra=_READ,
)
async def run_report_markdown(request: Request, run: RunName, judge: JudgeName = None) -> Response:
    """The run's report for people to read."""

    def build(service: Service) -> Tagged[str]:
        return run_reports.report(service, run, judge).map(lambda report: run_outline(report).markdown())

    return await _of_run(request, run, MARKDOWN, build)


@router.get("/v1/predictions/{id}", response_model=Report, responses=NOT_MODIFIED, openapi_extra=_READ)
async def prediction_report(request: Request, id: PredictionId, judge: JudgeName = None) -> Response:
    """A stored prediction's report, with its reviews."""
    return await _of_prediction(request, id, judge, JSON, _json)


@router.get(
    "/v1/predictions/{id}/report.csv",
    response_class=Response,
    responses=returns(CSV) | NOT_MODIFIED,
    openapi_extra=_READ,
)
async def prediction_report_csv(request: Request, id: PredictionId, judge: JudgeName = None) -> Response:
    """The prediction's row of its run's CSV."""
    return await _of_prediction(request, id, judge, CSV, prediction_csv)


@router.get(
    "/v1/predictions/{id}/report.md",
    response_class=Response,
    responses=returns(MARKDOWN) | NOT_MODIFIED,
    openapi_extra=_READ,
)
async def prediction_report_markdown(request: Request, id: PredictionId, judge: JudgeName = None) -> Response:
    """The prediction's report for people to read."""
    return await _of_prediction(
        request, id, judge, MARKDOWN, lambda report: prediction_outline(report).markdown()
    )


def _json(report: Report | RunReport) -> str:
    return report.model_dump_json()


async def _of_run(
    request: Request, run: str, media_type: str, build: Callable[[Service], Tagged[str]]
) -> Response:
    service = service_of(request)
    return await conditional(
        request, lambda: service.quick_reads.run_tag(run), lambda: build(service), media_type
    )


async def _of_prediction(
    request: Request, id: str, judge: str | None, media_type: str, show: Callable[[Report], str]
) -> Response:
    service = service_of(request)
    return await conditional(
        request,
        lambda: service.quick_reads.prediction_tag(id),
        lambda: predictions.report(service, id, judge).map(show),
        media_type,
    )
