"""Reading an OWASP Threat Dragon v2 model, in which only geometry says what a boundary holds."""

from collections import defaultdict
from typing import NamedTuple

from tmgrade.diagrams.readers.geometry import Box, Line, Point, completed, ends_apart
from tmgrade.diagrams.readers.sketch import Kind, Node, Sketch, UnimportableError, Zone, names, pick
from tmgrade.jsonio.view import Node as Json
from tmgrade.text.escaping import one_line
from tmgrade.text.phrasing import listing, normalise, quote

_KINDS: dict[str, Kind] = {"process": "components", "actor": "external_actors", "store": "data_stores"}
_ROLES = {
    **{role: role for role in (*_KINDS, "flow", "boundary", "text")},
    "trust-boundary-box": "boundary",
    "trust-boundary-curve": "boundary",
    "trust-broundary-curve": "boundary",  # so spelt by early releases
    "boundarybox": "boundary",
    "td-text-block": "text",
}
# What the editor calls a new cell.
_PLACEHOLDERS = {"", "process", "actor", "store", "flow", "data-flow", "boundary", "trust-boundary"}
_REACH = 50  # pixels from a loose end to the node that it was meant for
_LARGEST_COORDINATE = 1e9


class _Arrow(NamedTuple):
    source: Node
    target: Node
    path: Line


def read_threat_dragon(model: Json, number: int | None) -> Sketch:
    diagrams = model.child("detail").rows("diagrams")
    if any("diagramJson" in each.raw and not each.items("cells") for each in diagrams):
        raise UnimportableError("This is a Threat Dragon v1 model. Open it in Threat Dragon 2 and save it.")
    if number is not None:
        diagrams = [pick(diagrams, number)]
    sketch = Sketch("Threat Dragon", one_line(model.child("summary").text("title")))
    if len(diagrams) > 1:
        titles = listing(f"{n} {quote(each.text('title'))}" for n, each in enumerate(diagrams, 1))
        sketch.guessed(
            f"The diagrams ({titles}) are one system, in which what has the same name and type is the same "
            "thing. --diagram N imports one alone."
        )
    for diagram in diagrams:
        _Canvas(sketch).read(diagram.rows("cells"))
    cells = [cell for diagram in diagrams for cell in diagram.rows("cells")]
    threats = sum(len(cell.child("data").items("threats") or cell.items("threats")) for cell in cells)
    sketch.left_out(threats, "threat")
    return sketch


