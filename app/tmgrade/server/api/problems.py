"""Every refusal as `application/problem+json` (RFC 9457), the framework's own too."""

from http import HTTPStatus
from typing import Any
from urllib.parse import unquote

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import ConfigDict, Field
from starlette.exceptions import HTTPException
from starlette.routing import Match
from starlette.types import Scope

from tmgrade.core.errors import TmgradeError
from tmgrade.core.text.phrasing import snippet
from tmgrade.reports.base import Model
from tmgrade.server.service.core import check_run_name

PROBLEM_JSON = "application/problem+json"
_MOST_ERRORS = 20
_RUNS = "/v1/runs/"
_RUN_NAMES = (("path", "run"), ("path", "baseline"))
_METHODS = ("DELETE", "GET", "HEAD", "POST", "PUT")
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 408: {"Connection": "close"}, 503: {"Retry-After": "2"}}


class Problem(Model):
    """A refusal. Some add keys, such as `line` and `column`, `suggestions`, or a list of `errors`."""

    model_config = ConfigDict(extra="allow")

    type: str = "about:blank"
    title: str = Field(examples=["Unprocessable Entity"])
    status: int = Field(examples=[422])
    code: str = Field(description="Stable; programs should switch on this.", examples=["unreadable-document"])
    detail: str = Field(examples=["The JSON is cut off: it ends unfinished at line 212, column 9."])


def problem(status: int, code: str, detail: str, **extra: Any) -> Response:
    body = Problem(title=HTTPStatus(status).phrase, status=status, code=code, detail=detail, **extra)
    return JSONResponse(body.model_dump(mode="json"), status, _HEADERS.get(status), PROBLEM_JSON)


def handle_refusals(app: FastAPI) -> None:
    @app.exception_handler(TmgradeError)
    async def ours(request: Request, error: TmgradeError) -> Response:
        request.state.refusal = error
        return problem(error.status, error.code, error.detail, **error.extra)

    @app.exception_handler(RequestValidationError)
    async def invalid(request: Request, error: RequestValidationError) -> Response:
        for each in error.errors():
            if tuple(each["loc"]) in _RUN_NAMES and (refusal := _naming_rule(each["input"])):
                return await ours(request, refusal)
        # The default handler repeats the input, and crashes on input that is not JSON.
        errors = [
            {"location": snippet(".".join(map(str, each["loc"]))), "message": snippet(each["msg"], 200)}
            for each in error.errors()[:_MOST_ERRORS]
        ]
        detail = "; ".join(f"{each['location']}: {each['message']}" for each in errors)
        return problem(422, "invalid-request", f"{detail}.", errors=errors)

    @app.exception_handler(HTTPException)
    async def framework(request: Request, error: HTTPException) -> Response:
        if (name := _run_with_slash(app, request.scope)) and (refusal := _naming_rule(name)):
            return await ours(request, refusal)
        phrase = HTTPStatus(error.status_code).phrase
        path, root = request.scope["path"], request.scope.get("root_path", "")
        detail = f"{phrase}: {request.method} {snippet(path)}. The routes are listed at {root}/docs."
        response = problem(error.status_code, phrase.lower().replace(" ", "-"), detail)
        if error.status_code == 405:
            response.headers["Allow"] = ", ".join(
                each
                for each in _METHODS
                if _has_route(app, "GET" if each == "HEAD" else each, path.removeprefix(root))
            )
        return response


def _has_route(app: FastAPI, method: str, path: str) -> bool:
    # The router names only the methods of the first route with this path.
    probe = {"type": "http", "method": method, "path": path, "root_path": "", "headers": []}
    return any(route.matches(dict(probe))[0] is Match.FULL for route in app.routes)


def _run_with_slash(app: FastAPI, scope: Scope) -> str | None:
    """The run name with a slash in it, such as a branch's, that made a request miss its route."""
    path = scope["path"].removeprefix(scope.get("root_path", ""))
    if not path.startswith(_RUNS):
        return None
    for part in scope["raw_path"].decode("latin-1").split("/"):
        if "/" in (name := unquote(part)):
            return name
    if any(_has_route(app, method, path) for method in _METHODS):
        return None
    parts = path.removeprefix(_RUNS).split("/")
    for after in (2, 1):  # the parts that a route has after the name
        route = "/".join([f"{_RUNS}name", *parts[-after:]])
        if len(parts) > after + 1 and _has_route(app, scope["method"], route):
            return "/".join(parts[:-after])
    # With any other method, `name/more` is as likely a mistyped route.
    return "/".join(parts) if scope["method"] == "PUT" and len(parts) > 1 else None


def _naming_rule(name: str) -> TmgradeError | None:
    try:
        check_run_name(name)
    except TmgradeError as refusal:
        return refusal
    return None
