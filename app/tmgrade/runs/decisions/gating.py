"""Holding a run to a gate."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, get_args

from tmgrade.core.stats.permutation import TIE
from tmgrade.core.text.phrasing import listing, plural, quote
from tmgrade.grading.metrics.registry import DEFINITIONS
from tmgrade.reports.base import NOT_MEASURED, Figure
from tmgrade.reports.comparison import OUTCOME_WORDS, Comparison, MetricChange, Mismatch
from tmgrade.reports.gate import CheckKind, Gate, GateCheck, GateResult, Requirement
from tmgrade.reports.judges import MATCHER
from tmgrade.reports.run import RunReport
from tmgrade.reports.usage import USAGE_FIGURES
from tmgrade.runs.decisions.changes import FEWEST_SYSTEMS
from tmgrade.runs.decisions.comparison import compare
from tmgrade.runs.decisions.experts import EXPERT_MEASURES
from tmgrade.runs.decisions.gate_reader import InvalidGateError, judge_in, parse_gate

_ALIKE: dict[Mismatch, str] = {
    "slots": "The run has every slot that the baseline expects.",
    "baseline_missing": "The baseline has no missing slot.",
    "gold": "The runs have the same gold.",
    "catalog": "The runs have the same catalog.",
    "scoring_version": "The runs have the same scoring version.",
    "rubric": "The runs have the same rubric.",
    "known_threats": "No figure rests on different known threats.",
    "matcher": "No figure rests on different matchers.",
}
_UNMEASURED = Figure(value=None, reason=NOT_MEASURED)
_NOT_A_PASS = "Nothing to check is not a pass."


def gate(run: RunReport, gate: Gate | Mapping[str, Any], baseline: RunReport | None = None) -> GateResult:
    """Whether `run` meets `gate`, check by check. A gate that cannot be applied is an `InvalidGateError`."""
    gate = parse_gate(gate)
    if baseline is None and gate.baseline:
        raise InvalidGateError(f"The gate names the baseline {quote(gate.baseline)}; pass its report too.")
    if baseline is None and (gate.max_drop or gate.not_worse):
        raise InvalidGateError(f"{'max_drop' if gate.max_drop else 'not_worse'} needs a baseline.")

    comparison = None if baseline is None else compare(run, baseline)
    checks = [_bound("min", name, _figure(run, name), limit) for name, limit in gate.min.items()]
    checks += [_ceiling(name, run, limit) for name, limit in gate.max.items()]
    checks += [_requirement(name, run) for name in dict.fromkeys(gate.require)]
    if comparison:
        checks += [_drop(name, _change(comparison, name), limit) for name, limit in gate.max_drop.items()]
        checks += [_not_worse(name, _change(comparison, name)) for name in dict.fromkeys(gate.not_worse)]
        checks += _comparable(comparison, gate)
    return GateResult(
        run=run.run,
        baseline=comparison.baseline if comparison else None,
        passed=all(check.passed for check in checks),
        checks=checks,
        comparison=comparison,
        closure=run.closure,
        closure_missing=run.closure_missing,
    )


def _metric(name: str) -> str:
    """The matcher's recall is the metric itself."""
    return "threat_recall" if judge_in(name) == MATCHER else name


def _figure(run: RunReport, name: str) -> Figure:
    if name in EXPERT_MEASURES:
        return EXPERT_MEASURES[name].read(run.sme)
    if not (judge := judge_in(_metric(name))):
        return run.metrics.get(_metric(name), _UNMEASURED)
    if judge in run.judges:
        return run.judges[judge].threat_recall
    others = f" Its judges are {listing(run.judges)}." if run.judges else ""
    return Figure(value=None, reason=f"The run has no judge {quote(judge)}.{others}")


def _change(comparison: Comparison, name: str) -> MetricChange:
    judge = judge_in(_metric(name))
    reason = f"Neither run has a judge {quote(judge)}." if judge else NOT_MEASURED
    return comparison.metrics.get(_metric(name), MetricChange(reason=reason))


def _ceiling(name: str, run: RunReport, limit: float) -> GateCheck:
    if name not in USAGE_FIGURES:
        return _bound("max", name, _figure(run, name), limit)
    used = run.usage.get(name)
    if used is None or used.mean is None:
        return _null("max", name, limit, f"No prediction gave its {name}.")
    # Means of usage are already rounded, and a cheap model's cost may be as small as `TIE`.
    passed, received = used.mean <= limit, run.slots.graded + run.slots.unreadable
    message = (
        f"The mean, {_in_full(used.mean)}, is {'within' if passed else 'above'} the ceiling of "
        f"{_in_full(limit)}. It was given for {used.predictions:,} of {plural(received, 'prediction')}."
    )
    return GateCheck(kind="max", name=name, passed=passed, value=used.mean, limit=limit, message=message)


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


