"""The checks on a prediction."""

from dataclasses import dataclass

from tmgrade.catalog import Catalog
from tmgrade.document import Document
from tmgrade.reports.base import Severity
from tmgrade.reports.prediction import Checks, Finding, PhaseCoverage
from tmgrade.scoring.matching import Alignment


@dataclass(frozen=True)
class Context:
    """What a document is checked against. `alignment` holds the gold, and is None without one."""

    alignment: Alignment | None
    catalog: Catalog
    format: str | None


@dataclass(frozen=True)
class Verdict:
    """`failed` has every rule that failed, also those whose findings are all among the `omitted`."""

    findings: list[Finding]
    omitted: int
    checks: Checks
    failed: dict[str, Severity]
    coverage: dict[str, PhaseCoverage]


def check(doc: Document, context: Context, max_findings: int) -> Verdict:
    return Verdict([], 0, Checks(), {}, {})


def unreadable(cause: str) -> Verdict:
    """The verdict on bytes that hold no document."""
    finding = Finding(rule="unreadable-document", severity="error", pointer="", message=cause, hint="")
    return Verdict([finding], 0, Checks(failed=1), {finding.rule: "error"}, {})
