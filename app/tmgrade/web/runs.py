"""The pages about runs: the list, one run, its predictions, and a comparison."""

import hashlib

from fastapi import Request, Response

from tmgrade.api.replies import conditional, etag
from tmgrade.api.routing import RunName, caller_of, needs, service_of
from tmgrade.errors import TmgradeError
from tmgrade.runs.aggregation import SLOT_METRICS
from tmgrade.service import Tagged, decisions, gold, predictions, run_reports, runs
from tmgrade.service.core import is_name
from tmgrade.text.phrasing import quote
from tmgrade.vocabulary import Format
from tmgrade.web.pages import html, page, page_router, see_other

router = page_router()

_READ = needs("read")
_PAGE = 50
_NEWEST = 10


@router.get("/", openapi_extra=needs("read", "review"))
def runs_page(request: Request, cursor: str | None = None) -> Response:
    if not caller_of(request).may("read"):
        return see_other("/review")
    service = service_of(request)
    listed = run_reports.summaries(service, _PAGE, cursor)
    if listed.items or cursor:
        return page(request, "runs.html", runs=listed, cursor=cursor)
    return page(request, "grade.html", first=True, systems=gold.summaries(service), base=request.base_url)


@router.get("/runs/{run}", openapi_extra=_READ)
async def run_page(request: Request, run: RunName, metric: str = SLOT_METRICS[0]) -> Response:
    """Made of running totals and a few predictions, so that it costs the same for a run of any size."""
    if metric not in SLOT_METRICS:
        raise TmgradeError(f"The heat map has no metric {quote(metric)}.")
    service, caller = service_of(request), caller_of(request)
    # The page names the caller and links to what they may do, so one person's copy is not another's.
    seen_by = hashlib.sha256(repr((caller.name, sorted(caller.scopes))).encode()).hexdigest()[:8]

    async def current_tag() -> str | None:
        return (tag := await service.glances.run_tag(run)) and f"{tag}.{seen_by}"

    def build() -> Tagged[str]:
        # The report is read first: whatever changes after it, the next poll shows.
        report = run_reports.report(service, run)
        tag = f"{report.tag}.{seen_by}"
        values = {
            "report": report.value,
            "info": runs.info(service, run),
            "received": run_reports.received(service, run),
            "newest": predictions.summaries(service, run, _NEWEST),
        }
        return Tagged(
            html(request, "run.html", etag=etag(tag), metric=metric, metrics=SLOT_METRICS, **values), tag
        )

    return await conditional(request, current_tag, build, "text/html")


@router.get("/runs/{run}/predictions", openapi_extra=_READ)
def predictions_page(
    request: Request,
    run: RunName,
    system_id: str | None = None,
    format: Format | None = None,
    cursor: str | None = None,
) -> Response:
    if system_id is not None and not is_name(system_id):
        raise TmgradeError(f"{quote(system_id)} cannot name a system.")
    listed = predictions.summaries(service_of(request), run, _PAGE, cursor, system_id, format)
    if system_id and format and not cursor and len(listed.items) == 1:
        return see_other(f"/predictions/{listed.items[0].id}")
    return page(
        request, "predictions.html", run=run, listed=listed, system_id=system_id, format=format, cursor=cursor
    )


@router.get("/compare", openapi_extra=_READ)
def compare_page(request: Request, run: str = "", baseline: str = "") -> Response:
    service = service_of(request)
    comparison = decisions.compare(service, run, baseline).value if run and baseline else None
    recent = [each.run for each in run_reports.summaries(service, _PAGE).items]
    names = list(dict.fromkeys([*recent, *filter(is_name, (run, baseline))]))
    run = run if run in names else next(iter(names), "")
    if not baseline and len(names) > 1:
        baseline = names[(names.index(run) + 1) % len(names)]
    return page(request, "compare.html", names=names, run=run, baseline=baseline, comparison=comparison)
