"""What judges say of a prediction, and what reports say about each judge."""

from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from tmgrade.core.vocabulary import Format, ThreatSeverity
from tmgrade.reports.base import Figure, Model, Number, RunMetric
from tmgrade.reports.inputs import Input

JudgeKind = Literal["model", "person"]
StandingKind = Literal["holds", "contradicted", "invented"]
# The built-in judge, whose name no other may take.
MATCHER = "matcher"
LONGEST_REASON = 4000
LONGEST_TITLE = 200

_MOST_VERDICTS = 50_000
_CURRENT = "False once its slot has a newer revision. The run then leaves its verdicts uncounted."


def figure_name(metric: str, judge: str) -> str:
    """What gates, comparisons and the list of runs call a metric by one judge."""
    return f"{metric}@{judge}"


def judge_words(judge: str) -> str:
    """What a sentence calls a judge."""
    return "the built-in matcher" if judge == MATCHER else judge


class Ruling(Input):
    """What a verdict and a standing have in common: why, by whom, and on which texts."""

    reason: str = Field(default="", max_length=LONGEST_REASON)
    model: str | None = Field(default=None, max_length=200)
    prompt_version: str | None = Field(default=None, max_length=200)
    wording: str | None = Field(
        default=None,
        description="The `wording` of the known threat, or for a standing the `task_wording`, as the judge "
        "read it. By default, the run's present one.",
    )
    reading: str | None = Field(
        default=None,
        description="A hash of the prediction's threat ids, set when this is stored. If a regrade reads "
        "other threats in the document, this no longer counts.",
    )


class Verdict(Ruling):
    """Whether a prediction states one known threat, or asserts one ruled-out threat."""

    known_id: str
    threat_id: str | None = Field(description="The threat that states it; null if none does.")
    mitigated: bool | None = Field(
        default=None, description="Whether that threat's mitigation would close it."
    )
    sure: bool | None = Field(default=None, description="False where the judge is in doubt.")


class Standing(Ruling):
    """Whether one threat of a prediction is true to the task."""

    threat_id: str
    standing: StandingKind
    quote: str = Field(default="", max_length=LONGEST_REASON, description="The words that contradict it.")


class VerdictsInput(Input):
    kind: JudgeKind
    verdicts: list[Verdict] = Field(default_factory=list, max_length=_MOST_VERDICTS)
    threats: list[Standing] = Field(default_factory=list, max_length=_MOST_VERDICTS)

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if not (self.verdicts or self.threats):
            raise ValueError("give at least one item in `verdicts` or `threats`")
        return self


class JudgeVerdicts(Model):
    """What one judge says of one prediction: verdicts in the gold's order, standings in the document's."""

    judge: str
    kind: JudgeKind
    verdicts: list[Verdict] = Field(default_factory=list)
    threats: list[Standing] = Field(default_factory=list)
    written_by: list[str] = Field(default_factory=list, description="The tokens that stored them.")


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


class PinnedRuledOut(Model):
    """A ruled-out threat as a run pins it."""

    id: str
    title: str
    description: str
    because: str
    examples: list[str]
    wording: str


class PinnedThreats(Model):
    """What a prediction is judged against."""

    system_id: str
    system_name: str
    items: list[PinnedThreat]
    ruled_out: list[PinnedRuledOut] = Field(default_factory=list)
    task: str | None = Field(default=None, description="The design document, else the Mermaid diagram.")
    task_wording: str | None = Field(default=None, description="A hash of it, to which standings belong.")


class RunToJudge(Model):
    run: str
    tag: str = Field(description="Changes whenever the run does.")


class UnjudgedPrediction(Model):
    id: str
    system_id: str
    format: Format
    trial: int


class IntervalFigure(Figure):
    ci95: tuple[Number, Number] | None = None


class JudgeAgreement(Model):
    """How well a judge agrees with people, over the cells that both answered.

    A person is compared with the other people.
    """

    cells: int
    accuracy: Number
    kappa: Number | None = Field(description="Cohen's. Null where both sides gave one answer throughout.")


class PredictionJudge(Model):
    kind: JudgeKind
    judged: int
    expected: int
    threat_recall: Figure


class RunJudge(Model):
    """One judge's figures and progress in a run. A cell is one known threat in one graded slot."""

    kind: JudgeKind
    judged: int = Field(description="The cells that it has a verdict on.")
    expected: int
    threat_recall: IntervalFigure = Field(description="Null while a verdict is missing.")
    agreement: JudgeAgreement | None
    calibrated_recall: IntervalFigure = Field(
        description="What people would find in all of this run's cells, estimated from the spot check."
    )
    metrics: dict[str, RunMetric] = Field(default_factory=dict, description="Every metric of content.")


class Disagreement(Model):
    """A known threat that some judges found and others missed, in the same predictions. People stay apart."""

    system_id: str
    id: str
    title: str
    found_by: list[str]
    missed_by: list[str]
    slots: int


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
    id: int | None = Field(default=None, description="Given as it is stored, and kept by a correction.")
    prediction_id: str
    system_id: str
    format: Format
    trial: int
    reviewer_id: str
    description: str
    title: str
    severity: ThreatSeverity | None
    created_at: datetime
