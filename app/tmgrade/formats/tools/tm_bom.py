"""OWASP TM-BOM, the Threat Model Library's schema. Controls and risks list the threats they are about."""

from collections import defaultdict

from tmgrade.core.jsonio.view import JsonObject
from tmgrade.core.text.escaping import one_line
from tmgrade.core.text.keys import normalise
from tmgrade.core.text.phrasing import plural, quote
from tmgrade.core.vocabulary import ThreatSeverity
from tmgrade.formats.diagrams.readers.sketch import Kind, Sketch, SketchNode, SketchZone
from tmgrade.formats.model.dialect import JsonDialect
from tmgrade.formats.model.threats import Threat, ThreatModel
from tmgrade.formats.model.values import severity_of
from tmgrade.formats.tools.collector import Collector
from tmgrade.formats.tools.fields import borrowed, first, lines, values

_LISTS: dict[str, Kind] = {
    "components": "components",
    "actors": "external_actors",
    "data_stores": "data_stores",
}
_NOUNS: dict[Kind, str] = {"components": "component", "external_actors": "actor", "data_stores": "data store"}
_UNUSED = {
    "trust_boundaries": "zone pair",
    "data_sets": "data set",
    "diagrams": "embedded diagram",
    "assumptions": "assumption",
    "threat_personas": "threat persona",
}
_WORST_FIRST: tuple[ThreatSeverity, ...] = ("critical", "high", "medium", "low")
# Where lists share a symbolic name, the later one here has it.
_AFFECTED = ("trust_zones", "data_flows", "actors", "data_stores", "components")


def is_tm_bom(model: JsonObject) -> bool:
    """Other files have `threats` and `trust_zones` too, but no symbolic names."""
    rows = (row for key in (*_LISTS, "trust_zones", "threats") for row in model.rows(key))
    is_bare = "trust_zones" in model.raw and not model.raw.get("threats")
    return (
        is_bare
        or "threat-model-library" in model.text("$schema")
        or any("symbolic_name" in row.raw for row in rows)
    )


def read_tm_bom(model: JsonObject) -> Sketch:
    sketch = Sketch("TM-BOM", one_line(model.child("scope").text("title")))
    reader = _Reader(sketch)
    for row in sketch.objects(model, "trust_zones"):
        sketch.parts[row.pointer] = reader.add_zone(row.text("symbolic_name"), row.text("title"))
    rows = {
        reader.add_node(row, kind): row for key, kind in _LISTS.items() for row in sketch.objects(model, key)
    }
    sketch.parts |= {row.pointer: node for node, row in rows.items()}
    reader.place(rows)
    for row in sketch.objects(model, "data_flows"):
        reader.add_flow(row)
    sketch.unused = [plural(len(model.items(key)), noun) for key, noun in _UNUSED.items() if model.items(key)]
    return sketch


