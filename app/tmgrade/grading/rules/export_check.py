"""Checking an export that a pipeline wrote against the document that it was made from."""

from itertools import islice

from tmgrade.core.errors import TmgradeError
from tmgrade.core.limits import DEFAULT_LIMITS, Limits
from tmgrade.formats.dialects.pack import Document
from tmgrade.formats.exports import ExportKind
from tmgrade.formats.exports.reading import read_export
from tmgrade.grading.rules.families import exports
from tmgrade.grading.rules.findings import MOST_HITS, Findings
from tmgrade.grading.rules.model import ERROR
from tmgrade.reports.rules import ExportCheck

_RULES = {
    "md": [exports.export_md_differs],
    "json": [exports.export_json_differs],
    "csv": [
        exports.export_csv_header,
        exports.export_csv_rows,
        exports.export_csv_cell,
        exports.export_csv_formula,
    ],
    "mmd": [exports.export_diagram_inventory, exports.export_diagram_threats],
}


def check_export(
    doc: Document, kind: ExportKind, data: bytes, limits: Limits = DEFAULT_LIMITS
) -> ExportCheck:
    try:
        given, rules = read_export(kind, data, doc, limits), _RULES[kind]
    except TmgradeError as refusal:
        given, rules = refusal, [exports.export_unreadable]
    found = Findings(doc.raw)
    for rule in rules:
        found.add(rule, islice(rule.check(doc, given), MOST_HITS))
    findings, omitted = found.listed(limits.max_findings)
    valid = ERROR not in found.severities.values()
    return ExportCheck(kind=kind, valid=valid, findings=findings, findings_omitted=omitted)
