"""Holding a run to a gate."""

from collections.abc import Iterator, Mapping
from typing import Any, get_args

from tmgrade.core.stats.permutation import TIE
from tmgrade.core.text.phrasing import plural, quote
from tmgrade.reports.base import NOT_MEASURED, Figure
from tmgrade.reports.comparison import OUTCOME_WORDS, Comparison, MetricChange, Mismatch
from tmgrade.reports.gate import CheckKind, Gate, GateCheck, GateResult
from tmgrade.reports.run import RunReport
from tmgrade.reports.usage import USAGE_FIGURES
from tmgrade.runs.decisions.changes import FEWEST_SYSTEMS, fewest_trials, is_too_small
from tmgrade.runs.decisions.comparison import compare, for_sharing, metric_change, sign
from tmgrade.runs.decisions.differences import bears_on, is_about_content
from tmgrade.runs.decisions.experts import EXPERT_MEASURES
from tmgrade.runs.decisions.figures import LENGTH, Figures
from tmgrade.runs.decisions.gate_reader import InvalidGateError, parse_gate
from tmgrade.runs.decisions.requirements import NOT_A_PASS, requirement

_ALIKE: dict[Mismatch, str] = {
    "slots": "The run has every slot that the baseline expects.",
    "baseline_missing": "The baseline has no missing slot or failed call.",
    "gold": "The runs have the same gold.",
    "catalog": "The runs have the same catalog.",
    "scoring_version": "The runs have the same scoring version.",
    "rubric": "The runs have the same rubric.",
    "known_threats": "No figure rests on different known threats.",
    "matcher": "No figure rests on different matchers.",
    "judge": "No figure rests on different judges.",
    "description": "No figure rests on different design documents.",
}


def gate(run: RunReport, gate: Gate | Mapping[str, Any], baseline: RunReport | None = None) -> GateResult:
    """Whether `run` meets `gate`, check by check. A gate that cannot be applied is an `InvalidGateError`.

    A result goes into build logs and pull requests, so it tells nothing of a private system's answers.
    """
    gate = parse_gate(gate)
    if baseline is None:
        _refuse_if_baseline_needed(gate)
    ours, theirs = Figures(run, gate.judge), Figures(baseline, gate.judge) if baseline else None
    checks = [_bound("min", name, _figure(ours, name), limit) for name, limit in gate.min.items()]
    checks += [_ceiling(name, ours, limit) for name, limit in gate.max.items()]
    checks += [requirement(name, ours, theirs) for name in dict.fromkeys(gate.require)]
    comparison = None
    if theirs:
        comparison = for_sharing(compare(run, theirs.report, judge=gate.judge))
        changes = {
            name: comparison.metrics.get(name) or metric_change(name, ours, theirs)
            for name in (*gate.max_drop, *gate.not_worse)
        }
        trials = min(run.trials, theirs.report.trials)
        checks += [_drop(name, changes[name], limit) for name, limit in gate.max_drop.items()]
        checks += [_not_worse(name, changes[name], trials) for name in dict.fromkeys(gate.not_worse)]
        checks += _comparable(comparison, gate, ours, theirs)
    return GateResult(
        run=run.run,
        baseline=comparison.baseline if comparison else None,
        judge=ours.judge,
        passed=all(check.passed for check in checks),
        checks=checks,
        comparison=comparison,
        closure=run.closure,
        closure_missing=run.closure_missing,
    )


def _refuse_if_baseline_needed(gate: Gate) -> None:
    if gate.baseline:
        raise InvalidGateError(f"The gate names the baseline {quote(gate.baseline)}; pass its report too.")
    if gate.max_drop or gate.not_worse:
        raise InvalidGateError(f"{'max_drop' if gate.max_drop else 'not_worse'} needs a baseline.")
    if "no_lost_threats" in gate.require:
        raise InvalidGateError("no_lost_threats needs a baseline.")


def _figure(run: Figures, name: str) -> Figure:
    if name in EXPERT_MEASURES:
        return EXPERT_MEASURES[name].read(run.report.sme)
    if name == LENGTH:
        reason = NOT_MEASURED if run.report.slots.graded else "The run has no readable answer."
        return Figure(value=run.report.threats_per_answer, reason=reason)
    return run.of_run(name)


def _ceiling(name: str, run: Figures, limit: float) -> GateCheck:
    if name in USAGE_FIGURES:
        return _usage_ceiling(name, run.report, limit)
    return _bound("max", name, _figure(run, name), limit)


