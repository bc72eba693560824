"""What every page is made with: the API's guard, templates that escape, and refusals as HTML."""

import base64
import hashlib
from collections.abc import Callable, Coroutine
from datetime import UTC, datetime
from http import HTTPStatus
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl

from anyio import CapacityLimiter, to_thread
from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup
from starlette.datastructures import ImmutableMultiDict

from tmgrade.core.errors import TmgradeError, UnauthorizedError
from tmgrade.core.text.encoding import too_large
from tmgrade.core.text.phrasing import snippet
from tmgrade.runs.render import content
from tmgrade.server.api.bodies import read_body
from tmgrade.server.api.routing import GuardedRoute
from tmgrade.server.service.access import LOCAL
from tmgrade.server.web import charts, figures, selection, wording
from tmgrade.server.web.mount import judged_url, links_for, mounted_url, path_within
from tmgrade.server.web.review_grid import closure_grid
from tmgrade.server.web.wording import url

Form = ImmutableMultiDict[str, str]

_DRAWING_THREADS = CapacityLimiter(6)
_MOST_FIELDS = 100
_MOST_FORM_BYTES = 256 * 1024
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    # Under no-referrer a browser posts forms with `Origin: null`, which the guard refuses.
    "Referrer-Policy": "same-origin",
}

_templates = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.filters |= wording.FILTERS
_templates.globals |= {
    "url": mounted_url,
    "judged": judged_url,
    "content": content,
    "charts": charts,
    "figures": figures,
    "listed_runs": selection,
    "words": wording,
    "closure_grid": closure_grid,
}


class PageRoute(GuardedRoute):
    """A route for people: it sends them to sign in, and refuses in HTML. A script gets the API's refusal."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        guarded = super().get_route_handler()

        async def answer(request: Request) -> Response:
            try:
                response = await guarded(request)
            except TmgradeError as error:
                if is_from_script(request):
                    raise
                request.state.refusal = error
                response = _refused(request, error)
            except RequestValidationError as error:
                response = _bad_address(request, error)
            response.headers.update(_HEADERS)
            response.headers.setdefault("Cache-Control", "no-store")
            return response

        return answer


async def in_drawing_thread(show: Callable[..., Response], *args: Any) -> Response:
    """A page with a diagram may wait for Graphviz, so it takes none of the threads that reports need."""
    return await to_thread.run_sync(show, *args, limiter=_DRAWING_THREADS)


def page_router() -> APIRouter:
    return APIRouter(route_class=PageRoute, include_in_schema=False)


def is_from_script(request: Request) -> bool:
    return request.headers.get("accept") == "application/json"


def html(request: Request, template: str, **values: Any) -> str:
    """A value `by_judge` is the judge that the page's links to other results keep."""
    caller = getattr(request.state, "caller", None)
    with links_for(request, values.get("by_judge")):
        return _render(template, caller=caller, is_open=caller is LOCAL, is_download=False, **values)


def standalone(template: str, **values: Any) -> str:
    """A page as one file, with its style inside."""
    style = (Path(__file__).with_name("static") / "pages.css").read_text(encoding="utf-8")
    sha256 = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
    values |= {"style": Markup(style), "style_sha256": sha256, "made": datetime.now(UTC)}
    return _render(template, is_download=True, **values)


def _render(template: str, **values: Any) -> str:
    text = _templates.get_template(template).render(**values)
    return text.encode(errors="replace").decode()  # half a surrogate pair cannot be sent


def page(request: Request, template: str, status: int = 200, **values: Any) -> Response:
    return HTMLResponse(html(request, template, **values), status)


def see_other(address: str) -> Response:
    return RedirectResponse(address, 303)


def refusal_page(request: Request, status: int, detail: str) -> Response:
    response = page(request, "refusal.html", status, title=HTTPStatus(status).phrase, detail=detail)
    response.headers.update(_HEADERS | ({"Retry-After": "2"} if status == 503 else {}))
    return response


async def read_form(request: Request, *, holds_document: bool = False) -> Form:
    body = await read_body(request)
    if len(body) > _MOST_FORM_BYTES and not holds_document:
        raise too_large(_MOST_FORM_BYTES)
    return await run_in_threadpool(_parse_form, body)


def _parse_form(body: bytes) -> Form:
    try:
        return Form(parse_qsl(body.decode(errors="replace"), max_num_fields=_MOST_FIELDS))
    except ValueError:
        raise TmgradeError(f"A form has at most {_MOST_FIELDS} fields.", code="unreadable-body") from None


def _refused(request: Request, error: TmgradeError) -> Response:
    if not isinstance(error, UnauthorizedError):
        return refusal_page(request, error.status, error.detail)
    here = "?".join(filter(None, [path_within(request), str(request.query_params)]))
    unsent = "true" if request.method == "POST" else None
    return see_other(url("/sign-in", next=None if here == "/" else here, unsent=unsent))


def _bad_address(request: Request, error: RequestValidationError) -> Response:
    first = error.errors()[0]
    if first["loc"][0] == "path":
        return refusal_page(request, 404, "There is no page at this address.")
    return refusal_page(request, 422, f"{first['loc'][-1]}: {snippet(first['msg'], 200)}.")
