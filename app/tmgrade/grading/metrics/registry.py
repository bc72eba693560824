"""Every metric, in the order in which reports show them."""

from importlib import import_module
from typing import Any

from tmgrade.grading.metrics.case import Case
from tmgrade.grading.metrics.definition import AGREEMENTS, VALUES, Definition
from tmgrade.reports.prediction import Metric

for _family in ("content", "inventory", "coverage", "soundness", "formats"):
    import_module(f"tmgrade.grading.metrics.families.{_family}")

DEFINITIONS: dict[str, Definition[Any]] = {**VALUES, **AGREEMENTS}
# A prediction's report has the first of these, a format the second, and a run the last.
METRICS = tuple(name for name, each in VALUES.items() if each.level == "prediction")
SLOT_METRICS = tuple(VALUES)
JACCARDS = tuple(AGREEMENTS)
RUN_METRICS = tuple(DEFINITIONS)

NOT_MEASURED = "This was graded before the metric existed. Regrade the run to measure it."


def measure(case: Case) -> dict[str, Metric]:
    return {
        name: Metric(value=None, reason=reason) if (reason := each.why_null(case)) else each.measure(case)
        for name, each in VALUES.items()
    }


def id_sets(case: Case) -> dict[str, list[str]]:
    """The set that each agreement compares across formats, where it applies."""
    return {name: sorted(each.measure(case)) for name, each in AGREEMENTS.items() if not each.why_null(case)}


def with_every_metric(metrics: dict[str, Metric]) -> dict[str, Metric]:
    """The metrics of a stored report, with a null for each that came after it."""
    return {name: Metric(value=None, reason=NOT_MEASURED) for name in METRICS} | metrics
