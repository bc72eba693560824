"""What a run's report says about each judge. It reads totals and people's answers, never every verdict."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import takewhile
from math import fsum
from typing import NamedTuple

from tmgrade.core.stats.intervals import mean
from tmgrade.grading.metrics.registry import CONTENT_METRICS
from tmgrade.reports.base import RunMetric, SystemMetric
from tmgrade.reports.judges import MATCHER, Disagreement, IntervalFigure, JudgeKind, RunJudge
from tmgrade.reports.run import JudgeCount
from tmgrade.runs.aggregation import inapplicable, run_metric, slot_counts, system_metric
from tmgrade.runs.plan import Plan, Slot
from tmgrade.runs.tally import Tally
from tmgrade.runs.verdicts.order import shuffled
from tmgrade.runs.verdicts.totals import JudgedSlot, VerdictTally
from tmgrade.runs.verdicts.trust import Checked, Population, agreement, calibrated


class Cell(NamedTuple):
    """One known threat in one slot."""

    slot: Slot
    known_id: str


@dataclass(frozen=True)
class RunVerdicts:
    """What a run's report needs to know of its judges other than the matcher."""

    kinds: Mapping[str, JudgeKind] = field(default_factory=dict)
    # By system id.
    tallies: Mapping[str, VerdictTally] = field(default_factory=dict)
    # At least the slots on which a person has a verdict.
    slots: Sequence[JudgedSlot] = ()
    is_graded: Callable[[Slot], bool] = lambda _: False
    # By system id, the tokens that stored verdicts there and also submitted to the run.
    self_judged: Mapping[str, Collection[str]] = field(default_factory=dict)


