"""Which metrics a page leads with, and which it folds away."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import TypeVar

from tmgrade.core.vocabulary import Rubric
from tmgrade.grading.metrics.registry import DEFINITIONS
from tmgrade.reports.base import Figure
from tmgrade.reports.comparison import MetricChange

F = TypeVar("F", bound=Figure)

# Boilerplate can raise the rubric's own figures, so what the threats say comes first.
_LEADING = (
    "threat_recall",
    "specific_fraction",
    "inventory_macro_f1",
    "typed_stride_fraction",
    "phantom_b_fraction",
    "severe_threat_recall",
    "flow_wiring_f1",
    "crossing_fraction",
    "threat_recall_top10",
)


def headline(among: Collection[str]) -> list[str]:
    """At most four of the metrics that have a value. A run's last is its share of valid documents."""
    last = [name for name in ["valid_rate"] if name in among]
    return [name for name in _LEADING if name in among][: 4 - len(last)] + last


def valued(rows: Iterable[Mapping[str, float | None]]) -> list[str]:
    """The names that have a value in any row."""
    return list(dict.fromkeys(name for row in rows for name, value in row.items() if value is not None))


def measured(metrics: Mapping[str, F]) -> dict[str, F]:
    return {name: each for name, each in metrics.items() if each.value is not None}


def unmeasured(metrics: Mapping[str, Figure], rubric: Rubric) -> dict[str, list[str]]:
    """The rubric's metrics that have no value, by their reason."""
    names = defaultdict(list)
    for name, each in metrics.items():
        if each.value is None and (name not in DEFINITIONS or DEFINITIONS[name].is_in(rubric)):
            names[each.reason or "It does not apply."].append(name)
    return names


def changed(metrics: Mapping[str, MetricChange], *, by_judges: bool = False) -> dict[str, MetricChange]:
    """The metrics that both runs have, or else the judges' figures."""
    return {
        name: each for name, each in metrics.items() if each.delta is not None and ("@" in name) == by_judges
    }


def moved(metrics: Mapping[str, MetricChange], lead: str | None) -> list[str]:
    """The lead, then each metric in which some system changed."""
    return [
        *filter(None, [lead]),
        *(n for n, it in metrics.items() if n != lead and (it.n_better or it.n_worse)),
    ]
