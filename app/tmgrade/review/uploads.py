"""Reading an uploaded file, whichever kind it is. Its content tells, not its name or media type."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from tmgrade.core.errors import UnreadableDocumentError
from tmgrade.core.jsonio.reading import read_json
from tmgrade.core.limits import DEFAULT_LIMITS, Limits
from tmgrade.core.text.encoding import UNICODE_OR_WINDOWS, decode, too_large
from tmgrade.core.text.sheets import (
    DELIMITERS,
    ZIP_MAGIC,
    BrokenRowError,
    NumberedRow,
    delimited_rows,
    lines_of,
    workbook_tabs,
)
from tmgrade.review.corrections import read_corrections
from tmgrade.review.header import NO_HEADER, Header
from tmgrade.review.rows import MOST_ROWS, SHEETS, Location, UnreadableSheetError, Upload, too_many_rows
from tmgrade.review.sheet_reader import read_sheet

GUIDE_TAB = "guide"

_MOST_XML_TAGS = 600_000
_MOST_LINES_ABOVE_HEADER = 200
_LONGEST_HEADER = 10_000
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_JSON = re.compile(r'\s*(\{|\[\s*[\[\]{"])')  # not a title such as [Draft]


class SentFile(NamedTuple):
    name: str | None
    data: bytes


def read_upload(
    data: bytes, limits: Limits = DEFAULT_LIMITS, *, file: str | None = None, into: Upload | None = None
) -> Upload:
    """The rows and faults of a CSV sheet, a workbook or a corrections file."""
    upload = Upload() if into is None else into
    if len(data) > limits.max_body_bytes:
        raise too_large(limits.max_body_bytes)
    try:
        _read(data, limits, Location(file), upload)
    except UnreadableSheetError as error:
        upload.fault(Location(file, row=error.row), None, str(error))
    except BrokenRowError as error:
        upload.fault(Location(file, row=error.number), None, f"The row {error.cause}")
    except UnreadableDocumentError as error:
        upload.fault(Location(file), None, error.detail)
    return upload


def read_files(files: Sequence[SentFile], limits: Limits) -> Upload:
    """Read several files as one upload, which is accepted or refused whole."""
    upload = Upload()
    for name, data in files:
        read_upload(data, limits, file=name, into=upload)
    return upload


def _read(data: bytes, limits: Limits, where: Location, upload: Upload) -> None:
    if data.startswith(ZIP_MAGIC):
        return _read_workbook(data, limits, where, upload)
    if data.startswith(_OLD_EXCEL):
        raise UnreadableSheetError("The file is an .xls workbook, or has a password. Save it as plain .xlsx.")
    text = _text(data)
    if not text or text.isspace():
        raise UnreadableSheetError("The file is empty.")
    if _JSON.match(text):
        return read_corrections(read_json(text.encode(), limits), where, upload)
    if not read_sheet(_csv_rows(text), where, upload):
        raise UnreadableSheetError(NO_HEADER)
    return None


def _text(data: bytes) -> str:
    with suppress(UnreadableDocumentError):
        if "\0" not in (text := decode(data, UNICODE_OR_WINDOWS).rstrip("\0\x1a")):
            return text
    raise UnreadableSheetError(
        "The file is not a CSV sheet, an .xlsx workbook or JSON. Save it as CSV UTF-8."
    )


def _csv_rows(text: str) -> list[NumberedRow]:
    """Each row under the number that a spreadsheet shows for it. They are counted before any is examined."""
    most = MOST_ROWS + 1  # with the header
    found = delimited_rows(text, _delimiter(text), lambda _, line: line.startswith("# "))
    rows = [(row.number, row.cells) for row in islice(found, most + 1)]
    if len(rows) > most:
        raise too_many_rows()
    return rows


def _delimiter(text: str) -> str:
    """The delimiter with which some line is a header. Counting would be misled by `S;T` and prose."""
    for line in islice(lines_of(text), _MOST_LINES_ABOVE_HEADER):
        for delimiter in DELIMITERS:
            if not line.startswith("#") and Header.of(line[:_LONGEST_HEADER].split(delimiter)):
                return delimiter
    raise UnreadableSheetError(NO_HEADER)


def _read_workbook(data: bytes, limits: Limits, where: Location, upload: Upload) -> None:
    found, tabs = False, workbook_tabs(data, replace(limits, max_items=MOST_ROWS, max_values=_MOST_XML_TAGS))
    if sum(len(tab.rows) for tab in tabs) > MOST_ROWS:
        raise too_many_rows()
    for name, rows, _, _ in tabs:
        place = where._replace(sheet=name)
        if read_sheet(rows, place, upload):
            found = True
        elif rows and name.strip().casefold() in SHEETS:
            upload.fault(place, None, NO_HEADER)
        elif rows and name != GUIDE_TAB:
            upload.warnings.append(f"{place}: It has no header of a review sheet, so it was not read.")
    if not (found or upload.faults):
        raise UnreadableSheetError(NO_HEADER)
