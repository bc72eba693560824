"""The comparison of a run with a baseline."""

from typing import Literal

from pydantic import Field

from tmgrade.reports.base import REPORT_VERSION, Model, Number, Severity
from tmgrade.reports.review import ClosureGap

Verdict = Literal["better", "worse", "inconclusive"]
# The differences that fail a gate unless it allows them.
Mismatch = Literal["slots", "baseline_missing", "gold", "catalog", "scoring_version"]


class MetricChange(Model):
    """One metric, over the systems for which both runs have a value."""

    value: Number | None = None
    baseline_value: Number | None = None
    delta: Number | None = Field(default=None, description="The run minus the baseline. Higher is better.")
    reason: str | None = Field(default=None, description="Why the delta is null.")
    ci95: tuple[Number, Number] | None = Field(default=None, description="Paired t; null under three.")
    p_value: Number | None = Field(default=None, description="Two-sided sign-flip permutation test.")
    verdict: Verdict = "inconclusive"
    n_systems: int = 0


class WorseSystem(Model):
    system_id: str
    deltas: dict[str, Number] = Field(description="The metrics that fell, the largest fall first.")


class WorseRule(Model):
    """A rule that fails in a larger share of the documents received for the paired systems."""

    rule: str
    severity: Severity
    documents: int
    received: int
    baseline_documents: int
    baseline_received: int


class Difference(Model):
    """Something other than the predictions that sets the two runs apart."""

    code: Literal[Mismatch, "extra_slots"]
    message: str


class Comparison(Model):
    report_version: int = REPORT_VERSION
    run: str
    baseline: str
    systems: list[str] = Field(description="The systems that both runs expect.")
    metrics: dict[str, MetricChange]
    worse_systems: list[WorseSystem]
    worse_rules: list[WorseRule]
    differences: list[Difference]
    closure: bool = Field(description="True when both runs have closure.")
    closure_missing: list[ClosureGap] = Field(description="What the run lacks, then what the baseline lacks.")
