"""Reading the exports that a pipeline wrote itself, as loosely as their formats allow."""

import csv
import io
import re
from itertools import islice
from typing import Any, NamedTuple

from tmgrade.core.errors import TmgradeError
from tmgrade.core.limits import Limits
from tmgrade.core.text.encoding import UNICODE_OR_WINDOWS, decode
from tmgrade.core.text.keys import normalise
from tmgrade.formats.dialects.pack import Document, read_document
from tmgrade.formats.exports.drawing import Drawing
from tmgrade.formats.exports.writing import ExportKind

_FENCED = re.compile(r"\s*```[\w-]*[ \t]*\n(.*)\n```\s*", re.DOTALL)
_HEADER = re.compile(r"threat[ _-]id", re.IGNORECASE)
_MOST_COLUMNS = 1_000


class CsvExport(NamedTuple):
    """A pipeline's own threat CSV. Each row comes with the number that a spreadsheet shows for it."""

    header: list[str]
    rows: list[tuple[int, list[str]]]


def read_export(kind: ExportKind, data: bytes, doc: Document, limits: Limits) -> Any:
    """The text, JSON object, `CsvExport` or `Drawing` in an export; or a `TmgradeError` that says why not."""
    if kind == "json":
        return read_document(data, limits).raw
    text = _text(data)
    if kind == "md":
        return text
    if fenced := _FENCED.fullmatch(text):
        text = fenced[1]
    return _table(text, limits) if kind == "csv" else Drawing(text, doc)


def with_plain_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _text(data: bytes) -> str:
    return with_plain_newlines(decode(data, UNICODE_OR_WINDOWS)).rstrip("\x1a")


def _table(text: str, limits: Limits) -> CsvExport:
    found = _HEADER.search(text)
    if not found:
        raise TmgradeError("No line is a header with a threat_id column.")
    start = text.rfind("\n", 0, found.start()) + 1
    delimiter = max(",;\t|", key=text[start:].partition("\n")[0].count)
    # A scenario may be longer than the module's default of 128 kB.
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    reader = csv.reader(io.StringIO(text[start:]), delimiter=delimiter, skipinitialspace=True)
    numbered = enumerate(reader, text.count("\n", 0, start) + 1)
    rows = list(islice((row for row in numbered if any(map(str.strip, row[1]))), limits.max_items + 2))
    if len(rows) > limits.max_items + 1 or len(rows[0][1]) > _MOST_COLUMNS:
        raise TmgradeError(f"It has more than {limits.max_items:,} rows or {_MOST_COLUMNS:,} columns.")
    header = [normalise(name).replace("-", "_") for name in rows[0][1]]
    while header and not header[-1]:
        header.pop()
    return CsvExport(header, rows[1:])
