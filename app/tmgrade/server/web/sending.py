"""The reply to a form that `sending.js` may have sent."""

from fastapi import Request, Response
from fastapi.responses import JSONResponse

from tmgrade.server.web.mount import prefix_of
from tmgrade.server.web.pages import is_from_script, see_other


def go_on(request: Request, address: str) -> Response:
    """The answer is stored, and the next page is at `address`."""
    if is_from_script(request):
        return JSONResponse({"next": prefix_of(request) + address})
    return see_other(address)
