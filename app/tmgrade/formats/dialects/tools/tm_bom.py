"""OWASP TM-BOM: controls and risks each list the threats that they are about."""

from collections import defaultdict

from tmgrade.core.jsonio.view import JsonObject
from tmgrade.core.text.keys import normalise
from tmgrade.core.vocabulary import ThreatSeverity
from tmgrade.formats.diagrams.readers.tm_bom import is_tm_bom, read_tm_bom
from tmgrade.formats.dialects.definition import JsonDialect
from tmgrade.formats.dialects.tools.collector import Collector
from tmgrade.formats.dialects.tools.fields import borrowed, first, lines, values
from tmgrade.formats.dialects.values import severity_of
from tmgrade.formats.model.threats import Threat, ThreatModel

_WORST_FIRST: tuple[ThreatSeverity, ...] = ("critical", "high", "medium", "low")
# Where lists share a symbolic name, the later one here has it.
_AFFECTED = ("trust_zones", "data_flows", "actors", "data_stores", "components")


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
    return collector.model(TM_BOM.name, document.child("scope").text("title"))


TM_BOM = JsonDialect("tm-bom", "OWASP TM-BOM", is_tm_bom, _read)
