"""Comparisons and gate results as Markdown for a pull request, and as JUnit XML for CI."""

import re
from xml.etree import ElementTree

from tmgrade.names import listing, plural
from tmgrade.reports.comparison import Comparison, MetricChange, WorseRule, WorseSystem
from tmgrade.reports.escaping import markdown_table, markdown_text, number
from tmgrade.reports.gate import GateResult

CHANGE_HEADER = ("Metric", "Baseline", "Run", "Delta", "95% interval", "p", "Systems", "Verdict")
_MOST_LISTED = 20
_NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def comparison_title(comparison: Comparison) -> str:
    paired = plural(len(comparison.systems), "system")
    return f"{comparison.run} against {comparison.baseline}, paired over {paired}"


def change_rows(comparison: Comparison) -> list[list[str]]:
    return [[name, *_change_cells(change)] for name, change in comparison.metrics.items()]


def comparison_notes(comparison: Comparison) -> dict[str, list[str]]:
    """The lines that go with the table, by heading. A heading with nothing under it is left out."""
    notes = {
        "Differences between the runs": [each.message for each in comparison.differences],
        "Systems that got worse": _capped([_system_line(each) for each in comparison.worse_systems]),
        "Rules that fail more often": _capped([_rule_line(each) for each in comparison.worse_rules]),
    }
    return {heading: lines for heading, lines in notes.items() if lines}


def closure_line(closure: bool) -> str:
    return f"Closure: {'yes' if closure else 'no, expert review is not complete'}."


def gate_title(result: GateResult) -> str:
    against = f" against {result.baseline}" if result.baseline else ""
    failed, checks = sum(not check.passed for check in result.checks), plural(len(result.checks), "check")
    outcome = f"{checks} passed" if result.passed else f"{failed} of {checks} failed"
    return f"{_mark(result.passed)}: {result.run}{against}, {outcome}"


def check_rows(result: GateResult) -> list[list[str]]:
    """Failures first."""
    checks = sorted(result.checks, key=lambda check: check.passed)
    return [[_mark(check.passed), check.title, check.message] for check in checks]


def comparison_markdown(comparison: Comparison) -> str:
    return _blocks(*_comparison_blocks(comparison, "##"), closure_line(comparison.closure))


def gate_markdown(result: GateResult) -> str:
    return _blocks(
        f"## {markdown_text(gate_title(result))}",
        markdown_table(["Result", "Check", "Why"], check_rows(result)),
        closure_line(result.closure),
        *(_comparison_blocks(result.comparison, "###") if result.comparison else ()),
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


def _comparison_blocks(comparison: Comparison, level: str) -> list[str]:
    blocks = [
        f"{level} {markdown_text(comparison_title(comparison))}",
        markdown_table(CHANGE_HEADER, change_rows(comparison)),
    ]
    for heading, lines in comparison_notes(comparison).items():
        blocks += [f"{level}# {heading}", "\n".join(f"- {markdown_text(line)}" for line in lines)]
    return blocks


def _blocks(*blocks: str) -> str:
    return "\n\n".join(blocks) + "\n"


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
