"""Metrics of soundness: whether an answer keeps the rubric's rules and its gold's contract."""

from tmgrade.core.text.phrasing import snippet
from tmgrade.grading.metrics.case import Case
from tmgrade.grading.metrics.definition import all_but, metric, share_of_threats, zero_threats_expected
from tmgrade.reports.prediction import Expectation, Metric


def no_recall_expectation(case: Case) -> bool:
    """The gold has no contract with a recall expectation."""
    return not (case.contract and case.contract.recall)


def no_precision_expectation(case: Case) -> bool:
    """The gold has no contract with a precision expectation."""
    return not (case.contract and case.contract.precision)


@metric(
    "unpadded_fraction",
    title="Unpadded threats",
    rubric="full",
    null_when=[zero_threats_expected],
    needs_gold=False,
)
def unpadded_fraction(case: Case) -> Metric:
    """Threats that are neither repeats nor catch-alls.

    With no threats it is 0.
    """
    padding = [f"{snippet(threat.id) or threat.pointer} {why}" for threat, why in case.doc.padding.items()]
    return share_of_threats(padding, len(case.doc.threats))


@metric("contract_recall", title="Contract recall", rubric="full", null_when=[no_recall_expectation])
def contract_recall(case: Case) -> Metric:
    """Has what the gold's contract requires."""
    return _met(case.contract.recall if case.contract else [])


@metric("contract_precision", title="Contract precision", rubric="full", null_when=[no_precision_expectation])
def contract_precision(case: Case) -> Metric:
    """Avoids what the gold's contract forbids."""
    return _met(case.contract.precision if case.contract else [])


def _met(expectations: list[Expectation]) -> Metric:
    return all_but([each.id for each in expectations if not each.met], len(expectations))


@metric("valid_rate", level="run", title="Valid documents", rubric="threats")
def valid_rate(case: Case) -> Metric:
    """Documents with no error."""
    return Metric(value=float(case.valid))
