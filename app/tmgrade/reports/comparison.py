"""The comparison of a run with a baseline."""

from typing import Literal

from pydantic import Field

from tmgrade.reports.base import REPORT_VERSION, Model, Number, Severity
from tmgrade.reports.judges import MATCHER
from tmgrade.reports.review import ClosureGap, Sme
from tmgrade.reports.run import KnownThreatCount

Conclusion = Literal["better", "worse", "inconclusive"]
# The verdict, with the reason where it is `inconclusive`.
ChangeOutcome = Literal[
    "better", "worse", "no_change", "no_clear_change", "too_few_systems", "nothing_in_common"
]
OUTCOME_WORDS: dict[ChangeOutcome, str] = {
    "better": "better",
    "worse": "worse",
    "no_change": "no change",
    "no_clear_change": "no clear change",
    "too_few_systems": "too few systems to say",
    "nothing_in_common": "nothing in common",
}
TRIALS_ONLY = "This holds for these systems only, and does not generalise to others."
# The differences that fail a gate unless it allows them.
Mismatch = Literal[
    "slots",
    "baseline_missing",
    "gold",
    "catalog",
    "scoring_version",
    "rubric",
    "known_threats",
    "matcher",
    "judge",
    "description",
]


class TrialsVerdict(Model):
    """Whether the delta is more than the chance of the trials, with the systems held fixed."""

    verdict: Conclusion
    p_value: Number = Field(description="Two-sided, from shuffling the trials within each system.")
    trials: int
    baseline_trials: int
    too_few_trials: bool = Field(default=False, description="Whether only their number prevents a verdict.")
    note: str = TRIALS_ONLY


class MetricChange(Model):
    """One metric, over the systems for which both runs have a value."""

    value: Number | None = None
    baseline_value: Number | None = None
    delta: Number | None = Field(default=None, description="The run minus the baseline.")
    reason: str | None = Field(default=None, description="Why the delta is null.")
    unjudged: int = Field(default=0, description="Predictions that still lack verdicts. Any makes it null.")
    ci95: tuple[Number, Number] | None = Field(default=None, description="Over systems; null under three.")
    p_value: Number | None = Field(default=None, description="Two-sided sign-flip permutation test.")
    verdict: Conclusion = "inconclusive"
    outcome: ChangeOutcome = Field(
        default="nothing_in_common", description="The verdict, or why it is `inconclusive`."
    )
    n_systems: int = 0
    n_better: int = Field(default=0, description="The systems in which it got better.")
    n_worse: int = 0
    on_these_systems: TrialsVerdict | None = Field(
        default=None, description="Null unless both runs have `trial_scores`, which takes two trials."
    )

    @property
    def is_worse(self) -> bool:
        """By either verdict."""
        return "worse" in (self.verdict, self.on_these_systems and self.on_these_systems.verdict)


class SystemChange(Model):
    """One system, in every metric for which both runs have a value."""

    system_id: str
    values: dict[str, Number]
    baseline_values: dict[str, Number]
    deltas: dict[str, Number]


class WorseSystem(Model):
    system_id: str
    deltas: dict[str, Number] = Field(description="The metrics that fell, the largest fall first.")


class BetterSystem(Model):
    system_id: str
    deltas: dict[str, Number] = Field(description="The metrics that rose, the largest rise first.")


class KnownThreatChange(KnownThreatCount):
    """A known threat that the two runs found in different shares of their readable, judged answers."""

    baseline_found: int
    baseline_slots: int
    baseline_judged: int | None = None

    @property
    def delta(self) -> float:
        judged, baseline_judged = self.judged or self.slots, self.baseline_judged or self.baseline_slots
        return self.found / judged - self.baseline_found / baseline_judged


class UsageChange(Model):
    """The change in a mean per readable answer, over the systems in which both runs gave the figure."""

    value: float | None
    baseline_value: float | None
    delta: float | None
    ratio: Number | None = Field(description="The run over the baseline; null where that is null or 0.")
    n_systems: int = 0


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
    judge: str = Field(default=MATCHER, description="Whose verdicts the run's figures about content rest on.")
    baseline_judge: str = MATCHER
    summary: str = Field(default="", description="What changed, by how much, how surely and at what cost.")
    lead: str | None = Field(default=None, description="The metric that the summary opens with.")
    systems: list[str] = Field(description="The systems that both runs expect.")
    metrics: dict[str, MetricChange] = Field(description="Then each judge's, as `METRIC@NAME`.")
    threats_per_answer: UsageChange | None = None
    by_system: list[SystemChange] = Field(default_factory=list, description="The worst in `lead` first.")
    worse_systems: list[WorseSystem]
    better_systems: list[BetterSystem] = Field(default_factory=list)
    known_threats_gained: list[KnownThreatChange] = Field(default_factory=list)
    known_threats_lost: list[KnownThreatChange] = Field(default_factory=list)
    known_threats_notice: str = Field(
        default="", description="Why those two lists may not be the model's doing, if there is a reason."
    )
    private_systems: list[str] = Field(
        default_factory=list, description="Those whose known threats stay out of anything that is passed on."
    )
    usage: dict[str, UsageChange] = Field(default_factory=dict, description="Those that either run gave.")
    worse_rules: list[WorseRule]
    differences: list[Difference]
    sme: Sme | None = Field(default=None, description="The experts' figures for the whole run.")
    baseline_sme: Sme | None = None
    closure: bool = Field(description="True when both runs have closure.")
    closure_missing: list[ClosureGap] = Field(description="What the run lacks, then what the baseline lacks.")
