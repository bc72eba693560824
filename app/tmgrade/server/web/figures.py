"""Which metrics a page leads with, and which it folds away."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import TypeVar

from tmgrade.core.vocabulary import Rubric
from tmgrade.grading.metrics.registry import DEFINITIONS, JUDGED_METRICS
from tmgrade.reports.base import Figure
from tmgrade.reports.comparison import Comparison, MetricChange
from tmgrade.runs.decisions.figures import distinct
from tmgrade.runs.render.content import applies
from tmgrade.server.web.wording import LENGTH

F = TypeVar("F", bound=Figure)

# Padding raises recall, so the answers' length and what is false in them stand next to it.
BESIDE_RECALL = (LENGTH, "sound_fraction", "ruled_out_avoided")
_LEADING = (
    *("threat_recall", *BESIDE_RECALL, "inventory_macro_f1"),
    *("specific_fraction", "typed_stride_fraction", "phantom_b_fraction"),
)


def headline(among: Collection[str], most: int = 6) -> list[str]:
    """The figures to lead with, among those that have a value. A run's last is its share of valid answers."""
    names = [name for name in _LEADING if name in among]
    last = [name for name in ["valid_rate"] if name in among]
    shown = names[: most - len(last)] + last
    # Length is no score, so it never leads.
    return [*shown[1:], LENGTH] if shown[:1] == [LENGTH] else shown


def valued(rows: Iterable[Mapping[str, float | None]]) -> list[str]:
    """The names that have a value in any row."""
    return list(dict.fromkeys(name for row in rows for name, value in row.items() if value is not None))


def is_judged(name: str) -> bool:
    """Whether a metric rests on a judge's verdicts."""
    return name in JUDGED_METRICS


def measured(metrics: Mapping[str, F]) -> dict[str, F]:
    return {name: each for name, each in metrics.items() if each.value is not None}


def unmeasured(metrics: Mapping[str, Figure], rubric: Rubric, *, awaited: bool) -> dict[str, list[str]]:
    """The rubric's metrics with no value, by their reason: those that could get one, or else the others."""
    names = defaultdict(list)
    for name, each in metrics.items():
        is_in_rubric = name not in DEFINITIONS or DEFINITIONS[name].is_in(rubric)
        if each.value is None and is_in_rubric and applies(each) == awaited:
            names[each.reason or "It does not apply."].append(name)
    return names


def changed(comparison: Comparison, *, by_judges: bool = False) -> dict[str, MetricChange]:
    """The metrics that both runs have, or else the other judges' figures."""
    changes = distinct(comparison).items()
    return {name: each for name, each in changes if each.delta is not None and ("@" in name) == by_judges}


def moved(metrics: Mapping[str, MetricChange], lead: str | None) -> list[str]:
    """The lead, then each metric in which some system changed."""
    return [
        *filter(None, [lead]),
        *(n for n, it in metrics.items() if n != lead and (it.n_better or it.n_worse)),
    ]
