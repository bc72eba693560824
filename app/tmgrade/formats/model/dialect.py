"""What a dialect declares."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from tmgrade.core.jsonio.view import JsonObject
from tmgrade.formats.model.threats import ThreatModel


@dataclass(frozen=True)
class JsonDialect:
    """`name` is what a report says, and `title` what a person calls it."""

    name: str
    title: str
    recognises: Callable[[JsonObject], bool]
    read: Callable[[JsonObject], ThreatModel]


class Dialect(NamedTuple):
    """The `name` and `title` of any dialect."""

    name: str
    title: str


# The dialects that follow no tool's schema, and are read by their structure.
GENERIC = JSON, JSON_LINES, YAML, MARKDOWN, HTML, DOCX, CSV, TSV, XLSX, STRIDE_GPT = (
    Dialect("json", "a JSON list of threats"),
    Dialect("json-lines", "JSON Lines"),
    Dialect("yaml", "YAML"),
    Dialect("markdown", "Markdown"),
    Dialect("html", "HTML"),
    Dialect("docx", "a Word document"),
    Dialect("csv", "CSV"),
    Dialect("tsv", "TSV"),
    Dialect("xlsx", "an Excel workbook"),
    Dialect("stride-gpt", "STRIDE-GPT"),
)
