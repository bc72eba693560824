"""Comparing two runs, system by system."""

from collections.abc import Iterator

from tmgrade.core.stats.trials import Sample
from tmgrade.core.vocabulary import THREAT_SEVERITIES
from tmgrade.grading.metrics.registry import DEFINITIONS
from tmgrade.reports.base import NOT_MEASURED, Figure, SystemMetric
from tmgrade.reports.comparison import (
    BetterSystem,
    Comparison,
    KnownThreatChange,
    MetricChange,
    SystemChange,
    UsageChange,
    WorseRule,
    WorseSystem,
)
from tmgrade.reports.judges import MATCHER, figure_name
from tmgrade.reports.review import ClosureGap
from tmgrade.reports.run import RunReport, SystemReport
from tmgrade.reports.usage import USAGE_FIGURES
from tmgrade.runs.decisions.changes import delta, paired_change, trials_verdict
from tmgrade.runs.decisions.differences import differences
from tmgrade.runs.decisions.summary import summary

_LEADS = ("threat_recall", "inventory_macro_f1")
_GRAVITY: dict[str | None, int] = {name: n for n, name in enumerate(THREAT_SEVERITIES, 1)}

# One system, in the run and in the baseline.
Pair = tuple[SystemReport, SystemReport]


def compare(run: RunReport, baseline: RunReport) -> Comparison:
    """How `run` differs from `baseline`, paired over the systems that both expect."""
    before = {system.system_id: system for system in baseline.systems}
    pairs = [(system, before[system.system_id]) for system in run.systems if system.system_id in before]
    judged = [
        figure_name("threat_recall", judge) for judge in run.judges | baseline.judges if judge != MATCHER
    ]
    names = [*run.metrics, *judged]
    systems = [_system_change(pair, names) for pair in pairs]
    metrics = {name: _change(name, pairs, run, baseline) for name in names}
    lead = next(
        (name for name in (*_LEADS, *names) if name in metrics and metrics[name].delta is not None), None
    )
    known = sorted(
        _known_threats(run, baseline), key=lambda each: (-abs(each.delta), -_GRAVITY.get(each.severity, 0))
    )
    comparison = Comparison(
        run=run.run,
        baseline=baseline.run,
        lead=lead,
        systems=[each.system_id for each in systems],
        metrics=metrics,
        by_system=sorted(systems, key=lambda each: each.deltas.get(lead, 0) * _sign(lead) if lead else 0),
        worse_systems=[WorseSystem(system_id=name, deltas=fell) for name, fell in _moved(systems, -1)],
        better_systems=[BetterSystem(system_id=name, deltas=rose) for name, rose in _moved(systems, 1)],
        known_threats_gained=[each for each in known if each.delta > 0],
        known_threats_lost=[each for each in known if each.delta < 0],
        usage=dict(_usage(run, baseline)),
        worse_rules=_worse_rules(run, pairs),
        differences=differences(run, baseline),
        sme=run.sme,
        baseline_sme=baseline.sme,
        closure=run.closure and baseline.closure,
        closure_missing=[*_gaps(run, "Run"), *_gaps(baseline, "Baseline")],
    )
    comparison.summary = summary(comparison, run, baseline)
    return comparison


def _sign(name: str) -> int:
    """1 where a rise is good. A saved report may hold a metric that this release lacks."""
    return -1 if name in DEFINITIONS and not DEFINITIONS[name].higher_is_better else 1


def _figure(name: str, system: SystemReport) -> Figure | None:
    """A metric or a judge's recall. A report from another release may lack the metric."""
    if name in system.metrics:
        return system.metrics[name]
    return next(
        (each for judge, each in system.judges.items() if figure_name("threat_recall", judge) == name), None
    )


def _values(name: str, pair: Pair) -> tuple[float, float] | None:
    """A system's two values, if it has both."""
    now, then = (figure.value if (figure := _figure(name, side)) else None for side in pair)
    return None if now is None or then is None else (now, then)


