"""What a person is told about a report, once, for both the terminal and Markdown."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tmgrade.reports.prediction import ClassScore, Metric, Report
from tmgrade.reports.review import ClosureGap, Sme
from tmgrade.reports.run import RunReport
from tmgrade.text.escaping import interval, markdown_table, markdown_text, number
from tmgrade.text.phrasing import listing, plural

_BY_SYSTEM = {
    "macro F1": "inventory_macro_f1",
    "wiring": "flow_wiring_f1",
    "STRIDE": "typed_stride_fraction",
    "PHANTOM-B": "phantom_b_fraction",
    "contract": "contract_recall",
}


class Section(NamedTuple):
    """A table, or without a header a list of one-cell rows."""

    title: str
    rows: Sequence[Sequence[str]]
    header: Sequence[str] = ()


class Outline(NamedTuple):
    title: str
    summary: str
    sections: list[Section]

    def markdown(self) -> str:
        parts = [f"# {markdown_text(self.title)}", markdown_text(self.summary)]
        for title, rows, header in self.sections:
            items = "\n".join(f"- {markdown_text(row[0])}" for row in rows)
            parts += [f"## {title}", markdown_table(header, rows) if header else items]
        return "\n\n".join(parts) + "\n"


def prediction_outline(report: Report, *, with_findings: bool = True) -> Outline:
    checks = report.checks
    verdict = "unreadable" if report.status == "unreadable" else "valid" if report.valid else "invalid"
    findings: list[Sequence[str]] = [
        (each.severity, each.rule, each.pointer, each.message, each.hint) for each in report.findings
    ]
    if report.findings_omitted:
        findings.append(("", "", "", f"And {report.findings_omitted:,} more.", ""))
    sections = [
        Section(
            "Findings", findings if with_findings else [], ("severity", "rule", "pointer", "message", "hint")
        ),
        Section(
            "Metrics",
            [(name, number(metric.value), _why(metric)) for name, metric in report.metrics.items()],
            ("metric", "value", "short of 1 because"),
        ),
        Section(
            "Inventory",
            [(kind, *_class_cells(scored)) for kind, scored in report.inventory.items()],
            ("class", "precision", "recall", "F1", "differences"),
        ),
        Section(
            "Unmet contract", [[each.message] for each in report.contract.unmet] if report.contract else []
        ),
        *_human_side(report.sme, report.closure_missing, by_system=False),
    ]
    return Outline(
        f"{report.system_id or 'No gold system'}{f' ({report.format})' if report.format else ''}: {verdict}",
        f"{plural(report.threat_count, 'threat')}. Rules: {checks.passed} passed, {checks.failed} failed, "
        f"{checks.not_applicable} not applicable, {checks.skipped} skipped. {_closure(report.closure)}",
        [section for section in sections if section.rows],
    )


def run_outline(report: RunReport) -> Outline:
    slots, evidence = report.slots, report.evidence
    sections = [
        Section(
            "Metrics",
            [
                (
                    name,
                    number(each.value),
                    interval(each.ci95),
                    number(each.received_only),
                    str(each.n_systems),
                )
                for name, each in report.metrics.items()
            ],
            ("metric", "value", "95% interval", "received", "systems"),
        ),
        Section(
            "Systems",
            [
                (
                    each.system_id,
                    f"{each.slots.valid}/{each.slots.expected}",
                    *(number(each.metrics[name].value) for name in _BY_SYSTEM.values()),
                )
                for each in report.systems
            ],
            ("system", "valid", *_BY_SYSTEM),
        ),
        Section(
            "Commonest findings",
            [(each.rule, each.severity, str(each.documents)) for each in report.top_findings[:10]],
            ("rule", "severity", "documents"),
        ),
        Section(
            "Unmet contracts",
            [
                [f"{each.system_id}, {plural(each.documents, 'document')}: {each.message}"]
                for each in report.contracts.unmet
            ],
        ),
        Section(
            "Evidence",
            [[f"Results: {evidence.earned} earned, {evidence.zeroed} zeroed, {evidence.vacuous} vacuous."]]
            + [[f"{each.system_id}: {each.message}"] for each in evidence.warnings]
            + [[each.message] for each in evidence.unread_expectations],
        ),
        *_human_side(report.sme, report.closure_missing, by_system=True),
    ]
    return Outline(
        f"Run {report.run}: {'complete' if report.complete else 'incomplete'}",
        f"{plural(slots.expected, 'slot')}: {slots.graded} graded ({slots.valid} valid), {slots.unreadable} "
        f"unreadable, {slots.missing} missing. Missing and unreadable slots count as 0. "
        + _closure(report.closure),
        [section for section in sections if section.rows],
    )


def _closure(closed: bool) -> str:
    return "Expert review is complete." if closed else "Expert review is not complete."


def _why(metric: Metric) -> str:
    return metric.reason or "; ".join(metric.missing[:3]) + ("; …" if len(metric.missing) > 3 else "")


def _class_cells(scored: ClassScore) -> list[str]:
    moved = [f"{each.name or each.id} ({each.belongs_under})" for each in scored.misclassified]
    differences = {
        "missed": [each.name or each.id for each in scored.missed if not (moved and each.seen_as)],
        "invented": [
            each.name or each.id or each.pointer
            for each in scored.invented
            if not (moved and each.stands_for)
        ],
        "misclassified": moved,
    }
    told = "; ".join(f"{what}: {listing(names, 4)}" for what, names in differences.items() if names)
    return [number(scored.precision), number(scored.recall), number(scored.f1), told]


def _human_side(sme: Sme, gaps: list[ClosureGap], *, by_system: bool) -> Iterator[Section]:
    figures = {
        "STRIDE Hamming loss": sme.hamming_loss.stride,
        "CIA Hamming loss": sme.hamming_loss.cia,
        "false-positive rate": sme.false_positive_rate,
        **{f"median {name}": figure for name, figure in sme.likert.items()},
        "kappa, false positives": sme.agreement.false_positive_kappa,
        "weighted kappa, realism": sme.agreement.realism_weighted_kappa,
    }
    rows = [(name, number(figure.value), str(figure.n)) for name, figure in figures.items()]
    yield Section("Expert review", rows if sme.reviewers else [], ("figure", "value", "answers"))

    # One line for the systems that lack the same thing.
    lacking: dict[str, list[str]] = {}
    for gap in gaps:
        lacking.setdefault(gap.message, []).append("/".join(filter(None, (gap.system_id, gap.format))))
    to_do = [
        [f"{listing(where, 4)}: {message}" if by_system else message] for message, where in lacking.items()
    ]
    yield Section("To do for closure", to_do)
