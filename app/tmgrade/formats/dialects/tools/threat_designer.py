"""AWS Threat Designer: a list of threats, each of which names its target."""

from tmgrade.core.jsonio.view import JsonObject
from tmgrade.core.text.keys import normalise
from tmgrade.formats.diagrams.readers.sketch import identifier
from tmgrade.formats.diagrams.readers.threat_designer import (
    designed,
    is_threat_designer,
    read_threat_designer,
)
from tmgrade.formats.dialects.definition import JsonDialect
from tmgrade.formats.dialects.tools.collector import Collector
from tmgrade.formats.dialects.tools.fields import first, lines, values
from tmgrade.formats.dialects.values import severity_of, stride_letters
from tmgrade.formats.model.threats import Threat, ThreatModel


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
    return collector.model(THREAT_DESIGNER.name, model.text("title"))


THREAT_DESIGNER = JsonDialect("threat-designer", "AWS Threat Designer", is_threat_designer, _read)
