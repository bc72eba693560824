"""The page on which a reviewer adds, corrects and removes threats that a prediction missed."""

from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import ValidationError

from tmgrade.core.errors import ConflictError, TmgradeError
from tmgrade.core.text.phrasing import quote
from tmgrade.core.vocabulary import THREAT_SEVERITIES
from tmgrade.reports.judges import LONGEST_REASON, LONGEST_TITLE, MissedThreat, MissedThreatInput
from tmgrade.server.api.routing import PredictionId, caller_of, needs, service_of
from tmgrade.server.service import missed_threats, reviewing
from tmgrade.server.web.drafts import digest, draft_attributes, draft_key
from tmgrade.server.web.pages import Form, is_from_script, page, page_router, read_form, see_other
from tmgrade.server.web.reviewers import ask_who, reviewer_of
from tmgrade.server.web.sending import go_on
from tmgrade.server.web.wording import url

router = page_router()

_PATH = "/review/predictions/{id}/missed-threats"
_REVIEW = needs("review")
_FIELDS = tuple(MissedThreatInput.model_fields)


@router.get(_PATH, openapi_extra=_REVIEW)
def missed_threat_form(request: Request, id: PredictionId, threat: int | None = None) -> Response:
    """An empty form, or the one that corrects the reviewer's `threat`."""
    if not (reviewer := reviewer_of(request)):
        return ask_who(request)
    return _show(request, id, reviewer, threat)


@router.post(_PATH, openapi_extra=_REVIEW)
async def save_missed_threat(request: Request, id: PredictionId, threat: int | None = None) -> Response:
    if not (reviewer := reviewer_of(request)):
        return ask_who(request, status=422)
    return await run_in_threadpool(_save, request, id, reviewer, threat, await read_form(request))


@router.post(_PATH + "/remove", openapi_extra=_REVIEW)
def remove_missed_threat(request: Request, id: PredictionId, threat: int) -> Response:
    if not (reviewer := reviewer_of(request)):
        return ask_who(request, status=422)
    missed_threats.remove(service_of(request), caller_of(request), id, reviewer, threat)
    return see_other(_address(id, reviewer))


def version(threat: MissedThreat | Form) -> str:
    """Equal for a stored threat and a form that say the same."""
    return digest(_fields(_as_form(threat) if isinstance(threat, MissedThreat) else threat))


def _as_form(threat: MissedThreat) -> Form:
    return Form([(name, text) for name in _FIELDS if (text := getattr(threat, name))])


def _fields(form: Form) -> dict[str, str]:
    # A browser counts a line break as one character, and sends it as two.
    return {name: form[name].replace("\r\n", "\n").strip() for name in _FIELDS if form.get(name, "").strip()}


def _save(request: Request, id: str, reviewer: str, threat_id: int | None, sent: Form) -> Response:
    by = (service_of(request), caller_of(request), id, reviewer)
    own = missed_threats.by_reviewer(*by)
    # One that another tab has removed is added again, so that the words typed here are kept.
    standing = next((each for each in own if (each.prediction_id, each.id) == (id, threat_id)), None)
    try:
        given = _read(sent)
        if standing and standing.id:
            _check_seen(standing, sent)
            missed_threats.correct(*by, standing.id, given)
        else:
            missed_threats.add(*by, given)
    except TmgradeError as error:
        if is_from_script(request):
            raise
        return _show(request, id, reviewer, threat_id, sent, error)
    return go_on(request, _address(id, reviewer))


def _read(sent: Form) -> MissedThreatInput:
    try:
        return MissedThreatInput.model_validate(_fields(sent))
    except ValidationError as error:
        raise TmgradeError("The {loc[0]}: {msg}.".format_map(error.errors()[0])) from None


def _check_seen(standing: MissedThreat, sent: Form) -> None:
    if (stored := version(standing)) not in (sent.get("seen", stored), version(sent)):
        said = "; ".join(f"{name}: {quote(text)}" for name, text in _as_form(standing).items())
        detail = f"You have corrected this elsewhere since this page was opened. That answer is: {said}."
        raise ConflictError(detail, code="answered-elsewhere", seen=stored)


def _address(id: str, reviewer: str, threat_id: int | None = None) -> str:
    return url(_PATH.format(id=id), reviewer=reviewer, threat=threat_id)


def _show(
    request: Request,
    id: str,
    reviewer: str,
    threat_id: int | None,
    sent: Form | None = None,
    fault: TmgradeError | None = None,
) -> Response:
    service = service_of(request)
    system, here = reviewing.system(service, id), _address(id, reviewer, threat_id)
    added = missed_threats.by_reviewer(service, caller_of(request), id, reviewer)
    standing = next((each for each in added if (each.prediction_id, each.id) == (id, threat_id)), None)
    part, what = (
        (f"missed-{threat_id}", "a correction of a missed threat")
        if threat_id
        else ("missed", "a missed threat")
    )
    return page(
        request,
        "missed_threats.html",
        fault.status if fault else 200,
        id=id,
        reviewer=reviewer,
        system=system,
        here=here,
        address=_address,
        draft=draft_attributes(request, draft_key(id, part, reviewer), system, what, here),
        added=added,
        standing=standing,
        is_removed=bool(threat_id and not standing),
        seen=version(standing) if standing else "",
        severities=THREAT_SEVERITIES,
        longest={"title": LONGEST_TITLE, "description": LONGEST_REASON},
        values=sent or (_as_form(standing) if standing else Form()),
        fault=fault and fault.detail,
    )
