"""Predictions as a judge needs them, from a server, a run folder or memory."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from tmgrade.client import Client
from tmgrade.core.limits import DEFAULT_LIMITS
from tmgrade.gold import Gold
from tmgrade.grading.threats import read_threats
from tmgrade.reports.judges import JudgeVerdicts, PinnedThreats, Standing, UnjudgedPrediction, Verdict
from tmgrade.reports.resources import PredictionSummary, ThreatList
from tmgrade.review.model import reviewer_key
from tmgrade.runs.folder import GradedRun, read_prediction
from tmgrade.runs.plan import Slot
from tmgrade.runs.verdicts.checking import pinned_threats

_Stored = PredictionSummary | UnjudgedPrediction


class JudgeTarget(NamedTuple):
    """One prediction, what the judge has said of it so far, and how to store more."""

    label: str
    pinned: PinnedThreats
    threats: ThreatList
    given: JudgeVerdicts
    store: Callable[[list[Verdict], list[Standing]], object]


def unstored_target(label: str, gold: Gold, threats: ThreatList, judge: str) -> JudgeTarget:
    """A prediction to judge in memory. The answers are kept only in its `given`."""
    return JudgeTarget(label, pinned_threats(gold), threats, _given_by(judge, []), lambda *_: None)


def server_targets(client: Client, run: str, judge: str) -> Iterator[JudgeTarget]:
    client.runs_to_judge(judge)  # refuses a token that could not store the answers, before they are paid for
    graded = [each for each in client.predictions(run, current=True) if each.status == "graded"]
    return (server_target(client, each, judge) for each in sorted(graded, key=_slot))


def server_target(client: Client, prediction: _Stored, judge: str) -> JudgeTarget:
    id = prediction.id
    return JudgeTarget(
        str(_slot(prediction)),
        client.pinned_threats(id),
        client.threats(id),
        _given_by(judge, client.verdicts(id, judge).judges),
        lambda verdicts, threats: client.put_verdicts(id, judge, verdicts, threats=threats),
    )


def folder_targets(run: GradedRun, judge: str) -> Iterator[JudgeTarget]:
    return (_folder_target(run, slot, judge) for slot, it in run.reports.items() if it.status == "graded")


def _folder_target(run: GradedRun, slot: Slot, judge: str) -> JudgeTarget:
    return JudgeTarget(
        str(slot),
        pinned_threats(run.plan.gold[slot.system_id]),
        read_threats(
            read_prediction(run.folder.files[slot]), None, run.plan.rubric, DEFAULT_LIMITS, run.plan.fields
        ),
        _given_by(judge, run.verdicts.read(slot)),
        lambda verdicts, threats: run.verdicts.merge(slot, judge, "model", verdicts, threats),
    )


def _slot(prediction: _Stored) -> Slot:
    return Slot(prediction.system_id, prediction.format, prediction.trial)


def _given_by(judge: str, judges: Sequence[JudgeVerdicts]) -> JudgeVerdicts:
    own = (each for each in judges if reviewer_key(each.judge) == reviewer_key(judge))
    return next(own, JudgeVerdicts(judge=judge, kind="model"))
