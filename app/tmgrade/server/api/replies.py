"""Responses with ETags, and how the OpenAPI document describes those that are not JSON."""

from collections.abc import Awaitable, Callable
from typing import Any

from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool

from tmgrade.core.version import VERSION
from tmgrade.server.service import Tagged

JSON = "application/json"
CSV = "text/csv"
MARKDOWN = "text/markdown"

Responses = dict[int | str, dict[str, Any]]
NOT_MODIFIED: Responses = {304: {"description": "Unchanged since the ETag in If-None-Match."}}


def returns(*media_types: str) -> Responses:
    """The `responses` of a route with `response_class=Response`."""
    return {200: {"content": {media_type: {} for media_type in media_types}}}


async def conditional(
    request: Request,
    current_tag: Callable[[], Awaitable[str | None]],
    build: Callable[[], Tagged[str]],
    media_type: str,
) -> Response:
    """A 304 if the client's ETag is current, which costs one row. Else what `build` makes in a thread."""
    if "if-none-match" in request.headers and (tag := await current_tag()) and _has(request, tag):
        return Response(status_code=304, headers=_validators(tag))
    built = await run_in_threadpool(build)
    return Response(built.value, headers=_validators(built.tag), media_type=media_type)


def tagged(request: Request, tag: str, build: Callable[[], str | bytes], media_type: str) -> Response:
    """A 304 or what `build` makes, for a route that already has the tag and runs in a thread."""
    return unchanged(request, tag) or with_tag(build(), tag, media_type)


def unchanged(request: Request, tag: str) -> Response | None:
    """304, if the client is up to date."""
    return Response(status_code=304, headers=_validators(tag)) if _has(request, tag) else None


def with_tag(content: str | bytes, tag: str, media_type: str) -> Response:
    return Response(content, headers=_validators(tag), media_type=media_type)


def etag(tag: str) -> str:
    # A new release may show the same data differently.
    return f'"{tag}-{VERSION}"'


def _validators(tag: str) -> dict[str, str]:
    return {"ETag": etag(tag), "Cache-Control": "private, no-cache"}


def _has(request: Request, tag: str) -> bool:
    held = request.headers.get("if-none-match", "")
    # It may come in a list, weakened by a proxy, or stripped of its quotes by a shell.
    return held == "*" or f"{tag}-{VERSION}" in held
