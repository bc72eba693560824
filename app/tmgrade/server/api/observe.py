"""A request id, a log line and metrics for every request, and a last resort for errors."""

import logging
import os
import re
import secrets
import time
from typing import Any

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Histogram,
    ProcessCollector,
    generate_latest,
    multiprocess,
)
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tmgrade.server.api.parameters import IGNORED_HEADER
from tmgrade.server.api.problems import problem
from tmgrade.server.logs import logger

SHARED_METRICS_DIR = "PROMETHEUS_MULTIPROC_DIR"
_REQUEST_ID = re.compile(r"[\w.:-]{1,64}", re.ASCII)
_METHODS = frozenset(["DELETE", "GET", "HEAD", "POST", "PUT"])

_registry = CollectorRegistry()
ProcessCollector(registry=_registry)
_REQUESTS = Counter(
    "tmgrade_requests", "Requests answered.", ["method", "route", "status"], registry=_registry
)
_SECONDS = Histogram("tmgrade_request_seconds", "Time to answer.", ["method", "route"], registry=_registry)
STORED = Counter("tmgrade_predictions_stored", "New revisions stored.", ["outcome"], registry=_registry)


def metrics_text() -> bytes:
    if SHARED_METRICS_DIR not in os.environ:
        return generate_latest(_registry)
    every_worker = CollectorRegistry()
    multiprocess.MultiProcessCollector(every_worker)  # type: ignore[no-untyped-call]
    return generate_latest(every_worker)


class Observed:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        started = time.perf_counter()
        given = Headers(scope=scope).get("x-request-id", "")
        request_id = given if _REQUEST_ID.fullmatch(given) else secrets.token_hex(8)
        status = 0

        async def sending(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                added = [(b"x-request-id", request_id.encode()), (b"x-content-type-options", b"nosniff")]
                if ignored := scope.get("state", {}).get("ignored_parameters"):
                    added.append((IGNORED_HEADER.encode(), ", ".join(ignored).encode()))
                message["headers"] = [*message["headers"], *added]
            await send(message)

        try:
            await self.app(scope, receive, sending)
        except Exception:
            logger.exception("unexpected error", extra={"fields": {"request_id": request_id}})
            if not status:
                detail = f"Something went wrong in tmgrade. Its log has the request id {request_id}."
                await problem(500, "internal-error", detail)(scope, receive, sending)
        _record(scope, request_id, status, time.perf_counter() - started)


def _record(scope: Scope, request_id: str, status: int, seconds: float) -> None:
    # Labels come from fixed sets, so that no client can grow the metrics.
    method = scope["method"] if scope["method"] in _METHODS else "other"
    route = getattr(scope.get("route"), "path", "unmatched")
    _REQUESTS.labels(method, route, status).inc()
    _SECONDS.labels(method, route).observe(seconds)

    state = scope.get("state", {})
    fields: dict[str, Any] = {"request_id": request_id, "method": method, "route": route, "status": status}
    fields["ms"] = round(seconds * 1000, 1)
    if status < 400:  # only then are the path's parts known to be names
        fields["path"] = scope["path"][:300]
    if caller := state.get("caller"):
        fields["caller"] = caller.name
    if refusal := state.pop("refusal", None):  # left there, its frames would keep the body in a cycle
        fields["code"] = refusal.code
        if refusal.status == 503 and refusal.__cause__:
            fields["cause"] = str(refusal.__cause__).partition("\n")[0]
    if ignored := state.get("ignored_parameters"):
        fields["ignored_parameters"] = ignored
    logger.log(
        logging.WARNING if status >= 500 or ignored else logging.INFO, "request", extra={"fields": fields}
    )
