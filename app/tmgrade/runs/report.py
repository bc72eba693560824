"""Putting a run's report together. The service and the command both come here."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from math import fsum

from tmgrade.core.version import SCORING_VERSION, VERSION
from tmgrade.core.vocabulary import CLASSES
from tmgrade.grading.metrics.contracts import expectations_of, unmet_message
from tmgrade.grading.metrics.registry import RUN_METRICS, SLOT_METRICS
from tmgrade.reports.base import Figure
from tmgrade.reports.run import (
    FindingCount,
    KnownThreatCount,
    RunContracts,
    RunMetric,
    RunProvenance,
    RunReport,
    SystemMetric,
    SystemReport,
    UnmetExpectation,
)
from tmgrade.reports.usage import USAGE_FIGURES, UsageTotal
from tmgrade.review.closure import slot_gaps, system_gaps
from tmgrade.review.figures import sme_figures
from tmgrade.review.model import Reviewed
from tmgrade.runs.aggregation import inapplicable, run_metric, slot_counts, system_metric
from tmgrade.runs.evidence import Narrowing, evidence
from tmgrade.runs.plan import Plan
from tmgrade.runs.tally import USAGE, Tally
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

    @property
    def systems(self) -> list[str]:
        return sorted(self.plan.gold)

    def per_system(self, metric: str, formats: Sequence[str] = ()) -> list[SystemMetric]:
        parts = formats or self.plan.formats
        return [system_metric(metric, self.plan, each, self.tallies[each], parts) for each in self.systems]


def run_report(run: RunState) -> RunReport:
    plan = run.plan
    overall = {name: run.per_system(name) for name in RUN_METRICS}
    by_format = {part: {name: run.per_system(name, [part]) for name in SLOT_METRICS} for part in plan.formats}
    panel = RunJudges(run.name, plan, run.tallies, run.verdicts)
    systems, gaps = [], []
    for n, system_id in enumerate(run.systems):
        tally = run.tallies[system_id]
        slots = slot_counts(plan, [tally])
        reviewed = [each for each in run.reviewed if each.subject.system_id == system_id]
        without_threats = (
            0 if plan.gold[system_id].expects_zero_threats else tally.count("warning", "no-threats")
        )
        lacking = system_gaps(system_id, reviewed, reviewable=slots.graded - without_threats)
        received = {
            part: tally.count("graded", part) + tally.count("unreadable", part) for part in plan.formats
        }
        gaps += slot_gaps(system_id, received, plan.trials) + lacking
        systems.append(
            SystemReport(
                system_id=system_id,
                slots=slots,
                metrics={name: values[n] for name, values in overall.items()},
                judges=panel.of_system(system_id),
                by_format={part: _figures(metrics, n) for part, metrics in by_format.items()},
                findings={rule: count for (rule, _), count in tally.under("rule").items()},
                sme=sme_figures(reviewed, predictions=slots.graded + slots.unreadable),
                closure=not lacking,
            )
        )

    slots = slot_counts(plan, list(run.tallies.values()))
    metrics = _over_systems(overall)
    hashes = {name: sha256 for name in run.systems if (sha256 := plan.gold[name].threats_sha256)}
    return RunReport(
        run=run.name,
        formats=list(plan.formats),
        trials=plan.trials,
        rubric=plan.rubric,
        slots=slots,
        complete=not slots.missing,
        metrics=metrics,
        known_threats=_known_threats(run),
        judges=panel.of_run(),
        inventory_f1=_over_systems({kind: run.per_system(kind) for kind in CLASSES}),
        systems=systems,
        by_format={part: _over_systems(values) for part, values in by_format.items()},
        top_findings=_top_findings(run),
        contracts=_contracts(run, metrics),
        evidence=evidence(plan, run.tallies, metrics, run.narrowings),
        usage={name: _usage(run, name) for name in USAGE_FIGURES},
        sme=sme_figures(run.reviewed, predictions=slots.graded + slots.unreadable),
        closure=not gaps,
        closure_missing=gaps,
        provenance=RunProvenance(
            gold_sha256={system_id: plan.gold[system_id].sha256 for system_id in run.systems},
            catalog_sha256=run.catalog_sha256,
            grader_version=VERSION,
            scoring_version=run.scoring_version,
            threats_sha256=hashes,
            matcher=plan.matcher if hashes else None,
        ),
    )


def _over_systems(metrics: Mapping[str, list[SystemMetric]]) -> dict[str, RunMetric]:
    return {name: run_metric(values) for name, values in metrics.items()}


def _figures(metrics: Mapping[str, list[SystemMetric]], n: int) -> dict[str, Figure]:
    return {name: Figure(value=values[n].value, reason=values[n].reason) for name, values in metrics.items()}


def _usage(run: RunState, name: str) -> UsageTotal:
    count = sum(tally.count("scored", USAGE, name) for tally in run.tallies.values())
    if not count:
        return UsageTotal(total=None, mean=None, predictions=0)
    total = fsum(tally.total(USAGE, name) for tally in run.tallies.values())
    # A cheap model's cost is lost in four places.
    return UsageTotal(total=round(total, 9), mean=round(total / count, 9), predictions=count)


def _known_threats(run: RunState) -> list[KnownThreatCount]:
    plan = run.plan
    return [
        KnownThreatCount(
            system_id=system_id,
            id=known.id,
            title=known.heading,
            severity=known.severity,
            found=run.tallies[system_id].count("found", known.id),
            slots=len(plan.formats) * plan.trials,
        )
        for system_id in run.systems
        if "threat_recall" not in inapplicable(plan, system_id)
        for known in plan.gold[system_id].known_threats
    ]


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
