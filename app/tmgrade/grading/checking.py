"""Holding a case to the rules of its rubric."""

from collections import Counter
from collections.abc import Iterable
from itertools import islice
from typing import Any, TypeVar

from tmgrade.core.vocabulary import Format
from tmgrade.formats.dialects.pack import Document
from tmgrade.gold.catalog import Catalog
from tmgrade.grading import rules
from tmgrade.grading.metrics.case import Case
from tmgrade.grading.rules import RuleResults, content, reading
from tmgrade.grading.rules.families.document import no_gold, other_system, system_mismatch, unwrapped_document
from tmgrade.grading.rules.findings import MOST_HITS, Findings
from tmgrade.grading.rules.model import Family, Hit, Rule
from tmgrade.reports.prediction import Checks

S = TypeVar("S")
G = TypeVar("G")


def check(case: Case, catalog: Catalog, format: Format | None, max_findings: int) -> RuleResults:
    if isinstance(case.answer, Document) and not case.matching:
        return _of_pack(case, catalog, format, max_findings)
    found, outcomes = Findings({}), Counter[str]()

    def note(rule: Rule[Any, Any], hits: Iterable[Hit]) -> None:
        outcomes["failed" if found.add(rule, islice(hits, MOST_HITS)) else "passed"] += 1

    def run(family: Family[S, G], subject: S, given: G) -> None:
        for rule in family.rules:
            note(rule, rule.check(subject, given))

    if isinstance(case.answer, Document):
        pack = _of_pack(case, catalog, format, max_findings)
    else:
        pack = RuleResults([], 0, Checks(), {}, {})
        run(reading.family, case.answer, case.rubric)
        wrappers = (each.message for each in case.answer.remarks if each.kind == "unwrapped")
        # Three of the pack's rules hold for any dialect, under the same ids.
        note(unwrapped_document, (Hit("", f"The document was taken out of {each}.") for each in wrappers))
        if case.against:
            note(system_mismatch, other_system(case.answer.system_id, case.against))
        else:
            note(no_gold, [Hit("", "No gold system was named, so nothing is scored.")])
    if case.matching:
        run(content.family, case.matching, case.model)

    findings, omitted = found.listed(max_findings - len(pack.findings))
    outcomes.update(dict(pack.checks))
    failed = pack.failed | found.severities
    return RuleResults(
        pack.findings + findings, pack.omitted + omitted, Checks(**outcomes), failed, pack.coverage
    )


def _of_pack(case: Case, catalog: Catalog, format: Format | None, max_findings: int) -> RuleResults:
    context = rules.Context(case.alignment if case.against else None, catalog, format)
    return rules.check(case.doc, context, max_findings)
