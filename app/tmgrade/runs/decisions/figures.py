"""Reading a figure from a run's report by its name, such as `valid_rate` or `threat_recall@my-llm`."""

from collections import Counter

from tmgrade.core.stats.trials import STEPS, Scores
from tmgrade.core.text.phrasing import listing, quote
from tmgrade.grading.metrics.registry import CONTENT_METRICS, JUDGED_METRICS
from tmgrade.reports.base import NOT_MEASURED, Figure
from tmgrade.reports.comparison import Comparison, MetricChange
from tmgrade.reports.judges import JudgeKind, figure_name
from tmgrade.reports.run import KnownThreatCount, RunReport
from tmgrade.reports.usage import USAGE_FIGURES
from tmgrade.review.model import reviewer_key
from tmgrade.runs.verdicts.checking import deciding_judge

LENGTH = "threats_per_answer"
# The figures of an answer that are no metrics: they have no upper end, and a gate can only cap them.
AMOUNTS = (*USAGE_FIGURES, LENGTH)
_UNMEASURED = Figure(value=None, reason=NOT_MEASURED)


def split_name(name: str) -> tuple[str, str | None]:
    """The metric and the judge of `METRIC@NAME`. Any other name comes back whole, with no judge."""
    metric, _, judge = name.partition("@")
    return (metric, judge) if judge and metric in CONTENT_METRICS else (name, None)


def distinct(comparison: Comparison) -> dict[str, MetricChange]:
    """A comparison's metrics, without each `METRIC@NAME` that only repeats the plain metric."""
    judges = {comparison.judge, comparison.baseline_judge}
    return {name: each for name, each in comparison.metrics.items() if not is_repeat(name, judges)}


def is_repeat(name: str, judges: set[str]) -> bool:
    """Whether a name is the plain metric again, in runs that have these judges."""
    metric, judge = split_name(name)
    if judge is None:
        return False
    return metric not in JUDGED_METRICS or set(map(reviewer_key, judges)) == {reviewer_key(judge)}


class Figures:
    """One run's figures. A name with no `@NAME` is read by `judge`, which is by default the run's own."""

    def __init__(self, report: RunReport, judge: str | None = None) -> None:
        self.report = report
        self.systems = {each.system_id: each for each in report.systems}
        kinds: dict[str, JudgeKind] = {report.judge: "model"}
        kinds |= {name: each.kind for name, each in report.judges.items()}
        self.judge = deciding_judge(judge, kinds) if judge else report.judge
        self._spellings = {reviewer_key(name): name for name in kinds}

    def judge_of(self, name: str) -> str | None:
        """The judge on whose verdicts a figure rests, if any, as the run spells it."""
        metric, judge = split_name(name)
        if metric not in JUDGED_METRICS:
            return None
        return self._spellings.get(reviewer_key(judge), judge) if judge else self.judge

    def absence(self, name: str) -> str | None:
        """The reason, if a figure's judge has had no part in the run."""
        judge, report = self.judge_of(name), self.report
        if judge in (None, report.judge, *report.judges):
            return None
        others = f" Its judges are {listing(report.judges)}." if report.judges else ""
        return f"{report.run} has no verdicts from {quote(judge or '')}.{others}"

    def of_run(self, name: str) -> Figure:
        metric, judge = self._place(name)
        if judge is None:
            return self.report.metrics.get(metric, _UNMEASURED)
        if reason := self.absence(name):
            return Figure(value=None, reason=reason)
        # A report that an earlier release saved has only each judge's recall.
        whole = self.report.judges[judge]
        return whole.metrics.get(metric, whole.threat_recall if metric == "threat_recall" else _UNMEASURED)

    def of_system(self, name: str, system_id: str) -> Figure:
        (metric, judge), system = self._place(name), self.systems[system_id]
        if judge is None:
            return system.metrics.get(metric, _UNMEASURED)
        if figure := system.by_judge.get(judge, {}).get(metric):
            return figure
        # Such a report does not say which systems are unjudged, so none counts until all do.
        whole = self.of_run(name)
        return whole if whole.value is None else system.judges.get(judge, _UNMEASURED)

    def trial_scores(self, name: str, system_id: str) -> Scores:
        """How many trials of a system had each score. Empty with one trial, or if they were not kept."""
        metric, judge = self._place(name)
        counts = self.systems[system_id].trial_scores.get(figure_name(metric, judge) if judge else metric, ())
        return Counter({round(score * STEPS): count for score, count in counts})

    def known_threats(self) -> dict[tuple[str, str], KnownThreatCount]:
        """The run's known threats by system and id, with `found` and `judged` by this judge."""
        counts = {}
        for each in self.report.known_threats:
            if self.judge == self.report.judge:
                graded = self.systems[each.system_id].slots.graded
                own = {"judged": graded if each.judged is None else each.judged}
            else:
                own = dict(each.by_judge.get(self.judge) or {"found": 0, "judged": 0})
            counts[each.system_id, each.id] = each.model_copy(update=own)
        return counts

    def _place(self, name: str) -> tuple[str, str | None]:
        """The metric, and its judge unless the report's own `metrics` hold it."""
        judge = self.judge_of(name)
        return split_name(name)[0], None if judge == self.report.judge else judge
