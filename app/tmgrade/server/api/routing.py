"""The route class and helpers that make every route declare who may call it."""

from collections.abc import Callable, Coroutine
from typing import Annotated, Any

from fastapi import APIRouter, Path, Query, Request, Response
from fastapi.routing import APIRoute

from tmgrade.server.api.bodies import JsonRequest
from tmgrade.server.api.guard import admit
from tmgrade.server.api.parameters import KnownParameters
from tmgrade.server.service import Service
from tmgrade.server.service.access import Caller, Scope
from tmgrade.server.service.core import NAME_PATTERN

JudgeName = Annotated[
    str | None,
    Query(description="Whose verdicts give the figures about content. By default, the run's judge."),
]
RunName = Annotated[str, Path(pattern=NAME_PATTERN, examples=["nightly-42"])]
PredictionId = Annotated[str, Path(pattern=NAME_PATTERN, examples=["p_3f9a1c07be52d41e8a6c90f7"])]


def needs(*scopes: Scope, raw_body: str | None = None) -> dict[str, Any]:
    """A route's `openapi_extra`: any one of `scopes` lets a caller in. It is both the doc and the rule.

    `raw_body` describes a body that the route reads itself, with `read_body`.
    """
    extra: dict[str, Any] = {"security": [{"token": [scope]} for scope in scopes]}
    if raw_body:
        content: dict[str, Any] = {
            "application/json": {"schema": {}},
            "application/octet-stream": {"schema": {}},
        }
        extra["requestBody"] = {"description": raw_body, "required": True, "content": content}
    return extra


PUBLIC = needs()


class GuardedRoute(APIRoute):
    """A route that cannot be added without saying who may call it."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        if "security" not in (self.openapi_extra or {}):
            raise TypeError(f"{self.path} needs openapi_extra=needs(...) or PUBLIC")
        scopes = [each["token"][0] for each in (self.openapi_extra or {})["security"]]
        handler = super().get_route_handler()
        parameters = KnownParameters(self)

        async def guarded(request: Request) -> Response:
            service = service_of(request)
            request.state.ignored_parameters = parameters.ignored(request)
            await admit(request, service, scopes)
            with request.app.state.intake.share() as request.state.share:
                return await handler(
                    await JsonRequest.read(request, service.limits) if self.body_field else request
                )

        return guarded


def make_router(tag: str) -> APIRouter:
    return APIRouter(
        route_class=GuardedRoute, tags=[tag], generate_unique_id_function=lambda route: route.name
    )


# Plain functions, not dependencies: resolving a dependency costs a tenth of a whole poll.
def service_of(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


def caller_of(request: Request) -> Caller:
    caller: Caller = request.state.caller
    return caller