def _not_worse(name: str, change: MetricChange) -> GateCheck:
    if change.delta is None:
        return _null("not_worse", name, None, change.reason)
    systems, trials = plural(change.n_systems, "system"), change.on_these_systems
    moved = f"{'Rose' if change.delta > 0 else 'Fell'} by {abs(change.delta):.4f} over {systems}"
    message = f"{moved}: {OUTCOME_WORDS[change.outcome]}."
    if change.outcome == "no_change":
        message = f"No change over {systems}."
    if trials:
        message += f" By the trials, on these systems only: {trials.verdict}."
    elif change.n_systems < FEWEST_SYSTEMS:
        message += f" No fall could fail this check: it needs {FEWEST_SYSTEMS} systems, or trials."
    return GateCheck(
        kind="not_worse", name=name, passed=not change.is_worse, value=change.delta, message=message
    )


def _null(kind: CheckKind, name: str, limit: float | None, reason: str | None) -> GateCheck:
    return GateCheck(kind=kind, name=name, passed=False, limit=limit, message=f"{reason} {_NOT_A_PASS}")


def _beside(value: float, limit: float) -> str:
    """Four places, or nine where four would hide which side of the limit the value is on."""
    hidden = abs(value - limit) > TIE and (round(value, 4) - limit) * (value - limit) <= 0
    return f"{value:.9f}" if hidden else f"{value:.4f}"


def _comparable(comparison: Comparison, gate: Gate) -> Iterator[GateCheck]:
    allow = gate.allow
    named = {_metric(name) for name in (*gate.min, *gate.max, *gate.max_drop, *gate.not_worse)}
    # These two bear only on the metrics of content, and the matcher on no other judge.
    matched = any(DEFINITIONS[name].is_content for name in named & DEFINITIONS.keys())
    bears = {"matcher": matched, "known_threats": matched or any(map(judge_in, named))}
    found = {each.code: each.message for each in comparison.differences}
    for name in get_args(Mismatch):
        if not bears.get(name, True):
            continue
        if name not in found:
            yield GateCheck(kind="baseline", name=name, passed=True, message=_ALIKE[name])
        else:
            ruling = "The gate allows that." if name in allow else f"To accept that, allow {name}."
            yield GateCheck(
                kind="baseline", name=name, passed=name in allow, message=f"{found[name]} {ruling}"
            )


def _requirement(name: Requirement, run: RunReport) -> GateCheck:
    passed, message = _REQUIREMENTS[name](run)
    return GateCheck(kind="require", name=name, passed=passed, message=message)


def _complete(run: RunReport) -> tuple[bool, str]:
    if run.complete:
        return True, "No slot is missing."
    short = listing(each.system_id for each in run.systems if each.slots.missing)
    return False, f"The run lacks {run.slots.missing:,} of {plural(run.slots.expected, 'slot')}, in {short}."


def _closure(run: RunReport) -> tuple[bool, str]:
    if run.closure:
        return True, "Expert review is complete."
    return (
        False,
        f"Closure still lacks: {_by_code([(gap.code, gap.system_id) for gap in run.closure_missing])}.",
    )


def _contracts(run: RunReport) -> tuple[bool, str]:
    if run.rubric != "full":
        return False, f"The rubric {run.rubric} checks no contract. {_NOT_A_PASS}"
    if run.contracts.met is None:
        return False, f"No gold of this run has a contract. {_NOT_A_PASS}"
    if run.contracts.met:
        return True, "Every expectation of every contract is met."
    failures = [
        f"{kind.capitalize()} failures: {listing(unmet)}."
        for kind in ("recall", "precision")
        if (unmet := [f"{each.system_id} {each.id}" for each in run.contracts.unmet if each.kind == kind])
    ]
    return False, " ".join(failures) or "A system with a contract has a missing or unreadable slot."


def _no_evidence_warnings(run: RunReport) -> tuple[bool, str]:
    if not run.slots.graded:
        return False, f"The run has no graded prediction. {_NOT_A_PASS}"
    found: list[tuple[str, str | None]] = [(each.code, each.system_id) for each in run.evidence.warnings]
    if run.evidence.suspect_narrowings:
        found.append(("narrowed", None))
    if found:
        return False, f"Evidence warnings: {_by_code(found)}."
    return True, "Nothing suggests that the harness is scoring itself."


def _by_code(found: list[tuple[str, str | None]]) -> str:
    """`gold-echo in shop, wiki; no-threats in wiki`."""
    systems: dict[str, dict[str, None]] = {}
    for code, system_id in found:
        systems.setdefault(code, {})[system_id or "the run"] = None
    return "; ".join(f"{code} in {listing(names)}" for code, names in systems.items())


_REQUIREMENTS: dict[Requirement, Callable[[RunReport], tuple[bool, str]]] = {
    "complete": _complete,
    "closure": _closure,
    "contracts": _contracts,
    "no_evidence_warnings": _no_evidence_warnings,
}
