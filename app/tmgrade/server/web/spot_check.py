"""The page that asks a person, cell by cell, whether any threat states a known one.

It shows no verdict but the person's own, and the threats in the order written.
"""

from typing import Annotated

from fastapi import Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse

from tmgrade.core.errors import ConflictError, TmgradeError
from tmgrade.core.text.phrasing import quote
from tmgrade.reports.judges import Verdict
from tmgrade.runs.verdicts.checking import pinned_threats
from tmgrade.server.api.routing import RunName, caller_of, needs, service_of
from tmgrade.server.service import predictions, reviewing, spot_checks, verdicts
from tmgrade.server.service.spot_checks import OtherAnswerError
from tmgrade.server.web.drafts import draft_attributes, draft_key
from tmgrade.server.web.mount import prefix_of
from tmgrade.server.web.pages import Form, is_from_script, page, page_router, read_form
from tmgrade.server.web.reviewers import ask_who, reviewer_of
from tmgrade.server.web.sending import go_on
from tmgrade.server.web.spot_check_gaps import REPLACED, Notice, gap_notice, question_address

router = page_router()

_REVIEW = needs("review")
Size = Annotated[int, Query(ge=1, le=spot_checks.LARGEST)]


@router.get("/runs/{run}/spot-check", openapi_extra=_REVIEW)
def question(
    request: Request,
    run: RunName,
    reviewer: str | None = None,
    n: Annotated[int | None, Query(ge=1)] = None,
    size: Size = spot_checks.SITTING,
    showing: str | None = None,
    uncounted: bool = False,
) -> Response:
    """Question `n`; by default, and after the last, the first that nobody has answered.

    An open page's script asks here for news, with the prediction that it is `showing`.
    `uncounted` says that the answer before went to a replaced revision.
    """
    if not (reviewer := reviewer_of(request)):
        return ask_who(request)
    if showing and n and is_from_script(request):
        return _news(request, run, reviewer, n, size, showing)
    service = service_of(request)
    check, gap = spot_checks.with_gap(service, run, size)
    if n is None or n > len(check.items):
        n = next((place for place, item in enumerate(check.items, 1) if not item.answered), None)
    shown = {"run": run, "reviewer": reviewer, "check": check, "size": size, "n": n, "uncounted": uncounted}
    shown |= {"gap": gap, "notice": gap_notice(gap, run, reviewer, size, n or 0)}
    if n is None:
        more = min(check.cells, spot_checks.LARGEST, size + spot_checks.SITTING)
        return page(request, "spot_check_done.html", 200, more=more, **shown)

    item = check.items[n - 1]
    system = reviewing.system(service, item.prediction_id)
    known = next(each for each in pinned_threats(system.gold).items if each.id == item.known_id)
    own = own_verdict(request, item.prediction_id, item.known_id, reviewer)
    key = draft_key(item.prediction_id, f"known-{known.wording}", reviewer)
    here = question_address(run, reviewer, n, size)
    return page(
        request,
        "spot_check.html",
        200,
        here=here,
        item=item,
        system=system,
        known=known,
        threats=predictions.threats(service, item.prediction_id).items,
        own=own,
        seen=spot_checks.version(own),
        draft=draft_attributes(request, key, system, f"spot check, question {n}", here),
        **shown,
    )


def _news(request: Request, run: str, reviewer: str, n: int, size: int, showing: str) -> Response:
    service = service_of(request)
    if not predictions.is_current(service, showing):
        notice: Notice | None = Notice(REPLACED, question_address(run, reviewer, None, size))
    else:
        gap = spot_checks.with_gap(service, run, 0)[1]
        notice = gap_notice(gap, run, reviewer, size, n) if gap and gap.n < n else None
    successor = notice and prefix_of(request) + notice.address
    return JSONResponse({"notice": notice and notice.text, "successor": successor})


@router.post("/runs/{run}/spot-check", openapi_extra=_REVIEW)
async def answer(
    request: Request,
    run: RunName,
    reviewer: str | None = None,
    n: Annotated[int, Query(ge=1)] = 1,
    size: Size = spot_checks.SITTING,
) -> Response:
    """The form names its own cell, so the answer goes to the question that was on the screen."""
    if not (reviewer := reviewer_of(request)):
        return ask_who(request, status=422)
    return await run_in_threadpool(_answer, request, run, reviewer, n, size, await read_form(request))


def _answer(request: Request, run: str, reviewer: str, n: int, size: int, sent: Form) -> Response:
    service, prediction_id = service_of(request), sent.get("prediction_id", "")
    verdict = verdict_in(request, prediction_id, sent)
    try:
        stored = spot_checks.answer(
            service, caller_of(request), prediction_id, reviewer, verdict, sent.get("seen")
        )
    except OtherAnswerError as error:
        detail = f"{error.detail} That answer is: {_in_words(request, prediction_id, error.standing)}."
        raise ConflictError(detail, code=error.code, seen=spot_checks.version(error.standing)) from None
    gap = spot_checks.with_gap(service, run, 0)[1]
    following = gap.n if gap and gap.n <= size else size + 1
    # Whoever is going through answered questions goes on through them, but never past a gap.
    if stored.is_counted and not stored.is_first:
        following = min(following, n + 1)
    uncounted = None if stored.is_counted else "true"
    return go_on(request, question_address(run, reviewer, following, size, uncounted=uncounted))


def own_verdict(request: Request, prediction_id: str, known_id: str, reviewer: str) -> Verdict | None:
    judges = verdicts.of_prediction(service_of(request), caller_of(request), prediction_id, reviewer).judges
    return next(iter(spot_checks.answers_to(known_id, judges).values()), None)


def verdict_in(request: Request, prediction_id: str, sent: Form) -> Verdict:
    """The verdict that a form gives."""
    threat_id = _chosen(sent)
    # By its wording, since a form does not carry every character that an id may have.
    pinned = pinned_threats(predictions.gold(service_of(request), prediction_id)).items
    known = next((each for each in pinned if each.wording == sent.get("wording")), None)
    if known is None:
        raise ConflictError("The known threat has been reworded. Reload the page.", code="wording-differs")
    return Verdict(known_id=known.id, threat_id=threat_id, wording=known.wording)


def _chosen(sent: Form) -> str | None:
    """The page sends `answer`, as `none` or `threat:ID`. The fields `none` and `threat_id` say the same."""
    given = sent.get("answer", "")
    if given == "none" or "none" in sent:
        return None
    if threat_id := given.removeprefix("threat:") or sent.get("threat_id"):
        return threat_id
    raise TmgradeError("Choose the threat that states it, or None does.")


def _in_words(request: Request, prediction_id: str, verdict: Verdict) -> str:
    """By the number that the page gives a threat."""
    threats = predictions.threats(service_of(request), prediction_id).items
    for place, threat in enumerate(threats, 1):
        if threat.id == verdict.threat_id:
            return f"threat {place}, {quote(threat.title or threat.text)}"
    return quote(verdict.threat_id) if verdict.threat_id else "none does"
