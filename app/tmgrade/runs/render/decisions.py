"""Comparisons and gate results for people to read, and as JUnit XML for CI."""

import re
from collections.abc import Collection, Iterator, Sequence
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
from tmgrade.reports.judges import MATCHER
from tmgrade.runs.decisions.comparison import NO_VALUES
from tmgrade.runs.decisions.figures import distinct
from tmgrade.runs.decisions.summary import amount, amounts
from tmgrade.runs.render.experts import expert_figures
from tmgrade.runs.render.outline import Outline, Section, closure_to_do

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
    """The checks, failures first. Of those on the baseline, only the ways in which the runs differ."""
    comparison = result.comparison
    differing = [each.code for each in comparison.differences] if comparison else []
    checks = [check for check in result.checks if check.kind != "baseline" or check.name in differing]
    failed = [check.title for check in checks if not check.passed]
    total = plural(len(checks), "check")
    outcome = f"{len(failed)} of {total} failed: {listing(failed, 4)}." if failed else f"{total} passed."
    judge = "" if result.judge == MATCHER else f" Judged by {result.judge}."
    rows = [(_mark(it.passed), it.title, it.message) for it in sorted(checks, key=lambda it: it.passed)]
    needs_closure = any(check.title == "require closure" for check in checks)
    sections = [
        Section("Checks", rows, ("result", "check", "why")),
        closure_to_do(result.closure_missing if needs_closure else [], by_system=True),
        *([Section("Comparison", [[comparison.summary]])] if comparison and comparison.summary else ()),
        *(_comparison_sections(comparison, told={check.name for check in checks}) if comparison else ()),
    ]
    return Outline(
        f"{_mark(result.passed)}: {result.run}" + (f" against {result.baseline}" if result.baseline else ""),
        f"{outcome}{judge} Expert review is {'complete' if result.closure else 'not complete'}.",
        [section for section in sections if section.rows],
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
    if comparison := result.comparison:
        notice = comparison.known_threats_notice
        ElementTree.SubElement(suite, "system-out").text = f"{comparison.summary} {notice}".rstrip()
    ElementTree.indent(root)
    body = _NOT_XML.sub("\ufffd", ElementTree.tostring(root, encoding="unicode"))
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{body}\n'


def _comparison_sections(comparison: Comparison, told: Collection[str] = ()) -> list[Section]:
    """A comparison's sections, leaving out the differences whose codes are in `told`."""
    differences = [each.message for each in comparison.differences if each.code not in told]
    sections = [
        _lines("Differences between the runs", differences),
        *_changes(comparison),
        _usage(comparison),
        _experts(comparison),
        _by_system(comparison),
        _known_threats("Known threats lost", comparison.known_threats_lost, comparison),
        _known_threats("Known threats gained", comparison.known_threats_gained, comparison),
        _lines("Systems that got worse", [_system_line(each) for each in comparison.worse_systems]),
        _lines("Systems that got better", [_system_line(each) for each in comparison.better_systems]),
        _lines("Rules that fail more often", [_rule_line(each) for each in comparison.worse_rules]),
    ]
    return [section for section in sections if section.rows]


def _changes(comparison: Comparison) -> Iterator[Section]:
    metrics = distinct(comparison)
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
        if each.reason and each.reason != NO_VALUES:
            uncompared.setdefault(each.reason, []).append(name)
    yield _lines("Not compared", [f"{listing(names, 4)}: {why}" for why, names in uncompared.items()])


def _usage(comparison: Comparison) -> Section:
    rows = [
        (
            name,
            *_amounts(each.baseline_value, each.value),
            "n/a" if each.ratio is None else f"{each.ratio - 1:+,.0%}",
        )
        for name, each in comparison.usage.items()
    ]
    return Section("Usage for each readable answer", rows, ("figure", "baseline", "run", "change"))


def _amounts(then: float | None, now: float | None) -> Sequence[str]:
    if then is None or now is None:
        return ["n/a" if each is None else amount(each) for each in (then, now)]
    return amounts(now, then)[::-1]


def _known_threats(title: str, changes: list[KnownThreatChange], comparison: Comparison) -> Section:
    notice = [comparison.known_threats_notice] if comparison.known_threats_notice else []
    return _lines(
        title, [*notice, *map(_threat_line, changes)] if changes or comparison.private_systems else []
    )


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
    """A table of every system's change in the lead metric, and in the others that moved most."""
    systems = comparison.by_system
    moved = {name: sum(abs(each.deltas.get(name, 0)) for each in systems) for name in distinct(comparison)}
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
    found = f"found in {known.found} of {known.judged or known.slots}"
    found += f", was {known.baseline_found} of {known.baseline_judged or known.baseline_slots}"
    return f"{known.system_id}: {known.title}{severity}; {found}"


def _rule_line(rule: WorseRule) -> str:
    now = f"{rule.documents:,} of {plural(rule.received, 'document')}"
    before = f"{rule.baseline_documents:,} of {rule.baseline_received:,}"
    return f"{rule.rule} ({rule.severity}): {now}, up from {before}"


def _lines(title: str, lines: list[str]) -> Section:
    rest = len(lines) - _MOST_LISTED
    shown = [*lines[:_MOST_LISTED], f"and {rest:,} more"] if rest > 0 else lines
    return Section(title, [[line] for line in shown])
