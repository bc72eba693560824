"""Reading request bodies within the limits, whatever content type they claim."""

import asyncio
import json
from dataclasses import replace
from typing import Any

from anyio import to_thread
from fastapi import Request
from fastapi.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect

from tmgrade.core.errors import LimitError, TmgradeError, UnreadableDocumentError
from tmgrade.core.jsonio.reading import read_json
from tmgrade.core.limits import Limits
from tmgrade.core.text.encoding import inflate, too_large
from tmgrade.core.text.phrasing import quote
from tmgrade.server.api.intake import IntakeShare

# Pydantic builds an error for every bad value at once, on the event loop.
_MOST_MODEL_VALUES = 200_000


class UnsupportedEncodingError(TmgradeError):
    status = 415
    code = "unsupported-encoding"


class SlowBodyError(TmgradeError):
    status = 408
    code = "body-too-slow"


async def read_body(request: Request) -> bytes:
    """The body with its `Content-Encoding` undone. It counts as in hand until the route returns."""
    most: int = request.app.state.service.limits.max_body_bytes
    encoding = request.headers.get("content-encoding", "").strip().lower()
    if encoding not in ("", "identity", "gzip", "x-gzip"):
        raise UnsupportedEncodingError(
            f"The Content-Encoding {quote(encoding)} is not read. Use gzip or none."
        )
    if int(request.headers.get("content-length", 0)) > most:
        raise too_large(most)
    share: IntakeShare = request.state.share
    body = await _receive(request, share, most)
    if "gzip" in encoding:
        body = await to_thread.run_sync(inflate, body, most, limiter=share.intake.inflating)
        share.grow_to(len(body))
    return body


async def _receive(request: Request, share: IntakeShare, most: int) -> bytes:
    seconds: float = request.app.state.service.settings.read_seconds
    body = bytearray()
    try:
        async with asyncio.timeout(seconds):
            async for chunk in request.stream():
                body += chunk
                if len(body) > most:
                    raise too_large(most)
                share.grow_to(len(body))
        return bytes(body)
    except TimeoutError:
        raise SlowBodyError(f"The body did not arrive within {seconds:g} seconds.") from None
    except ClientDisconnect:
        raise TmgradeError("The connection closed before the body ended.", code="body-incomplete") from None


class JsonRequest(Request):
    """A request whose body our reader has parsed, for FastAPI to validate against a model."""

    parsed: Any = None

    @classmethod
    async def read(cls, request: Request, limits: Limits) -> "JsonRequest":
        data = await read_body(request)
        # `curl -d` claims to send a form.
        MutableHeaders(scope=request.scope)["content-type"] = "application/json"
        ready = cls(request.scope)
        if data.strip():
            ready.parsed, size = await run_in_threadpool(_parse, data, limits)
            request.state.share.grow_to(size)  # the reader inflates gzip that no header announced
        return ready

    async def body(self) -> bytes:
        return b"" if self.parsed is None else b"parsed"

    async def json(self) -> Any:
        return self.parsed


def _parse(data: bytes, limits: Limits) -> tuple[Any, int]:
    try:
        value = read_json(data, replace(limits, max_values=min(limits.max_values, _MOST_MODEL_VALUES)))
        size = len(json.dumps(value, allow_nan=False))
    except LimitError:
        raise
    except UnreadableDocumentError as error:
        raise TmgradeError(error.detail, code="unreadable-body", **error.extra) from None
    except ValueError:
        raise TmgradeError("A number in the body is too large.", code="unreadable-body") from None
    return value, size