def _usage_ceiling(name: str, run: RunReport, limit: float) -> GateCheck:
    """Check a ceiling on a usage figure, such as cost.

    It holds the higher of the means over all answers and over readable ones, so that cheap failures do not
    lower the figure and costly ones still count.
    """
    used = run.usage.get(name)
    if used is None or used.mean is None:
        return _null("max", name, limit, f"No prediction gave its {name}.")
    mean, of = (
        used.mean,
        f"{used.predictions:,} of {plural(run.slots.graded + run.slots.unreadable, 'prediction')}",
    )
    readable = [each.usage[name] for each in run.systems if each.usage and name in each.usage]
    if 0 < (count := sum(each.predictions for each in readable)) < used.predictions:
        higher = round(sum(each.total or 0 for each in readable) / count, 9)
        mean, of = max((mean, of), (higher, plural(count, "readable answer")))
    # Means of usage are already rounded, and a cheap model's cost may be as small as `TIE`.
    passed = mean <= limit
    how = "within" if passed else "above"
    message = f"The mean over {of}, {_in_full(mean)}, is {how} the ceiling of {_in_full(limit)}."
    return GateCheck(kind="max", name=name, passed=passed, value=mean, limit=limit, message=message)


def _in_full(value: float) -> str:
    return f"{value:,.9f}".rstrip("0").rstrip(".")


def _bound(kind: CheckKind, name: str, figure: Figure, limit: float) -> GateCheck:
    if (value := figure.value) is None:
        return _null(kind, name, limit, figure.reason)
    if kind == "min":
        passed = value >= limit - TIE
        how = "meets the floor" if passed else "is below the floor"
    else:
        passed = value <= limit + TIE
        how = "is within the ceiling" if passed else "is above the ceiling"
    message = f"{_beside(value, limit)} {how} of {limit:.10g}."
    return GateCheck(kind=kind, name=name, passed=passed, value=value, limit=limit, message=message)


def _drop(name: str, change: MetricChange, limit: float) -> GateCheck:
    if change.delta is None:
        return _null("max_drop", name, limit, change.reason)
    drop = -change.delta
    moved = f"Fell by {_beside(drop, limit)}" if drop > 0 else f"Rose by {-drop:.4f}" if drop else "No change"
    message = f"{moved} over {plural(change.n_systems, 'system')}; it may fall by {limit:.10g}."
    passed = drop <= limit + TIE
    return GateCheck(kind="max_drop", name=name, passed=passed, value=drop, limit=limit, message=message)


def _not_worse(name: str, change: MetricChange, trials: int) -> GateCheck:
    if change.delta is None:
        return _null("not_worse", name, None, change.reason)
    systems, by_trials = plural(change.n_systems, "system"), change.on_these_systems
    moved = f"{'Rose' if change.delta > 0 else 'Fell'} by {abs(change.delta):.4f} over {systems}"
    message = (
        f"No change over {systems}."
        if change.outcome == "no_change"
        else f"{moved}: {OUTCOME_WORDS[change.outcome]}."
    )
    if by_trials and change.outcome != "no_change":
        message += f" By the trials, on these systems only: {by_trials.verdict}."
    doubt = (
        _why_unprovable(change, trials) if change.delta * sign(name) < -TIE and not change.is_worse else ""
    )
    passed, message = not (change.is_worse or doubt), f"{message} {doubt}".rstrip()
    return GateCheck(kind="not_worse", name=name, passed=passed, value=change.delta, message=message)


def _why_unprovable(change: MetricChange, trials: int) -> str:
    """What to add, where a fall could not have been proved. Lack of evidence is then no pass."""
    if trials > 1 and change.on_these_systems is None:
        return "One of the runs was graded before each trial's score was kept. Regrade it."
    if not is_too_small(change):
        return ""
    more = f"at least {FEWEST_SYSTEMS} systems" if change.n_systems < FEWEST_SYSTEMS else "more systems"
    return (
        f"The runs are too small to tell this from chance. Give both {fewest_trials(change.n_worse)} trials "
        f"or {more}, or accept a small fall with max_drop."
    )


def _null(kind: CheckKind, name: str, limit: float | None, reason: str | None) -> GateCheck:
    return GateCheck(kind=kind, name=name, passed=False, limit=limit, message=f"{reason} {NOT_A_PASS}")


def _beside(value: float, limit: float) -> str:
    """A value as text: to four places, or nine if four would hide which side of the limit it is on."""
    hidden = abs(value - limit) > TIE and (round(value, 4) - limit) * (value - limit) <= 0
    return f"{value:.9f}" if hidden else f"{value:.4f}"


def _comparable(comparison: Comparison, gate: Gate, run: Figures, baseline: Figures) -> Iterator[GateCheck]:
    """A check for each way in which the runs could differ that bears on what the gate holds."""
    allow, held = gate.allow, [*gate.min, *gate.max, *gate.max_drop, *gate.not_worse]
    if "no_lost_threats" in gate.require:
        held.append("severe_threat_recall")
    found = {each.code: each.message for each in comparison.differences}
    for name in get_args(Mismatch):
        if is_about_content(name) and not any(bears_on(name, each, run, baseline) for each in held):
            continue
        if name not in found:
            yield GateCheck(kind="baseline", name=name, passed=True, message=_ALIKE[name])
        else:
            ruling = "The gate allows that." if name in allow else f"To accept that, allow {name}."
            yield GateCheck(
                kind="baseline", name=name, passed=name in allow, message=f"{found[name]} {ruling}"
            )
