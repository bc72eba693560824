"""A report for a caller who may not learn a private system's answers."""

from tmgrade.grading.metrics.registry import DEFINITIONS
from tmgrade.grading.rules import describe_rule
from tmgrade.reports.prediction import Finding, Metric, Report

# The rules of these families never read the gold's elements.
_BLIND = ("document", "schema", "reading")
# These reasons for a null say what the gold holds, such as that its contract expects zero threats.
_TELLING = {test.__doc__ for each in DEFINITIONS.values() for test in each.null_when}
# Only these are passed on, so that a new field of a report is private until it is listed here.
_SHOWN = (
    *("id", "run", "system_id", "system_resolved_by", "format", "rubric", "dialect", "trial", "revision"),
    *("status", "valid", "threat_count", "findings_omitted", "checks", "judge", "coverage", "usage"),
    *("sme", "closure", "closure_missing", "provenance"),
)


def without_answers(report: Report) -> Report:
    """Keeps the figures and which rules failed. Drops every name, hint, expectation, verdict and mark."""
    return Report(
        **{name: getattr(report, name) for name in _SHOWN},
        findings=[_in_general(finding) for finding in report.findings],
        metrics={name: _figure_only(metric) for name, metric in report.metrics.items()},
        inventory={},
        contract=None,
    )


def _figure_only(metric: Metric) -> Metric:
    reason = "This does not apply to the system." if metric.reason in _TELLING else metric.reason
    return Metric(value=metric.value, reason=reason)


def _in_general(finding: Finding) -> Finding:
    rule = describe_rule(finding.rule)
    if rule.family in _BLIND:
        return finding
    return finding.model_copy(update={"message": rule.summary, "hint": rule.fix})
