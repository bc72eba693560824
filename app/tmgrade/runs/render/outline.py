"""What a person is told about a report, once, for both the terminal and Markdown."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from tmgrade.core.text.escaping import markdown_table, markdown_text
from tmgrade.core.text.numbers import interval, number
from tmgrade.core.text.phrasing import listing, plural, snippet
from tmgrade.core.vocabulary import Rubric
from tmgrade.gold.loading import UNNAMED
from tmgrade.grading.matching.known.absent import UNAVAILABLE
from tmgrade.grading.metrics.registry import DEFINITIONS
from tmgrade.reports.base import NOT_MEASURED, Figure
from tmgrade.reports.judges import MATCHER
from tmgrade.reports.prediction import ClassScore, KnownThreatResult, Metric, Report, ThreatResult
from tmgrade.reports.review import ClosureGap, Sme
from tmgrade.reports.run import RunReport
from tmgrade.runs.decisions.summary import amount, mostly_missing
from tmgrade.runs.render.content import (
    MARK_WORDS,
    applies,
    doubt,
    most_missed,
    prediction_lead,
    run_lead,
    why_marked,
)
from tmgrade.runs.render.experts import expert_rows, rating_rows, reviewer_lines

_BY_SYSTEM = {
    "recall": "threat_recall",
    "specific": "specific_fraction",
    "avoided": "ruled_out_avoided",
    "sound": "sound_fraction",
    "macro F1": "inventory_macro_f1",
    "wiring": "flow_wiring_f1",
    "STRIDE": "typed_stride_fraction",
    "PHANTOM-B": "phantom_b_fraction",
    "contract": "contract_recall",
}
_KINDS = {"severity": "Severity", "stride": "STRIDE", "tag": "Tag"}
_MOST_LISTED = 10


class Section(NamedTuple):
    """A table, or without a header a list of one-cell rows."""

    title: str
    rows: Sequence[Sequence[str]]
    header: Sequence[str] = ()


class Outline(NamedTuple):
    title: str
    summary: str
    sections: list[Section]
    # A last line, on what to do next.
    advice: str = ""

    def markdown(self) -> str:
        parts = [f"# {markdown_text(self.title)}", markdown_text(self.summary)]
        for title, rows, header in self.sections:
            items = "\n".join(f"- {markdown_text(row[0])}" for row in rows)
            parts += [f"## {title}", markdown_table(header, rows) if header else items]
        return "\n\n".join([*parts, *([markdown_text(self.advice)] if self.advice else [])]) + "\n"


def prediction_outline(report: Report, *, with_findings: bool = True, to_do: bool = False) -> Outline:
    """`to_do` lists what closure lacks even before any review has begun."""
    checks = report.checks
    verdict = "unreadable" if report.status == "unreadable" else "valid" if report.valid else "invalid"
    findings: list[Sequence[str]] = [
        (each.severity, each.rule, each.pointer, each.message, each.hint) for each in report.findings
    ]
    if report.findings_omitted:
        findings.append(("", "", "", f"And {report.findings_omitted:,} more.", ""))
    sections = [
        Section(
            "Known threats",
            [_evidence(each) for each in report.known_threats],
            ("", "known threat", "evidence"),
        ),
        Section(
            "Threats", [_marked(each, report) for each in report.threats], ("threat", "mark", "says", "why")
        ),
        Section(
            "Findings", findings if with_findings else [], ("severity", "rule", "pointer", "message", "hint")
        ),
        Section(
            "Metrics",
            [
                (name, number(metric.value), _why(metric))
                for name, metric in report.metrics.items()
                if _applies(name, metric, report.rubric)
            ],
            ("metric", "value", "short of 1 because"),
        ),
        Section(
            "Inventory",
            [(kind, *_class_cells(scored)) for kind, scored in report.inventory.items()],
            ("class", "precision", "recall", "F1", "differences"),
        ),
        Section("Near names", _near_names(report), ("written", "taken as")),
        Section(
            "Unmet contract", [[each.message] for each in report.contract.unmet] if report.contract else []
        ),
        *_human_side(
            report.sme, report.closure_missing if to_do or report.sme.reviewers else [], by_system=False
        ),
    ]
    rules = (
        f"Rules: {checks.passed} passed, {checks.failed} failed, "
        f"{checks.not_applicable} not applicable, {checks.skipped} skipped. "
        if report.rubric == "full"
        else ""
    )
    return Outline(
        f"{_subject(report)}: {verdict}",
        f"{prediction_lead(report)} {rules}{_closure(report.closure)}",
        _filled(sections),
        doubt(report) if report.threats else "",
    )


def _subject(report: Report) -> str:
    if report.system_id == UNNAMED:
        return "Against the design document"
    return f"{report.system_id or 'No gold system'}{f' ({report.format})' if report.format else ''}"


def _filled(sections: Iterable[Section]) -> list[Section]:
    """Without the sections, and the columns of tables, that have nothing to say."""
    kept = []
    for title, rows, header in sections:
        if header:
            columns = [n for n in range(len(header)) if any(row[n] not in ("", number(None)) for row in rows)]
            rows, header = [[row[n] for n in columns] for row in rows], [header[n] for n in columns]
        if rows:
            kept.append(Section(title, rows, header))
    return kept


def run_outline(report: RunReport, *, to_do: bool = False) -> Outline:
    slots, evidence = report.slots, report.evidence
    by_system = {
        title: name
        for title, name in _BY_SYSTEM.items()
        if name in report.metrics and report.metrics[name].value is not None
    }
    sections = [
        _run_metrics(report),
        _not_measured(report),
        _judges(report),
        _usage(report),
        Section(
            "Systems",
            [
                (
                    each.system_id,
                    f"{each.slots.valid}/{each.slots.expected}",
                    *(number(each.metrics[name].value) for name in by_system.values()),
                )
                for each in report.systems
            ],
            ("system", "valid", *by_system),
        ),
        *_run_content(report),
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
            [[f"{each.system_id}: {each.message}"] for each in evidence.warnings]
            + [[message] for message in evidence.narrowed]
            + [[each.message] for each in evidence.unread_expectations],
        ),
        *_human_side(
            report.sme, report.closure_missing if to_do or report.sme.reviewers else [], by_system=True
        ),
    ]
    counts = (
        f"{plural(slots.expected, 'slot')}: {slots.graded} graded ({slots.valid} valid), {slots.unreadable} "
        f"unreadable, {slots.missing} missing."
    )
    if slots.graded < slots.expected:
        counts += " Missing and unreadable slots count as 0."
    return Outline(
        f"Run {report.run}: {'complete' if report.complete else 'incomplete'}",
        " ".join(filter(None, (mostly_missing(report), run_lead(report), counts, _closure(report.closure)))),
        _filled(sections),
        doubt(report, "Run `tmgrade judge`") if slots.graded else "",
    )


def _run_content(report: RunReport) -> Iterator[Section]:
    yield Section(
        "Known threats missed most",
        [
            (it.system_id, _with_grounds(it.title, it.rests_on), it.severity or "", f"{it.found}/{it.judged}")
            for it in most_missed(report)[:_MOST_LISTED]
        ],
        ("system", "known threat", "severity", "found"),
    )
    asserted = sorted((each for each in report.ruled_out if each.asserted), key=lambda each: -each.asserted)
    yield Section(
        "Ruled-out threats asserted",
        [
            (it.system_id, it.title, it.because, f"{it.asserted}/{it.judged}")
            for it in asserted[:_MOST_LISTED]
        ],
        ("system", "threat", "ruled out because", "asserted"),
    )
    kinds = {
        _KINDS[kind]: [
            f"{name} {it.value:.2f} ({it.found}/{it.cells})"
            for name, it in recalls.items()
            if it.value is not None
        ]
        for kind, recalls in report.recall_by.items()
    }
    yield Section(
        "Recall by kind",
        [[f"{kind}: {', '.join(cells)}"] for kind, cells in kinds.items() if cells and report.slots.graded],
    )
    yield Section(
        "Where judges disagree",
        [
            (it.system_id, it.title, listing(it.found_by), listing(it.missed_by), str(it.slots))
            for it in report.disagreements[:_MOST_LISTED]
        ],
        ("system", "known threat", "found by", "missed by", "answers"),
    )


def _run_metrics(report: RunReport) -> Section:
    header = ("metric", "value", "95% interval", "received", "systems", "sd of trials")
    width = len(header) if report.trials > 1 else -1
    rows = [
        (
            *(name, number(each.value), interval(each.ci95)),
            *(number(each.received_only), str(each.n_systems), number(each.sd_trials)),
        )
        for name, each in report.metrics.items()
        if _applies(name, each, report.rubric)
    ]
    return Section("Metrics", [row[:width] for row in rows], header[:width])


def _not_measured(report: RunReport) -> Section:
    """The nulls that the reader can do something about, with what to do."""
    rows = [
        [f"{listing(names)}: {reason}"]
        for reason in (UNAVAILABLE.reason, NOT_MEASURED)
        if (names := [name for name, each in report.metrics.items() if reason in (each.reason or "")])
    ]
    return Section("Not measured", rows)


def _judges(report: RunReport) -> Section:
    """Empty while it would only repeat `threat_recall`."""
    rows = [
        (
            *(name, each.kind, f"{each.judged}/{each.expected}"),
            *(number(each.threat_recall.value), interval(each.threat_recall.ci95)),
            number(each.agreement.accuracy if each.agreement else None),
            *(number(each.calibrated_recall.value), interval(each.calibrated_recall.ci95)),
        )
        for name, each in report.judges.items()
        if each.expected
    ]
    return Section(
        "Judges",
        rows if report.judges.keys() - {MATCHER} else [],
        ("judge", "kind", "judged", "recall", "95% interval", "agreement", "calibrated", "95% interval"),
    )


def _usage(report: RunReport) -> Section:
    rows = [
        (name, amount(each.mean), amount(each.total), f"{each.predictions:,}")
        for name, each in report.usage.items()
        if each.mean is not None and each.total is not None
    ]
    return Section("Usage", rows, ("figure", "mean", "total", "predictions"))


def _applies(name: str, figure: Figure, rubric: Rubric) -> bool:
    return (name not in DEFINITIONS or DEFINITIONS[name].is_in(rubric)) and applies(figure)


def _evidence(known: KnownThreatResult) -> tuple[str, str, str]:
    verdict = "unjudged" if known.found is None else "found" if known.found else "MISSED"
    title = f"{known.title} ({known.severity})" if known.severity else known.title
    if known.found:
        said = f"{known.threat_id}: {snippet(known.threat_says, 160)}" + (
            " Its mitigation would not close it." if known.mitigated is False else ""
        )
    else:
        said = _with_grounds(
            f"Nearest is {known.nearest_threat_id}." if known.nearest_threat_id else "", known.rests_on
        )
    return verdict + (" (unsure)" if known.sure is False else ""), title, said


def _with_grounds(text: str, rests_on: Sequence[str]) -> str:
    return (
        f"{text.removesuffix('.')}. The design says: “{' … '.join(rests_on)}”".removeprefix(". ")
        if rests_on
        else text
    )


def _marked(threat: ThreatResult, report: Report) -> tuple[str, str, str, str]:
    mark = MARK_WORDS[threat.mark] if threat.mark else "holds" if threat.standing else ""
    return threat.id, mark, snippet(threat.says, 100), why_marked(threat, report)


def _near_names(report: Report) -> list[tuple[str, str]]:
    return [(pair.name, pair.gold_name) for scored in report.inventory.values() for pair in scored.near_names]


def _closure(closed: bool) -> str:
    return (
        "Closure is true: expert review is complete."
        if closed
        else "Closure is false: expert review is not complete."
    )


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
    if sme.reviewers:
        yield Section("Expert review", expert_rows(sme), ("figure", "value", "answers"))
        yield Section("Experts' ratings", rating_rows(sme), ("question", "1", "2", "3", "4", "5"))
        yield Section("Reviewers", [[line] for line in reviewer_lines(sme)])
    yield closure_to_do(gaps, by_system=by_system)


def closure_to_do(gaps: list[ClosureGap], *, by_system: bool) -> Section:
    """One line for the systems that lack the same thing."""
    lacking: dict[str, list[str]] = {}
    for gap in gaps:
        lacking.setdefault(gap.message, []).append("/".join(filter(None, (gap.system_id, gap.format))))
    to_do = [
        [f"{listing(where, 4)}: {message}" if by_system else message] for message, where in lacking.items()
    ]
    return Section("To do for closure", to_do)
