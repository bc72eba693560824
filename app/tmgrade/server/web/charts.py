"""Where values go in a chart. Positions are percentages, so a chart fits any width with no inline style."""

from collections.abc import Callable, Iterable, Sequence
from itertools import product
from math import floor, hypot, log10
from typing import NamedTuple

from tmgrade.reports.comparison import MetricChange
from tmgrade.reports.resources import RunSummary
from tmgrade.server.web.selection import differences, figures_of
from tmgrade.server.web.wording import AMOUNTS, number

# The lowest value of each shade of the heat map, after the first. Most scores are high, so those are finer.
SHADES = (0.5, 0.75, 0.9, 1.0)
# In the cost plot, as percentages of its size on a phone: the room that a point's number takes, and where
# it may stand from the point.
_LABEL_WIDTH, _LABEL_HEIGHT = 7.0, 6.0
_BESIDE = sorted(product((1, -1, 3, -3), (-1, 1, -3, 3)), key=lambda place: hypot(*place))
_MOST_LABELS = 20

GroupOf = Callable[[RunSummary], str]


class Point(NamedTuple):
    run: RunSummary
    value: float
    x: str
    y: str
    look: int


class Trend(NamedTuple):
    """`top` is the value at the top of the chart, and `breaks` are the x of runs that start anew."""

    points: list[Point]
    joins: list[tuple[Point, Point]]
    top: float
    breaks: list[str]

    @property
    def latest(self) -> Point | None:
        """The newest complete run, since one that is still filling looks like a fall."""
        return max(reversed(self.points), key=lambda point: point.run.complete, default=None)


class Label(NamedTuple):
    """The number that stands beside a point, `dx` and `dy` half labels away."""

    number: int
    point: Point
    dx: int
    dy: int


class CostPlot(NamedTuple):
    """`frontier` has the points that no run beats at the same cost or less, cheapest first."""

    points: list[Point]
    frontier: list[Point]
    dearest: float
    labels: list[Label]


def along(value: float, low: float = 0, high: float = 1) -> str:
    return f"{100 * (value - low) / (high - low):.2f}%"


def shade(value: float) -> int:
    """Of the value as it is shown, so that two cells which read alike look alike."""
    return sum(float(number(value)) >= lowest for lowest in SHADES)


def looks(runs: Iterable[RunSummary], group_of: GroupOf) -> dict[str, int]:
    return {group: n for n, group in enumerate(sorted(set(map(group_of, runs))))}


def fresh_starts(newest_first: Sequence[RunSummary], group_of: GroupOf) -> list[tuple[RunSummary, list[str]]]:
    """Each run that is like no earlier one of its group, with how it differs from the last. Oldest first."""
    starts = []
    for n, run in enumerate(newest_first):
        earlier = [each for each in newest_first[n + 1 :] if group_of(each) == group_of(run)]
        if earlier and all(differences(run, each) for each in earlier):
            starts.append((run, differences(run, earlier[0])))
    return starts[::-1]


def trend(newest_first: Sequence[RunSummary], metric: str, group_of: GroupOf = lambda run: "") -> Trend:
    """A line joins the runs of one group that differ only in their answers. A null leaves a gap."""
    runs, look = newest_first[::-1], looks(newest_first, group_of)
    values = [figures_of(run).get(metric) for run in runs]
    top = _round_up(max(filter(None, values), default=1)) if metric in AMOUNTS else 1
    points: dict[int, Point] = {}
    joins = []
    for n, (run, value) in enumerate(zip(runs, values, strict=True)):
        if value is None:
            continue
        points[n] = Point(
            run, value, along(n + 0.5, 0, len(runs)), along(1 - value / top), look[group_of(run)]
        )
        grouped = (m for m in reversed(range(n)) if group_of(runs[m]) == group_of(run))
        if (last := next((m for m in grouped if not differences(runs[m], run)), -1)) in points:
            joins.append((points[last], points[n]))
    fresh = {run.run for run, _ in fresh_starts(newest_first, group_of)}
    breaks = [along(n, 0, len(runs)) for n, run in enumerate(runs) if run.run in fresh]
    return Trend(list(points.values()), joins, top, breaks)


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
    return CostPlot(
        points, frontier, dearest, _labels(frontier + [it for it in points if it not in frontier])
    )


def _labels(points: Sequence[Point]) -> list[Label]:
    """Numbers for the first points, each where it covers no other. A point with no room gets none."""
    labels: list[Label] = []
    taken: list[tuple[float, float]] = []
    for point in points[:_MOST_LABELS]:
        for dx, dy in _BESIDE:
            x, y = float(point.x[:-1]) + dx * _LABEL_WIDTH / 2, float(point.y[:-1]) + dy * _LABEL_HEIGHT / 2
            if all(abs(x - a) > _LABEL_WIDTH - 0.01 or abs(y - b) > _LABEL_HEIGHT - 0.01 for a, b in taken):
                labels.append(Label(len(labels) + 1, point, dx, dy))
                taken.append((x, y))
                break
    return labels


def reach(changes: Iterable[MetricChange]) -> float:
    """How far either side of zero one scale must go to hold every change and its interval."""
    ends = [end for each in changes for end in (each.delta or 0, *(each.ci95 or ()))]
    return next((step for step in (0.05, 0.1, 0.25, 0.5) if all(abs(end) <= step for end in ends)), 1)


def _round_up(value: float) -> float:
    """The end of a scale, whose half is a round number too."""
    unit = 10.0 ** floor(log10(value))
    return next((step * unit for step in (1, 2, 4, 6, 8) if step * unit >= value), 10 * unit)
