"""OWASP pytm's JSON: elements and flows that name each other, and findings that name their target."""

from tmgrade.core.jsonio.view import JsonObject
from tmgrade.core.text.escaping import one_line
from tmgrade.core.text.phrasing import quote
from tmgrade.formats.diagrams.readers.sketch import Kind, Part, Sketch, SketchNode, SketchZone, identifier
from tmgrade.formats.model.dialect import JsonDialect
from tmgrade.formats.model.threats import Threat, ThreatModel
from tmgrade.formats.model.values import severity_of
from tmgrade.formats.tools.collector import Collector
from tmgrade.formats.tools.fields import first

_KINDS: dict[str, Kind] = {
    "Actor": "external_actors",
    "ExternalEntity": "external_actors",
    "Datastore": "data_stores",
}


def _recognises(document: JsonObject) -> bool:
    has_lists = {"elements", "flows", "findings"} <= document.raw.keys()
    return has_lists and all(
        "threat_id" in row.raw and "target" in row.raw for row in document.rows("findings")
    )


def _read_sketch(model: JsonObject) -> Sketch:
    sketch = Sketch("pytm", one_line(model.text("name")))
    boundaries = {row.text("name"): row for row in sketch.objects(model, "boundaries")}
    zones = {name: sketch.add_zone(SketchZone(one_line(name))) for name in boundaries}
    nodes: dict[str, SketchNode] = {}
    for row in sketch.objects(model, "elements"):
        if row.text("__class__") not in ("Boundary", "Dataflow"):
            kind = _KINDS.get(row.text("__class__"), "components")
            node = nodes[row.text("name")] = sketch.add_node(SketchNode(one_line(row.text("name")), kind))
            around = row.text("inBoundary")
            while around in zones and node not in zones[around].nodes:
                zones[around].nodes.add(node)
                around = boundaries[around].text("inBoundary")
    for row in sketch.objects(model, "flows"):
        source, target, label = nodes.get(row.text("source")), nodes.get(row.text("sink")), row.text("name")
        if source and target:
            sketch.add_flow(source, target, one_line(label))
        else:
            sketch.dropped(f"The flow {quote(label)} at {row.pointer} has an end that is no element.")
    return sketch


def _read(document: JsonObject) -> ThreatModel:
    collector = Collector(document, _read_sketch)
    parts: list[Part] = [*collector.sketch.flows, *collector.sketch.nodes]
    named = {part.name: part for part in parts}
    for row in collector.objects(document, "findings"):
        threat = Threat(
            identifier(row),
            title=first(row, "description"),
            text=first(row, "details"),
            mitigation=first(row, "mitigations"),
            severity=severity_of(row.text("severity")),
            element=one_line(row.text("target")),
            source=row.pointer,
        )
        collector.add(threat, [named[threat.element]] if threat.element in named else [])
    return collector.model(PYTM.name, description=document.text("description"))


PYTM = JsonDialect("pytm", "OWASP pytm", _recognises, _read)
