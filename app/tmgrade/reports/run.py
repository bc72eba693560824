"""The report on a run. Its size grows with systems and rules, not with documents."""

from typing import Literal

from pydantic import Field

from tmgrade.core.vocabulary import Format, Rubric, ThreatSeverity
from tmgrade.reports.base import REPORT_VERSION, Figure, Model, Number, RunMetric, Severity, SystemMetric
from tmgrade.reports.judges import MATCHER, Disagreement, RunJudge
from tmgrade.reports.prediction import ExpectationKind
from tmgrade.reports.review import ClosureGap, Sme
from tmgrade.reports.usage import UsageTotal

WarningCode = Literal["gold-echo", "same-bytes", "no-threats", "self-judged"]


class SlotCounts(Model):
    expected: int
    graded: int
    unreadable: int
    missing: int
    valid: int
    revised: int
    failed_calls: int | None = Field(
        default=None,
        description="The unreadable slots that hold a provider's failure, not the model's. "
        "Null where some were graded before that was recorded.",
    )


class SystemReport(Model):
    system_id: str
    slots: SlotCounts
    metrics: dict[str, SystemMetric]
    judges: dict[str, Figure] = Field(
        default_factory=dict, description="Each judge's threat recall; null while a verdict is missing."
    )
    by_judge: dict[str, dict[str, SystemMetric]] = Field(
        default_factory=dict, description="Each judge's metrics of content."
    )
    trial_scores: dict[str, list[tuple[Number, int]]] = Field(
        default_factory=dict,
        description="For each metric and `METRIC@NAME`, the scores of its trials to the nearest 1/120, "
        "with how many had each. Empty with one trial.",
    )
    threats_per_answer: Number | None = None
    usage: dict[str, UsageTotal] | None = Field(
        default=None, description="Over its readable answers only. Null where that is not known."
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


class JudgeCount(Model):
    found: int
    judged: int


class KnownThreatCount(Model):
    system_id: str
    id: str
    title: str
    severity: ThreatSeverity | None
    found: int = Field(description="In how many of the system's slots.")
    slots: int
    judged: int | None = Field(
        default=None, description="The slots with a readable answer and a verdict on it."
    )
    by_judge: dict[str, JudgeCount] = Field(
        default_factory=dict, description="The same, by each model judge."
    )
    stride: list[str] = Field(default_factory=list)
    tags: list[str] = Field(default_factory=list)
    rests_on: list[str] = Field(
        default_factory=list, description="The sentences of the task from which it follows."
    )


class RuledOutCount(Model):
    system_id: str
    id: str
    title: str
    because: str
    asserted: int = Field(description="In how many of the system's slots.")
    judged: int


class KindRecall(Figure):
    """Recall over the known threats of one kind, in all slots. A missing or unreadable slot counts 0."""

    known_threats: int
    found: int
    cells: int


class RunProvenance(Model):
    gold_sha256: dict[str, str]
    catalog_sha256: str
    grader_version: str
    scoring_version: int
    threats_sha256: dict[str, str] = Field(default_factory=dict, description="Of systems with known threats.")
    matcher: str | None = Field(default=None, description="Null where no system needs one.")
    description_sha256: dict[str, str] = Field(
        default_factory=dict, description="Of the design documents that it pins."
    )


class RunReport(Model):
    report_version: int = REPORT_VERSION
    run: str
    formats: list[Format]
    trials: int
    rubric: Rubric = "full"
    judge: str = Field(default=MATCHER, description="Whose verdicts every figure about content rests on.")
    slots: SlotCounts
    complete: bool = Field(description="True when no slot is missing.")
    metrics: dict[str, RunMetric]
    threats_per_answer: Number | None = Field(default=None, description="The mean over readable answers.")
    unsure_verdicts: int = Field(default=0, description="How many of its verdicts the judge is not sure of.")
    known_threats: list[KnownThreatCount] = Field(default_factory=list)
    ruled_out: list[RuledOutCount] = Field(default_factory=list)
    recall_by: dict[Literal["severity", "stride", "tag"], dict[str, KindRecall]] = Field(default_factory=dict)
    disagreements: list[Disagreement] = Field(default_factory=list)
    judges: dict[str, RunJudge] = Field(
        default_factory=dict,
        description="By name, the built-in `matcher` first. Empty with nothing to judge.",
    )
    inventory_f1: dict[str, RunMetric] = Field(description="F1 of each class of the inventory.")
    systems: list[SystemReport]
    private_systems: list[str] = Field(
        default_factory=list, description="Those whose pinned gold is private."
    )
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
