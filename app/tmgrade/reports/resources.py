"""What the service says about runs, predictions and gold, apart from their reports."""

import json
from datetime import datetime
from typing import Annotated, Generic, Literal, TypeVar

from pydantic import Field, JsonValue, field_validator

from tmgrade.reports.base import Model, Number
from tmgrade.reports.inputs import Input
from tmgrade.reports.prediction import Status
from tmgrade.reports.run import SlotCounts
from tmgrade.runs.plan import MOST_TRIALS
from tmgrade.vocabulary import Format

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
    """What is left out stays as it is; in a new run, all gold systems in three formats, once."""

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
    metadata: dict[str, JsonValue]
    declared: bool
    sealed: bool
    scoring_version: int
    created_at: datetime
    updated_at: datetime


class RunSummary(Model):
    """Flat enough to plot."""

    run: str
    created_at: datetime
    updated_at: datetime
    complete: bool
    sealed: bool
    metadata: dict[str, JsonValue]
    slots: SlotCounts
    closure: bool
    metrics: dict[str, Number | None]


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


class GoldSummary(Model):
    system_id: str
    system_name: str
    sha256: str
    source: Literal["folder", "upload"]
    has_contract: bool