class RunJudges:
    """The figures of each of a run's judges, the matcher first. A run with nothing to judge has none."""

    def __init__(self, name: str, plan: Plan, tallies: Mapping[str, Tally], verdicts: RunVerdicts) -> None:
        self._name, self._plan, self._tallies, self._verdicts = name, plan, tallies, verdicts
        self._slots = len(plan.formats) * plan.trials
        self._known = {key: gold.known_threats for key, gold in plan.gold.items() if gold.known_threats}
        self._graded = {key: slot_counts(plan, [tallies[key]]).graded for key in self._known}
        others: dict[str, JudgeKind] = {**verdicts.kinds, plan.judge: "model"}
        others.pop(MATCHER, None)
        has_work = others or any(gold.needs_matcher for gold in plan.gold.values())
        self._kinds: dict[str, JudgeKind] = (
            {MATCHER: "model", **dict(sorted(others.items()))} if has_work else {}
        )
        self._plans = {judge: replace(plan, judge=judge) for judge in (MATCHER, *others)}
        self._judged = {
            (judge, key): verdicts.tallies.get(key, VerdictTally()).of(judge)
            for judge in others
            for key in plan.gold
        }

    def metric(self, judge: str, name: str, system_id: str, formats: Sequence[str]) -> SystemMetric:
        """Any metric of one system, by one judge."""
        judged = self._judged.get((judge, system_id))
        return system_metric(name, self._plans[judge], system_id, self._tallies[system_id], formats, judged)

    def tally(self, judge: str, system_id: str) -> Tally:
        """The totals that hold a judge's verdicts."""
        return self._judged.get((judge, system_id), self._tallies[system_id])

    def count(self, judge: str, system_id: str, known_id: str) -> JudgeCount:
        """In how many slots a judge found a known or ruled-out threat stated, and in how many it answered."""
        own, whole = self.tally(judge, system_id), self._tallies[system_id]
        answered = own.in_all_formats("graded") + (0 if own is whole else whole.in_all_formats("empty"))
        return JudgeCount(
            found=own.count("found", known_id), judged=answered - own.count("unjudged", known_id)
        )

    def models(self, system_id: str, metric: str) -> list[str]:
        """The model judges by which a system has this metric, once they have answered."""
        models = (judge for judge, kind in self._kinds.items() if kind == "model")
        return [judge for judge in models if metric not in inapplicable(self._plans[judge], system_id)]

    @cached_property
    def by_system(self) -> dict[str, dict[str, dict[str, SystemMetric]]]:
        """The metrics of content: by system, by judge, by name."""
        return {
            key: {
                judge: {name: self.metric(judge, name, key, self._plan.formats) for name in CONTENT_METRICS}
                for judge in self._kinds
            }
            for key in sorted(self._plan.gold)
        }

    @cached_property
    def metrics(self) -> dict[str, dict[str, RunMetric]]:
        """The metrics of content over all systems: by judge, by name."""
        systems = self.by_system.values()
        return {
            judge: {name: run_metric([each[judge][name] for each in systems]) for name in CONTENT_METRICS}
            for judge in self._kinds
        }

    def of_run(self) -> dict[str, RunJudge]:
        return {judge: self._of_judge(judge) for judge in self._kinds}

    def disagreements(self) -> list[Disagreement]:
        """The known threats on which model judges differ, the most frequent first."""
        titles = {(key, each.id): each.heading for key, known in self._known.items() for each in known}
        listed = [
            Disagreement(
                system_id=key, id=id, title=titles[key, id], found_by=found, missed_by=missed, slots=slots
            )
            for key, tally in sorted(self._verdicts.tallies.items())
            for id, found, missed, slots in tally.splits
        ]
        return sorted(listed, key=lambda each: -each.slots)

    @property
    def cells(self) -> int:
        return sum(self._graded[key] * len(known) for key, known in self._known.items())

    def order(self) -> Iterator[Cell]:
        """The cells of graded slots, in the spot check's order."""
        formats = self._plan.formats
        known = [
            (key, each.id) for key, threats in self._known.items() if self._graded[key] for each in threats
        ]
        for system_id, known_id, number in shuffled(self._name, known, self._slots):
            slot = Slot(system_id, formats[number % len(formats)], number // len(formats) + 1)
            if self._graded[system_id] == self._slots or self._verdicts.is_graded(slot):
                yield Cell(slot, known_id)

    @cached_property
    def answered(self) -> dict[Cell, dict[str, bool]]:
        """The cells that a person has answered, each with every judge's verdict."""
        cells = {
            Cell(each.slot, known.id): self._unasked(each) | each.votes(known.id)
            for each in self._verdicts.slots
            if any(given.kind == "person" for given in each.judges)
            for known in self._known.get(each.slot.system_id, ())
        }
        return {cell: said for cell, said in cells.items() if self._people(said)}

    def _unasked(self, judged: JudgedSlot) -> dict[str, bool]:
        """The verdicts that need no asking: every model finds nothing in an answer with no threats."""
        models = self.models(judged.slot.system_id, "threat_recall") if judged.score.is_empty else ()
        return dict.fromkeys(models, False)

    @cached_property
    def _sample(self) -> list[Cell]:
        """The cells that calibrate: those answered from the start of the order up to its first gap.

        Answers past a gap may have been picked by hand.
        """
        return list(takewhile(self.answered.__contains__, self.order())) if self.answered else []

    def _of_judge(self, judge: str) -> RunJudge:
        metrics = self.metrics[judge]
        whole = metrics["threat_recall"]
        recall = IntervalFigure(value=whole.value, reason=whole.reason, ci95=whole.ci95)
        compared = [
            Checked(said[judge], mean(others))
            for said in self.answered.values()
            if judge in said and (others := self._people(said, but=judge))
        ]
        return RunJudge(
            kind=self._kinds[judge],
            judged=sum(self._cells_judged(judge, key) for key in self._known),
            expected=self.cells,
            threat_recall=recall,
            agreement=agreement(compared),
            calibrated_recall=recall if recall.value is None else self._calibrated(judge, recall.value),
            metrics=metrics,
        )

    def _calibrated(self, judge: str, recall: float) -> IntervalFigure:
        if not self.cells:
            return IntervalFigure(value=None, reason="No slot is graded.")
        weights = {key: 1 / (len(self._known) * self._slots * len(it)) for key, it in self._known.items()}
        counts = {key: self._graded[key] * len(known) for key, known in self._known.items()}
        weight, squares = (fsum(counts[key] * weights[key] ** power for key in counts) for power in (1, 2))
        sample = [
            Checked(said[judge], mean(self._people(said)), weights[cell.slot.system_id])
            for cell in self._sample
            if judge in (said := self.answered[cell])
        ]
        return calibrated(recall, sample, Population(self.cells, weight, squares))

    def _people(self, said: Mapping[str, bool], but: str | None = None) -> list[bool]:
        return [found for judge, found in said.items() if self._kinds[judge] == "person" and judge != but]

    def _cells_judged(self, judge: str, system_id: str) -> int:
        if self._kinds[judge] == "person":
            return self.tally(judge, system_id).count("cells")
        if judge not in self.models(system_id, "threat_recall"):
            return 0
        return sum(self.count(judge, system_id, known.id).judged for known in self._known[system_id])
