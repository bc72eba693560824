"""Holding a browser's draft against what is stored. A save may have arrived though its reply never did."""

import re
from typing import NamedTuple

from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse

from tmgrade.core.errors import TmgradeError
from tmgrade.server.api.routing import caller_of, needs, service_of
from tmgrade.server.service import missed_threats, reviewing, spot_checks
from tmgrade.server.web import missed_threats as missed_form
from tmgrade.server.web import review_forms, spot_check
from tmgrade.server.web.pages import Form, page_router, read_form
from tmgrade.server.web.review_steps import Steps

router = page_router()

# As `draft_key` writes it.
_KEY = re.compile(r"tmgrade draft (\S+) (\S+) (.+)")


class DraftCheck(NamedTuple):
    """`seen` is the stored answer's version, if the draft's writer has seen or sent all of that answer."""

    is_stored: bool = False
    seen: str | None = None


@router.post("/review/drafts", openapi_extra=needs("review"))
async def check_draft(request: Request) -> Response:
    """Takes a form's fields and its draft's `key`, and stores nothing."""
    draft = await read_form(request)
    try:
        check = await run_in_threadpool(_check, request, draft)
    except TmgradeError as error:
        if error.status >= 500:
            raise
        check = DraftCheck()  # it is unfinished, another reviewer's, or about something that has gone
    return JSONResponse(check._asdict())


def _check(request: Request, draft: Form) -> DraftCheck:
    if not (key := _KEY.fullmatch(draft.get("key", ""))):
        return DraftCheck()
    id, part, reviewer = key.groups()
    caller_of(request).require_reviewer(reviewer)
    by = (service_of(request), caller_of(request), id, reviewer)
    if re.fullmatch("[1-9][0-9]{0,8}", part):
        steps = Steps(reviewing.task(*by))
        standing = review_forms.form_of(steps, min(int(part), steps.last)).standing()
        stored = review_forms.version(standing)
        seen = None if review_forms.is_unseen(standing, draft) else stored
        return DraftCheck(stored == review_forms.version(draft), seen)
    if part.startswith("known-"):
        given = spot_check.verdict_in(request, id, draft)
        sent, own = spot_checks.version(given), spot_check.own_verdict(request, id, given.known_id, reviewer)
        is_stored = sent == spot_checks.version(own)
    else:
        sent = missed_form.version(draft)
        is_stored = sent in map(missed_form.version, missed_threats.by_reviewer(*by))
    return DraftCheck(is_stored, sent if is_stored else None)
