"""Running every rule, and turning hits into findings with the cause first."""

from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from itertools import islice

from tmgrade.document import Document
from tmgrade.document.paths import existing, path_of, within
from tmgrade.document.schema import schema_faults
from tmgrade.names import plural
from tmgrade.reports.base import Severity
from tmgrade.reports.prediction import Checks, Finding, PhaseCoverage
from tmgrade.rules.coverage import coverage
from tmgrade.rules.families.document import from_older_pack, unreadable_document
from tmgrade.rules.model import ERROR, Context, Hit, Rule
from tmgrade.rules.registry import RULES

# A rule stops here, so that a flood of faults costs bounded time and memory.
MOST_HITS = 50_000
_MOST_COUNTED = 1_000


@dataclass(frozen=True)
class Verdict:
    """`failed` has every rule that failed, also those whose findings are all among the `omitted`."""

    findings: list[Finding]
    omitted: int
    checks: Checks
    failed: dict[str, Severity]
    coverage: dict[str, PhaseCoverage]


def check(doc: Document, context: Context, max_findings: int) -> Verdict:
    run = _Run(doc, context)
    outcomes = Counter(map(run.outcome, RULES))
    failed = sorted(run.failed, key=lambda each: each[0].severity != ERROR)
    findings = []
    # One rule's flood must not hide the others, so each failed rule keeps a place in the list.
    spare = max(max_findings - len(failed), 0)
    for rule, hits in failed[:max_findings]:
        listed = hits[: spare + 1]
        spare -= len(listed) - 1
        fix = rule.info().fix
        findings += [run.finding(rule, hit, fix) for hit in listed]
    omitted = sum(len(hits) for _, hits in failed) - len(findings)
    severities = {rule.id: rule.severity for rule, _ in failed}
    return Verdict(findings, omitted, Checks(**outcomes), severities, coverage(doc))


def unreadable(cause: str) -> Verdict:
    """The verdict on bytes that hold no document."""
    rule = unreadable_document.info()
    finding = Finding(rule=rule.id, severity=rule.severity, pointer="", message=cause, hint=rule.fix)
    return Verdict([finding], 0, Checks(failed=1, skipped=len(RULES) - 1), {rule.id: rule.severity}, {})


class _Run:
    def __init__(self, doc: Document, context: Context) -> None:
        self.doc = doc
        self.context = context
        self.malformed = {fault.pointer for fault in schema_faults(doc)}
        self.malformed_paths = set(map(path_of, self.malformed))
        self.older = from_older_pack(doc)
        self.fired: set[str] = set()
        self.failed: list[tuple[Rule, list[Hit]]] = []
        # For each cause, the pointers of the hits after its first.
        self.repeats: dict[Hashable, list[str]] = {}

    def outcome(self, rule: Rule) -> str:
        doc = self.doc
        if (
            (rule.needs_gold and self.context.alignment is None)
            or (self.fired and not self.fired.isdisjoint(rule.after))
            or (self.malformed and self._any_malformed(rule.needs))
        ):
            return "skipped"
        if (rule.over and not any(map(doc.columns.__getitem__, rule.over))) or (
            rule.when and not rule.when(doc)
        ):
            return "skipped" if self.malformed and self._any_malformed(rule.over) else "not_applicable"
        found = rule.check(doc, self.context) if rule.takes_context else rule.check(doc)
        hits = list(islice(found, MOST_HITS))
        if not hits:
            return "passed"
        self.fired.add(rule.id)
        if not (hits := self._new(rule, hits)):
            return "skipped"
        self.failed.append((rule, hits))
        return "failed"

    def finding(self, rule: Rule, hit: Hit, fix: str) -> Finding:
        return Finding(
            rule=rule.id,
            severity=rule.severity,
            pointer=existing(self.doc.raw, hit.pointer),
            message=hit.message + self._elsewhere(self.repeats[hit.cause or hit.message]),
            hint=(hit.hint() if callable(hit.hint) else hit.hint) or fix,
        )

    def _any_malformed(self, paths: Iterable[str]) -> bool:
        return any(within(path, self.malformed_paths) for path in paths)

    def _new(self, rule: Rule, hits: list[Hit]) -> list[Hit]:
        """The hits that no earlier finding explains."""
        family = rule.info().family
        if self.malformed and family not in ("document", "schema"):
            hits = [hit for hit in hits if not within(hit.pointer, self.malformed)]
        if self.older and family != "document":
            hits = [hit for hit in hits if existing(self.doc.raw, hit.pointer) == hit.pointer]
        new = []
        for hit in hits:
            cause = hit.cause or hit.message
            if cause in self.repeats:
                self.repeats[cause].append(hit.pointer)
            else:
                self.repeats[cause] = []
                new.append(hit)
        return new

    def _elsewhere(self, pointers: list[str]) -> str:
        if not pointers:
            return ""
        shown = ", ".join(existing(self.doc.raw, pointer) or "/" for pointer in pointers[:2])
        rest = len(pointers) - 2
        if rest > _MOST_COUNTED:
            return f" Also at {shown} and over {_MOST_COUNTED:,} other places."
        return f" Also at {shown}" + (f" and {plural(rest, 'other place')}." if rest > 0 else ".")
