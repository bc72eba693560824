"""Signing in: a token, pasted once and kept in a cookie that the guard reads."""

import re
from typing import Any

from fastapi import Request, Response

from tmgrade.core.errors import UnauthorizedError
from tmgrade.server.api.guard import SESSION_COOKIE
from tmgrade.server.api.routing import PUBLIC, service_of
from tmgrade.server.service import access
from tmgrade.server.web.mount import path_within, prefix_of
from tmgrade.server.web.pages import page, page_router, read_form, see_other
from tmgrade.server.web.wording import url

router = page_router()

# A browser reads `//host`, `/\host` and `/<tab>/host` as another site.
_OWN_ADDRESS = re.compile(r"/(?!/)[^\\\x00-\x20\x7f]{0,2000}")
_UNSENT = "You were signed out, so nothing that you sent was stored. Sign in, then send it again."


def followed_link(request: Request) -> Response | None:
    """For a signed-out browser that opens an address of the API, such as a download: the way to sign in.

    It then goes back to the page that has the link, since a download would leave it on the form.
    """
    # Only a browser that is opening an address asks for XHTML.
    if "application/xhtml+xml" not in request.headers.get("accept", "") or "authorization" in request.headers:
        return None
    site = f"://{request.headers.get('host')}{prefix_of(request)}/"
    _, is_ours, page_with_link = request.headers.get("referer", "").partition(site)
    here = "?".join(filter(None, [path_within(request), str(request.query_params)]))
    return see_other(url("/sign-in", next=f"/{page_with_link}" if is_ours else here))


@router.get("/sign-in", openapi_extra=PUBLIC)
async def sign_in_form(request: Request, next: str = "/", unsent: bool = False) -> Response:
    """`unsent` says that the visitor was sent here in the middle of posting a form or a file."""
    if await access.is_open(service_of(request)):
        return see_other(_own(next))
    return page(request, "sign_in.html", next=_own(next), fault=_UNSENT if unsent else None)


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
