"""The report on a run. Its size grows with systems and rules, not with documents."""

from typing import Literal

from pydantic import Field

from tmgrade.core.vocabulary import Format, Rubric, ThreatSeverity
from tmgrade.reports.base import REPORT_VERSION, Figure, Model, Number, Severity
from tmgrade.reports.judges import RunJudge
from tmgrade.reports.prediction import ExpectationKind
from tmgrade.reports.review import ClosureGap, Sme
from tmgrade.reports.usage import UsageTotal

# The first release's client refuses a report with any other code, so a new kind needs a key of its own.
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
    sd_trials: Number | None = Field(
        default=None, description="The spread between trials, pooled over systems; null with one trial."
    )


class RunMetric(SystemMetric):
    ci95: tuple[Number, Number] | None = Field(description="Over systems; null under three.")
    n_systems: int


class SystemReport(Model):
    system_id: str
    slots: SlotCounts
    metrics: dict[str, SystemMetric]
    judges: dict[str, Figure] = Field(
        default_factory=dict, description="Each judge's threat recall; null while a verdict is missing."
    )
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
    narrowed: list[str] = Field(default_factory=list, description="Each time the run was made to ask less.")
    suspect_narrowings: list[str] = Field(
        default_factory=list,
        description="Those after results were in, or in another's run. A gate counts them as warnings.",
    )


class KnownThreatCount(Model):
    system_id: str
    id: str
    title: str
    severity: ThreatSeverity | None
    found: int = Field(description="In how many of the system's slots.")
    slots: int


class RunProvenance(Model):
    gold_sha256: dict[str, str]
    catalog_sha256: str
    grader_version: str
    scoring_version: int
    threats_sha256: dict[str, str] = Field(default_factory=dict, description="Of systems with known threats.")
    matcher: str | None = Field(default=None, description="Null where no system has known threats.")


class RunReport(Model):
    report_version: int = REPORT_VERSION
    run: str
    formats: list[Format]
    trials: int
    rubric: Rubric = "full"
    slots: SlotCounts
    complete: bool = Field(description="True when no slot is missing.")
    metrics: dict[str, RunMetric]
    known_threats: list[KnownThreatCount] = Field(default_factory=list)
    judges: dict[str, RunJudge] = Field(
        default_factory=dict, description="By name, the built-in `matcher` first. None without known threats."
    )
    inventory_f1: dict[str, RunMetric] = Field(description="F1 of each class of the inventory.")
    systems: list[SystemReport]
    by_format: dict[str, dict[str, RunMetric]]
    top_findings: list[FindingCount]
    contracts: RunContracts
    evidence: Evidence
    usage: dict[str, UsageTotal] = Field(default_factory=dict)
    sme: Sme
    closure: bool
    closure_missing: list[ClosureGap]
    provenance: RunProvenance

    @property
    def sound(self) -> bool:
        """Every expected slot is there and valid, and no contract is unmet."""
        return self.slots.valid == self.slots.expected and self.contracts.met is not False
