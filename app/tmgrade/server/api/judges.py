"""Routes for judges: what they read, their verdicts, the spot check, and threats that a model missed."""

from typing import Annotated

from fastapi import Path, Query, Request

from tmgrade.reports.judges import (
    MissedThreat,
    MissedThreatInput,
    PinnedThreats,
    PredictionVerdicts,
    RunToJudge,
    SpotCheck,
    UnjudgedPrediction,
    VerdictReceipt,
    VerdictsInput,
)
from tmgrade.reports.resources import Page
from tmgrade.runs.verdicts.checking import pinned_threats
from tmgrade.server.api.routing import PredictionId, RunName, caller_of, make_router, needs, service_of
from tmgrade.server.service import backlog, missed_threats, predictions, spot_checks, verdicts

router = make_router("judges")

JUDGING = needs("read", "review", "judge")
Judge = Annotated[str, Path(examples=["my-llm"])]
Reviewer = Annotated[str, Path(examples=["ann"])]
_MISSED = "/v1/predictions/{id}/reviews/{reviewer_id}/missed-threats"
JudgeQuery = Annotated[str, Query(examples=["my-llm"])]


@router.get("/v1/predictions/{id}/known-threats", openapi_extra=JUDGING)
def prediction_known_threats(request: Request, id: PredictionId) -> PinnedThreats:
    """The task, known and ruled-out threats that the prediction is judged on: its run's, not today's."""
    return pinned_threats(predictions.gold(service_of(request), id))


@router.put("/v1/predictions/{id}/verdicts/{judge:path}", openapi_extra=needs("judge", "review"))
def put_verdicts(request: Request, id: PredictionId, judge: Judge, given: VerdictsInput) -> VerdictReceipt:
    """Store verdicts and standings, all or none. Each replaces the judge's last answer to its question.

    A `judge` token writes a model's, and a `review` token a person's under its own reviewer id.
    """
    return verdicts.record(service_of(request), caller_of(request), id, judge, given)


@router.get("/v1/predictions/{id}/verdicts", openapi_extra=JUDGING)
def prediction_verdicts(request: Request, id: PredictionId) -> PredictionVerdicts:
    """What each judge says. A `judge` token sees only models', and a `review` token its own."""
    return verdicts.of_prediction(service_of(request), caller_of(request), id)


@router.get("/v1/predictions/{id}/verdicts/{judge:path}", openapi_extra=JUDGING)
def judge_verdicts(request: Request, id: PredictionId, judge: Judge) -> PredictionVerdicts:
    """One judge's verdicts on a prediction."""
    return verdicts.of_prediction(service_of(request), caller_of(request), id, judge)


@router.get("/v1/runs-to-judge", openapi_extra=needs("judge"))
def runs_to_judge(request: Request, judge: JudgeQuery) -> Page[RunToJudge]:
    """The runs that name this judge, oldest first. Poll it, and look again at a run whose `tag` changes."""
    return Page(items=backlog.runs_naming(service_of(request), caller_of(request), judge), next_cursor=None)


@router.get("/v1/runs/{run}/unjudged", openapi_extra=needs("judge"))
def unjudged_predictions(request: Request, run: RunName, judge: JudgeQuery) -> Page[UnjudgedPrediction]:
    """The current, readable predictions on which this judge lacks a verdict or a standing."""
    return Page(items=backlog.unjudged(service_of(request), caller_of(request), run, judge), next_cursor=None)


@router.get("/v1/runs/{run}/spot-check", openapi_extra=needs("read", "review"))
def spot_check(
    request: Request,
    run: RunName,
    size: Annotated[int, Query(ge=1, le=spot_checks.LARGEST)] = spot_checks.SITTING,
) -> SpotCheck:
    """Cells for a person to judge, in a random order that is fixed for the run. Answer from the start."""
    return spot_checks.spot_check(service_of(request), run, size)


@router.post(_MISSED, openapi_extra=needs("review"))
def add_missed_threat(
    request: Request, id: PredictionId, reviewer_id: Reviewer, threat: MissedThreatInput
) -> MissedThreat:
    """Note a threat that the prediction missed. The same description again replaces it."""
    return missed_threats.add(service_of(request), caller_of(request), id, reviewer_id, threat)


@router.put(_MISSED + "/{missed_id}", openapi_extra=needs("review"))
def correct_missed_threat(
    request: Request, id: PredictionId, reviewer_id: Reviewer, missed_id: int, threat: MissedThreatInput
) -> MissedThreat:
    """Replace the description, title and severity of a threat that this reviewer added."""
    return missed_threats.correct(service_of(request), caller_of(request), id, reviewer_id, missed_id, threat)


@router.delete(_MISSED + "/{missed_id}", status_code=204, openapi_extra=needs("review"))
def remove_missed_threat(request: Request, id: PredictionId, reviewer_id: Reviewer, missed_id: int) -> None:
    """Remove a threat that this reviewer added."""
    missed_threats.remove(service_of(request), caller_of(request), id, reviewer_id, missed_id)


@router.get("/v1/runs/{run}/missed-threats", openapi_extra=needs("read"))
def list_missed_threats(request: Request, run: RunName) -> Page[MissedThreat]:
    """The threats that reviewers added, oldest first."""
    return Page(items=missed_threats.of_run(service_of(request), run), next_cursor=None)
