"""Reading request bodies within the limits, whatever content type they claim."""

import json
from dataclasses import replace
from typing import Any

from fastapi import Request
from fastapi.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect

from tmgrade.document import read_json
from tmgrade.errors import LimitError, TmgradeError, UnreadableDocumentError
from tmgrade.limits import Limits
from tmgrade.text.encoding import inflate, too_large
from tmgrade.text.phrasing import quote

# Pydantic builds an error for every bad value at once, on the event loop.
_MOST_MODEL_VALUES = 200_000


class UnsupportedEncodingError(TmgradeError):
    status = 415
    code = "unsupported-encoding"


async def read_body(request: Request) -> bytes:
    """The body with its `Content-Encoding` undone."""
    most: int = request.app.state.service.limits.max_body_bytes
    encoding = request.headers.get("content-encoding", "").strip().lower()
    if encoding not in ("", "identity", "gzip", "x-gzip"):
        raise UnsupportedEncodingError(
            f"The Content-Encoding {quote(encoding)} is not read. Use gzip or none."
        )
    if int(request.headers.get("content-length", 0)) > most:
        raise too_large(most)
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > most:
                raise too_large(most)
    except ClientDisconnect:
        raise TmgradeError("The connection closed before the body ended.", code="body-incomplete") from None
    return await run_in_threadpool(inflate, bytes(body), most) if "gzip" in encoding else bytes(body)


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
            ready.parsed = await run_in_threadpool(_parse, data, limits)
        return ready

    async def body(self) -> bytes:
        return b"" if self.parsed is None else b"parsed"

    async def json(self) -> Any:
        return self.parsed


def _parse(data: bytes, limits: Limits) -> Any:
    try:
        value = read_json(data, replace(limits, max_values=min(limits.max_values, _MOST_MODEL_VALUES)))
        json.dumps(value, allow_nan=False)
    except LimitError:
        raise
    except UnreadableDocumentError as error:
        raise TmgradeError(error.detail, code="unreadable-body", **error.extra) from None
    except ValueError:
        raise TmgradeError("A number in the body is too large.", code="unreadable-body") from None
    return value
