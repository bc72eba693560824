"""Routes about the service itself: health, metrics, schemas and the API's own page."""

import asyncio
from importlib.resources import files
from pathlib import Path
from typing import Any, Literal

from fastapi import Request, Response
from fastapi.openapi.docs import get_swagger_ui_html
from fastapi.responses import FileResponse
from prometheus_client import CONTENT_TYPE_LATEST

from tmgrade.core import bundled
from tmgrade.core.errors import NotFoundError, UnavailableError
from tmgrade.core.text.phrasing import listing, quote
from tmgrade.core.version import VERSION
from tmgrade.reports.base import Model
from tmgrade.server.api.observe import metrics_text
from tmgrade.server.api.replies import returns
from tmgrade.server.api.routing import PUBLIC, make_router, needs, service_of

router = make_router("system")

_READY_SECONDS = 5
_SWAGGER = Path(str(files("fastapi_swagger.resources")))


class Health(Model):
    status: Literal["ok"] = "ok"
    version: str = VERSION


@router.get("/healthz", openapi_extra=PUBLIC)
async def health() -> Health:
    """Whether the process answers."""
    return Health()


@router.get("/readyz", openapi_extra=PUBLIC)
async def readiness(request: Request) -> Health:
    """Whether the service can work: its database takes writes, and the matcher's model is not damaged."""
    service = service_of(request)
    try:
        async with asyncio.timeout(_READY_SECONDS):
            await service.quick_reads.any_token()  # first, since checks that wait for it share one thread
            await asyncio.to_thread(service.db.check_writable)
    except TimeoutError:
        raise UnavailableError("The database does not answer.", code="database-unavailable") from None
    await asyncio.to_thread(service.check_model)
    return Health()


@router.get("/metrics", response_class=Response, responses=returns("text/plain"), openapi_extra=needs("read"))
def metrics() -> Response:
    """Prometheus metrics, summed over this replica's workers."""
    return Response(metrics_text(), media_type=CONTENT_TYPE_LATEST)


@router.get("/v1/schemas/{name}", openapi_extra=needs("read", "submit", "review", "judge"))
def get_schema(name: str) -> dict[str, Any]:
    """A JSON Schema: `prediction`, `gold`, `contract`, `threats`, `report` or `run-report`."""
    known = bundled.schema_names()
    bare = name.removesuffix(".json").removesuffix(".schema")
    if bare not in known:
        raise NotFoundError(f"There is no schema {quote(name)}. There are {listing(known, 20)}.")
    return bundled.schema(bare)


@router.get("/openapi.json", include_in_schema=False, openapi_extra=PUBLIC)
def openapi(request: Request) -> dict[str, Any]:
    document: dict[str, Any] = request.app.openapi()
    root = request.scope.get("root_path")
    return document | {"servers": [{"url": root}]} if root else document


@router.get("/docs", include_in_schema=False, openapi_extra=PUBLIC)
async def docs() -> Response:
    return get_swagger_ui_html(
        openapi_url="openapi.json",
        title="tmgrade API",
        swagger_js_url="docs/swagger-ui-bundle.js",
        swagger_css_url="docs/swagger-ui.css",
        swagger_favicon_url="docs/favicon-32x32.png",
        swagger_ui_parameters={"validatorUrl": None},
    )


@router.get("/docs/{asset}", include_in_schema=False, openapi_extra=PUBLIC)
async def docs_asset(
    asset: Literal["swagger-ui-bundle.js", "swagger-ui.css", "favicon-32x32.png"],
) -> Response:
    return FileResponse(_SWAGGER / asset)
