"""What the service says about runs, predictions and gold, apart from their reports."""

import json
from datetime import datetime
from typing import Annotated, Generic, Literal, TypeVar

from pydantic import Field, JsonValue, field_validator

from tmgrade.core.limits import MOST_TRIALS
from tmgrade.core.vocabulary import Format, Rubric, ThreatSeverity
from tmgrade.reports.base import Model, Number
from tmgrade.reports.inputs import Input
from tmgrade.reports.judges import MATCHER
from tmgrade.reports.prediction import Status
from tmgrade.reports.run import SlotCounts

T = TypeVar("T")

_MOST_METADATA_BYTES = 16_384


class Page(Model, Generic[T]):
    items: list[T]
    next_cursor: str | None = Field(description="Pass it as `cursor` for the next page; null on the last.")


class Replaced(Model, Generic[T]):
    """A report as it stood before a regrade."""

    replaced_at: datetime
    report: T


class RunSpec(Input):
    """A run's declaration.

    What is left out stays as it is. A new run has the default suite in three formats, with one trial.
    """

    suite: str | None = Field(default=None, min_length=1, description="Its systems, in place of `systems`.")
    rubric: Rubric | None = Field(
        default=None, description="Outside `full`, the format is by default `text`."
    )
    matcher: Literal["built-in", "none"] | None = Field(
        default=None, description="`none` leaves the metrics of known threats null."
    )
    judge: str | None = Field(
        default=None,
        examples=[MATCHER],
        description="The model judge whose verdicts give the figures about content.",
    )
    fields: dict[str, Annotated[str, Field(min_length=1, max_length=200)]] | None = Field(
        default=None,
        max_length=20,
        examples=[{}],
        description="The columns or keys that hold a threat's parts, by part.",
    )
    systems: list[str] | None = Field(default=None, min_length=1, examples=[["support-copilot"]])
    formats: list[Format] | None = Field(default=None, min_length=1, examples=[["mermaid", "svg"]])
    trials: int | None = Field(default=None, ge=1, le=MOST_TRIALS, strict=True, examples=[1])
    metadata: dict[Annotated[str, Field(max_length=100)], JsonValue] | None = Field(
        default=None, examples=[{"prompt": "v12", "commit": "4f2a9c1"}]
    )

    @field_validator("metadata")
    @classmethod
    def _is_small(cls, metadata: object) -> object:
        if len(json.dumps(metadata, allow_nan=False)) > _MOST_METADATA_BYTES:
            raise ValueError(f"metadata may take at most {_MOST_METADATA_BYTES:,} bytes")
        return metadata


class RegradeSpec(Input):
    gold: Literal["pinned", "current"] = Field(
        default="pinned", description="`current` also pins today's gold and catalog in place of the run's."
    )


class RunInfo(Model):
    run: str
    systems: list[str]
    formats: list[Format]
    trials: int
    rubric: Rubric = "full"
    matcher: str = Field(default="none", description="The identity of the matcher that the run pins.")
    judge: str = MATCHER
    fields: dict[str, str] = Field(default_factory=dict)
    metadata: dict[str, JsonValue]
    declared: bool
    sealed: bool
    scoring_version: int
    created_at: datetime
    updated_at: datetime


class RunSummary(Model):
    """A run's headline figures, flat enough to plot."""

    run: str
    created_at: datetime
    updated_at: datetime
    complete: bool
    sealed: bool
    rubric: Rubric = "full"
    judge: str = MATCHER
    task: str = Field(default="", description="Equal for runs with the same systems, formats and rubric.")
    gold: str = Field(default="", description="Equal for runs with the same inventories and known threats.")
    descriptions: str = Field(default="", description="The same for design documents; empty if it pins none.")
    scoring: str = Field(default="", description="The same for the scoring version, matcher and catalog.")
    metadata: dict[str, JsonValue]
    slots: SlotCounts
    closure: bool
    metrics: dict[str, Number | None]
    ci95: dict[str, tuple[Number, Number] | None] = Field(default_factory=dict)
    threats_per_answer: Number | None = None
    usage: dict[str, float | None] = Field(default_factory=dict, description="Means for each prediction.")


class PredictionSummary(Model):
    id: str
    system_id: str
    format: Format
    trial: int
    revision: int
    current: bool = Field(description="Whether it is the revision of its slot that counts.")
    status: Status
    valid: bool
    threat_count: int
    submitted_by: str
    created_at: datetime
    metrics: dict[str, Number | None]


class FilledSlot(Model):
    """A slot that has a prediction, for resuming a run. It holds nothing of the answer or its scores."""

    system_id: str
    format: Format
    trial: int
    failed_call: bool = Field(description="Whether `tmgrade run` stored a failed call in place of an answer.")
    created_at: datetime


class GoldSummary(Model):
    system_id: str
    system_name: str
    sha256: str
    source: Literal["folder", "upload"]
    has_contract: bool
    has_inventory: bool = True
    has_description: bool = False
    known_threats: int = Field(default=0, description="How many it has.")
    suite: str = "default"
    private: bool = False


class ThreatAsRead(Model):
    id: str = Field(description="The document's own where it has unique ones, else a number.")
    title: str
    text: str
    mitigation: str
    severity: ThreatSeverity | None
    stride: list[str]
    element: str = Field(description="As written.")
    on: str | None = Field(description="The id of the gold element that this means.")
    source: str = Field(description="A JSON pointer or a line of what was sent.")


class ThreatList(Model):
    """What was read of a document, in its order."""

    dialect: str
    items: list[ThreatAsRead]
    review_order: list[str] = Field(default_factory=list, description="Their ids, the most urgent first.")
    remarks: list[str] = Field(description="What was left out, or could be read in two ways.")
