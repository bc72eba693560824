"""Putting a run's report together. The service and the command both come here."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import fsum
from typing import Any

from tmgrade.core.version import SCORING_VERSION, VERSION
from tmgrade.core.vocabulary import CLASSES
from tmgrade.grading.metrics.contracts import expectations_of, unmet_message
from tmgrade.grading.metrics.registry import JUDGED_METRICS, RUN_METRICS, SLOT_METRICS
from tmgrade.reports.base import Figure, RunMetric, SystemMetric
from tmgrade.reports.judges import MATCHER, figure_name
from tmgrade.reports.review import ClosureGap
from tmgrade.reports.run import (
    FindingCount,
    RunContracts,
    RunProvenance,
    RunReport,
    SystemReport,
    UnmetExpectation,
)
from tmgrade.reports.usage import USAGE_FIGURES, UsageTotal
from tmgrade.review.closure import slot_gaps, system_gaps
from tmgrade.review.figures import sme_figures
from tmgrade.review.model import Reviewed
from tmgrade.runs.aggregation import run_metric, scores_of_trials, slot_counts
from tmgrade.runs.content import known_threat_counts, recall_by_kind, ruled_out_counts, threats_per_answer
from tmgrade.runs.evidence import Narrowing, evidence
from tmgrade.runs.plan import Plan
from tmgrade.runs.tally import USAGE, WASTED, Tally
from tmgrade.runs.verdicts.summary import RunJudges, RunVerdicts


@dataclass(frozen=True)
class RunState:
    """All that a run's report is made from. `reviewed` holds the current predictions that have answers."""

    name: str
    plan: Plan
    tallies: Mapping[str, Tally]
    reviewed: Sequence[Reviewed]
    catalog_sha256: str
    scoring_version: int = SCORING_VERSION
    narrowings: Sequence[Narrowing] = ()
    verdicts: RunVerdicts = field(default_factory=RunVerdicts)
    # Earlier revisions that have answers, which no longer count.
    replaced: Sequence[Reviewed] = ()

    @cached_property
    def systems(self) -> list[str]:
        return sorted(self.plan.gold)

    @cached_property
    def overall(self) -> dict[str, list[SystemMetric]]:
        return {name: self.per_system(name) for name in RUN_METRICS}

    def review_gaps(self, system_id: str) -> list[ClosureGap]:
        """What expert review still lacks in one system."""
        tally, gold = self.tallies[system_id], self.plan.gold[system_id]
        empty = 0 if gold.expects_zero_threats else tally.count("warning", "no-threats")
        replaced = [each for each in self.replaced if each.subject.system_id == system_id]
        return system_gaps(
            system_id, self.reviewed_in(system_id), tally.in_all_formats("graded") - empty, replaced
        )

    def reviewed_in(self, system_id: str) -> list[Reviewed]:
        return [each for each in self.reviewed if each.subject.system_id == system_id]

    @cached_property
    def judges(self) -> RunJudges:
        return RunJudges(self.name, self.plan, self.tallies, self.verdicts)

    def per_system(self, metric: str, formats: Sequence[str] = ()) -> list[SystemMetric]:
        parts = formats or self.plan.formats
        return [self.judges.metric(self.plan.judge, metric, each, parts) for each in self.systems]


def run_report(run: RunState) -> RunReport:
    plan = run.plan
    overall = run.overall
    by_format = {part: {name: run.per_system(name, [part]) for name in SLOT_METRICS} for part in plan.formats}
    systems, gaps = [], []
    for n, system_id in enumerate(run.systems):
        tally = run.tallies[system_id]
        slots = slot_counts(plan, [tally])
        lacking = run.review_gaps(system_id)
        received = {
            part: tally.count("graded", part) + tally.count("unreadable", part) for part in plan.formats
        }
        by_judge = run.judges.by_system[system_id]
        recalls = {judge: each["threat_recall"] for judge, each in by_judge.items()}
        gaps += slot_gaps(system_id, received, plan.trials) + lacking
        systems.append(
            SystemReport(
                system_id=system_id,
                slots=slots,
                metrics={name: values[n] for name, values in overall.items()},
                judges={judge: Figure(value=it.value, reason=it.reason) for judge, it in recalls.items()},
                by_judge=by_judge,
                trial_scores=_trial_scores(run, system_id, {name: it[n] for name, it in overall.items()}),
                threats_per_answer=threats_per_answer([tally]),
                usage=_readable_usage(tally),
                by_format={part: _figures(metrics, n) for part, metrics in by_format.items()},
                findings={rule: count for (rule, _), count in tally.under("rule").items()},
                sme=sme_figures(run.reviewed_in(system_id), predictions=slots.graded + slots.unreadable),
                closure=not lacking,
            )
        )

    slots = slot_counts(plan, list(run.tallies.values()))
    metrics = _over_systems(overall)
    known = known_threat_counts(plan, run.judges)
    return RunReport(
        run=run.name,
        formats=list(plan.formats),
        trials=plan.trials,
        rubric=plan.rubric,
        judge=plan.judge,
        slots=slots,
        complete=not slots.missing,
        metrics=metrics,
        threats_per_answer=threats_per_answer(run.tallies.values()),
        unsure_verdicts=sum(run.judges.tally(plan.judge, each).count("unsure") for each in run.systems),
        known_threats=known,
        ruled_out=ruled_out_counts(plan, run.judges),
        recall_by=recall_by_kind(known, systems),
        disagreements=run.judges.disagreements(),
        judges=run.judges.of_run(),
        inventory_f1=_over_systems({kind: run.per_system(kind) for kind in CLASSES}),
        systems=systems,
        private_systems=[each for each in run.systems if plan.gold[each].private],
        by_format={part: _over_systems(values) for part, values in by_format.items()},
        top_findings=_top_findings(run),
        contracts=_contracts(run, metrics),
        evidence=evidence(plan, run.tallies, metrics, run.narrowings, run.verdicts.self_judged),
        usage={name: _usage(run, name) for name in USAGE_FIGURES},
        sme=sme_figures(run.reviewed, predictions=slots.graded + slots.unreadable),
        closure=not gaps,
        closure_missing=gaps,
        provenance=_provenance(run),
    )


