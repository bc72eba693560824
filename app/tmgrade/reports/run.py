"""The report on a run. Its size grows with systems and rules, not with documents."""

from typing import Literal

from pydantic import Field

from tmgrade.reports.base import REPORT_VERSION, Figure, Model, Number, Severity
from tmgrade.reports.prediction import ExpectationKind
from tmgrade.reports.review import ClosureGap, Sme
from tmgrade.vocabulary import Format

WarningCode = Literal["gold-echo", "same-bytes", "no-threats"]


class SlotCounts(Model):
    expected: int
    graded: int
    unreadable: int
    missing: int
    valid: int
    revised: int


class SystemMetric(Figure):
    """The counts are of slots, or for a Jaccard metric of pairs of formats."""

    received_only: Number | None = Field(description="The value with missing slots left out.")
    scored: int
    zeroed: int = Field(description="Missing or unreadable, and so counted as 0.")
    not_applicable: int


class RunMetric(SystemMetric):
    ci95: tuple[Number, Number] | None = Field(description="Student-t over systems; null under three.")
    n_systems: int


class SystemReport(Model):
    system_id: str
    slots: SlotCounts
    metrics: dict[str, SystemMetric]
    by_format: dict[str, dict[str, Figure]]
    findings: dict[str, int] = Field(description="For each rule that failed, in how many documents.")
    sme: Sme
    closure: bool


class FindingCount(Model):
    rule: str
    severity: Severity
    documents: int


class UnmetExpectation(Model):
    system_id: str
    id: str
    kind: ExpectationKind
    documents: int
    message: str


class RunContracts(Model):
    met: bool | None = Field(
        description="False too when a slot is missing; null when no gold has a contract."
    )
    unmet: list[UnmetExpectation]


class EvidenceWarning(Model):
    code: WarningCode
    system_id: str
    message: str


class UnreadExpectation(Model):
    system_id: str
    key: str
    message: str


class Evidence(Model):
    """Whether the numbers say anything about the model. A result is one metric of one slot."""

    earned: int
    zeroed: int
    vacuous: int
    warnings: list[EvidenceWarning]
    unread_expectations: list[UnreadExpectation]


class RunProvenance(Model):
    gold_sha256: dict[str, str]
    catalog_sha256: str
    grader_version: str
    scoring_version: int


class RunReport(Model):
    report_version: int = REPORT_VERSION
    run: str
    formats: list[Format]
    trials: int
    slots: SlotCounts
    complete: bool = Field(description="True when no slot is missing.")
    metrics: dict[str, RunMetric]
    inventory_f1: dict[str, RunMetric] = Field(description="F1 of each class of the inventory.")
    systems: list[SystemReport]
    by_format: dict[str, dict[str, RunMetric]]
    top_findings: list[FindingCount]
    contracts: RunContracts
    evidence: Evidence
    sme: Sme
    closure: bool
    closure_missing: list[ClosureGap]
    provenance: RunProvenance

    @property
    def sound(self) -> bool:
        """Every expected slot is there and valid, and no contract is unmet."""
        return self.slots.valid == self.slots.expected and self.contracts.met is not False