class _Reader:
    def __init__(self, sketch: Sketch) -> None:
        self.sketch = sketch
        self.zones: dict[str, SketchZone] = {}
        # A symbolic name need only be unique within its own list.
        self.nodes: dict[str, dict[Kind, SketchNode]] = {}

    def add_zone(self, symbol: str, title: str) -> SketchZone:
        zone = self.sketch.add_zone(SketchZone(one_line(title or symbol), own_id=one_line(symbol)))
        return self.zones.setdefault(normalise(symbol), zone)

    def add_node(self, row: JsonObject, kind: Kind) -> SketchNode:
        return self._declare(row.text("symbolic_name"), row.text("title"), kind)

    def place(self, rows: dict[SketchNode, JsonObject]) -> None:
        for node, row in rows.items():
            symbol = row.text("trust_zone")
            if row.key("parent_component"):
                parent = row.text("parent_component")
                self.sketch.dropped(f"That {quote(node.name)} is part of {quote(parent)}: both are nodes.")
                if not symbol and (parents := self.nodes.get(normalise(parent))):
                    symbol = rows[next(iter(parents.values()))].text("trust_zone")
            if not normalise(symbol):
                continue
            if normalise(symbol) not in self.zones:
                hint = self.sketch.hint(symbol, self.zones)
                self.sketch.guessed(f"The trust zone {quote(symbol)} is not declared, and was added.{hint}")
                self.add_zone(symbol, "")
            self.zones[normalise(symbol)].nodes.add(node)

    def add_flow(self, row: JsonObject) -> None:
        label = one_line(row.text("title") or row.text("symbolic_name"))
        ends = [_end(row, side) for side in ("source", "destination")]
        if not all(normalise(symbol) for symbol, _ in ends):
            self.sketch.dropped(f"The flow {quote(label)} at {row.pointer} lacks a source or a destination.")
            return
        source, target = (self._find(symbol, kind, label) for symbol, kind in ends)
        self.sketch.parts[row.pointer] = self.sketch.add_flow(source, target, label)

    def _find(self, symbol: str, kind: Kind | None, label: str) -> SketchNode:
        found = self.nodes.get(normalise(symbol))
        if not found:
            hint = self.sketch.hint(symbol, self.nodes)
            node = self._declare(symbol, "", kind or "components")
            self.sketch.guessed(
                f"The {_NOUNS[node.kind]} {quote(symbol)} of the flow {quote(label)} is not declared, "
                f"and was added outside every boundary.{hint}"
            )
            return node
        node = found[kind] if kind in found else next(iter(found.values()))
        if kind and node.kind != kind:
            self.sketch.guessed(
                f"The flow {quote(label)} names the {_NOUNS[kind]} {quote(symbol)}, "
                f"taken to be the {_NOUNS[node.kind]} of that name."
            )
        return node

    def _declare(self, symbol: str, title: str, kind: Kind) -> SketchNode:
        node = self.sketch.add_node(SketchNode(one_line(title or symbol), kind, one_line(symbol)))
        namesakes = self.nodes.setdefault(normalise(symbol or title), {})
        if symbol and kind in namesakes:
            self.sketch.guessed(f"{quote(symbol)} is declared more than once; its flows go to the first.")
        namesakes.setdefault(kind, node)
        return node


def _end(flow: JsonObject, side: str) -> tuple[str, Kind | None]:
    """The symbolic name at one end of a flow, and what the flow says it is: `actor` or `#/$defs/actor`."""
    end = flow.child(side)
    said = end.key("type").replace("-", "")
    kind = next((kind for kind, noun in _NOUNS.items() if noun.replace(" ", "") in said), None)
    return end.text("object") or end.text("name") or flow.text(side), kind


def _read(document: JsonObject) -> ThreatModel:
    collector = Collector(document, read_tm_bom)
    parts = {
        row.key("symbolic_name"): part
        for key in _AFFECTED
        for row in reversed(document.rows(key))
        for part in collector.parts_at([row])
    }
    controls, levels = defaultdict(list), defaultdict(set)
    for control in document.rows("controls"):
        text = ": ".join(values(control, "title", "description"))
        for symbol in values(control, "threats"):
            controls[normalise(symbol)].append(text)
    for risk in document.rows("risks"):
        level = severity_of(risk.text("level"))
        for symbol in values(risk, "threats"):
            levels[normalise(symbol)].add(level)
    for row in collector.objects(document, "threats"):
        symbol, affected = row.key("symbolic_name"), values(row, "components_affected")
        threat = Threat(
            row.text("symbolic_name"),
            title=first(row, "title"),
            text=lines(values(row, "description", "event")),
            mitigation=borrowed(controls[symbol]),
            severity=next((level for level in _WORST_FIRST if level in levels[symbol]), None),
            element=", ".join(affected),
            source=row.pointer,
        )
        collector.add(threat, [parts[key] for key in map(normalise, affected) if key in parts])
    about = lines([first(document.child("scope"), "description"), first(document, "description")])
    return collector.model(TM_BOM.name, document.child("scope").text("title"), about)


TM_BOM = JsonDialect("tm-bom", "OWASP TM-BOM", is_tm_bom, _read)
