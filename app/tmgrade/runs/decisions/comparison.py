"""Comparing two runs, system by system."""

from collections.abc import Iterator

from tmgrade.core.text.phrasing import listing, plural
from tmgrade.core.vocabulary import THREAT_SEVERITIES
from tmgrade.grading.metrics.registry import CONTENT_METRICS, DEFINITIONS
from tmgrade.reports.base import NOT_MEASURED, SystemMetric
from tmgrade.reports.comparison import (
    BetterSystem,
    Comparison,
    KnownThreatChange,
    MetricChange,
    SystemChange,
    WorseRule,
    WorseSystem,
)
from tmgrade.reports.judges import MATCHER, figure_name
from tmgrade.reports.review import ClosureGap
from tmgrade.reports.run import RunReport, SystemReport
from tmgrade.reports.usage import USAGE_FIGURES
from tmgrade.review.model import reviewer_key
from tmgrade.runs.decisions.changes import delta, paired_change, trials_verdict
from tmgrade.runs.decisions.differences import bears_on, differences, is_about_content
from tmgrade.runs.decisions.figures import LENGTH, Figures, is_repeat, split_name
from tmgrade.runs.decisions.summary import summary
from tmgrade.runs.decisions.usage import amount_change

NO_VALUES = "No system has a value in both runs."
_LEADS = ("threat_recall", "inventory_macro_f1", "sound_fraction")
_GRAVITY: dict[str | None, int] = {name: n for n, name in enumerate(THREAT_SEVERITIES, 1)}


def compare(run: RunReport, baseline: RunReport, *, judge: str | None = None) -> Comparison:
    """How `run` differs from `baseline`, paired over the systems that both expect.

    Figures about content are by `judge`, or else by each run's own.
    """
    ours, theirs = Figures(run, judge), Figures(baseline, judge)
    shared, judges = _shared(ours, theirs), {ours.judge, theirs.judge}
    metrics = {name: metric_change(name, ours, theirs) for name in run.metrics}
    for name in _judges_figures(run, baseline):
        plain = metrics.get(split_name(name)[0]) if is_repeat(name, judges) else None
        metrics[name] = plain or metric_change(name, ours, theirs)
    names = [name for name, each in metrics.items() if each.delta is not None]
    lead = next((name for name in (*_LEADS, *names) if name in names), None)
    systems = [_system_change(each, names, ours, theirs) for each in shared]
    known = sorted(
        _known_threats(ours, theirs), key=lambda each: (-abs(each.delta), -_GRAVITY.get(each.severity, 0))
    )
    found = differences(ours, theirs)
    comparison = Comparison(
        run=run.run,
        baseline=baseline.run,
        judge=ours.judge,
        baseline_judge=theirs.judge,
        lead=lead,
        systems=shared,
        metrics=metrics,
        threats_per_answer=amount_change(LENGTH, shared, ours, theirs),
        by_system=sorted(systems, key=lambda each: each.deltas.get(lead, 0) * sign(lead) if lead else 0),
        worse_systems=[WorseSystem(system_id=id, deltas=fell) for id, fell in _moved(systems, -1, judges)],
        better_systems=[BetterSystem(system_id=id, deltas=rose) for id, rose in _moved(systems, 1, judges)],
        known_threats_gained=[each for each in known if each.delta > 0],
        known_threats_lost=[each for each in known if each.delta < 0],
        known_threats_notice=" ".join(
            each.message
            for each in found
            if is_about_content(each.code) and bears_on(each.code, "threat_recall", ours, theirs)
        ),
        private_systems=[
            each for each in shared if each in (*run.private_systems, *baseline.private_systems)
        ],
        usage={name: it for name in USAGE_FIGURES if (it := amount_change(name, shared, ours, theirs))},
        worse_rules=_worse_rules(run, [(ours.systems[each], theirs.systems[each]) for each in shared]),
        differences=found,
        sme=run.sme,
        baseline_sme=baseline.sme,
        closure=run.closure and baseline.closure,
        closure_missing=[*_gaps(run, "Run"), *_gaps(baseline, "Baseline")],
    )
    comparison.summary = summary(comparison, run, baseline)
    return comparison


def for_sharing(comparison: Comparison) -> Comparison:
    """A comparison that tells nothing of a private system's answers. Its figures stay."""
    private = comparison.private_systems
    gained = [each for each in comparison.known_threats_gained if each.system_id not in private]
    lost = [each for each in comparison.known_threats_lost if each.system_id not in private]
    left_out = f" The known threats of private systems are left out: {listing(private)}." if private else ""
    notice = f"{comparison.known_threats_notice}{left_out}".lstrip()
    return comparison.model_copy(
        update={"known_threats_gained": gained, "known_threats_lost": lost, "known_threats_notice": notice}
    )


