"""Writing each export from a document, valid or not."""

import json
import re
from typing import Literal

from tmgrade.document import Document
from tmgrade.errors import NotFoundError
from tmgrade.exports.diagram import threat_diagram
from tmgrade.exports.table import threat_csv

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


def stored_markdown(doc: Document) -> str:
    if text := doc.child("report").text("markdown"):
        return text
    raise NotFoundError("The document has no report.markdown to export.", code="no-report")


def _json(doc: Document) -> str:
    text = json.dumps(doc.raw, ensure_ascii=False) + "\n"
    # A number such as 1e999 is read as infinity, which JSON has no word for.
    return _STRING_OR_INFINITY.sub(lambda found: found[1] or "1e999", text) if "Infinity" in text else text
