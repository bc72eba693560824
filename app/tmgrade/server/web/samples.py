"""Two bundled threat models to try with one click. Each is graded when asked for, and nothing is stored."""

from functools import cache
from pathlib import Path
from typing import Literal, get_args

from fastapi import Request, Response

from tmgrade.core import bundled
from tmgrade.gold import Gold
from tmgrade.gold.loading import load_gold
from tmgrade.grading.method import Method
from tmgrade.reports.prediction import Report
from tmgrade.server.api.replies import MARKDOWN
from tmgrade.server.api.routing import needs, service_of
from tmgrade.server.service import Service, overviews
from tmgrade.server.web.evidence import evidence_for
from tmgrade.server.web.pages import page, page_router

router = page_router()

SYSTEM = "support-copilot"
Sample = Literal["careful", "boilerplate"]

_READ = needs("read")


@router.get("/examples", openapi_extra=_READ)
def samples_page(request: Request) -> Response:
    service = service_of(request)
    reports = {name: _grade(service, name) for name in get_args(Sample)}
    return page(
        request,
        "examples.html",
        reports=reports,
        gold=_gold(),
        is_offered=overviews.is_offered(service, SYSTEM),
    )


@router.get("/examples/{sample}.md", openapi_extra=_READ)
def sample_file(sample: Sample) -> Response:
    return Response(_document(sample), media_type=MARKDOWN)


@router.get("/examples/{sample}", openapi_extra=_READ)
def sample_page(request: Request, sample: Sample) -> Response:
    service = service_of(request)
    report = _grade(service, sample)
    evidence = evidence_for(report, _document(sample), _gold(), service.limits)
    return page(
        request,
        "prediction.html",
        sample=sample,
        is_offered=overviews.is_offered(service, SYSTEM),
        **evidence,
    )


def _grade(service: Service, sample: Sample) -> Report:
    method = Method("threats", service.matcher, service.catalog, service.limits)
    return service.graders.grade(_document(sample), _gold(), "text", method).report


def _document(sample: Sample) -> bytes:
    return (Path(__file__).with_name("examples") / f"{sample}.md").read_bytes()


@cache
def _gold() -> Gold:
    """The bundled system, whatever gold the service has."""
    return load_gold(bundled.GOLD_DIR / SYSTEM)
