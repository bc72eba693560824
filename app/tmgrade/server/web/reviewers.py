"""Who is answering on a page."""

from fastapi import Request, Response

from tmgrade.review.model import reviewer_fault
from tmgrade.server.api.routing import caller_of
from tmgrade.server.web.pages import page


def reviewer_of(request: Request) -> str | None:
    """Whoever the address names, else the token's reviewer. A review token can name only its own."""
    caller = caller_of(request)
    named = request.query_params.get("reviewer") or caller.reviewer_id or ""
    if reviewer_fault(named):
        return None
    caller.require_reviewer(named)
    return named.strip()


def ask_who(request: Request, status: int = 200) -> Response:
    typed = request.query_params.get("reviewer", "")
    fault = reviewer_fault(typed) if typed else None
    return page(request, "review_who.html", 422 if fault else status, typed=typed, fault=fault)
