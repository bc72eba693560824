"""Routes for the four exports of a prediction."""

from codecs import BOM_UTF8
from typing import Annotated

from fastapi import Query, Request, Response
from fastapi.concurrency import run_in_threadpool

from tmgrade.formats.exports import MEDIA_TYPES, ExportKind
from tmgrade.reports.rules import ExportCheck
from tmgrade.server.api.bodies import read_body
from tmgrade.server.api.grading import in_grading_thread
from tmgrade.server.api.replies import NOT_MODIFIED, returns, unchanged, with_tag
from tmgrade.server.api.routing import PredictionId, make_router, needs, service_of
from tmgrade.server.service import exports

router = make_router("exports")

Bom = Annotated[bool, Query(description="Start a `csv` with a byte order mark, so that Excel reads accents.")]


@router.get(
    "/v1/predictions/{id}/export.{kind}",
    response_class=Response,
    responses=returns(*MEDIA_TYPES.values()) | NOT_MODIFIED,
    openapi_extra=needs("read"),
)
async def prediction_export(
    request: Request, id: PredictionId, kind: ExportKind, bom: Bom = False
) -> Response:
    """The stored report (`md`), the document (`json`), a row per threat (`csv`) or a diagram (`mmd`)."""
    service = service_of(request)
    mark = BOM_UTF8 if bom and kind == "csv" else b""
    tag = await run_in_threadpool(exports.tag, service, id) + ("-bom" if mark else "")
    return unchanged(request, tag) or with_tag(
        mark + await in_grading_thread(request, exports.write, service, id, kind), tag, MEDIA_TYPES[kind]
    )


@router.post(
    "/v1/predictions/{id}/exports/{kind}/check",
    openapi_extra=needs("submit", "read", raw_body="The export as the pipeline wrote it. Any content type."),
)
async def check_export(request: Request, id: PredictionId, kind: ExportKind) -> ExportCheck:
    """Compare a pipeline's own export with the stored document, and store nothing."""
    data = await read_body(request)
    return await in_grading_thread(request, exports.check, service_of(request), id, kind, data)
