"""The page about a stored prediction."""

from fastapi import Request, Response

from tmgrade.reports.prediction import Report
from tmgrade.server.api.routing import PredictionId, needs, service_of
from tmgrade.server.service import overviews, predictions
from tmgrade.server.web import box, samples
from tmgrade.server.web.evidence import evidence_for
from tmgrade.server.web.pages import in_drawing_thread, page, page_router

router = page_router()
router.include_router(box.router)
router.include_router(samples.router)

# By dialect. Any other is JSON, and what could not be read is plain text.
_ENDINGS = {"markdown": "md", "csv": "csv", "tsv": "tsv", "xlsx": "xlsx", "json-lines": "jsonl", None: "txt"}


@router.get("/predictions/{id}", openapi_extra=needs("read"))
async def prediction_page(request: Request, id: PredictionId) -> Response:
    return await in_drawing_thread(_show, request, id)


def _show(request: Request, id: str) -> Response:
    service = service_of(request)
    report = predictions.report(service, id).value
    data, pinned = predictions.document(service, id), predictions.gold(service, id)
    return page(
        request,
        "prediction.html",
        replaced=not predictions.is_current(service, id),
        notes=overviews.notes_on(service, id),
        stem=_stem(report),
        ending=_ENDINGS.get(report.dialect, "json"),
        **evidence_for(report, data, pinned, service.limits),
    )


def _stem(report: Report) -> str:
    """What the names of its downloads start with."""
    trial = "" if report.trial == 1 else f"-trial-{report.trial}"
    return f"{report.system_id}-{report.format}{trial}"
