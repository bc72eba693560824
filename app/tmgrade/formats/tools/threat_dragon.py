"""OWASP Threat Dragon, v1 and v2. A cell holds its own threats; only geometry says what a boundary holds."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from tmgrade.core.jsonio.view import JsonObject
from tmgrade.core.text.escaping import one_line
from tmgrade.core.text.keys import normalise
from tmgrade.core.text.phrasing import listing, quote
from tmgrade.formats.diagrams.readers.geometry import Box, Line, Neighbours, Point, completed, ends_apart
from tmgrade.formats.diagrams.readers.sketch import (
    Flow,
    Kind,
    Sketch,
    SketchNode,
    SketchZone,
    both,
    identifier,
    names,
    pick,
)
from tmgrade.formats.model.dialect import JsonDialect
from tmgrade.formats.model.threats import Threat, ThreatModel
from tmgrade.formats.model.values import cia_letters, severity_of, stride_letters
from tmgrade.formats.tools.collector import Collector
from tmgrade.formats.tools.fields import borrowed, first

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
_MOST_BENDS = 30
# What the editor puts in a new threat's fields.
_PROMPTS = (
    "Provide a description for this threat",
    "Provide remediation for this threat",
    "Provide mitigation or prevention for this threat",
)


class _Arrow(NamedTuple):
    source: SketchNode
    target: SketchNode
    path: Line


def is_threat_dragon(model: JsonObject) -> bool:
    return "diagrams" in model.child("detail").raw


def only_diagram(model: JsonObject, number: int) -> dict[str, Any]:
    """The model without its other diagrams."""
    return model.raw | {"detail": {"diagrams": [pick(model.child("detail").items("diagrams"), number)]}}


def cell_holder(diagram: JsonObject) -> JsonObject:
    """What has the diagram's `cells`: in v1 they are a level down."""
    return (
        diagram
        if diagram.raw.get("cells") or "diagramJson" not in diagram.raw
        else diagram.child("diagramJson")
    )


def properties(cell: JsonObject) -> JsonObject:
    """What a cell says of itself, which v2 keeps apart from how it is drawn."""
    return cell.child("data") if cell.child("data").is_object else cell


def read_threat_dragon(model: JsonObject) -> Sketch:
    sketch = Sketch("Threat Dragon", one_line(model.child("summary").text("title")))
    diagrams = sketch.objects(model.child("detail"), "diagrams")
    if len(diagrams) > 1:
        titles = listing(f"{n} {quote(each.text('title'))}" for n, each in enumerate(diagrams, 1))
        sketch.guessed(
            f"The diagrams ({titles}) are one system, in which what has the same name and type is the same "
            "thing."
        )
    earlier = _Shown()
    for diagram in diagrams:
        canvas = _Canvas(sketch, earlier)
        canvas.read(sketch.objects(cell_holder(diagram), "cells"))
        earlier.add(canvas.shown)
    return sketch


@dataclass
class _Shown:
    """What diagrams have shown, by what makes it the same thing in another."""

    nodes: dict[tuple[Kind, str], SketchNode] = field(default_factory=dict)
    zones: dict[str, SketchZone] = field(default_factory=dict)
    flows: dict[tuple[SketchNode, SketchNode, str], Flow] = field(default_factory=dict)

    def add(self, other: "_Shown") -> None:
        self.nodes |= other.nodes
        self.zones |= other.zones
        self.flows |= other.flows


