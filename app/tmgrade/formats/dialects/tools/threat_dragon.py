"""OWASP Threat Dragon, v1 and v2: each cell of each diagram holds its own threats."""

from tmgrade.core.jsonio.view import JsonObject
from tmgrade.core.text.phrasing import listing, quote
from tmgrade.formats.diagrams.readers.sketch import identifier
from tmgrade.formats.diagrams.readers.threat_dragon import (
    cell_holder,
    cell_name,
    is_threat_dragon,
    properties,
    read_threat_dragon,
)
from tmgrade.formats.dialects.definition import JsonDialect
from tmgrade.formats.dialects.tools.collector import Collector
from tmgrade.formats.dialects.tools.fields import borrowed, first
from tmgrade.formats.dialects.values import cia_letters, severity_of, stride_letters
from tmgrade.formats.model.threats import Threat, ThreatModel

# What the editor puts in a new threat's fields.
_PROMPTS = (
    "Provide a description for this threat",
    "Provide remediation for this threat",
    "Provide mitigation or prevention for this threat",
)


def _read(document: JsonObject) -> ThreatModel:
    collector = Collector(document, read_threat_dragon)
    dismissed = []
    for diagram in collector.objects(document.child("detail"), "diagrams"):
        for cell in collector.objects(cell_holder(diagram), "cells"):
            holder = properties(cell) if properties(cell).raw.get("threats") else cell
            if rows := collector.objects(holder, "threats"):
                element, on = borrowed([cell_name(cell)]), collector.parts_at([cell])
                for row in rows:
                    collector.add(_threat(row, element), on)
                dismissed += [row for row in rows if row.key("status") in ("notapplicable", "na", "n-a")]
    if dismissed:
        titles = listing(quote(row.text("title")) for row in dismissed)
        collector.left(f"These threats are marked not applicable, and were kept: {titles}.")
    return collector.model(THREAT_DRAGON.name, document.child("summary").text("title"))


def _threat(row: JsonObject, element: str) -> Threat:
    return Threat(
        identifier(row) or identifier(row, "threatId") or identifier(row, "number"),
        title=first(row, "title"),
        text=_written(row, "description"),
        mitigation=_written(row, "mitigation"),
        severity=severity_of(row.text("severity")),
        stride=stride_letters(row.text("type")),
        cia=cia_letters(row.text("type")) if len(row.text("type")) > 1 else "",
        element=element,
        source=row.pointer,
    )


def _written(row: JsonObject, key: str) -> str:
    text = first(row, key)
    return "" if text.removesuffix(" or a reason if status is N/A") in _PROMPTS else text


THREAT_DRAGON = JsonDialect("threat-dragon", "OWASP Threat Dragon", is_threat_dragon, _read)
