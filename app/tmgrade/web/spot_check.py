"""The page that asks a person, cell by cell, whether any threat states a known one.

It shows no verdict but the person's own, and the threats in the order written.
"""

from typing import Annotated

from fastapi import Query, Request, Response
from fastapi.concurrency import run_in_threadpool

from tmgrade.api.routing import RunName, caller_of, needs, service_of
from tmgrade.errors import ConflictError, TmgradeError
from tmgrade.judges.verdicts import pinned_threats
from tmgrade.reports.judges import Verdict, VerdictsInput
from tmgrade.service import predictions, spot_checks, verdicts
from tmgrade.web.pages import page, page_router, read_form
from tmgrade.web.reviewers import ask_who, reviewer_of
from tmgrade.web.sending import go_on
from tmgrade.web.wording import url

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
) -> Response:
    """Question `n`; by default, and after the last, the first that nobody has answered."""
    if not (reviewer := reviewer_of(request)):
        return ask_who(request)
    service = service_of(request)
    check = spot_checks.spot_check(service, run, size)
    if n is None or n > len(check.items):
        n = next((place for place, item in enumerate(check.items, 1) if not item.answered), None)
    shown = {"run": run, "reviewer": reviewer, "check": check, "size": size, "n": n}
    if n is None:
        more = min(check.cells, spot_checks.LARGEST, size + spot_checks.SITTING)
        return page(request, "spot_check_done.html", 200, more=more, **shown)

    item = check.items[n - 1]
    pinned = pinned_threats(predictions.gold(service, item.prediction_id))
    own = verdicts.of_prediction(service, caller_of(request), item.prediction_id, reviewer).judges
    given = (it for each in own if each.kind == "person" for it in each.verdicts)
    return page(
        request,
        "spot_check.html",
        200,
        item=item,
        system_name=pinned.system_name,
        known=next(each for each in pinned.items if each.id == item.known_id),
        threats=predictions.threats(service, item.prediction_id).items,
        own=next((each for each in given if each.known_id == item.known_id), None),
        **shown,
    )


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
    sent = await read_form(request)
    if "none" not in sent and "threat_id" not in sent:
        raise TmgradeError("Choose the threat that states it, or None of these.")
    prediction_id, wording = sent.get("prediction_id", ""), sent.get("wording", "")
    service, caller = service_of(request), caller_of(request)
    gold = await run_in_threadpool(predictions.gold, service, prediction_id)
    # By its wording, since a form does not carry every character that an id may have.
    known = next((each for each in pinned_threats(gold).items if each.wording == wording), None)
    if known is None:
        raise ConflictError("The known threat has been reworded. Reload the page.", code="wording-differs")
    verdict = Verdict(
        known_id=known.id, threat_id=None if "none" in sent else sent["threat_id"], wording=wording
    )
    given = VerdictsInput(kind="person", verdicts=[verdict])
    await run_in_threadpool(verdicts.record, service, caller, prediction_id, reviewer, given)
    return go_on(request, url(f"/runs/{run}/spot-check", reviewer=reviewer, n=n + 1, size=size))
