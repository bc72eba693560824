"""A Threagile model: assets with their links, and the risks and abuse cases that its author wrote.

The risks that the tool works out are not in the model. Its risks.json is a plain list, and is read as one.
"""

from collections.abc import Iterator

from tmgrade.core.jsonio.paths import step_of
from tmgrade.core.jsonio.view import JsonObject
from tmgrade.core.text.escaping import one_line
from tmgrade.core.text.phrasing import quote
from tmgrade.formats.diagrams.readers.sketch import Kind, Sketch, SketchNode, SketchZone
from tmgrade.formats.model.dialect import JsonDialect
from tmgrade.formats.model.threats import Threat, ThreatModel
from tmgrade.formats.model.values import severity_of, stride_letters
from tmgrade.formats.tools.collector import Collector
from tmgrade.formats.tools.fields import borrowed, first, lines, values

_KINDS: dict[str, Kind] = {"external-entity": "external_actors", "datastore": "data_stores"}


def _recognises(document: JsonObject) -> bool:
    return "threagile_version" in document.raw


def _titled(holder: JsonObject, key: str) -> Iterator[tuple[str, JsonObject]]:
    """Threagile keeps each thing under its title, which may have bold tags."""
    mapping = holder.child(key)
    for title, raw in mapping.raw.items():
        yield one_line(title.replace("<b>", "").replace("</b>", "")), JsonObject(raw, mapping, title)


def _read_sketch(model: JsonObject) -> Sketch:
    sketch = Sketch("Threagile", one_line(model.text("title")))
    assets, nodes = list(_titled(model, "technical_assets")), {}
    for title, row in assets:
        node = SketchNode(title, _KINDS.get(row.key("type"), "components"), one_line(row.text("id")))
        nodes[row.text("id")] = sketch.add_node(node)
    for _, row in assets:
        for title, link in _titled(row, "communication_links"):
            if link.text("target") in nodes:
                sketch.add_flow(nodes[row.text("id")], nodes[link.text("target")], title)
            else:
                sketch.dropped(f"The link {quote(title)} has a target that is no technical asset.")
    rows = {
        row.text("id"): (row, sketch.add_zone(SketchZone(title)))
        for title, row in _titled(model, "trust_boundaries")
    }
    outer = {inner: key for key, (row, _) in rows.items() for inner in row.texts("trust_boundaries_nested")}
    for key, (row, _) in rows.items():
        held, seen = {nodes[each] for each in row.texts("technical_assets_inside") if each in nodes}, set()
        around: str | None = key
        while around is not None and around not in seen:
            seen.add(around)
            rows[around][1].nodes |= held
            around = outer.get(around)
    return sketch


def _read(document: JsonObject) -> ThreatModel:
    collector = Collector(document, _read_sketch)
    nodes = {node.own_id: node for node in collector.sketch.nodes if node.own_id}
    cases = document.child("abuse_cases")
    for title in cases.raw:
        collector.add(Threat("", title, first(cases, title), source=f"/abuse_cases/{step_of(title)}"))
    for key in ("individual_risk_categories", "custom_risk_categories"):
        for _, category in _titled(document, key):
            for title, risk in _titled(category, "risks_identified"):
                asset = risk.text("most_relevant_technical_asset")
                threat = Threat(
                    "",
                    title=title,
                    text=borrowed(values(category, "description", "impact")),
                    mitigation=borrowed(values(category, "mitigation")),
                    severity=severity_of(risk.text("severity")),
                    stride=stride_letters(category.text("stride")),
                    source=f"/{key}/{step_of(category.field)}/risks_identified/{step_of(risk.field)}",
                )
                status = (
                    document.child("risk_tracking").child(f"{category.text('id')}@{asset}").text("status")
                )
                collector.add(threat, [nodes[asset]] if asset in nodes else [], status)
    about = lines(
        first(document.child(key), "description") for key in ("business_overview", "technical_overview")
    )
    return collector.model(THREAGILE.name, description=about)


THREAGILE = JsonDialect("threagile", "Threagile", _recognises, _read)
