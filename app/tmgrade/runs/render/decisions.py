"""Comparisons and gate results for people to read, and as JUnit XML for CI."""

import re
from collections.abc import Iterator
from xml.etree import ElementTree

from tmgrade.core.text.numbers import number, signed
from tmgrade.core.text.phrasing import listing, plural
from tmgrade.reports.comparison import (
    OUTCOME_WORDS,
    TRIALS_ONLY,
    BetterSystem,
    Comparison,
    KnownThreatChange,
    MetricChange,
    WorseRule,
    WorseSystem,
)
from tmgrade.reports.gate import GateResult
from tmgrade.runs.decisions.summary import amount
from tmgrade.runs.render.experts import expert_figures
from tmgrade.runs.render.outline import Outline, Section

_MOST_LISTED = 20
_MOST_COLUMNS = 4
_NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def comparison_outline(comparison: Comparison) -> Outline:
    review = "Expert review is complete for both." if comparison.closure else "Expert review is not complete."
    return Outline(
        f"{comparison.run} against {comparison.baseline}",
        f"{comparison.summary} {review}".lstrip(),
        _comparison_sections(comparison),
    )


def gate_outline(result: GateResult) -> Outline:
    comparison = result.comparison
    against = f" against {result.baseline}" if result.baseline else ""
    failed, total = sum(not check.passed for check in result.checks), plural(len(result.checks), "check")
    outcome = f"{total} passed" if result.passed else f"{failed} of {total} failed"
    failures_first = sorted(result.checks, key=lambda check: check.passed)
    rows = [(_mark(check.passed), check.title, check.message) for check in failures_first]
    return Outline(
        f"{_mark(result.passed)}: {result.run}{against}",
        f"{outcome}. Expert review is {'complete' if result.closure else 'not complete'}.",
        [
            Section("Checks", rows, ("result", "check", "why")),
            *([Section("Comparison", [[comparison.summary]])] if comparison and comparison.summary else ()),
            *(_comparison_sections(comparison) if comparison else ()),
        ],
    )


def gate_junit(result: GateResult) -> str:
    """One test case for each check. A case has the same name in every run, so CI can follow its history."""
    failures = sum(not check.passed for check in result.checks)
    counts = {"tests": str(len(result.checks)), "failures": str(failures), "errors": "0"}
    root = ElementTree.Element("testsuites", counts)
    suite = ElementTree.SubElement(root, "testsuite", counts, name=f"tmgrade gate {result.run}", skipped="0")
    for check in result.checks:
        case = ElementTree.SubElement(suite, "testcase", classname="tmgrade.gate", name=check.title, time="0")
        if check.passed:
            ElementTree.SubElement(case, "system-out").text = check.message
        else:
            ElementTree.SubElement(case, "failure", message=check.message).text = check.message
    if result.comparison:
        ElementTree.SubElement(suite, "system-out").text = result.comparison.summary
    ElementTree.indent(root)
    body = _NOT_XML.sub("\ufffd", ElementTree.tostring(root, encoding="unicode"))
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{body}\n'


def _comparison_sections(comparison: Comparison) -> list[Section]:
    sections = [
        _lines("Differences between the runs", [each.message for each in comparison.differences]),
        *_changes(comparison),
        _usage(comparison),
        _experts(comparison),
        _by_system(comparison),
        _lines("Known threats lost", [_threat_line(each) for each in comparison.known_threats_lost]),
        _lines("Known threats gained", [_threat_line(each) for each in comparison.known_threats_gained]),
        _lines("Systems that got worse", [_system_line(each) for each in comparison.worse_systems]),
        _lines("Systems that got better", [_system_line(each) for each in comparison.better_systems]),
        _lines("Rules that fail more often", [_rule_line(each) for each in comparison.worse_rules]),
    ]
    return [section for section in sections if section.rows]


def _changes(comparison: Comparison) -> Iterator[Section]:
    metrics = comparison.metrics
    yield Section(
        "Changes",
        [(name, *_change_cells(each)) for name, each in metrics.items() if each.delta is not None],
        ("metric", "baseline", "run", "delta", "95% interval", "p", "systems", "verdict"),
    )
    by_trials = [
        (name, f"{trials.baseline_trials} and {trials.trials}", number(trials.p_value), trials.verdict)
        for name, each in metrics.items()
        if (trials := each.on_these_systems) and each.outcome != "no_change"
    ]
    yield Section(f"By the trials alone. {TRIALS_ONLY}", by_trials, ("metric", "trials", "p", "verdict"))
    uncompared: dict[str, list[str]] = {}
    for name, each in metrics.items():
        if each.reason:
            uncompared.setdefault(each.reason, []).append(name)
    yield _lines("Nothing in common", [f"{listing(names, 4)}: {why}" for why, names in uncompared.items()])


def _usage(comparison: Comparison) -> Section:
    rows = [
        (
            name,
            *("n/a" if mean is None else amount(mean) for mean in (each.baseline_value, each.value)),
            "n/a" if each.ratio is None else f"{each.ratio - 1:+,.0%}",
        )
        for name, each in comparison.usage.items()
    ]
    return Section("Usage for each prediction", rows, ("figure", "baseline", "run", "change"))


def _experts(comparison: Comparison) -> Section:
    now, then = comparison.sme, comparison.baseline_sme
    rows = []
    if now and then and (now.reviewers or then.reviewers):
        before = expert_figures(then)
        rows = [
            (title, number(before[title].value), str(before[title].n), number(each.value), str(each.n))
            for title, each in expert_figures(now).items()
        ]
    return Section("Expert review", rows, ("figure", "baseline", "answers", "run", "answers"))


def _by_system(comparison: Comparison) -> Section:
    """Every system, in the lead metric and in those others that moved most."""
    systems = comparison.by_system
    moved = {name: sum(abs(each.deltas.get(name, 0)) for each in systems) for name in comparison.metrics}
    names = sorted(filter(moved.get, moved), key=lambda name: (name != comparison.lead, -moved[name]))
    shown = names[:_MOST_COLUMNS]
    rows = [(each.system_id, *(signed(each.deltas.get(name)) for name in shown)) for each in systems]
    return Section("Deltas by system", rows if shown else [], ("system", *shown))


def _mark(passed: bool) -> str:
    return "PASS" if passed else "FAIL"


def _change_cells(change: MetricChange) -> list[str]:
    return [
        number(change.baseline_value),
        number(change.value),
        signed(change.delta),
        " to ".join(map(signed, change.ci95)) if change.ci95 else "n/a",
        number(change.p_value),
        str(change.n_systems),
        OUTCOME_WORDS[change.outcome],
    ]


def _system_line(system: WorseSystem | BetterSystem) -> str:
    moves = listing((f"{name} {signed(delta)}" for name, delta in system.deltas.items()), most=3)
    return f"{system.system_id}: {moves}"


def _threat_line(known: KnownThreatChange) -> str:
    severity = f" ({known.severity})" if known.severity else ""
    found = f"found in {known.found} of {known.slots}, was {known.baseline_found} of {known.baseline_slots}"
    return f"{known.system_id}: {known.title}{severity}; {found}"


def _rule_line(rule: WorseRule) -> str:
    now = f"{rule.documents:,} of {plural(rule.received, 'document')}"
    before = f"{rule.baseline_documents:,} of {rule.baseline_received:,}"
    return f"{rule.rule} ({rule.severity}): {now}, up from {before}"


def _lines(title: str, lines: list[str]) -> Section:
    rest = len(lines) - _MOST_LISTED
    shown = [*lines[:_MOST_LISTED], f"and {rest:,} more"] if rest > 0 else lines
    return Section(title, [[line] for line in shown])
