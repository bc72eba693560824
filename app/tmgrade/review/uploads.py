"""Reading an uploaded file, whichever kind it is. Its content tells, not its name or media type."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from tmgrade.core.errors import UnreadableDocumentError
from tmgrade.core.jsonio.reading import read_json
from tmgrade.core.limits import DEFAULT_LIMITS, Limits
from tmgrade.core.text.encoding import too_large
from tmgrade.core.text.sheets import ZIP_MAGIC, workbook_tabs
from tmgrade.review.corrections import read_corrections
from tmgrade.review.csv_reader import csv_rows, sheet_text
from tmgrade.review.header import NO_HEADER
from tmgrade.review.rows import MOST_ROWS, SHEETS, Location, UnreadableSheetError, Upload, too_many_rows
from tmgrade.review.sheet_reader import read_sheet

GUIDE_TAB = "guide"

_MOST_XML_TAGS = 600_000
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
    except UnreadableDocumentError as error:
        upload.fault(Location(file), None, error.detail)
    return upload


def read_files(files: Sequence[SentFile], limits: Limits) -> Upload:
    """Files that are accepted or refused together."""
    upload = Upload()
    for name, data in files:
        read_upload(data, limits, file=name, into=upload)
    return upload


def _read(data: bytes, limits: Limits, where: Location, upload: Upload) -> None:
    if data.startswith(ZIP_MAGIC):
        return _read_workbook(data, limits, where, upload)
    if data.startswith(_OLD_EXCEL):
        raise UnreadableSheetError("The file is an .xls workbook, or has a password. Save it as plain .xlsx.")
    text = sheet_text(data)
    if not text or text.isspace():
        raise UnreadableSheetError("The file is empty.")
    if _JSON.match(text):
        return read_corrections(read_json(text.encode(), limits), where, upload)
    if not read_sheet(csv_rows(text), where, upload):
        raise UnreadableSheetError(NO_HEADER)
    return None


def _read_workbook(data: bytes, limits: Limits, where: Location, upload: Upload) -> None:
    found, tabs = False, workbook_tabs(data, replace(limits, max_items=MOST_ROWS, max_values=_MOST_XML_TAGS))
    if sum(map(len, tabs.values())) > MOST_ROWS:
        raise too_many_rows()
    for name, rows in tabs.items():
        place = where._replace(sheet=name)
        if read_sheet(rows, place, upload):
            found = True
        elif rows and name.strip().casefold() in SHEETS:
            upload.fault(place, None, NO_HEADER)
        elif rows and name != GUIDE_TAB:
            upload.warnings.append(f"{place}: It has no header of a review sheet, so it was not read.")
    if not (found or upload.faults):
        raise UnreadableSheetError(NO_HEADER)