def metric_change(name: str, run: Figures, baseline: Figures) -> MetricChange:
    """The change in one figure, over the systems in which both runs have it."""
    if not (shared := _shared(run, baseline)):
        return MetricChange(reason="The runs have no system in common.")
    if reason := run.absence(name) or baseline.absence(name):
        return MetricChange(reason=reason)
    if waiting := _unjudged(name, shared, run) or _unjudged(name, shared, baseline):
        return waiting
    if any(side.of_system(name, each).reason == NOT_MEASURED for side in (run, baseline) for each in shared):
        return MetricChange(reason="One of the runs was graded before this metric existed. Regrade it.")
    values = {each: both for each in shared if (both := _values(name, each, run, baseline))}
    if not values:
        return MetricChange(reason=NO_VALUES)
    change = paired_change([*values.values()], sign(name) > 0)
    scores = [(run.trial_scores(name, each), baseline.trial_scores(name, each)) for each in values]
    if all(map(all, scores)):
        change.on_these_systems = trials_verdict(scores, sign(name) > 0)
    return change


def sign(name: str) -> int:
    """1 if a rise in this figure is good, else -1. A metric that this release lacks counts as 1."""
    metric = DEFINITIONS.get(split_name(name)[0])
    return -1 if metric and not metric.higher_is_better else 1


def _shared(run: Figures, baseline: Figures) -> list[str]:
    return [each for each in run.systems if each in baseline.systems]


def _judges_figures(run: RunReport, baseline: RunReport) -> list[str]:
    """Each `METRIC@NAME`, unless the matcher is the only judge."""
    own = set(map(reviewer_key, run.judges))
    judges = [*run.judges, *(each for each in baseline.judges if reviewer_key(each) not in own)]
    if set(judges) <= {MATCHER}:
        return []
    return [figure_name(name, judge) for judge in judges for name in CONTENT_METRICS]


def _unjudged(name: str, systems: list[str], run: Figures) -> MetricChange | None:
    """A null change, if the judge has not finished these systems. Leaving some out would bend the delta."""
    figures = (run.of_system(name, each) for each in systems)
    if not (waiting := [each for each in figures if isinstance(each, SystemMetric) and each.unjudged]):
        return None
    count = sum(each.unjudged for each in waiting)
    reason = f"{run.report.run} has {plural(count, 'unjudged prediction')}. {waiting[0].reason}"
    return MetricChange(reason=reason, unjudged=count)


def _values(name: str, system_id: str, run: Figures, baseline: Figures) -> tuple[float, float] | None:
    """A system's two values, if it has both."""
    now, then = run.of_system(name, system_id).value, baseline.of_system(name, system_id).value
    return None if now is None or then is None else (now, then)


def _system_change(system_id: str, names: list[str], run: Figures, baseline: Figures) -> SystemChange:
    values = {name: both for name in names if (both := _values(name, system_id, run, baseline))}
    return SystemChange(
        system_id=system_id,
        values={name: now for name, (now, _) in values.items()},
        baseline_values={name: then for name, (_, then) in values.items()},
        deltas={name: delta(*both) for name, both in values.items()},
    )


def _moved(systems: list[SystemChange], way: int, judges: set[str]) -> list[tuple[str, dict[str, float]]]:
    """The systems whose metrics got better (`way` 1) or worse (-1), with those deltas, largest first."""
    moved = []
    for system in systems:
        deltas = [item for item in system.deltas.items() if not is_repeat(item[0], judges)]
        largest_first = sorted(deltas, key=lambda item: -abs(item[1]))
        if that_way := {name: each for name, each in largest_first if each * sign(name) * way > 0}:
            moved.append((system.system_id, that_way))
    return sorted(moved, key=lambda item: (-max(map(abs, item[1].values())), item[0]))


def _known_threats(run: Figures, baseline: Figures) -> Iterator[KnownThreatChange]:
    """How often each run found each known threat, for those that have a verdict in both runs."""
    before = baseline.known_threats()
    for key, now in run.known_threats().items():
        if now.judged and (then := before.get(key)) and then.judged:
            yield KnownThreatChange(
                **dict(now), baseline_found=then.found, baseline_slots=then.slots, baseline_judged=then.judged
            )


def _worse_rules(run: RunReport, pairs: list[tuple[SystemReport, SystemReport]]) -> list[WorseRule]:
    """The rules that fail in a larger share of documents. Counts would grow with the number of trials."""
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
