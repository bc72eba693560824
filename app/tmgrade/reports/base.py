"""The figures and base types that every report shares."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, PlainSerializer

REPORT_VERSION = 1
NOT_MEASURED = "This was graded before the metric existed. Regrade the run to measure it."

Severity = Literal["error", "warning"]

# Full precision in Python, four places in JSON. Adding 0.0 turns -0.0 into 0.0.
Number = Annotated[float, PlainSerializer(lambda value: round(value, 4) + 0.0, float, when_used="json")]


class Model(BaseModel):
    # Building validators on first use keeps the command quick to start.
    model_config = ConfigDict(defer_build=True, json_schema_serialization_defaults_required=True)


class Figure(Model):
    value: Number | None = Field(description="Null when there was nothing to check.")
    reason: str | None = Field(default=None, description="Why the value is null.")


class SystemMetric(Figure):
    """One metric of one system. The counts are of slots, or for a Jaccard metric of pairs of formats."""

    # Reports share the instances that are alike.
    model_config = ConfigDict(frozen=True)

    received_only: Number | None = Field(description="The value with missing slots left out.")
    scored: int
    zeroed: int = Field(description="Missing or unreadable, and so counted as 0.")
    not_applicable: int
    unjudged: int = Field(
        default=0, description="Still without the verdicts that it rests on. Any makes it null."
    )
    sd_trials: Number | None = Field(
        default=None, description="The spread between trials, pooled over systems; null with one trial."
    )


class RunMetric(SystemMetric):
    ci95: tuple[Number, Number] | None = Field(description="Over systems; null under three.")
    n_systems: int