class _Canvas:
    """One diagram, added to what the diagrams before it have shown."""

    def __init__(self, sketch: Sketch, earlier: _Shown) -> None:
        self.sketch = sketch
        self.earlier, self.shown = earlier, _Shown()
        self.nodes: dict[str, SketchNode] = {}
        self.boxes: dict[SketchNode, Box] = {}
        self.arrows: list[_Arrow] = []

    def read(self, cells: list[JsonObject]) -> None:
        by_role: dict[str | None, list[JsonObject]] = defaultdict(list)
        for cell in cells:
            role = _ROLES.get(cell.key("shape")) or _ROLES.get(
                properties(cell).key("type").removeprefix("tm-")
            )
            by_role[role].append(cell)
            if role in _KINDS:
                self._add_node(cell, _KINDS[role])
            if properties(cell).raw.get("outOfScope") is True:
                self.sketch.guessed(f"{quote(cell_name(cell))} is marked out of scope, and was kept.")
        neighbours = Neighbours(self.boxes, _REACH)
        for cell in by_role["flow"]:
            self._add_flow(cell, neighbours)
        self._add_boxes({cell: box for cell in by_role["boundary"] if (box := _box(cell))})
        for cell in by_role["boundary"]:
            if not _box(cell):
                self._add_curve(cell)
        for cell in by_role["text"]:
            self.sketch.dropped(f"The text block {quote(cell_name(cell))}.")
        for cell in by_role[None]:
            self.sketch.dropped(f"{cell.pointer} has the unknown shape {quote(cell.text('shape'))}.")

    def _add_node(self, cell: JsonObject, kind: Kind) -> None:
        name = cell_name(cell)
        key = kind, normalise(name)
        known = None if key in self.shown.nodes else self.earlier.nodes.get(key)
        node = known or self.sketch.add_node(SketchNode(name, kind))
        self.nodes[identifier(cell)] = self.sketch.parts[cell.pointer] = node
        if _chosen(name):
            self.shown.nodes.setdefault(key, node)
        if box := _box(cell):
            self.boxes[node] = box
        else:
            self.sketch.guessed(f"{quote(name)} has no position, so it is outside every boundary.")

    def _add_flow(self, cell: JsonObject, neighbours: Neighbours[SketchNode]) -> None:
        label, attached = cell_name(cell), [self._attached(cell, side) for side in ("source", "target")]
        called = f"flow {quote(label)}" if label else f"unnamed flow at {cell.pointer}"
        source = attached[0] or neighbours.nearest(_point(cell.child("source")), attached[1])
        target = attached[1] or neighbours.nearest(_point(cell.child("target")), source)
        if not (source and target):
            self.sketch.dropped(f"The {called} has an end that is on no node and near none.")
            return
        for node in [each for each in (source, target) if each not in attached]:
            self.sketch.guessed(f"The {called} has a loose end, now on {quote(node.name)} beside it.")
        if source in self.boxes and target in self.boxes:
            path = [self.boxes[source].centre, *_points(_bends(cell)), self.boxes[target].centre]
            self.arrows.append(_Arrow(source, target, path))
        ways = [(source, target), (target, source)][: 2 if _both_ways(cell) and source is not target else 1]
        keys = [(*way, normalise(label)) for way in ways]
        for key in keys:
            self.shown.flows[key] = self.earlier.flows.get(key) or self.sketch.add_flow(*key[:2], label)
        self.sketch.parts[cell.pointer] = self.shown.flows[keys[0]]
        if len(keys) > 1:
            self.sketch.guessed(f"The two-way arrow between {both(source, target)} became two flows.")

    def _attached(self, flow: JsonObject, side: str) -> SketchNode | None:
        end = flow.child(side)
        named = identifier(end, "cell") or identifier(end) or flow.text(side)
        return self.nodes.get(named) if named else None

    def _add_boxes(self, boxes: dict[JsonObject, Box]) -> None:
        drawn: list[tuple[Box, SketchZone]] = []
        for cell, box in sorted(boxes.items(), key=lambda item: -item[1].area):
            around = next((zone for outer, zone in reversed(drawn) if outer.holds(box.centre)), None)
            held = {node for node, shape in self.boxes.items() if box.holds(shape.centre)}
            drawn.append((box, self._add_zone(cell, held, around)))

    def _add_curve(self, cell: JsonObject) -> None:
        """A curve has two sides and no inside. Take the smaller side, unless that overlaps a boundary."""
        curve = _points([cell.child("source"), *_bends(cell), cell.child("target")])
        called = quote(cell_name(cell)) if cell_name(cell) else f"at {cell.pointer}"
        if not curve:
            self.sketch.dropped(f"The boundary {called} has no position that can be read.")
            return
        one = self._one_side(curve)
        held = min(
            one, self.boxes.keys() - one, key=lambda side: (self._overlaps(side), len(side), side is not one)
        )
        self._add_zone(cell, held, None)
        inside = names([node for node in self.boxes if node in held]) or "no node"
        self.sketch.guessed(f"The boundary {called} is a line, not a box; it was taken to hold {inside}.")

    def _one_side(self, curve: Line) -> set[SketchNode]:
        """The flows that cross a curve tell its sides apart; where they disagree, positions do."""
        divide, centres = completed(curve), {node: box.centre for node, box in self.boxes.items()}
        origin = next(iter(centres.values()), 0j)
        beyond = {node for node, centre in centres.items() if ends_apart([origin, centre], divide)}
        links: dict[SketchNode, list[tuple[SketchNode, bool]]] = {node: [] for node in centres}
        for source, target, path in self.arrows:
            links[source].append((target, crosses := ends_apart(path, curve)))
            links[target].append((source, crosses))
        for start in filter(links.__contains__, centres):
            sides, consistent = _two_colour(links, start)
            if consistent and any(sides.values()):
                flip = 2 * sum(far != (node in beyond) for node, far in sides.items()) > len(sides)
                beyond.difference_update(sides)
                beyond.update(node for node, far in sides.items() if far != flip)
        return beyond

    def _overlaps(self, side: set[SketchNode]) -> bool:
        others = (zone.nodes & self.boxes.keys() for zone in self.sketch.zones)
        return any(side & other and side - other and other - side for other in others)

    def _add_zone(self, cell: JsonObject, held: set[SketchNode], around: SketchZone | None) -> SketchZone:
        name = cell_name(cell)
        key = normalise(name)
        known = None if key in self.shown.zones else self.earlier.zones.get(key)
        zone = known or self.sketch.add_zone(SketchZone(name, inside=around))
        self.sketch.parts[cell.pointer] = zone
        if _chosen(name):
            self.shown.zones.setdefault(key, zone)
        zone.nodes |= held
        return zone


