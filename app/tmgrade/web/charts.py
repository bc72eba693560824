"""Where values go in a chart. Positions are percentages, so a chart fits any width with no inline style."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from tmgrade.reports.comparison import Comparison
from tmgrade.reports.resources import RunSummary

# The lowest value of each shade of the heat map, after the first. Most scores are high, so those are finer.
SHADES = (0.5, 0.75, 0.9, 1.0)


class Point(NamedTuple):
    run: RunSummary
    value: float
    x: str
    y: str


class Trend(NamedTuple):
    points: list[Point]
    joins: list[tuple[Point, Point]]


def along(value: float, low: float = 0, high: float = 1) -> str:
    return f"{100 * (value - low) / (high - low):.2f}%"


def shade(value: float) -> int:
    return sum(value >= lowest for lowest in SHADES)


def trend(newest_first: Sequence[RunSummary], metric: str) -> Trend:
    """A run without the metric leaves a gap in the line."""
    places = [
        None
        if (value := run.metrics.get(metric)) is None
        else Point(run, value, along(n + 0.5, 0, len(newest_first)), along(1 - value))
        for n, run in enumerate(reversed(newest_first))
    ]
    return Trend([each for each in places if each], [(a, b) for a, b in pairwise(places) if a and b])


def reach(comparison: Comparison) -> float:
    """How far either side of zero one scale must go to hold every change and its interval."""
    ends = [end for each in comparison.metrics.values() for end in (each.delta or 0, *(each.ci95 or ()))]
    return next((step for step in (0.05, 0.1, 0.25, 0.5) if all(abs(end) <= step for end in ends)), 1)
