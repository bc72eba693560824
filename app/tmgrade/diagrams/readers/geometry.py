"""The plane geometry that tells what a drawn boundary holds."""

from itertools import pairwise
from math import hypot
from typing import NamedTuple

Point = complex
Line = list[Point]

_FAR = 1e6
# Editors snap to a grid, where a line often runs exactly through another's corner. This is off any grid.
_NUDGE = complex(0.00137, 0.00291)


class Box(NamedTuple):
    corner: Point
    size: Point

    @property
    def centre(self) -> Point:
        return self.corner + self.size / 2

    @property
    def area(self) -> float:
        return self.size.real * self.size.imag

    def distance(self, point: Point) -> float:
        """How far outside the box a point is."""
        offset = point - self.centre
        gaps = abs(offset.real) - self.size.real / 2, abs(offset.imag) - self.size.imag / 2
        return hypot(*(max(gap, 0) for gap in gaps))

    def holds(self, point: Point) -> bool:
        return self.distance(point) == 0


def ends_apart(path: Line, curve: Line) -> bool:
    """Whether a path ends on the other side of a curve: it crosses it an odd number of times."""
    steps = pairwise(point + _NUDGE for point in path)
    return sum(_meet(*step, *piece) for step in steps for piece in pairwise(curve)) % 2 == 1


def completed(curve: Line) -> Line:
    """A curve that divides the whole plane: closed if it nearly is, else with both ends drawn on."""
    points = [curve[0], *(point for before, point in pairwise(curve) if point != before)]
    if len(points) < 2:
        return points
    first, last = points[0], points[-1]
    before, after = _beyond(points[1], first), _beyond(points[-2], last)
    length = sum(abs(end - start) for start, end in pairwise(points))
    if abs(last - first) < length / 4 or _meet(before, first, last, after):
        return [*points, first]
    return [before, *points, after]


def _beyond(start: Point, end: Point) -> Point:
    return end + (end - start) / abs(end - start) * _FAR


def _meet(a: Point, b: Point, c: Point, d: Point) -> bool:
    return _left(a, b, c) != _left(a, b, d) and _left(c, d, a) != _left(c, d, b)


def _left(start: Point, end: Point, point: Point) -> bool:
    return ((end - start).conjugate() * (point - start)).imag > 0