def _two_colour(
    links: dict[SketchNode, list[tuple[SketchNode, bool]]], start: SketchNode
) -> tuple[dict[SketchNode, bool], bool]:
    """Take one connected group out of `links`: each node's side, and whether every link agrees with that."""
    sides, waiting, consistent = {start: False}, [start], True
    while waiting:
        node = waiting.pop()
        for neighbour, crosses in links.pop(node):
            if neighbour not in sides:
                sides[neighbour] = sides[node] != crosses
                waiting.append(neighbour)
            consistent &= sides[neighbour] == (sides[node] != crosses)
    return sides, consistent


def cell_name(cell: JsonObject) -> str:
    """The cell's name, or the text drawn on it: releases differ in which they keep up to date."""
    texts = [cell.child("data").text("name"), *cell.texts("labels")]
    for holder in [*cell.rows("labels"), cell]:
        attrs = holder.child("attrs")
        texts += [attrs.child(key).text("text") for key in ("label", "labelText", "headerText", "text")]
    return next(filter(None, map(one_line, [*filter(_chosen, texts), *texts])), "")


def _chosen(name: str) -> bool:
    return normalise(name) not in _PLACEHOLDERS


def _both_ways(flow: JsonObject) -> bool:
    return properties(flow).raw.get("isBidirectional") is True


def _point(place: JsonObject, x: str = "x", y: str = "y") -> Point | None:
    try:
        point = complex(float(place.raw[x]), float(place.raw[y]))
        return point if abs(point) < _LARGEST_COORDINATE else None
    except (KeyError, TypeError, ValueError, OverflowError):
        return None


def _bends(line: JsonObject) -> list[JsonObject]:
    """A line's vertices, thinned evenly if there are very many: each is tried against every node."""
    vertices = line.rows("vertices")
    return vertices[:: 1 + len(vertices) // _MOST_BENDS]


def _points(places: list[JsonObject]) -> Line:
    return [point for point in map(_point, places) if point is not None]


def _box(cell: JsonObject) -> Box | None:
    corner, size = _point(cell.child("position")), _point(cell.child("size"), "width", "height")
    return None if corner is None or size is None or "source" in cell.raw else Box(corner, size)


def _read(document: JsonObject) -> ThreatModel:
    collector = Collector(document, read_threat_dragon)
    for diagram in collector.objects(document.child("detail"), "diagrams"):
        for cell in collector.objects(cell_holder(diagram), "cells"):
            holder = properties(cell) if properties(cell).raw.get("threats") else cell
            if rows := collector.objects(holder, "threats"):
                element, on = borrowed([cell_name(cell)]), collector.parts_at([cell])
                for row in rows:
                    collector.add(_threat(row, element), on, row.text("status"))
    summary = document.child("summary")
    return collector.model(THREAT_DRAGON.name, summary.text("title"), summary.text("description"))


def _threat(row: JsonObject, element: str) -> Threat:
    return Threat(
        identifier(row) or identifier(row, "threatId") or identifier(row, "number"),
        title=first(row, "title"),
        text=_written(row, "description"),
        mitigation=_written(row, "mitigation"),
        severity=severity_of(row.text("severity")),
        stride=stride_letters(row.text("type")),
        cia=cia_letters(row.text("type")) if len(row.text("type")) > 1 else "",
        element=element,
        source=row.pointer,
        unused=() if severity_of(row.text("severity")) else (("severity", row.text("severity")),),
    )


def _written(row: JsonObject, key: str) -> str:
    text = first(row, key)
    return "" if text.removesuffix(" or a reason if status is N/A") in _PROMPTS else text


THREAT_DRAGON = JsonDialect("threat-dragon", "OWASP Threat Dragon", is_threat_dragon, _read)
