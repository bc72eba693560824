"""Comparisons and gate results for people to read, and as JUnit XML for CI."""

import re
from xml.etree import ElementTree

from tmgrade.render.outline import Outline, Section
from tmgrade.reports.comparison import Comparison, MetricChange, WorseRule, WorseSystem
from tmgrade.reports.gate import GateResult
from tmgrade.text.escaping import number
from tmgrade.text.phrasing import listing, plural

_MOST_LISTED = 20
_NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def comparison_outline(comparison: Comparison) -> Outline:
    review = "Expert review is complete for both." if comparison.closure else "Expert review is not complete."
    return Outline(
        f"{comparison.run} against {comparison.baseline}",
        f"Paired over {plural(len(comparison.systems), 'system')}. {review}",
        _comparison_sections(comparison),
    )


def gate_outline(result: GateResult) -> Outline:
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
            *(_comparison_sections(result.comparison) if result.comparison else ()),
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
    ElementTree.indent(root)
    body = _NOT_XML.sub("\ufffd", ElementTree.tostring(root, encoding="unicode"))
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{body}\n'


def _comparison_sections(comparison: Comparison) -> list[Section]:
    changes = Section(
        "Changes",
        [(name, *_change_cells(change)) for name, change in comparison.metrics.items()],
        ("metric", "baseline", "run", "delta", "95% interval", "p", "systems", "verdict"),
    )
    notes = {
        "Differences between the runs": [each.message for each in comparison.differences],
        "Systems that got worse": [_system_line(each) for each in comparison.worse_systems],
        "Rules that fail more often": [_rule_line(each) for each in comparison.worse_rules],
    }
    return [
        changes,
        *(Section(title, [[line] for line in _capped(lines)]) for title, lines in notes.items() if lines),
    ]


def _mark(passed: bool) -> str:
    return "PASS" if passed else "FAIL"


def _change_cells(change: MetricChange) -> list[str]:
    return [
        number(change.baseline_value),
        number(change.value),
        "n/a" if change.delta is None else _signed(change.delta),
        " to ".join(map(_signed, change.ci95)) if change.ci95 else "n/a",
        number(change.p_value),
        str(change.n_systems),
        change.verdict,
    ]


def _signed(value: float) -> str:
    return f"{value:+.4f}" if round(value, 4) else "0.0000"


def _system_line(system: WorseSystem) -> str:
    falls = listing((f"{name} {_signed(delta)}" for name, delta in system.deltas.items()), most=3)
    return f"{system.system_id}: {falls}"


def _rule_line(rule: WorseRule) -> str:
    now = f"{rule.documents:,} of {plural(rule.received, 'document')}"
    before = f"{rule.baseline_documents:,} of {rule.baseline_received:,}"
    return f"{rule.rule} ({rule.severity}): {now}, up from {before}"


def _capped(lines: list[str]) -> list[str]:
    rest = len(lines) - _MOST_LISTED
    return [*lines[:_MOST_LISTED], f"and {rest:,} more"] if rest > 0 else lines