def _change(name: str, pairs: list[Pair], run: RunReport, baseline: RunReport) -> MetricChange:
    if not pairs:
        return MetricChange(reason="The runs have no system in common.")
    if name not in run.metrics and (reason := _unjudged(name, run, baseline)):
        return MetricChange(reason=reason)
    if measured := [(pair, both) for pair in pairs if (both := _values(name, pair))]:
        change = paired_change([both for _, both in measured], _sign(name) > 0)
        samples = [
            (now, then)
            for (ours, theirs), _ in measured
            if (now := _sample(name, ours, run)) and (then := _sample(name, theirs, baseline))
        ]
        if len(samples) == len(measured):
            change.on_these_systems = trials_verdict(samples, _sign(name) > 0)
        return change
    figures = (_figure(name, side) for pair in pairs for side in pair)
    if name in run.metrics and any(each is None or each.reason == NOT_MEASURED for each in figures):
        return MetricChange(reason="One of the runs was graded before this metric existed. Regrade it.")
    return MetricChange(reason="No system has a value in both runs.")


def _unjudged(name: str, *reports: RunReport) -> str | None:
    """Why a judge's recall cannot be compared. Leaving out the systems it has not finished would bend it."""
    for report in reports:
        recalls = {
            figure_name("threat_recall", judge): each.threat_recall for judge, each in report.judges.items()
        }
        if name not in recalls:
            return f"This judge has given no verdict on {report.run}."
        if recalls[name].value is None:
            return f"In {report.run}: {recalls[name].reason}"
    return None


def _sample(name: str, system: SystemReport, report: RunReport) -> Sample | None:
    metric: SystemMetric | None = system.metrics.get(name)
    if metric is None or metric.value is None or metric.sd_trials is None:
        return None
    return Sample(metric.value, metric.sd_trials, report.trials)


def _system_change(pair: Pair, names: list[str]) -> SystemChange:
    values = {name: both for name in names if (both := _values(name, pair))}
    return SystemChange(
        system_id=pair[0].system_id,
        values={name: now for name, (now, _) in values.items()},
        baseline_values={name: then for name, (_, then) in values.items()},
        deltas={name: delta(*both) for name, both in values.items()},
    )


def _moved(systems: list[SystemChange], way: int) -> list[tuple[str, dict[str, float]]]:
    """Each system's deltas for the better (1) or the worse (-1). The largest comes first, in both."""
    moved = []
    for system in systems:
        largest_first = sorted(system.deltas.items(), key=lambda item: -abs(item[1]))
        if deltas := {name: each for name, each in largest_first if each * _sign(name) * way > 0}:
            moved.append((system.system_id, deltas))
    return sorted(moved, key=lambda item: (-max(map(abs, item[1].values())), item[0]))


def _known_threats(run: RunReport, baseline: RunReport) -> Iterator[KnownThreatChange]:
    before = {(each.system_id, each.id): each for each in baseline.known_threats}
    for now in run.known_threats:
        if then := before.get((now.system_id, now.id)):
            yield KnownThreatChange(**dict(now), baseline_found=then.found, baseline_slots=then.slots)


def _usage(run: RunReport, baseline: RunReport) -> Iterator[tuple[str, UsageChange]]:
    for name in USAGE_FIGURES:
        now, then = (side.usage[name].mean if name in side.usage else None for side in (run, baseline))
        if now is not None and then is not None:
            rise, ratio = round(now - then, 9), now / then if then else None
            yield name, UsageChange(value=now, baseline_value=then, delta=rise, ratio=ratio)
        elif now is not None or then is not None:
            yield name, UsageChange(value=now, baseline_value=then, delta=None, ratio=None)


def _worse_rules(run: RunReport, pairs: list[Pair]) -> list[WorseRule]:
    """Shares, not counts: a run with more trials has more documents in which to fail."""
    received = sum(now.slots.graded + now.slots.unreadable for now, _ in pairs)
    baseline_received = sum(then.slots.graded + then.slots.unreadable for _, then in pairs)
    rules = [
        WorseRule(
            rule=found.rule,
            severity=found.severity,
            documents=sum(now.findings.get(found.rule, 0) for now, _ in pairs),
            received=received,
            baseline_documents=sum(then.findings.get(found.rule, 0) for _, then in pairs),
            baseline_received=baseline_received,
        )
        for found in run.top_findings
    ]
    worse = [rule for rule in rules if _rise(rule) > 0]
    return sorted(worse, key=lambda rule: (rule.severity, -_rise(rule), rule.rule))


def _rise(rule: WorseRule) -> float:
    return rule.documents / (rule.received or 1) - rule.baseline_documents / (rule.baseline_received or 1)


def _gaps(run: RunReport, side: str) -> list[ClosureGap]:
    return [gap.model_copy(update={"message": f"{side}: {gap.message}"}) for gap in run.closure_missing]
