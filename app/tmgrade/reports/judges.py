"""Judges' verdicts on known threats, and what reports say about each judge."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from tmgrade.core.vocabulary import Format, ThreatSeverity
from tmgrade.reports.base import Figure, Model, Number
from tmgrade.reports.inputs import Input

JudgeKind = Literal["model", "person"]
# The built-in judge, whose name no other may take.
MATCHER = "matcher"
LONGEST_REASON = 4000
LONGEST_TITLE = 200

_MOST_VERDICTS = 10_000
_CURRENT = "False once its slot has a newer revision. The run then leaves its verdicts uncounted."


def recall_name(judge: str) -> str:
    """What gates, comparisons and the list of runs call a judge's threat recall."""
    return f"threat_recall@{judge}"


class Verdict(Input):
    """Whether a prediction states one known threat."""

    known_id: str
    threat_id: str | None = Field(description="The threat that states it; null if none does.")
    reason: str = Field(default="", max_length=LONGEST_REASON)
    model: str | None = Field(default=None, max_length=200)
    prompt_version: str | None = Field(default=None, max_length=200)
    wording: str | None = Field(
        default=None,
        description="The known threat's `wording` as the judge read it. By default, the run's present one.",
    )


class VerdictsInput(Input):
    kind: JudgeKind
    verdicts: list[Verdict] = Field(min_length=1, max_length=_MOST_VERDICTS)


class JudgeVerdicts(Model):
    """One judge's standing verdicts on one prediction, in the order of the known threats."""

    judge: str
    kind: JudgeKind
    verdicts: list[Verdict]


class PredictionVerdicts(Model):
    prediction_id: str
    current: bool = Field(description=_CURRENT)
    judges: list[JudgeVerdicts]


class VerdictReceipt(Model):
    run: str
    prediction_id: str
    judge: str = Field(description="The name as the run first had it.")
    current: bool = Field(description=_CURRENT)
    accepted: int
    warnings: list[str]


class PinnedThreat(Model):
    """A known threat as a run pins it."""

    id: str
    title: str
    description: str
    severity: ThreatSeverity | None
    on: list[str]
    stride: list[str]
    examples: list[str]
    wording: str = Field(description="A hash of its id, title and description, to which verdicts belong.")


class PinnedThreats(Model):
    system_id: str
    system_name: str
    items: list[PinnedThreat]


class IntervalFigure(Figure):
    ci95: tuple[Number, Number] | None = None


class JudgeAgreement(Model):
    """With people, over the cells that both answered. A person is held against the other people."""

    cells: int
    accuracy: Number
    kappa: Number | None = Field(description="Cohen's. Null where both sides gave one answer throughout.")


class PredictionJudge(Model):
    kind: JudgeKind
    judged: int
    expected: int
    threat_recall: Figure


class RunJudge(Model):
    """A cell is one known threat in one graded slot."""

    kind: JudgeKind
    judged: int = Field(description="The cells that it has a verdict on.")
    expected: int
    threat_recall: IntervalFigure = Field(description="Null while a verdict is missing.")
    agreement: JudgeAgreement | None
    calibrated_recall: IntervalFigure = Field(
        description="What people would find in all of this run's cells, estimated from the spot check."
    )


class SpotCheckItem(Model):
    prediction_id: str
    known_id: str
    answered: bool = Field(description="Whether any person has given a verdict.")


class SpotCheck(Model):
    items: list[SpotCheckItem]
    cells: int = Field(description="How many the whole order has.")


class MissedThreatInput(Input):
    """A threat that a reviewer sees in the system, and the prediction does not state."""

    description: Annotated[
        str, StringConstraints(strip_whitespace=True, min_length=1, max_length=LONGEST_REASON)
    ] = Field(description="The flaw, and how it is abused, with what harm.")
    title: Annotated[str, StringConstraints(strip_whitespace=True, max_length=LONGEST_TITLE)] = ""
    severity: ThreatSeverity | None = None


class MissedThreat(Model):
    prediction_id: str
    system_id: str
    format: Format
    trial: int
    reviewer_id: str
    description: str
    title: str
    severity: ThreatSeverity | None
    created_at: datetime
