"""Writing each export from a document, valid or not."""

import json
import re
from typing import Literal

from tmgrade.core.errors import NotFoundError
from tmgrade.formats.dialects.pack import Document
from tmgrade.formats.exports.diagram import threat_diagram
from tmgrade.formats.exports.table import model_csv, threat_csv
from tmgrade.formats.model.threats import ThreatModel

ExportKind = Literal["md", "json", "csv", "mmd"]
MEDIA_TYPES: dict[ExportKind, str] = {
    "md": "text/markdown",
    "json": "application/json",
    "csv": "text/csv",
    "mmd": "text/plain",
}

_STRING_OR_INFINITY = re.compile(r'("(?>(?:[^"\\]++|\\.)*)")|Infinity')


def export(doc: Document, kind: ExportKind) -> str:
    return {"md": stored_markdown, "json": _json, "csv": threat_csv, "mmd": threat_diagram}[kind](doc)


def export_model(model: ThreatModel, kind: ExportKind) -> str:
    """An export of a threat model that is in another dialect than the prompt pack's."""
    if kind == "csv":
        return model_csv(model)
    if kind == "mmd" and model.inventory.ids:
        return threat_diagram(model)
    why = "it has no inventory to draw" if kind == "mmd" else "only prompt pack 3.0 has one"
    raise NotFoundError(
        f"This document ({model.dialect}) has no {kind} export: {why}. See its /document and /threats.",
        code="no-export",
    )


def stored_markdown(doc: Document) -> str:
    if text := doc.child("report").text("markdown"):
        return text
    raise NotFoundError("The document has no report.markdown to export.", code="no-report")


def _json(doc: Document) -> str:
    text = json.dumps(doc.raw, ensure_ascii=False) + "\n"
    # A number such as 1e999 is read as infinity, which JSON has no word for.
    return _STRING_OR_INFINITY.sub(lambda found: found[1] or "1e999", text) if "Infinity" in text else text
