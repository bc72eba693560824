"""The route for a gold system's diagram."""

import asyncio
from typing import Annotated

from fastapi import Path, Request, Response
from fastapi.concurrency import run_in_threadpool

from tmgrade.gold.render import Kind
from tmgrade.server.api.replies import NOT_MODIFIED, returns, unchanged, with_tag
from tmgrade.server.api.routing import make_router, needs, service_of
from tmgrade.server.service import drawings
from tmgrade.server.service.core import NAME_PATTERN

router = make_router("gold")

_MEDIA_TYPES = {"mmd": "text/plain", "svg": "image/svg+xml", "png": "image/png"}


@router.get(
    "/v1/gold/{system_id}/diagram.{kind}",
    response_class=Response,
    responses=returns(*_MEDIA_TYPES.values()) | NOT_MODIFIED,
    openapi_extra=needs("read", "submit", "review", "judge"),
)
async def get_diagram(
    request: Request,
    system_id: Annotated[str, Path(pattern=NAME_PATTERN, examples=["support-copilot"])],
    kind: Kind,
) -> Response:
    """The diagram that a pipeline reads."""
    source = await run_in_threadpool(drawings.find, service_of(request), system_id, kind)
    response = unchanged(request, source.tag) or with_tag(
        await _content(request.app.state.drawings, source), source.tag, _MEDIA_TYPES[kind]
    )
    # An SVG from a gold folder is somebody's file, and must not run scripts under this origin.
    response.headers["Content-Security-Policy"] = "default-src 'none'; style-src 'unsafe-inline'; sandbox"
    return response


async def _content(drawn: drawings.Drawings, source: drawings.DiagramSource) -> bytes:
    if source.file is not None:
        return source.file
    # Shielded, since other requests wait for the same drawing.
    return await asyncio.shield(asyncio.wrap_future(drawn.of(source.gold, source.kind)))