def headline_figures(run: RunState) -> dict[str, Any]:
    """The fields of a run's summary that come from its report, for a fraction of that report's cost."""
    slots = slot_counts(run.plan, list(run.tallies.values()))
    by_judge = {
        figure_name(name, judge): each
        for judge, metrics in run.judges.metrics.items()
        for name, each in metrics.items()
    }
    figures = _over_systems(run.overall) | by_judge
    return {
        "slots": slots,
        "complete": not slots.missing,
        "closure": not slots.missing and not any(map(run.review_gaps, run.systems)),
        "metrics": {name: each.value for name, each in figures.items()},
        "ci95": {name: each.ci95 for name, each in figures.items()},
        "threats_per_answer": threats_per_answer(run.tallies.values()),
        "usage": {name: _usage(run, name).mean for name in USAGE_FIGURES},
    }


def _provenance(run: RunState) -> RunProvenance:
    gold = dict(sorted(run.plan.gold.items()))
    return RunProvenance(
        gold_sha256={key: each.sha256 for key, each in gold.items()},
        catalog_sha256=run.catalog_sha256,
        grader_version=VERSION,
        scoring_version=run.scoring_version,
        threats_sha256={key: each.threats_sha256 for key, each in gold.items() if each.threats_sha256},
        description_sha256={key: it.description_sha256 for key, it in gold.items() if it.description_sha256},
        matcher=run.plan.matcher if any(each.needs_matcher for each in gold.values()) else None,
    )


def _over_systems(metrics: Mapping[str, list[SystemMetric]]) -> dict[str, RunMetric]:
    return {name: run_metric(values) for name, values in metrics.items()}


def _figures(metrics: Mapping[str, list[SystemMetric]], n: int) -> dict[str, Figure]:
    return {name: Figure(value=values[n].value, reason=values[n].reason) for name, values in metrics.items()}


def _trial_scores(
    run: RunState, system_id: str, metrics: Mapping[str, SystemMetric]
) -> dict[str, list[tuple[float, int]]]:
    """For each figure that has a value, each score that a trial had and how many trials had it."""
    plan, by_judge = run.plan, run.judges.by_system[system_id]
    if plan.trials == 1:
        return {}
    totals = {it: run.judges.tally(it, system_id).trial_totals() for it in {MATCHER, plan.judge, *by_judge}}
    figures = [
        (name, name, plan.judge if name in JUDGED_METRICS else MATCHER, it) for name, it in metrics.items()
    ]
    figures += [
        (figure_name(name, judge), name, judge, own[name])
        for judge, own in by_judge.items()
        if judge != plan.judge
        for name in JUDGED_METRICS
    ]
    return {
        name: scores_of_trials(counted[metric], (figure.scored + figure.zeroed) // plan.trials, plan.trials)
        for name, metric, judge, figure in figures
        if figure.value is not None and (counted := totals[judge]) is not None
    }


def _usage(run: RunState, name: str) -> UsageTotal:
    count = sum(tally.count("scored", USAGE, name) for tally in run.tallies.values())
    return _usage_total(fsum(tally.total(USAGE, name) for tally in run.tallies.values()), count)


def _readable_usage(tally: Tally) -> dict[str, UsageTotal] | None:
    """The figures that some readable answer gave."""
    if tally.failed_calls is None:
        return None
    return {
        name: _usage_total(tally.total(USAGE, name) - tally.total(WASTED, name), count)
        for name in USAGE_FIGURES
        if (count := tally.count("scored", USAGE, name) - tally.count("scored", WASTED, name))
    }


def _usage_total(total: float, count: int) -> UsageTotal:
    if not count:
        return UsageTotal(total=None, mean=None, predictions=0)
    # A cheap model's cost is lost in four places.
    return UsageTotal(total=round(total, 9), mean=round(total / count, 9), predictions=count)


def _top_findings(run: RunState) -> list[FindingCount]:
    documents: Counter[tuple[str, ...]] = Counter()
    for tally in run.tallies.values():
        documents.update(tally.under("rule"))
    found = [
        FindingCount(rule=rule, severity=severity, documents=n) for (rule, severity), n in documents.items()
    ]
    return sorted(found, key=lambda each: (each.severity, -each.documents, each.rule))


def _contracts(run: RunState, metrics: Mapping[str, RunMetric]) -> RunContracts:
    unmet = []
    for system_id in run.systems:
        if failures := run.tallies[system_id].under("unmet"):
            expectations = expectations_of(run.plan.gold[system_id])
            for (name,), documents in failures.items():
                kind, wanted = expectations[name]
                message = unmet_message(kind, wanted)
                unmet.append(
                    UnmetExpectation(
                        system_id=system_id, id=name, kind=kind, documents=documents, message=message
                    )
                )
    applying = [
        each for each in (metrics["contract_recall"], metrics["contract_precision"]) if each.n_systems
    ]
    met = not unmet and not any(each.zeroed for each in applying)
    return RunContracts(met=met if applying else None, unmet=unmet)
