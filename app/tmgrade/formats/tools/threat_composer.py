"""Threat Composer: threat statements in a fixed grammar, with mitigations by link."""

from collections import defaultdict

from tmgrade.core.jsonio.view import JsonObject
from tmgrade.formats.diagrams.readers.sketch import identifier
from tmgrade.formats.model.dialect import JsonDialect
from tmgrade.formats.model.threats import Threat, ThreatModel
from tmgrade.formats.model.values import cia_letters, severity_of, stride_letters
from tmgrade.formats.tools.collector import Collector
from tmgrade.formats.tools.fields import borrowed, first, values

# The words before each field of a statement.
_GRAMMAR = {
    "threatSource": " ",
    "prerequisites": " ",
    "threatAction": " can ",
    "threatImpact": ", which leads to ",
    "impactedGoal": ", resulting in reduced ",
    "impactedAssets": ", negatively impacting ",
}


def _recognises(document: JsonObject) -> bool:
    if "mitigationLinks" in document.raw or {"schema", "applicationInfo"} <= document.raw.keys():
        return True
    return any(
        "numericId" in row.raw and ("statement" in row.raw or "threatAction" in row.raw)
        for row in document.rows("threats")
    )


def _read(document: JsonObject) -> ThreatModel:
    collector = Collector(document)
    contents = {identifier(row): first(row, "content") for row in document.rows("mitigations")}
    linked = defaultdict(list)
    for link in document.rows("mitigationLinks"):
        linked[identifier(link, "linkedId")].append(contents.get(identifier(link, "mitigationId"), ""))
    for row in collector.objects(document, "threats"):
        metadata = {entry.key("key"): ", ".join(values(entry, "value")) for entry in row.rows("metadata")}
        threat = Threat(
            identifier(row) or identifier(row, "numericId"),
            text=first(row, "statement") or _statement(row),
            mitigation=borrowed(linked[identifier(row)]) if identifier(row) else "",
            severity=severity_of(metadata.get("priority", "")),
            stride=stride_letters(metadata.get("stride", "")),
            cia=cia_letters(", ".join(values(row, "impactedGoal"))),
            element=", ".join(values(row, "impactedAssets")),
            source=row.pointer,
        )
        collector.add(threat, status=row.text("status"))
    about = [
        document.child(key).text("description") for key in ("applicationInfo", "architecture", "dataflow")
    ]
    name = document.child("applicationInfo").text("name")
    return collector.model(THREAT_COMPOSER.name, name, "\n\n".join(filter(None, about)))


def _statement(row: JsonObject) -> str:
    """The sentence that the tool would show, for a file that has only its parts."""
    said = ((lead, " and ".join(values(row, key))) for key, lead in _GRAMMAR.items())
    return "".join(lead + text for lead, text in said if text).lstrip(", ")


THREAT_COMPOSER = JsonDialect("threat-composer", "Threat Composer", _recognises, _read)
