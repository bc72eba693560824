"""The files of the Download menus. They get passed on, so none holds a private system's answers."""

import json
from typing import Literal

from fastapi import Request, Response
from pydantic import BaseModel

from tmgrade.reports.prediction import Report
from tmgrade.runs.decisions.comparison import for_sharing
from tmgrade.runs.render.decisions import comparison_outline
from tmgrade.runs.render.outline import Outline, Section, prediction_outline, run_outline
from tmgrade.server.api.replies import CSV, JSON, MARKDOWN
from tmgrade.server.api.routing import PredictionId, RunName, needs, service_of
from tmgrade.server.service import decisions, run_reports, runs, sharing
from tmgrade.server.web.heat import BY_MEAN
from tmgrade.server.web.pages import page_router, standalone
from tmgrade.server.web.runs import run_values

router = page_router()

_READ = needs("read")
_MEDIA_TYPES = {"html": "text/html", "json": JSON, "md": MARKDOWN, "csv": CSV}


@router.get("/runs/{run}/report.{ending}", openapi_extra=_READ)
def run_file(
    request: Request,
    run: RunName,
    ending: Literal["html", "json", "md", "csv"],
    judge: str | None = None,
    metric: str | None = None,
    sort: str = BY_MEAN,
) -> Response:
    service = service_of(request)
    if ending == "csv":  # only figures
        return _file(run, ending, run_reports.table(service, run, judge).value)
    overview, left_out = sharing.overview(service, run, judge)
    if ending == "html":
        text = standalone("run.html", left_out=left_out, **run_values(service, overview, metric, sort))
    elif ending == "md":
        text = _markdown(run_outline(overview.report), left_out)
    else:
        text = _json(overview.report, left_out)
    return _file(run, ending, text)


@router.get("/compare/report.{ending}", openapi_extra=_READ)
def comparison_file(
    request: Request, ending: Literal["html", "json", "md"], run: str, baseline: str, judge: str | None = None
) -> Response:
    service = service_of(request)
    comparison = for_sharing(decisions.compare(service, run, baseline, judge).value)
    if ending == "html":
        infos = [runs.info(service, name) for name in (run, baseline)]
        text = standalone("compare.html", comparison=comparison, infos=infos)
    else:
        text = comparison_outline(comparison).markdown() if ending == "md" else comparison.model_dump_json()
    return _file(f"{run}-against-{baseline}", ending, text)


@router.get("/predictions/{id}/report.{ending}", openapi_extra=_READ)
def prediction_file(
    request: Request, id: PredictionId, ending: Literal["json", "md"], judge: str | None = None
) -> Response:
    report, left_out = sharing.prediction(service_of(request), id, judge)
    text = _markdown(prediction_outline(report), left_out) if ending == "md" else _json(report, left_out)
    return _file(f"{file_stem(report)}-report", ending, text)


@router.get("/predictions/{id}/threats.json", openapi_extra=_READ)
def threats_file(request: Request, id: PredictionId) -> Response:
    return Response(_json(*sharing.threats(service_of(request), id)), media_type=JSON)


def file_stem(report: Report) -> str:
    """What the names of a prediction's files start with."""
    trial = "" if report.trial == 1 else f"-trial-{report.trial}"
    return f"{report.system_id}-{report.format}{trial}"


def _file(stem: str, ending: str, text: str) -> Response:
    """The stem is made of the names of runs and systems, which are safe in a header."""
    headers = {"Content-Disposition": f'attachment; filename="{stem}.{ending}"'}
    return Response(text, headers=headers, media_type=_MEDIA_TYPES[ending])


def _json(report: BaseModel, left_out: str) -> str:
    return json.dumps(({"left_out": left_out} if left_out else {}) | report.model_dump(mode="json"))


def _markdown(outline: Outline, left_out: str) -> str:
    if left_out:
        # The advice counts verdicts, of which some are now gone.
        outline = outline._replace(sections=[Section("Left out", [[left_out]]), *outline.sections], advice="")
    return outline.markdown()
