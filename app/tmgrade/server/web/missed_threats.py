"""The page on which a reviewer adds a threat that a prediction missed."""

from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import ValidationError

from tmgrade.core.errors import TmgradeError
from tmgrade.core.vocabulary import THREAT_SEVERITIES
from tmgrade.reports.judges import LONGEST_REASON, LONGEST_TITLE, MissedThreatInput
from tmgrade.server.api.routing import PredictionId, caller_of, needs, service_of
from tmgrade.server.service import missed_threats, reviewing
from tmgrade.server.web.drafts import draft_attributes, draft_key
from tmgrade.server.web.pages import Form, is_from_script, page, page_router, read_form
from tmgrade.server.web.reviewers import ask_who, reviewer_of
from tmgrade.server.web.sending import go_on
from tmgrade.server.web.wording import url

router = page_router()

_PATH = "/review/predictions/{id}/missed-threats"
_REVIEW = needs("review")


@router.get(_PATH, openapi_extra=_REVIEW)
def missed_threat_form(request: Request, id: PredictionId) -> Response:
    if not (reviewer := reviewer_of(request)):
        return ask_who(request)
    return _show(request, id, reviewer, Form())


@router.post(_PATH, openapi_extra=_REVIEW)
async def add_missed_threat(request: Request, id: PredictionId) -> Response:
    if not (reviewer := reviewer_of(request)):
        return ask_who(request, status=422)
    return await run_in_threadpool(_add, request, id, reviewer, await read_form(request))


def _add(request: Request, id: str, reviewer: str, sent: Form) -> Response:
    # A browser counts a line break as one character, and sends it as two.
    fields = {
        name: sent[name].replace("\r\n", "\n") for name in MissedThreatInput.model_fields if name in sent
    }
    try:
        threat = MissedThreatInput.model_validate(fields)
    except ValidationError as error:
        fault = "The {loc[0]}: {msg}.".format_map(error.errors()[0])
        if is_from_script(request):
            raise TmgradeError(fault) from None
        return _show(request, id, reviewer, sent, fault)
    missed_threats.add(service_of(request), caller_of(request), id, reviewer, threat)
    return go_on(request, url(_PATH.format(id=id), reviewer=reviewer))


def _show(request: Request, id: str, reviewer: str, values: Form, fault: str = "") -> Response:
    service = service_of(request)
    system, here = reviewing.system(service, id), url(_PATH.format(id=id), reviewer=reviewer)
    return page(
        request,
        "missed_threats.html",
        422 if fault else 200,
        id=id,
        reviewer=reviewer,
        system=system,
        here=here,
        draft=draft_attributes(request, draft_key(id, "missed", reviewer), system, "a missed threat", here),
        added=missed_threats.by_reviewer(service, caller_of(request), id, reviewer),
        severities=THREAT_SEVERITIES,
        longest={"title": LONGEST_TITLE, "description": LONGEST_REASON},
        values=values,
        fault=fault,
    )
