"""Every refusal as `application/problem+json` (RFC 9457), the framework's own too."""

from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import ConfigDict, Field
from starlette.exceptions import HTTPException
from starlette.routing import Match
from starlette.types import Scope

from tmgrade.errors import TmgradeError
from tmgrade.reports.base import Model
from tmgrade.text.phrasing import snippet

PROBLEM_JSON = "application/problem+json"
_MOST_ERRORS = 20
_METHODS = ("DELETE", "GET", "POST", "PUT")
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "2"}}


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
        # The default handler repeats the input, and crashes on input that is not JSON.
        errors = [
            {"location": snippet(".".join(map(str, each["loc"]))), "message": snippet(each["msg"], 200)}
            for each in error.errors()[:_MOST_ERRORS]
        ]
        detail = "; ".join(f"{each['location']}: {each['message']}" for each in errors)
        return problem(422, "invalid-request", f"{detail}.", errors=errors)

    @app.exception_handler(HTTPException)
    async def framework(request: Request, error: HTTPException) -> Response:
        phrase = HTTPStatus(error.status_code).phrase
        detail = (
            f"{phrase}: {request.method} {snippet(request.scope['path'])}. The routes are listed at /docs."
        )
        response = problem(error.status_code, phrase.lower().replace(" ", "-"), detail)
        if error.status_code == 405:
            response.headers["Allow"] = ", ".join(
                each for each in _METHODS if _allows(app, request.scope, each)
            )
        return response


def _allows(app: FastAPI, scope: Scope, method: str) -> bool:
    # The router names only the methods of the first route with this path.
    probe = {"type": "http", "method": method, "path": scope["path"], "root_path": "", "headers": []}
    return any(route.matches(dict(probe))[0] is Match.FULL for route in app.routes)
