"""AWS Threat Designer: assets, flows that name their ends, and threats that name their targets."""

from tmgrade.core.jsonio.view import JsonObject
from tmgrade.core.text.escaping import one_line
from tmgrade.core.text.keys import normalise
from tmgrade.core.text.phrasing import quote
from tmgrade.formats.diagrams.readers.kinds import kind_by_name
from tmgrade.formats.diagrams.readers.sketch import Kind, Sketch, SketchNode, SketchZone, identifier, names
from tmgrade.formats.model.dialect import JsonDialect
from tmgrade.formats.model.threats import Threat, ThreatModel
from tmgrade.formats.model.values import severity_of, stride_letters
from tmgrade.formats.tools.collector import Collector
from tmgrade.formats.tools.fields import first, lines, values


def designed(document: JsonObject) -> JsonObject:
    """The model itself, which the tool's API sends under `item`."""
    return document.child("item") if "threat_list" in document.child("item").raw else document


def is_threat_designer(document: JsonObject) -> bool:
    model = designed(document)
    return (
        "threats" in model.child("threat_list").raw
        or {"threat_list", "system_architecture"} <= model.raw.keys()
    )


def read_threat_designer(document: JsonObject) -> Sketch:
    model = designed(document)
    sketch = Sketch("AWS Threat Designer", one_line(model.text("title")))
    nodes: dict[str, SketchNode] = {}

    def node_named(name: str, kind: Kind) -> SketchNode:
        if normalise(name) not in nodes:
            nodes[normalise(name)] = sketch.add_node(SketchNode(one_line(name), kind))
        return nodes[normalise(name)]

    for row in sketch.objects(model.child("assets") if model.child("assets").is_object else model, "assets"):
        sketch.parts[row.pointer] = node_named(row.text("name"), _kind(row.text("name"), row.key("type")))
    architecture = model.child("system_architecture")
    for row in sketch.objects(architecture, "data_flows"):
        label = one_line(row.text("flow_description") or row.text("name"))
        ends = [row.text("source_entity"), row.text("target_entity")]
        if not all(map(normalise, ends)):
            sketch.dropped(f"The flow {quote(label)} at {row.pointer} lacks a source or a target.")
            continue
        for end in ends:
            if normalise(end) not in nodes:
                hint = sketch.hint(normalise(end), nodes)
                sketch.guessed(f"{quote(end)} is an end of a flow but no asset, and was added.{hint}")
        source, target = (node_named(end, _kind(end, "")) for end in ends)
        sketch.parts[row.pointer] = sketch.add_flow(source, target, label)
    for row in sketch.objects(architecture, "trust_boundaries"):
        sketch.parts[row.pointer] = sketch.add_zone(
            SketchZone(one_line(row.text("name") or row.text("purpose")))
        )
    if sketch.zones:
        sketch.guessed("The file does not say what its trust boundaries hold, so they are empty.")
    if stores := [node for node in sketch.nodes if node.kind == "data_stores"]:
        sketch.guessed(f"By name, these are data stores: {names(stores)}.")
    return sketch


def _kind(name: str, stated: str) -> Kind:
    """The tool knows assets and entities. An entity acts on the system, and an asset is part of it."""
    named = kind_by_name(name) or "components"
    if stated == "entity":
        return "external_actors"
    return "components" if stated == "asset" and named == "external_actors" else named


def _read(document: JsonObject) -> ThreatModel:
    collector, model = Collector(document, read_threat_designer), designed(document)
    nodes = {normalise(node.name): node for node in collector.sketch.nodes}
    listed = model.child("threat_list")
    for row in collector.objects(*((listed, "threats") if listed.is_object else (model, "threat_list"))):
        threat = Threat(
            identifier(row),
            title=first(row, "name", "title"),
            text=lines(values(row, "description", "vector", "impact")),
            mitigation=lines(values(row, "mitigations", "mitigation")),
            # The tool rates likelihood, which is not severity.
            severity=severity_of(row.text("severity")),
            stride=stride_letters(", ".join(values(row, "stride_category"))),
            element=", ".join(values(row, "target")),
            source=row.pointer,
        )
        target = normalise(threat.element)
        collector.add(threat, [nodes[target]] if target and target in nodes else [])
    return collector.model(THREAT_DESIGNER.name, model.text("title"), model.text("description"))


THREAT_DESIGNER = JsonDialect("threat-designer", "AWS Threat Designer", is_threat_designer, _read)
