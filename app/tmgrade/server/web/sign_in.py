"""Signing in: a token, pasted once and kept in a cookie that the guard reads."""

import re
from typing import Any

from fastapi import Request, Response

from tmgrade.core.errors import UnauthorizedError
from tmgrade.server.api.guard import SESSION_COOKIE
from tmgrade.server.api.routing import PUBLIC, service_of
from tmgrade.server.service import access
from tmgrade.server.web.mount import prefix_of
from tmgrade.server.web.pages import page, page_router, read_form, see_other

router = page_router()

# A browser reads `//host`, `/\host` and `/<tab>/host` as another site.
_OWN_ADDRESS = re.compile(r"/(?!/)[^\\\x00-\x20\x7f]{0,2000}")


@router.get("/sign-in", openapi_extra=PUBLIC)
async def sign_in_form(request: Request, next: str = "/") -> Response:
    if await access.is_open(service_of(request)):
        return see_other(_own(next))
    return page(request, "sign_in.html", next=_own(next), fault=None)


@router.post("/sign-in", openapi_extra=PUBLIC)
async def sign_in(request: Request) -> Response:
    form = await read_form(request)
    secret, destination = form.get("token", "").strip(), _own(form.get("next", "/"))
    try:
        caller = await access.identify(service_of(request), secret)
    except UnauthorizedError as error:
        request.state.refusal = error
        response = page(
            request, "sign_in.html", 401, next=destination, fault="That token is unknown or revoked."
        )
        response.headers["WWW-Authenticate"] = "Bearer"
        return response
    if not caller.may("read", "review"):
        fault = "That token is for a program. The pages need the scope read or review."
        return page(request, "sign_in.html", 403, next=destination, fault=fault)
    response = see_other(destination)
    if caller is not access.LOCAL:
        response.set_cookie(SESSION_COOKIE, secret, **_cookie_terms(request))
    return response


@router.post("/sign-out", openapi_extra=PUBLIC)
async def sign_out(request: Request) -> Response:
    response = see_other("/sign-in")
    response.delete_cookie(SESSION_COOKIE, **_cookie_terms(request))
    return response


def _own(address: str) -> str:
    return address if _OWN_ADDRESS.fullmatch(address) else "/"


def _cookie_terms(request: Request) -> dict[str, Any]:
    return {
        "path": prefix_of(request) or "/",
        "httponly": True,
        "samesite": "lax",
        "secure": _is_https(request),
    }


def _is_https(request: Request) -> bool:
    # Behind a proxy that ends TLS, only the browser's Origin still says so.
    return request.url.scheme == "https" or request.headers.get("origin", "").startswith("https://")
