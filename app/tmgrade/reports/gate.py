"""A gate, and the result of holding a run to it."""

from typing import Literal

from pydantic import Field, StrictFloat

from tmgrade.reports.base import REPORT_VERSION, Model, Number
from tmgrade.reports.comparison import Comparison, Mismatch
from tmgrade.reports.inputs import Input
from tmgrade.reports.judges import MATCHER
from tmgrade.reports.review import ClosureGap

Requirement = Literal["complete", "closure", "contracts", "no_evidence_warnings", "no_lost_threats"]
CheckKind = Literal["min", "max", "max_drop", "not_worse", "require", "baseline"]


class Gate(Input):
    """What a run must meet. It needs at least one of `min`, `max`, `max_drop`, `not_worse` and `require`."""

    min: dict[str, StrictFloat] = Field(
        default_factory=dict, description="Floors, by metric or by figure of expert review."
    )
    max: dict[str, StrictFloat] = Field(
        default_factory=dict, description="Ceilings, also on figures of expert review, usage and length."
    )
    baseline: str | None = Field(default=None, min_length=1, description="The run to compare with.")
    judge: str | None = Field(
        default=None, min_length=1, description="Whose figures it holds, whatever judge the runs name."
    )
    max_drop: dict[str, StrictFloat] = Field(
        default_factory=dict, description="How far each metric may fall below the baseline."
    )
    not_worse: list[str] = Field(
        default_factory=list,
        description="Metrics that may not be `worse`, nor fall in runs too small to tell.",
    )
    require: list[Requirement] = Field(default_factory=list)
    allow: list[Mismatch] = Field(
        default_factory=list, description="Differences from the baseline that do not fail the gate."
    )


class GateCheck(Model):
    kind: CheckKind
    name: str = Field(description="The metric, requirement or difference from the baseline.")
    passed: bool
    value: Number | None = Field(
        default=None, description="The figure; for `max_drop`, how far it fell; for `not_worse`, the delta."
    )
    limit: float | None = None
    message: str

    @property
    def title(self) -> str:
        return f"{self.kind} {self.name}"


class GateResult(Model):
    report_version: int = REPORT_VERSION
    run: str
    baseline: str | None
    judge: str = Field(default=MATCHER, description="Whose figures about content were held.")
    passed: bool
    checks: list[GateCheck]
    comparison: Comparison | None = Field(
        description="Null without a baseline. It leaves out private systems' known threats."
    )
    closure: bool = Field(description="The run's. A gate can pass without it unless it requires it.")
    closure_missing: list[ClosureGap]
