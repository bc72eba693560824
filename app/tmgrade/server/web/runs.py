"""The pages about one run, or two: the run, its predictions, a comparison, and the downloads of those."""

import hashlib
from typing import Annotated, Any

from fastapi import Depends, Request, Response

from tmgrade.core.errors import TmgradeError
from tmgrade.core.text.phrasing import quote
from tmgrade.runs.decisions.comparison import compare
from tmgrade.runs.decisions.summary import mostly_missing
from tmgrade.runs.render.content import most_missed
from tmgrade.server.api.replies import conditional, etag
from tmgrade.server.api.routing import RunName, caller_of, needs, service_of
from tmgrade.server.service import Service, Tagged, decisions, overviews, runs, searches, sharing
from tmgrade.server.service.core import is_name
from tmgrade.server.service.overviews import Overview
from tmgrade.server.service.searches import Search
from tmgrade.server.web import trends
from tmgrade.server.web.heat import BY_MEAN, heat_map
from tmgrade.server.web.pages import download, html, page, page_router, see_other
from tmgrade.server.web.summaries import run_summary

router = page_router()
router.include_router(trends.router)

_READ = needs("read")
_PAGE = 50
_NEWEST = 10


@router.get("/runs/{run}", openapi_extra=_READ)
async def run_page(
    request: Request, run: RunName, metric: str | None = None, sort: str = BY_MEAN
) -> Response:
    """Made of running totals and a few predictions, so that it costs the same for a run of any size."""
    service, caller = service_of(request), caller_of(request)
    # The page names the caller and links to what they may do, so one person's copy is not another's.
    seen_by = hashlib.sha256(repr((caller.name, sorted(caller.scopes))).encode()).hexdigest()[:8]

    async def current_tag() -> str | None:
        return (tag := await service.quick_reads.run_tag(run)) and f"{tag}.{seen_by}"

    def build() -> Tagged[str]:
        # The report is read first: whatever changes after it, the next poll shows.
        overview = overviews.of_run(service, run)
        tag, values = f"{overview.tag}.{seen_by}", _about(service, overview.value, metric, sort)
        newest = searches.find(service, run, Search(), _NEWEST)
        return Tagged(html(request, "run.html", etag=etag(tag), newest=newest, **values), tag)

    return await conditional(request, current_tag, build, "text/html")


@router.get("/runs/{run}/report.html", openapi_extra=_READ)
def run_download(request: Request, run: RunName) -> Response:
    service = service_of(request)
    overview, private = sharing.overview(service, run)
    return download("run.html", f"{run}.html", private=private, **_about(service, overview))


def _about(
    service: Service, overview: Overview, metric: str | None = None, sort: str = BY_MEAN
) -> dict[str, Any]:
    report = overview.report
    return overview._asdict() | {
        "info": runs.info(service, report.run),
        "summary": run_summary(report),
        "is_mostly_missing": mostly_missing(report),
        "missed": most_missed(report),
        "heat": heat_map(overview, metric, sort),
    }


@router.get("/runs/{run}/predictions", openapi_extra=_READ)
def predictions_page(
    request: Request, run: RunName, search: Annotated[Search, Depends()], cursor: str | None = None
) -> Response:
    if search.system_id is not None and not is_name(search.system_id):
        raise TmgradeError(f"{quote(search.system_id)} cannot name a system.")
    listed = searches.find(service_of(request), run, search, _PAGE, cursor)
    if search != Search() and not cursor and len(listed.items) == 1:
        part = "#findings" if search.rule else "#contract" if search.unmet else "#known" * search.reads_scores
        return see_other(f"/predictions/{listed.items[0].id}{part}")
    return page(
        request, "predictions.html", run=run, listed=listed, search=search, query=vars(search), cursor=cursor
    )


@router.get("/compare", openapi_extra=_READ)
def compare_page(request: Request, run: str = "", baseline: str = "") -> Response:
    service = service_of(request)
    comparison = decisions.compare(service, run, baseline).value if run and baseline else None
    infos = [runs.info(service, name) for name in (run, baseline) if comparison]
    names = overviews.run_names(service)
    run = run if run in names else next(iter(names), "")
    if not baseline and len(names) > 1:
        baseline = names[(names.index(run) + 1) % len(names)]
    return page(
        request, "compare.html", names=names, run=run, baseline=baseline, comparison=comparison, infos=infos
    )


@router.get("/compare/report.html", openapi_extra=_READ)
def comparison_download(request: Request, run: str, baseline: str) -> Response:
    service = service_of(request)
    reports, private = sharing.reports(service, run, baseline)
    infos = [runs.info(service, name) for name in (run, baseline)]
    name = f"{run}-against-{baseline}.html"
    return download("compare.html", name, comparison=compare(*reports), infos=infos, private=private)
