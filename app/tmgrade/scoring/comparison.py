"""Comparing two runs, system by system."""

from collections.abc import Sequence

from tmgrade.decisions.differences import differences
from tmgrade.reports.comparison import Comparison, MetricChange, Verdict, WorseRule, WorseSystem
from tmgrade.reports.review import ClosureGap
from tmgrade.reports.run import RunReport, SystemReport
from tmgrade.scoring.intervals import mean, t_interval
from tmgrade.stats.permutation import TIE, sign_flip_p

_ALPHA = 0.05

# One system, in the run and in the baseline.
Pair = tuple[SystemReport, SystemReport]


def compare(run: RunReport, baseline: RunReport) -> Comparison:
    """How `run` differs from `baseline`, paired over the systems that both expect."""
    before = {system.system_id: system for system in baseline.systems}
    pairs = [(system, before[system.system_id]) for system in run.systems if system.system_id in before]
    return Comparison(
        run=run.run,
        baseline=baseline.run,
        systems=[system.system_id for system, _ in pairs],
        metrics={name: _change(name, pairs) for name in run.metrics},
        worse_systems=_worse_systems(pairs),
        worse_rules=_worse_rules(run, pairs),
        differences=differences(run, baseline),
        closure=run.closure and baseline.closure,
        closure_missing=[*_gaps(run, "Run"), *_gaps(baseline, "Baseline")],
    )


def paired_change(values: Sequence[tuple[float, float]]) -> MetricChange:
    """The change in one metric, from each system's value in the run and in the baseline."""
    deltas = [_delta(*both) for both in values]
    ci95, p_value = t_interval(deltas, -1.0, 1.0), sign_flip_p(deltas)
    return MetricChange(
        value=mean([now for now, _ in values]),
        baseline_value=mean([then for _, then in values]),
        delta=mean(deltas),
        ci95=ci95,
        p_value=p_value,
        verdict=_verdict(ci95, p_value),
        n_systems=len(values),
    )


def _verdict(ci95: tuple[float, float] | None, p_value: float) -> Verdict:
    if ci95 is None or ci95[0] <= 0 <= ci95[1] or p_value > _ALPHA:
        return "inconclusive"
    return "better" if ci95[0] > 0 else "worse"


def _delta(now: float, then: float) -> float:
    return now - then if abs(now - then) > TIE else 0.0


def _values(name: str, pair: Pair) -> tuple[float, float] | None:
    """A system's two values, if it has both. A report from another release may lack the metric."""
    now, then = (side.metrics[name].value if name in side.metrics else None for side in pair)
    return None if now is None or then is None else (now, then)


def _change(name: str, pairs: list[Pair]) -> MetricChange:
    if not pairs:
        return MetricChange(reason="The runs have no system in common.")
    if values := [both for pair in pairs if (both := _values(name, pair))]:
        return paired_change(values)
    return MetricChange(reason="No system has a value in both runs.")


def _worse_systems(pairs: list[Pair]) -> list[WorseSystem]:
    worse = []
    for pair in pairs:
        deltas = {name: _delta(*both) for name in pair[0].metrics if (both := _values(name, pair))}
        if fell := {
            name: deltas[name] for name in sorted(deltas, key=deltas.__getitem__) if deltas[name] < 0
        }:
            worse.append(WorseSystem(system_id=pair[0].system_id, deltas=fell))
    return sorted(worse, key=lambda each: (min(each.deltas.values()), each.system_id))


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
