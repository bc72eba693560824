"""Diagrams as plain shapes and text, which a template writes out and the style sheet colours."""

import json
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any, NamedTuple
from xml.etree import ElementTree

from tmgrade.core.errors import TmgradeError
from tmgrade.core.text.keys import normalise
from tmgrade.core.vocabulary import BOUNDARIES, FLOWS, NODE_CLASSES
from tmgrade.formats.diagrams.picture import Mark, Marks, Picture
from tmgrade.gold import Element, Gold
from tmgrade.gold.render import draw

# An inventory list and an id in it.
Key = tuple[str, str]

_SVG = "{http://www.w3.org/2000/svg}"
_TAGS = ("ellipse", "path", "polygon", "polyline", "text")
_GEOMETRY = ("cx", "cy", "d", "font-size", "points", "rx", "ry", "text-anchor", "x", "y")
_ROLES = {"n": "node", "a": "arrow", "e": "label", "b": "zone"}
# A drawing has at most 500 nodes and flows, so this bounds the memory too.
_MOST_DRAWINGS = 64


class Shape(NamedTuple):
    tag: str
    geometry: dict[str, str]
    hollow: bool
    text: str


class Part(NamedTuple):
    key: Key
    role: str
    is_llm: bool
    shapes: list[Shape]


class Canvas(NamedTuple):
    width: float
    height: float
    transform: str
    parts: list[Part]


class Diagram(NamedTuple):
    """`states` are CSS classes. Where there is no `drawing`, `why_not` says so and the gold is listed."""

    gold: Gold
    states: Mapping[Key, str]
    drawing: Canvas | None
    why_not: str
    undrawn: int = 0


def diagram(
    gold: Gold,
    states: Mapping[Key, str],
    inventory: Mapping[str, Any] | None = None,
    marks: Marks | None = None,
) -> Diagram:
    """`inventory` is the gold's with more in it. States do not move anything, so they share a drawing."""
    drawn = _drawing(json.dumps(inventory or gold.inventory), tuple((marks or {}).items()))
    return Diagram(gold, states, None, drawn) if isinstance(drawn, str) else Diagram(gold, states, drawn, "")


def highlighting(gold: Gold, element: Element | None) -> Diagram:
    return diagram(gold, {(element.kind, element.id): "lit"} if element else {})


@lru_cache(maxsize=_MOST_DRAWINGS)
def _drawing(packed: str, marks: tuple[tuple[Key, Mark], ...]) -> Canvas | str:
    """A refusal is kept too: it may have taken Graphviz a minute."""
    inventory = json.loads(packed)
    try:
        svg = ElementTree.fromstring(draw(inventory, "svg", marks=dict(marks), key=False))
    except TmgradeError as error:
        return error.detail
    _, _, width, height = map(float, svg.attrib["viewBox"].split())
    return Canvas(width, height, svg[0].attrib["transform"], list(_parts(svg[0], inventory)))


def _parts(graph: ElementTree.Element, inventory: Mapping[str, Any]) -> Iterator[Part]:
    nodes = Picture(inventory).nodes
    keys = {
        nodes[normalise(each["id"])].id: (kind, each["id"])
        for kind in NODE_CLASSES
        for each in inventory[kind]
    }
    for prefix, kind in (("a", FLOWS), ("e", FLOWS), ("b", BOUNDARIES)):
        keys |= {f"{prefix}{n}": (kind, each["id"]) for n, each in enumerate(inventory[kind], 1)}
    llms = {node.id for node in nodes.values() if node.llm}
    headings = []
    for group in graph.iter(f"{_SVG}g"):
        name = group.get("id", "").partition("-")[0]
        if name not in keys:
            continue
        part = Part(keys[name], _ROLES[name[0]], name in llms, list(_shapes(group)))
        if part.role == "zone":
            headings.append(part._replace(role="heading", shapes=part.shapes[1:]))
            part = part._replace(shapes=part.shapes[:1])
        yield part
    yield from headings  # last, so that no arrow runs over a boundary's name


def _shapes(group: ElementTree.Element) -> Iterator[Shape]:
    for shape in group:
        if (tag := shape.tag.removeprefix(_SVG)) in _TAGS:
            geometry = {name: shape.attrib[name] for name in _GEOMETRY if name in shape.attrib}
            yield Shape(tag, geometry, shape.get("fill") == "none", shape.text or "")
