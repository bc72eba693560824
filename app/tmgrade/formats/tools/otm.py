"""Open Threat Model: its components and flows, and the one list of threats that they refer to."""

from collections import defaultdict

from tmgrade.core.jsonio.view import JsonObject
from tmgrade.core.text.escaping import one_line
from tmgrade.core.text.phrasing import listing, quote
from tmgrade.formats.diagrams.readers.kinds import kind_by_name
from tmgrade.formats.diagrams.readers.sketch import (
    Kind,
    Part,
    Sketch,
    SketchNode,
    SketchZone,
    identifier,
    names,
)
from tmgrade.formats.model.dialect import JsonDialect
from tmgrade.formats.model.threats import Threat, ThreatModel
from tmgrade.formats.model.values import is_dismissal, severity_of, stride_letters
from tmgrade.formats.tools.collector import Collector
from tmgrade.formats.tools.fields import borrowed, first, lines, values

# A component's `type` is free text. These are common, and are not how things are named.
_BY_TYPE: dict[str, Kind] = {
    **dict.fromkeys(["external-entity", "external-interactor", "tm-actor"], "external_actors"),
    **dict.fromkeys(["process", "tm-process"], "components"),
}


def is_otm(model: JsonObject) -> bool:
    return "otmVersion" in model.raw or ("project" in model.raw and "trustZones" in model.raw)


def read_otm(model: JsonObject) -> Sketch:
    sketch = Sketch("Open Threat Model", one_line(model.child("project").text("name")))
    zones = {row: sketch.add_zone(SketchZone(_name(row))) for row in sketch.objects(model, "trustZones")}
    nodes = {
        row: sketch.add_node(SketchNode(_name(row), _kind(row)))
        for row in sketch.objects(model, "components")
    }
    sketch.parts |= {row.pointer: zone for row, zone in zones.items()}
    sketch.parts |= {row.pointer: node for row, node in nodes.items()}
    for kind, what in (("external_actors", "external actors"), ("data_stores", "data stores")):
        if found := [node for node in sketch.nodes if node.kind == kind]:
            sketch.guessed(f"By type or name, these are {what}: {names(found)}.")
    _place(zones, nodes)
    by_id = {identifier(row): node for row, node in reversed(nodes.items()) if identifier(row)}
    for row in sketch.objects(model, "dataflows"):
        source, target = (by_id.get(identifier(row, side)) for side in ("source", "destination"))
        label = one_line(row.text("name"))
        if source and target:
            both_ways = row.raw.get("bidirectional") is True
            sketch.parts[row.pointer] = sketch.add_flow(source, target, label, both_ways=both_ways)
        else:
            sketch.dropped(f"The flow {quote(label)} at {row.pointer} has an end that is no component.")
    return sketch


def _place(zones: dict[JsonObject, SketchZone], nodes: dict[JsonObject, SketchNode]) -> None:
    """Walk down from what has no parent, so that a ring of parents is never entered."""
    children: dict[tuple[str, str], list[JsonObject]] = {}
    known = {(row.field, identifier(row)) for row in (*zones, *nodes)}
    for row in (*zones, *nodes):
        parent = next((each for each in _parents(row) if each[1] and each in known), ("", ""))
        children.setdefault(parent, []).append(row)
    waiting: list[tuple[JsonObject, tuple[SketchZone, ...]]] = [
        (row, ()) for row in children.pop(("", ""), [])
    ]
    while waiting:
        row, around = waiting.pop()
        if row in zones:
            zones[row].inside = around[-1] if around else None
            around = (*around, zones[row])
        else:
            for zone in around:
                zone.nodes.add(nodes[row])
        waiting += [(child, around) for child in children.pop((row.field, identifier(row)), [])]


def _parents(row: JsonObject) -> list[tuple[str, str]]:
    parent, bare = row.child("parent"), identifier(row, "parent")
    return [
        ("trustZones", identifier(parent, "trustZone") or bare),
        ("components", identifier(parent, "component") or bare),
    ]


def _name(row: JsonObject) -> str:
    return one_line(row.text("name") or identifier(row))


def _kind(row: JsonObject) -> Kind:
    by_type = _BY_TYPE.get(row.key("type")) or kind_by_name(row.text("type"))
    return by_type or kind_by_name(row.text("name")) or "components"


def _read(document: JsonObject) -> ThreatModel:
    collector = Collector(document, read_otm)
    remedies = {identifier(row): _remedy(row) for row in document.rows("mitigations")}
    owners: dict[str, list[Part]] = defaultdict(list)
    mitigations: dict[str, list[str]] = defaultdict(list)
    states: dict[str, list[str]] = defaultdict(list)
    for owner in (*document.rows("components"), *document.rows("dataflows")):
        for use in owner.rows("threats"):
            if threat_id := identifier(use, "threat"):
                states[threat_id].append(use.text("state"))
                owners[threat_id] += [] if is_dismissal(use.text("state")) else collector.parts_at([owner])
                cited = (identifier(each, "mitigation") for each in use.rows("mitigations"))
                mitigations[threat_id] += [remedies.get(each, "") for each in cited if each]
    rows = collector.objects(document, "threats")
    declared = set(map(identifier, rows))
    if missing := [each for each in owners if each not in declared]:
        collector.unread(
            f"These threats are referred to, but not in /threats: {listing(map(quote, missing))}."
        )
    for row in rows:
        threat = Threat(
            identifier(row),
            title=first(row, "name"),
            text=first(row, "description"),
            mitigation=borrowed(mitigations[identifier(row)]),
            # `risk` holds two numbers, and the format does not say what severity they make.
            severity=severity_of(row.child("attributes").text("severity")),
            stride=stride_letters(", ".join(values(row, "categories"))),
            source=row.pointer,
        )
        # It is dismissed only if it is so wherever it stands.
        collector.add(
            threat, owners[identifier(row)], min(states[identifier(row)], key=is_dismissal, default="")
        )
    project = document.child("project")
    return collector.model(OTM.name, project.text("name"), project.text("description"))


def _remedy(row: JsonObject) -> str:
    """Converters often make the name from the start of the description."""
    name, description = first(row, "name"), first(row, "description")
    return description if description.startswith(name) else lines([name, description])


OTM = JsonDialect("otm", "Open Threat Model", is_otm, _read)
