"""Deciding whether a request may go on, before its body is read."""

from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from urllib.parse import urlsplit

from fastapi import Request

from tmgrade.core.errors import ForbiddenError, UnavailableError
from tmgrade.server.service import Service, access
from tmgrade.server.settings import is_loopback

SESSION_COOKIE = "tmgrade_token"


async def admit(request: Request, service: Service, scopes: Sequence[str]) -> None:
    """Refuse the request, or note its caller. With no `scopes` the route is public."""
    if (
        request.method not in ("GET", "HEAD")
        and _is_cross_site(request)
        and not _is_invited(request, service)
    ):
        raise ForbiddenError("A page of another site may not write to this service.", code="cross-site-write")
    if not _is_local_name(request.headers.get("host", "localhost")):
        # Stops a page whose own name was pointed at 127.0.0.1. Health checks must outlast the database.
        with suppress(*() if scopes else (UnavailableError,)):
            if await access.is_open(service):
                raise ForbiddenError(
                    "An open service answers only to localhost. Create a token to serve other names.",
                    code="foreign-host",
                )
    if scopes:
        request.state.caller = await access.identify(service, _secret(request))
        request.state.caller.require(*scopes)


def _secret(request: Request) -> str | None:
    scheme, _, secret = request.headers.get("authorization", "").partition(" ")
    return secret.strip() if scheme.lower() == "bearer" else request.cookies.get(SESSION_COOKIE)


def _is_cross_site(request: Request) -> bool:
    # Browsers set these, and pages cannot. Other clients send neither.
    if site := request.headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    origin = request.headers.get("origin")
    return (
        origin is not None and origin.partition("://")[2].lower() != request.headers.get("host", "").lower()
    )


def _is_invited(request: Request, service: Service) -> bool:
    """Whether a request is from an allowed CORS origin, and has no signed-in user's cookie."""
    allowed = request.headers.get("origin") in service.settings.allowed_origins
    return allowed and SESSION_COOKIE not in request.cookies


@lru_cache(maxsize=64)
def _is_local_name(host: str) -> bool:
    try:
        return is_loopback(urlsplit(f"//{host}").hostname or "")
    except ValueError:
        return False
