"""Open Threat Model: threats stand in one list, and components and flows refer to them."""

from collections import defaultdict

from tmgrade.core.jsonio.view import JsonObject
from tmgrade.core.text.phrasing import listing, quote
from tmgrade.formats.diagrams.readers.otm import is_otm, read_otm
from tmgrade.formats.diagrams.readers.sketch import Part, identifier
from tmgrade.formats.dialects.definition import JsonDialect
from tmgrade.formats.dialects.tools.collector import Collector
from tmgrade.formats.dialects.tools.fields import borrowed, first, lines, values
from tmgrade.formats.dialects.values import severity_of, stride_letters
from tmgrade.formats.model.threats import Threat, ThreatModel


def _read(document: JsonObject) -> ThreatModel:
    collector = Collector(document, read_otm)
    remedies = {identifier(row): _remedy(row) for row in document.rows("mitigations")}
    owners: dict[str, list[Part]] = defaultdict(list)
    mitigations: dict[str, list[str]] = defaultdict(list)
    for owner in (*document.rows("components"), *document.rows("dataflows")):
        for use in owner.rows("threats"):
            if threat_id := identifier(use, "threat"):
                owners[threat_id] += collector.parts_at([owner])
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
        collector.add(threat, owners[identifier(row)])
    return collector.model(OTM.name, document.child("project").text("name"))


def _remedy(row: JsonObject) -> str:
    """Converters often make the name from the start of the description."""
    name, description = first(row, "name"), first(row, "description")
    return description if description.startswith(name) else lines([name, description])


OTM = JsonDialect("otm", "Open Threat Model", is_otm, _read)
