"""The pages about many runs: the list with its trends, and a ranking."""

from itertools import chain
from typing import Annotated, Any

from fastapi import Query, Request, Response

from tmgrade.core.errors import TmgradeError
from tmgrade.grading.metrics.registry import DEFINITIONS
from tmgrade.reports.resources import RunSummary
from tmgrade.server.api.routing import caller_of, needs, service_of
from tmgrade.server.service import overviews, run_reports
from tmgrade.server.web.box import box_page
from tmgrade.server.web.pages import page, page_router, see_other
from tmgrade.server.web.selection import Selection, figures_of
from tmgrade.server.web.wording import AMOUNTS

router = page_router()

_PAGE = 50
_MOST_RANKED = 100


@router.get("/", openapi_extra=needs("read", "review"))
def runs_page(request: Request, cursor: str | None = None) -> Response:
    if not caller_of(request).may("read"):
        return see_other("/review")
    selection = Selection.of(request.query_params)
    listed = run_reports.summaries(service_of(request), _PAGE, cursor, metadata=selection.where)
    if not (listed.items or cursor or selection.where):
        return box_page(request, first=True)
    values = _choosing(request, selection, listed.items)
    return page(request, "runs.html", next_cursor=listed.next_cursor, cursor=cursor, **values)


@router.get("/rank", openapi_extra=needs("read"))
def rank_page(request: Request, run: Annotated[list[str] | None, Query()] = None) -> Response:
    """The runs that are named, or else the newest that fit the filters, by the first metric."""
    service, selection = service_of(request), Selection.of(request.query_params)
    if run and len(run) > _MOST_RANKED:
        raise TmgradeError(f"A ranking holds at most {_MOST_RANKED} runs.")
    if run:
        runs, is_cut = overviews.summaries_of(service, run), False
    else:
        listed = run_reports.summaries(service, _MOST_RANKED, metadata=selection.where)
        runs, is_cut = listed.items, listed.next_cursor is not None
    values = _choosing(request, selection, runs)
    scores = [name for name in selection.shown(values["runs"]) if name not in AMOUNTS]
    metric = [*selection.metrics, *scores, "threat_recall"][0]
    gone = sorted(set(run or ()) - {each.run for each in runs})
    values |= {"ranked": ranked(values["runs"], metric), "named": run or [], "gone": gone, "is_cut": is_cut}
    return page(request, "rank.html", metric=metric, **values)


def ranked(runs: list[RunSummary], metric: str) -> list[tuple[int | None, RunSummary]]:
    """The best first, each after its place. Equal runs share a place, and one with no value has none."""
    less_is_better = metric in AMOUNTS or (metric in DEFINITIONS and not DEFINITIONS[metric].higher_is_better)
    sign = 1 if less_is_better else -1
    keys = {run.run: sign * value for run in runs if (value := figures_of(run).get(metric)) is not None}
    places = {name: 1 + sum(other < key for other in keys.values()) for name, key in keys.items()}
    return [
        (places.get(run.run), run) for run in sorted(runs, key=lambda run: places.get(run.run, len(runs) + 1))
    ]


def _choosing(request: Request, selection: Selection, runs: list[RunSummary]) -> dict[str, Any]:
    service = service_of(request)
    judges = overviews.judges_of(service, [each.run for each in runs])
    return {
        "runs": [selection.view_of(each) for each in runs],
        "selection": selection,
        "choices": selection.choices(overviews.recent_metadata(service)),
        "judges": judges,
        "every_judge": list(dict.fromkeys(chain(*judges.values(), filter(None, [selection.judge])))),
    }