class _Canvas:
    """One diagram, added to what the diagrams before it have shown."""

    def __init__(self, sketch: Sketch) -> None:
        self.sketch = sketch
        self.earlier_nodes = {
            (node.kind, normalise(node.name)): node for node in reversed(sketch.nodes) if _chosen(node.name)
        }
        self.earlier_zones = {
            normalise(zone.name): zone for zone in reversed(sketch.zones) if _chosen(zone.name)
        }
        self.earlier_flows = {(flow.source, flow.target, normalise(flow.label)) for flow in sketch.flows}
        self.nodes: dict[str, Node] = {}
        self.boxes: dict[Node, Box] = {}
        self.arrows: list[_Arrow] = []

    def read(self, cells: list[Json]) -> None:
        by_role: dict[str | None, list[Json]] = defaultdict(list)
        for cell in cells:
            role = _ROLES.get(cell.key("shape")) or _ROLES.get(cell.child("data").key("type")[len("tm-") :])
            by_role[role].append(cell)
            if role in _KINDS:
                self._add_node(cell, _KINDS[role])
            if cell.child("data").raw.get("outOfScope") is True:
                self.sketch.guessed(f"{quote(_name(cell))} is marked out of scope, and was kept.")
        for cell in by_role["flow"]:
            self._add_flow(cell)
        self._add_boxes({cell: box for cell in by_role["boundary"] if (box := _box(cell))})
        for cell in by_role["boundary"]:
            if not _box(cell):
                self._add_curve(cell)
        for cell in by_role["text"]:
            self.sketch.dropped(f"The text block {quote(_name(cell))}.")
        for cell in by_role[None]:
            self.sketch.dropped(f"{cell.pointer} has the unknown shape {quote(cell.text('shape'))}.")

    def _add_node(self, cell: Json, kind: Kind) -> None:
        name = _name(cell)
        known = self.earlier_nodes.pop((kind, normalise(name)), None)
        node = self.nodes[str(cell.raw.get("id"))] = known or self.sketch.add_node(Node(name, kind))
        if box := _box(cell):
            self.boxes[node] = box
        else:
            self.sketch.guessed(f"{quote(name)} has no position, so it is outside every boundary.")

    def _add_flow(self, cell: Json) -> None:
        label, attached = _name(cell), [self._attached(cell, side) for side in ("source", "target")]
        called = f"flow {quote(label)}" if label else f"unnamed flow at {cell.pointer}"
        source = attached[0] or self._nearest(_point(cell.child("source")), attached[1])
        target = attached[1] or self._nearest(_point(cell.child("target")), source)
        if not (source and target):
            self.sketch.dropped(f"The {called} has an end that is on no node and near none.")
            return
        for node in [each for each in (source, target) if each not in attached]:
            self.sketch.guessed(f"The {called} has a loose end, now on {quote(node.name)} beside it.")
        if source in self.boxes and target in self.boxes:
            path = [self.boxes[source].centre, *_points(cell.rows("vertices")), self.boxes[target].centre]
            self.arrows.append(_Arrow(source, target, path))
        ways = [(source, target), (target, source)][: 2 if _both_ways(cell) else 1]
        if new := [way for way in ways if (*way, normalise(label)) not in self.earlier_flows]:
            self.sketch.add_flow(*new[0], label, both_ways=len(new) == 2)

    def _attached(self, flow: Json, side: str) -> Node | None:
        end = flow.child(side).raw
        return self.nodes.get(str(end.get("cell", end.get("id", flow.text(side)))))

    def _nearest(self, point: Point | None, other_end: Node | None) -> Node | None:
        if point is None:
            return None
        gaps = {node: box.distance(point) for node, box in self.boxes.items() if node is not other_end}
        return min((node for node in gaps if gaps[node] <= _REACH), key=gaps.__getitem__, default=None)

    def _add_boxes(self, boxes: dict[Json, Box]) -> None:
        drawn: list[tuple[Box, Zone]] = []
        for cell, box in sorted(boxes.items(), key=lambda item: -item[1].area):
            around = next((zone for outer, zone in reversed(drawn) if outer.holds(box.centre)), None)
            held = {node for node, shape in self.boxes.items() if box.holds(shape.centre)}
            drawn.append((box, self._add_zone(_name(cell), held, around)))

    def _add_curve(self, cell: Json) -> None:
        """A curve has two sides and no inside. Take the smaller side, unless that overlaps a boundary."""
        curve = _points([cell.child("source"), *cell.rows("vertices"), cell.child("target")])
        called = quote(_name(cell)) if _name(cell) else f"at {cell.pointer}"
        if not curve:
            self.sketch.dropped(f"The boundary {called} has no position that can be read.")
            return
        one = self._one_side(curve)
        held = min(
            one, self.boxes.keys() - one, key=lambda side: (self._overlaps(side), len(side), side is not one)
        )
        self._add_zone(_name(cell), held, None)
        inside = names([node for node in self.boxes if node in held]) or "no node"
        self.sketch.guessed(f"The boundary {called} is a line, not a box; it was taken to hold {inside}.")

    def _one_side(self, curve: Line) -> set[Node]:
        """The flows that cross a curve tell its sides apart; where they disagree, positions do."""
        divide, centres = completed(curve), {node: box.centre for node, box in self.boxes.items()}
        origin = next(iter(centres.values()), 0j)
        beyond = {node for node, centre in centres.items() if ends_apart([origin, centre], divide)}
        links: dict[Node, list[tuple[Node, bool]]] = {node: [] for node in centres}
        for source, target, path in self.arrows:
            links[source].append((target, crosses := ends_apart(path, curve)))
            links[target].append((source, crosses))
        while links:
            sides, consistent = _two_colour(links)
            if consistent and any(sides.values()):
                flip = 2 * sum(far != (node in beyond) for node, far in sides.items()) > len(sides)
                beyond = beyond.difference(sides) | {node for node, far in sides.items() if far != flip}
        return beyond

    def _overlaps(self, side: set[Node]) -> bool:
        others = (zone.nodes & self.boxes.keys() for zone in self.sketch.zones)
        return any(side & other and side - other and other - side for other in others)

    def _add_zone(self, name: str, held: set[Node], around: Zone | None) -> Zone:
        known = self.earlier_zones.pop(normalise(name), None)
        zone = known or self.sketch.add_zone(Zone(name, inside=around))
        zone.nodes |= held
        return zone


def _two_colour(links: dict[Node, list[tuple[Node, bool]]]) -> tuple[dict[Node, bool], bool]:
    """Take one connected group out of `links`: each node's side, and whether every link agrees with that."""
    start = next(iter(links))
    sides, waiting, consistent = {start: False}, [start], True
    while waiting:
        node = waiting.pop()
        for neighbour, crosses in links.pop(node):
            if neighbour not in sides:
                sides[neighbour] = sides[node] != crosses
                waiting.append(neighbour)
            consistent &= sides[neighbour] == (sides[node] != crosses)
    return sides, consistent


def _name(cell: Json) -> str:
    """The cell's name, or the text drawn on it: releases differ in which they keep up to date."""
    texts = [cell.child("data").text("name"), *cell.texts("labels")]
    for holder in [*cell.rows("labels"), cell]:
        attrs = holder.child("attrs")
        texts += [attrs.child(key).text("text") for key in ("label", "labelText", "headerText", "text")]
    return next(filter(None, map(one_line, [*filter(_chosen, texts), *texts])), "")


def _chosen(name: str) -> bool:
    return normalise(name) not in _PLACEHOLDERS


def _both_ways(flow: Json) -> bool:
    return flow.child("data").raw.get("isBidirectional") is True


def _point(place: Json, x: str = "x", y: str = "y") -> Point | None:
    try:
        point = complex(float(place.raw[x]), float(place.raw[y]))
        return point if abs(point) < _LARGEST_COORDINATE else None
    except (KeyError, TypeError, ValueError, OverflowError):
        return None


def _points(places: list[Json]) -> Line:
    return [point for point in map(_point, places) if point is not None]


def _box(cell: Json) -> Box | None:
    corner, size = _point(cell.child("position")), _point(cell.child("size"), "width", "height")
    return None if corner is None or size is None or "source" in cell.raw else Box(corner, size)
