"""The pages about one run, or two: the run, its predictions, and a comparison."""

import hashlib
from collections.abc import Iterator
from typing import Annotated, Any

from fastapi import Depends, Request, Response

from tmgrade.core.errors import TmgradeError
from tmgrade.core.text.phrasing import quote
from tmgrade.gold import Gold
from tmgrade.grading.metrics.contracts import expectations_of, unmet_message
from tmgrade.runs.decisions.summary import mostly_missing
from tmgrade.server.api.replies import conditional, etag
from tmgrade.server.api.routing import RunName, caller_of, needs, service_of
from tmgrade.server.service import Service, Tagged, decisions, overviews, runs, searches
from tmgrade.server.service.core import is_name
from tmgrade.server.service.overviews import Overview
from tmgrade.server.service.searches import Search
from tmgrade.server.web import trends
from tmgrade.server.web.heat import BY_MEAN, heat_map
from tmgrade.server.web.pages import html, page, page_router, see_other
from tmgrade.server.web.summaries import run_summary
from tmgrade.server.web.wording import rule_summary, url

router = page_router()
router.include_router(trends.router)

_READ = needs("read")
_PAGE = 50
_NEWEST = 10


@router.get("/runs/{run}", openapi_extra=_READ)
async def run_page(
    request: Request, run: RunName, metric: str | None = None, sort: str = BY_MEAN, judge: str | None = None
) -> Response:
    """Made of running totals and a few predictions, so that it costs the same for a run of any size."""
    service, caller = service_of(request), caller_of(request)
    # The page names the caller and links to what they may do, so one person's copy is not another's.
    seen_by = hashlib.sha256(repr((caller.name, sorted(caller.scopes))).encode()).hexdigest()[:8]

    async def current_tag() -> str | None:
        return (tag := await service.quick_reads.run_tag(run)) and f"{tag}.{seen_by}"

    def build() -> Tagged[str]:
        # The report is read first: whatever changes after it, the next poll shows.
        overview = overviews.of_run(service, run, judge)
        tag, values = f"{overview.tag}.{seen_by}", run_values(service, overview.value, metric, sort)
        values |= {"newest": searches.find(service, run, Search(judge=judge), _NEWEST), "by_judge": judge}
        return Tagged(html(request, "run.html", etag=etag(tag), **values), tag)

    return await conditional(request, current_tag, build, "text/html")


def run_values(service: Service, overview: Overview, metric: str | None, sort: str) -> dict[str, Any]:
    """What `run.html` shows, as a page or as a file."""
    report = overview.report
    return overview._asdict() | {
        "info": runs.info(service, report.run),
        "summary": run_summary(report),
        "is_mostly_missing": mostly_missing(report),
        "asked": {"metric": metric, "sort": None if sort == BY_MEAN else sort},
        "heat": heat_map(overview, metric, sort),
    }


@router.get("/runs/{run}/predictions", openapi_extra=_READ)
def predictions_page(
    request: Request, run: RunName, search: Annotated[Search, Depends()], cursor: str | None = None
) -> Response:
    if search.system_id is not None and not is_name(search.system_id):
        raise TmgradeError(f"{quote(search.system_id)} cannot name a system.")
    service = service_of(request)
    listed = searches.find(service, run, search, _PAGE, cursor)
    gold = overviews.pinned_gold(service, run, search.system_id) if search.system_id else None
    ruled_out = {each.id for each in gold.ruled_out} if gold else set()
    if search != Search(judge=search.judge) and not cursor and len(listed.items) == 1:
        part = "#findings" if search.rule else "#contract" if search.unmet else "#known" * search.reads_scores
        part = "#ruled-out" if search.found in ruled_out else part
        return see_other(url(f"/predictions/{listed.items[0].id}", judge=search.judge or None) + part)
    return page(
        request,
        "predictions.html",
        run=run,
        listed=listed,
        cursor=cursor,
        search=search,
        query=vars(search),
        conditions=list(_conditions(search, gold)),
        by_judge=search.judge,
        judge=search.judge or runs.info(service, run).judge,
        judges=overviews.judges_of(service, [run])[run],
    )


def _conditions(search: Search, gold: Gold | None) -> Iterator[tuple[str, str]]:
    """What a search asks of a prediction, in the words that were clicked. An unknown id stays an id."""
    ruled_out = {each.id: each.heading for each in gold.ruled_out} if gold else {}
    known = {each.id: each.heading for each in gold.known_threats} if gold else {}
    if search.rule:
        yield f"fail the rule {search.rule}", rule_summary(search.rule)
    if search.unmet:
        expected = expectations_of(gold).get(search.unmet) if gold else None
        yield "leave an expectation unmet", unmet_message(*expected) if expected else search.unmet
    if search.found in ruled_out:
        yield "assert the ruled-out threat", ruled_out[search.found]
    elif search.found:
        yield "found the known threat", known.get(search.found, search.found)
    if search.missed_by:
        yield "missed it, by another judge", search.missed_by
    if search.missed:
        yield "missed the known threat", known.get(search.missed, search.missed)


@router.get("/compare", openapi_extra=_READ)
def compare_page(request: Request, run: str = "", baseline: str = "", judge: str | None = None) -> Response:
    service = service_of(request)
    values: dict[str, Any] = {"comparison": None, "by_judge": None, "asked_judge": judge or None}
    if run and baseline:
        values["comparison"] = decisions.compare(service, run, baseline, judge).value
        values["infos"] = [runs.info(service, name) for name in (run, baseline)]
        judges = overviews.judges_of(service, [run, baseline])
        values["judges"] = [each for each in judges[run] if each in judges[baseline]]
        # A link by a judge that one of the runs lacks would be refused.
        values["by_judge"] = judge if judge in values["judges"] else None
    names = overviews.run_names(service)
    run = run if run in names else next(iter(names), "")
    if not baseline and len(names) > 1:
        baseline = names[(names.index(run) + 1) % len(names)]
    return page(request, "compare.html", names=names, run=run, baseline=baseline, **values)
