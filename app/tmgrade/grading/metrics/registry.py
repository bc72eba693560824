"""Every metric, in the order in which reports show them."""

from importlib import import_module
from typing import Any

from tmgrade.core.vocabulary import Rubric
from tmgrade.grading.metrics.case import Case
from tmgrade.grading.metrics.definition import AGREEMENTS, JUDGED, VALUES, Definition
from tmgrade.grading.metrics.judged import Judged
from tmgrade.reports.base import NOT_MEASURED
from tmgrade.reports.prediction import Metric

for _family in ("content", "inventory", "coverage", "soundness", "formats"):
    import_module(f"tmgrade.grading.metrics.families.{_family}")

DEFINITIONS: dict[str, Definition[Any]] = {**VALUES, **AGREEMENTS}
# A prediction's report has the first of these, a format the second, and a run the last.
METRICS = tuple(name for name, each in VALUES.items() if each.level == "prediction")
SLOT_METRICS = tuple(VALUES)
JACCARDS = tuple(AGREEMENTS)
RUN_METRICS = tuple(DEFINITIONS)
# The metrics about what the threats say, and those of them that differ from judge to judge.
CONTENT_METRICS = tuple(name for name, each in VALUES.items() if each.is_content)
JUDGED_METRICS = tuple(JUDGED)


def measure(case: Case) -> dict[str, Metric]:
    return {
        name: Metric(value=None, reason=reason) if (reason := each.why_null(case)) else each.measure(case)
        for name, each in VALUES.items()
    }


def measure_judged(judged: Judged, rubric: Rubric) -> dict[str, Metric]:
    """The metrics that differ from judge to judge, by a judge that answered after the grading."""
    case = Case.empty(judged.gold, rubric, None, judged.judge)
    return {
        name: Metric(value=None, reason=reason) if (reason := VALUES[name].why_null(case)) else each(judged)
        for name, each in JUDGED.items()
    }


def id_sets(case: Case) -> dict[str, list[str]]:
    """The set that each agreement compares across formats, where it applies."""
    return {name: sorted(each.measure(case)) for name, each in AGREEMENTS.items() if not each.why_null(case)}


def with_every_metric(metrics: dict[str, Metric]) -> dict[str, Metric]:
    """The metrics of a stored report, with a null for each that came after it."""
    return {name: Metric(value=None, reason=NOT_MEASURED) for name in METRICS} | metrics
