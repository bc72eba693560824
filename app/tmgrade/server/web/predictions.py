"""The page about a stored prediction."""

from collections import defaultdict

from fastapi import Request, Response

from tmgrade.core.text.encoding import GZIP_MAGIC
from tmgrade.reports.prediction import KnownThreatResult, Report
from tmgrade.server.api.routing import PredictionId, needs, service_of
from tmgrade.server.service import Service, overviews, predictions, runs
from tmgrade.server.web import box, samples
from tmgrade.server.web.downloads import file_stem
from tmgrade.server.web.evidence import evidence_for
from tmgrade.server.web.pages import in_drawing_thread, page, page_router

router = page_router()
router.include_router(box.router)
router.include_router(samples.router)

# By dialect. Any other is JSON, and what could not be read is plain text.
_ENDINGS: dict[str | None, str] = {
    **{name: name for name in ("csv", "tsv", "xlsx", "yaml", "html", "docx", "tm7")},
    "markdown": "md",
    "json-lines": "jsonl",
    "threagile": "yaml",
    None: "txt",
}


@router.get("/predictions/{id}", openapi_extra=needs("read"))
async def prediction_page(request: Request, id: PredictionId, judge: str | None = None) -> Response:
    return await in_drawing_thread(_show, request, id, judge)


def _show(request: Request, id: str, judge: str | None) -> Response:
    service = service_of(request)
    report = predictions.report(service, id, judge).value
    data, pinned = predictions.document(service, id), predictions.gold(service, id)
    info = runs.info(service, report.run or "")
    judges = overviews.judges_of(service, [info.run])[info.run]
    return page(
        request,
        "prediction.html",
        by_judge=judge,
        judges=judges,
        dissent=_dissent(service, id, report, judges),
        replaced=not predictions.is_current(service, id),
        notes=overviews.notes_on(service, id),
        added=overviews.added_to(service, id),
        stem=file_stem(report),
        ending=_ENDINGS.get(report.dialect, "json") + ".gz" * data.startswith(GZIP_MAGIC),
        **evidence_for(report, data, pinned, service.limits, info.fields),
    )


def _dissent(
    service: Service, id: str, shown: Report, judges: list[str]
) -> dict[str, dict[str, KnownThreatResult]]:
    """By known threat and then by judge, the verdicts that are the opposite of the one shown."""
    opposite = {each.id: not each.found for each in shown.known_threats if each.found is not None}
    dissent: dict[str, dict[str, KnownThreatResult]] = defaultdict(dict)
    for judge in (each for each in judges if each != shown.judge):
        for each in predictions.report(service, id, judge).value.known_threats:
            if each.id in opposite and each.found is opposite[each.id]:
                dissent[each.id][judge] = each
    return dissent
