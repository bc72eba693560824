"""Adding the pages to the application."""

import hashlib
from collections.abc import Awaitable, Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Literal, cast

from fastapi import FastAPI, Request, Response
from starlette.exceptions import HTTPException

from tmgrade.core.errors import TmgradeError, UnauthorizedError
from tmgrade.server.api.replies import tagged
from tmgrade.server.api.routing import PUBLIC
from tmgrade.server.web import (
    downloads,
    draft_checks,
    missed_threats,
    predictions,
    review,
    runs,
    sign_in,
    spot_check,
    systems,
)
from tmgrade.server.web.mount import path_within
from tmgrade.server.web.pages import page_router, refusal_page

_STATIC = Path(__file__).with_name("static")
_MEDIA_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}

_AssetName = Literal[
    "draft-list.js",
    "drafts.js",
    "icon.svg",
    "keys.js",
    "pages.css",
    "pages.js",
    "review.css",
    "review.js",
    "review-keys.js",
    "revisions.js",
    "saving.js",
    "sending.js",
    "spot-check.css",
    "spot-check.js",
]

_assets = page_router()


@_assets.get("/static/{name}", openapi_extra=PUBLIC)
async def asset(request: Request, name: _AssetName) -> Response:
    content, tag = _asset(name)
    return tagged(request, tag, lambda: content, _MEDIA_TYPES[Path(name).suffix])


@cache
def _asset(name: str) -> tuple[bytes, str]:
    content = (_STATIC / name).read_bytes()
    return content, hashlib.sha256(content).hexdigest()[:32]


def add_pages(app: FastAPI) -> None:
    """Call this after the API has its routes and its refusals."""
    # The form for missed threats comes before the review, which would take its address for a step.
    pages = (runs, predictions, downloads, systems, missed_threats, review, spot_check, draft_checks, sign_in)
    for router in (*(each.router for each in pages), _assets):
        app.include_router(router)
    handlers = cast(Mapping[type, Callable[..., Awaitable[Response]]], app.exception_handlers)
    as_problem = handlers[HTTPException]

    @app.exception_handler(UnauthorizedError)
    async def signed_out(request: Request, error: UnauthorizedError) -> Response:
        return sign_in.followed_link(request) or await handlers[TmgradeError](request, error)

    @app.exception_handler(HTTPException)
    async def no_route(request: Request, error: HTTPException) -> Response:
        in_browser = "text/html" in request.headers.get("accept", "")
        if error.status_code == 404 and in_browser and not path_within(request).startswith("/v1/"):
            return refusal_page(request, 404, "There is no page at this address.")
        return await as_problem(request, error)
