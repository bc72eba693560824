"""Reading a TM-BOM: a model in the schema of the OWASP Threat Model Library."""

from tmgrade.diagrams.readers.sketch import Kind, Node, Sketch, Zone
from tmgrade.jsonio.view import Node as Json
from tmgrade.text.escaping import one_line
from tmgrade.text.phrasing import did_you_mean, normalise, quote

_LISTS: dict[str, Kind] = {
    "components": "components",
    "actors": "external_actors",
    "data_stores": "data_stores",
}
_NOUNS: dict[Kind, str] = {"components": "component", "external_actors": "actor", "data_stores": "data store"}
_UNUSED = {
    "data_sets": "data set",
    "diagrams": "embedded diagram",
    "assumptions": "assumption",
    "threat_personas": "threat persona",
    "threats": "threat",
    "controls": "control",
    "risks": "risk",
}


def read_tm_bom(model: Json) -> Sketch:
    reader = _Reader(Sketch("TM-BOM", one_line(model.child("scope").text("title"))))
    for row in reader.objects(model, "trust_zones"):
        reader.add_zone(row.text("symbolic_name"), row.text("title"))
    rows = {
        reader.add_node(row, kind): row for key, kind in _LISTS.items() for row in reader.objects(model, key)
    }
    reader.place(rows)
    for row in reader.objects(model, "data_flows"):
        reader.add_flow(row)
    if model.items("trust_boundaries"):
        reader.sketch.dropped("The pairs of zones under trust_boundaries: each trust zone became a boundary.")
    for key, noun in _UNUSED.items():
        reader.sketch.left_out(len(model.items(key)), noun)
    return reader.sketch


class _Reader:
    def __init__(self, sketch: Sketch) -> None:
        self.sketch = sketch
        self.zones: dict[str, Zone] = {}
        # A symbolic name need only be unique within its own list.
        self.nodes: dict[str, list[Node]] = {}

    def objects(self, model: Json, key: str) -> list[Json]:
        if not isinstance(model.raw.get(key) or [], list):
            self.sketch.dropped(f"/{key} is not a list.")
        for row in model.rows(key):
            if not row.is_object:
                self.sketch.dropped(f"{row.pointer} is not an object.")
        return [row for row in model.rows(key) if row.is_object]

    def add_zone(self, symbol: str, title: str) -> Zone:
        zone = self.sketch.add_zone(Zone(one_line(title or symbol), own_id=one_line(symbol)))
        return self.zones.setdefault(normalise(symbol), zone)

    def add_node(self, row: Json, kind: Kind) -> Node:
        return self._declare(row.text("symbolic_name"), row.text("title"), kind)

    def place(self, rows: dict[Node, Json]) -> None:
        for node, row in rows.items():
            symbol = row.text("trust_zone")
            if row.key("parent_component"):
                parent = row.text("parent_component")
                self.sketch.dropped(f"That {quote(node.name)} is part of {quote(parent)}: both are nodes.")
                if not symbol and (parents := self.nodes.get(normalise(parent))):
                    symbol = rows[parents[0]].text("trust_zone")
            if not normalise(symbol):
                continue
            if normalise(symbol) not in self.zones:
                hint = did_you_mean(symbol, list(self.zones))
                self.sketch.guessed(f"The trust zone {quote(symbol)} is not declared, and was added.{hint}")
                self.add_zone(symbol, "")
            self.zones[normalise(symbol)].nodes.add(node)

    def add_flow(self, row: Json) -> None:
        label = one_line(row.text("title") or row.text("symbolic_name"))
        ends = [_end(row, side) for side in ("source", "destination")]
        if not all(normalise(symbol) for symbol, _ in ends):
            self.sketch.dropped(f"The flow {quote(label)} at {row.pointer} lacks a source or a destination.")
            return
        source, target = (self._find(symbol, kind, label) for symbol, kind in ends)
        self.sketch.add_flow(source, target, label)

    def _find(self, symbol: str, kind: Kind | None, label: str) -> Node:
        found = self.nodes.get(normalise(symbol))
        if not found:
            hint = did_you_mean(symbol, list(self.nodes))
            node = self._declare(symbol, "", kind or "components")
            self.sketch.guessed(
                f"The {_NOUNS[node.kind]} {quote(symbol)} of the flow {quote(label)} is not declared, "
                f"and was added outside every boundary.{hint}"
            )
            return node
        node = next((each for each in found if each.kind == kind), found[0])
        if kind and node.kind != kind:
            self.sketch.guessed(
                f"The flow {quote(label)} names the {_NOUNS[kind]} {quote(symbol)}, "
                f"taken to be the {_NOUNS[node.kind]} of that name."
            )
        return node

    def _declare(self, symbol: str, title: str, kind: Kind) -> Node:
        node = self.sketch.add_node(Node(one_line(title or symbol), kind, one_line(symbol)))
        namesakes = self.nodes.setdefault(normalise(symbol or title), [])
        if symbol and any(other.kind == kind for other in namesakes):
            self.sketch.guessed(f"{quote(symbol)} is declared more than once; its flows go to the first.")
        namesakes.append(node)
        return node


def _end(flow: Json, side: str) -> tuple[str, Kind | None]:
    """The symbolic name at one end of a flow, and what the flow says it is: `actor` or `#/$defs/actor`."""
    end = flow.child(side)
    said = end.key("type").replace("-", "")
    kind = next((kind for kind, noun in _NOUNS.items() if noun.replace(" ", "") in said), None)
    return end.text("object") or end.text("name") or flow.text(side), kind
