"""The plane geometry that tells what a drawn boundary holds."""

from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property
from itertools import pairwise, product
from math import floor, hypot
from typing import Generic, NamedTuple, TypeVar

Point = complex
Line = list[Point]

_Owner = TypeVar("_Owner")

_FAR = 1e6
# More boxes than this on one spot hide each other.
_MOST_STACKED = 64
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


class Neighbours(Generic[_Owner]):
    """Finds the box nearest to a point, in a time that does not grow with the number of boxes.

    Each box is filed in a grid whose squares are at least as large as it and its reach, so in at most four.
    """

    def __init__(self, boxes: Mapping[_Owner, Box], reach: float) -> None:
        self._boxes, self._reach = boxes, reach

    def nearest(self, point: Point | None, other_than: _Owner | None) -> _Owner | None:
        """The owner of the nearest box within reach."""
        if point is None:
            return None
        near = (owner for side, grid in self._grids.items() for owner in grid.get(_square(point, side), ()))
        gaps = {owner: self._boxes[owner].distance(point) for owner in near if owner is not other_than}
        return min(
            (owner for owner in gaps if gaps[owner] <= self._reach), key=gaps.__getitem__, default=None
        )

    @cached_property
    def _grids(self) -> dict[int, dict[tuple[int, int], list[_Owner]]]:
        grids: dict[int, dict[tuple[int, int], list[_Owner]]] = defaultdict(dict)
        margin = complex(self._reach, self._reach)
        for owner, box in self._boxes.items():
            side = 1 << int(max(box.size.real, box.size.imag, 0) + 2 * self._reach).bit_length()
            first, last = _square(box.corner - margin, side), _square(box.corner + box.size + margin, side)
            for x, y in product({first[0], last[0]}, {first[1], last[1]}):
                if len(filed := grids[side].setdefault((x, y), [])) < _MOST_STACKED:
                    filed.append(owner)
        return grids


def _square(point: Point, side: int) -> tuple[int, int]:
    return floor(point.real / side), floor(point.imag / side)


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
