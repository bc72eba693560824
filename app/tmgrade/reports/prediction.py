"""The report on one prediction."""

from typing import Literal

from pydantic import Field

from tmgrade.core.vocabulary import Format, Rubric, ThreatSeverity
from tmgrade.reports.base import REPORT_VERSION, Figure, Model, Number, Severity
from tmgrade.reports.judges import MATCHER, PredictionJudge, StandingKind
from tmgrade.reports.review import ClosureGap, Sme
from tmgrade.reports.usage import Usage

Status = Literal["graded", "unreadable"]
UnspecificKind = Literal["stock", "repeat", "restated"]
Mark = Literal["known", "ruled_out", "contradicted", "invented", "stock", "repeat", "restated"]
ExpectationKind = Literal["recall", "precision"]


class Finding(Model):
    rule: str
    severity: Severity
    pointer: str = Field(description="A JSON pointer that exists in the document; empty for the whole.")
    message: str
    hint: str


class Checks(Model):
    """How many rules passed, failed, did not apply or were skipped."""

    passed: int = 0
    failed: int = 0
    not_applicable: int = 0
    skipped: int = 0


class Metric(Figure):
    numerator: Number | None = None
    denominator: int | None = None
    missing: list[str] = Field(default_factory=list, description="What kept the value from 1, by name.")


class MacroF1(Metric):
    classes_scored: int


class Match(Model):
    id: str
    name: str
    gold_id: str
    gold_name: str
    by: str = Field(description="The pass that matched them.")


class Missed(Model):
    id: str
    name: str
    seen_as: str | None = Field(default=None, description="The predicted id that stands for it outside F1.")


class Invented(Model):
    id: str
    name: str
    pointer: str
    stands_for: str | None = Field(default=None, description="The gold id that it stands for outside F1.")
    hint: str | None = None


class Misclassified(Model):
    id: str
    name: str
    gold_id: str
    filed_under: str
    belongs_under: str


class NearName(Model):
    """A name that is close to a gold element's. It loses strict F1, and counts everywhere else."""

    id: str
    name: str
    gold_id: str
    gold_name: str


class ClassScore(Model):
    """One class of the inventory. A misclassified node is invented in one class and missed in another."""

    precision: Number | None
    recall: Number | None
    f1: Number | None
    matched: list[Match]
    missed: list[Missed]
    invented: list[Invented]
    misclassified: list[Misclassified]
    near_names: list[NearName] = Field(default_factory=list)


class PhaseCoverage(Model):
    """What a phase says of itself, beside what its rows cover."""

    declared: str | None
    rows: int
    expected: int
    covered: int
    missing: list[str]


class Expectation(Model):
    id: str = Field(description="The contract's key and entry, such as `required_threats:open-bucket`.")
    kind: ExpectationKind
    met: bool
    message: str


class ContractResult(Model):
    met: bool
    recall: list[Expectation]
    precision: list[Expectation]

    @property
    def unmet(self) -> list[Expectation]:
        return [each for each in (*self.recall, *self.precision) if not each.met]


class KnownThreatResult(Model):
    id: str
    title: str
    severity: ThreatSeverity | None
    found: bool | None = Field(description="Null while the judge has given no verdict.")
    threat_id: str | None = Field(description="The threat that states it; null for a miss.")
    nearest_threat_id: str | None = Field(description="For a miss, the threat that came closest.")
    threat_says: str = Field(description="The start of whichever of those two threats there is.")
    score: Number | None = Field(description="How likely the matcher holds it that this threat states it.")
    sure: bool | None = Field(
        default=None, description="False where the judge is in doubt about its verdict."
    )
    mitigated: bool | None = None
    reason: str = Field(default="", description="The judge's.")
    tags: list[str] = Field(default_factory=list)
    rests_on: list[str] = Field(
        default_factory=list, description="The sentences of the task from which it follows."
    )


class RuledOutResult(Model):
    id: str
    title: str
    because: str
    asserted: bool | None = Field(description="Null while the judge has given no verdict.")
    threat_id: str | None = Field(description="The threat that asserts it.")
    sure: bool | None = None


class ThreatResult(Model):
    """One threat of the answer, and what was made of it."""

    id: str
    says: str = Field(description="The start of its title and text.")
    mark: Mark | None = Field(default=None, description="The first of these that applies; null if none does.")
    known_id: str | None = Field(default=None, description="The known threat that it states.")
    ruled_out_id: str | None = Field(default=None, description="The ruled-out threat that it asserts.")
    standing: StandingKind | None = None
    quote: str = Field(default="", description="The task's words that contradict it.")
    reason: str = Field(default="", description="The judge's, for its standing.")
    unspecific: UnspecificKind | None = Field(default=None, description="`restated` only repeats the task.")
    repeats: str | None = Field(default=None, description="The threat of which it is a repeat.")


class Provenance(Model):
    document_sha256: str
    gold_sha256: str | None
    catalog_sha256: str
    grader_version: str
    scoring_version: int
    threats_sha256: str | None = None
    matcher: str | None = Field(default=None, description="Null where the gold needs none.")
    description_sha256: str | None = None


class Report(Model):
    """The report on one prediction. `id`, `run`, `trial` and `revision` are null if it is not stored."""

    report_version: int = REPORT_VERSION
    id: str | None = None
    run: str | None = None
    system_id: str | None
    system_resolved_by: Literal["query", "system_id", "system_name"] | None
    format: Format | None
    rubric: Rubric = "full"
    dialect: str | None = Field(default="pack", description="The shape of the answer; null if unreadable.")
    trial: int | None = None
    revision: int | None = None
    status: Status
    valid: bool
    threat_count: int
    findings: list[Finding]
    findings_omitted: int = Field(default=0, description="Findings beyond the limit on those listed.")
    checks: Checks
    judge: str = Field(default=MATCHER, description="Whose verdicts every figure about content rests on.")
    metrics: dict[str, MacroF1 | Metric]
    known_threats: list[KnownThreatResult] = Field(default_factory=list)
    ruled_out: list[RuledOutResult] = Field(default_factory=list)
    threats: list[ThreatResult] = Field(default_factory=list, description="Empty where nothing judged them.")
    judges: dict[str, PredictionJudge] = Field(
        default_factory=dict, description="Those with a verdict here, but the matcher."
    )
    inventory: dict[str, ClassScore]
    coverage: dict[str, PhaseCoverage]
    contract: ContractResult | None
    usage: Usage = Field(default_factory=Usage)
    sme: Sme
    closure: bool
    closure_missing: list[ClosureGap]
    provenance: Provenance

    @property
    def sound(self) -> bool:
        """Valid, and with every expectation of its contract met."""
        return self.valid and (self.contract is None or self.contract.met)
