"""What a run's report says about each judge. It reads totals and people's answers, never every verdict."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import takewhile
from math import fsum
from typing import NamedTuple

from tmgrade.core.stats.intervals import mean
from tmgrade.reports.base import Figure
from tmgrade.reports.judges import MATCHER, IntervalFigure, JudgeKind, JudgeVerdicts, RunJudge
from tmgrade.reports.run import SystemMetric
from tmgrade.runs.aggregation import run_metric, slot_counts, system_metric
from tmgrade.runs.plan import Plan, Slot
from tmgrade.runs.tally import Tally
from tmgrade.runs.verdicts.checking import lacking, wording_of
from tmgrade.runs.verdicts.order import shuffled
from tmgrade.runs.verdicts.trust import Checked, Population, agreement, calibrated

_NO_KNOWN_THREATS = "The gold has no known threats."


class Cell(NamedTuple):
    slot: Slot
    known_id: str


class Total(NamedTuple):
    """One judge's verdicts on one wording of a known threat, over a system's current predictions."""

    judged: int = 0
    found: int = 0


class JudgedSlot(NamedTuple):
    """A current prediction: the known threats that the matcher found, if it ran, and standing verdicts."""

    slot: Slot
    found: Collection[str] | None
    judges: Sequence[JudgeVerdicts]


@dataclass(frozen=True)
class RunVerdicts:
    kinds: Mapping[str, JudgeKind] = field(default_factory=dict)
    # By judge, system id and wording.
    totals: Mapping[tuple[str, str, str], Total] = field(default_factory=dict)
    # At least the slots on which a person has a verdict.
    slots: Sequence[JudgedSlot] = ()
    is_graded: Callable[[Slot], bool] = lambda _: False


class RunJudges:
    """The judges of a run, the matcher first. Without known threats there are none."""

    def __init__(self, name: str, plan: Plan, tallies: Mapping[str, Tally], verdicts: RunVerdicts) -> None:
        self._name, self._plan, self._tallies, self._verdicts = name, plan, tallies, verdicts
        self._slots = len(plan.formats) * plan.trials
        self._known = {key: gold.known_threats for key, gold in plan.gold.items() if gold.known_threats}
        self._graded = {key: slot_counts(plan, [tallies[key]]).graded for key in self._known}
        self._kinds: dict[str, JudgeKind] = (
            {MATCHER: "model", **dict(sorted(verdicts.kinds.items()))} if self._known else {}
        )
        self._recalls = {
            judge: {key: self._recall(judge, key) for key in self._known} for judge in self._kinds
        }

    def of_system(self, system_id: str) -> dict[str, Figure]:
        if system_id not in self._known:
            return {judge: Figure(value=None, reason=_NO_KNOWN_THREATS) for judge in self._kinds}
        recalls = {judge: each[system_id] for judge, each in self._recalls.items()}
        return {judge: Figure(value=each.value, reason=each.reason) for judge, each in recalls.items()}

    def of_run(self) -> dict[str, RunJudge]:
        return {judge: self._of_judge(judge) for judge in self._kinds}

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
        cells: dict[Cell, dict[str, bool]] = {}
        for slot, found, judges in self._verdicts.slots:
            for each in judges:
                for verdict in each.verdicts:
                    said = cells.setdefault(Cell(slot, verdict.known_id), {})
                    said[each.judge] = verdict.threat_id is not None
                    if found is not None:
                        said[MATCHER] = verdict.known_id in found
        return {cell: said for cell, said in cells.items() if self._people(said)}

    @cached_property
    def _sample(self) -> list[Cell]:
        """The answered start of the order. Answers past its first gap may have been picked by hand."""
        return list(takewhile(self.answered.__contains__, self.order())) if self.answered else []

    def _of_judge(self, judge: str) -> RunJudge:
        judged = sum(self._total(judge, key).judged for key in self._known)
        if judged < self.cells and judge != MATCHER:
            recall = IntervalFigure(value=None, reason=lacking(self.cells - judged))
        else:
            whole = run_metric(list(self._recalls[judge].values()))
            recall = IntervalFigure(value=whole.value, reason=whole.reason, ci95=whole.ci95)
        compared = [
            Checked(said[judge], mean(others))
            for said in self.answered.values()
            if judge in said and (others := self._people(said, but=judge))
        ]
        return RunJudge(
            kind=self._kinds[judge],
            judged=judged,
            expected=self.cells,
            threat_recall=recall,
            agreement=agreement(compared),
            calibrated_recall=recall if recall.value is None else self._calibrated(judge, recall.value),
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

    def _total(self, judge: str, system_id: str) -> Total:
        known = self._known[system_id]
        if judge == MATCHER:
            return Total(self._recalls[MATCHER][system_id].scored * len(known))
        totals = [self._verdicts.totals.get((judge, system_id, wording_of(each)), Total()) for each in known]
        return Total(sum(each.judged for each in totals), sum(each.found for each in totals))

    def _recall(self, judge: str, system_id: str) -> SystemMetric:
        if judge == MATCHER:
            plan = self._plan
            return system_metric("threat_recall", plan, system_id, self._tallies[system_id], plan.formats)
        total, graded = self._total(judge, system_id), self._graded[system_id]
        missing = graded * len(self._known[system_id]) - total.judged
        return SystemMetric(
            value=None if missing else total.found / (self._slots * len(self._known[system_id])),
            reason=lacking(missing) if missing else None,
            received_only=None,
            scored=graded,
            zeroed=self._slots - graded,
            not_applicable=0,
        )
