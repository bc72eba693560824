"""Where values go in a chart. Positions are percentages, so a chart fits any width with no inline style."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from math import floor, log10
from typing import NamedTuple

from tmgrade.reports.comparison import MetricChange
from tmgrade.reports.resources import RunSummary
from tmgrade.server.web.selection import figures_of
from tmgrade.server.web.wording import USAGE, number

# The lowest value of each shade of the heat map, after the first. Most scores are high, so those are finer.
SHADES = (0.5, 0.75, 0.9, 1.0)
# The style sheet has this many colours and dashes for groups.
_LOOKS = 6

GroupOf = Callable[[RunSummary], str]


class Point(NamedTuple):
    run: RunSummary
    value: float
    x: str
    y: str
    look: int


class Trend(NamedTuple):
    """`top` is the value at the top of the chart."""

    points: list[Point]
    joins: list[tuple[Point, Point]]
    top: float


class CostPlot(NamedTuple):
    """`frontier` has the points that no run beats at the same cost or less, cheapest first."""

    points: list[Point]
    frontier: list[Point]
    dearest: float


def along(value: float, low: float = 0, high: float = 1) -> str:
    return f"{100 * (value - low) / (high - low):.2f}%"


def shade(value: float) -> int:
    """Of the value as it is shown, so that two cells which read alike look alike."""
    return sum(float(number(value)) >= lowest for lowest in SHADES)


def looks(runs: Iterable[RunSummary], group_of: GroupOf) -> dict[str, int]:
    return {group: n % _LOOKS for n, group in enumerate(sorted(set(map(group_of, runs))))}


def trend(newest_first: Sequence[RunSummary], metric: str, group_of: GroupOf = lambda run: "") -> Trend:
    """A line for each group. A run without the metric leaves a gap in its line."""
    runs, look = newest_first[::-1], looks(newest_first, group_of)
    values = [figures_of(run).get(metric) for run in runs]
    top = _round_up(max(filter(None, values), default=1)) if metric in USAGE else 1
    lines: dict[str, list[Point | None]] = defaultdict(list)
    for n, (run, value) in enumerate(zip(runs, values, strict=True)):
        x, group = along(n + 0.5, 0, len(runs)), group_of(run)
        lines[group].append(
            None if value is None else Point(run, value, x, along(1 - value / top), look[group])
        )
    points = [point for line in lines.values() for point in line if point]
    return Trend(points, [(a, b) for line in lines.values() for a, b in pairwise(line) if a and b], top)


def cost_plot(runs: Sequence[RunSummary], metric: str, group_of: GroupOf) -> CostPlot:
    """The runs that have both the metric and a mean cost."""
    look = looks(runs, group_of)
    priced = [
        (cost, value, run)
        for run in runs
        if (cost := run.usage.get("cost_usd")) is not None and (value := run.metrics.get(metric)) is not None
    ]
    dearest = _round_up(max((cost for cost, _, _ in priced), default=0) or 1)
    points = [
        Point(run, value, along(cost, 0, dearest), along(1 - value), look[group_of(run)])
        for cost, value, run in sorted(priced, key=lambda each: (each[0], -each[1]))
    ]
    frontier: list[Point] = []
    for point in points:
        if not frontier or point.value > frontier[-1].value:
            frontier.append(point)
    return CostPlot(points, frontier, dearest)


def reach(changes: Iterable[MetricChange]) -> float:
    """How far either side of zero one scale must go to hold every change and its interval."""
    ends = [end for each in changes for end in (each.delta or 0, *(each.ci95 or ()))]
    return next((step for step in (0.05, 0.1, 0.25, 0.5) if all(abs(end) <= step for end in ends)), 1)


def _round_up(value: float) -> float:
    """The end of a scale, whose half is a round number too."""
    unit = 10.0 ** floor(log10(value))
    return next((step * unit for step in (1, 2, 4, 6, 8) if step * unit >= value), 10 * unit)
