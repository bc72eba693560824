"""Running every rule on what can be read of a document."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice

from tmgrade.core.jsonio.paths import existing, path_of, within
from tmgrade.formats.dialects.pack import Document
from tmgrade.formats.dialects.pack.schema import violations
from tmgrade.grading.rules.coverage import coverage
from tmgrade.grading.rules.families.document import from_older_pack, unreadable_document
from tmgrade.grading.rules.findings import MOST_HITS, Findings
from tmgrade.grading.rules.model import Context, Hit, Rule
from tmgrade.grading.rules.registry import RULES
from tmgrade.reports.base import Severity
from tmgrade.reports.prediction import Checks, Finding, PhaseCoverage


@dataclass(frozen=True)
class RuleResults:
    """What the rules found. `failed` has every failed rule, even if all its findings are `omitted`."""

    findings: list[Finding]
    omitted: int
    checks: Checks
    failed: dict[str, Severity]
    coverage: dict[str, PhaseCoverage]


def check(doc: Document, context: Context, max_findings: int) -> RuleResults:
    run = _Run(doc, context)
    checks = Checks(**Counter(map(run.outcome, RULES)))
    findings, omitted = run.findings.listed(max_findings)
    return RuleResults(findings, omitted, checks, run.findings.severities, coverage(doc))


def unreadable(cause: str) -> RuleResults:
    """The results for bytes that hold no document."""
    rule = unreadable_document.info()
    finding = Finding(rule=rule.id, severity=rule.severity, pointer="", message=cause, hint=rule.fix)
    return RuleResults([finding], 0, Checks(failed=1, skipped=len(RULES) - 1), {rule.id: rule.severity}, {})


class _Run:
    def __init__(self, doc: Document, context: Context) -> None:
        self.doc = doc
        self.context = context
        self.findings = Findings(doc.raw)
        self.malformed = {violation.pointer for violation in violations(doc)}
        self.malformed_paths = set(map(path_of, self.malformed))
        self.older = from_older_pack(doc)
        self.fired: set[str] = set()
        self.column = doc.columns.__getitem__

    def outcome(self, rule: Rule[Document, Context]) -> str:
        doc = self.doc
        if (
            (rule.needs_gold and self.context.alignment is None)
            or (self.fired and not self.fired.isdisjoint(rule.after))
            or (self.malformed and self._any_malformed(rule.needs))
        ):
            return "skipped"
        if (rule.over and not any(map(self.column, rule.over))) or (rule.when and not rule.when(doc)):
            return "skipped" if self.malformed and self._any_malformed(rule.over) else "not_applicable"
        found = iter(rule.check(doc, self.context))
        if (first := next(found, None)) is None:
            return "passed"
        hits = [first, *islice(found, MOST_HITS - 1)]
        self.fired.add(rule.id)
        return "failed" if self.findings.add(rule, self._unexplained(rule, hits)) else "skipped"

    def _any_malformed(self, paths: Iterable[str]) -> bool:
        return any(within(path, self.malformed_paths) for path in paths)

    def _unexplained(self, rule: Rule[Document, Context], hits: list[Hit]) -> list[Hit]:
        """The hits that do not merely follow from a violation of the schema or from an older prompt pack."""
        if self.malformed and rule.family not in ("document", "schema"):
            hits = [hit for hit in hits if not within(hit.pointer, self.malformed)]
        if self.older and rule.family != "document":
            hits = [hit for hit in hits if existing(self.doc.raw, hit.pointer) == hit.pointer]
        return hits
