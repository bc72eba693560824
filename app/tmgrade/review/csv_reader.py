"""The rows of a CSV file, in whichever encoding and dialect it was saved."""

import csv
import io
import json
from collections.abc import Iterator
from itertools import islice

from tmgrade.review.header import NO_HEADER, Header
from tmgrade.review.rows import MOST_ROWS, UnreadableSheetError, too_many_rows

Rows = Iterator[tuple[int, list[str]]]

_DELIMITERS = ",;\t|"
_MOST_LINES_ABOVE_HEADER = 200
_LONGEST_HEADER = 10_000
_LONGEST_ROW = 100_000
_TOO_LONG = "The row is too long, or opens a quotation mark that never closes."
# A spreadsheet may save every one of its rows, blank or not.
MOST_LINES = 2**20 + MOST_ROWS


def decode_text(data: bytes) -> str:
    """Unicode in any of its encodings, or else Windows-1252, which is what Excel's plain CSV is."""
    unicode = json.detect_encoding(data)
    for encoding in (unicode, "cp1252") if unicode == "utf-8" else (unicode,):
        try:
            text = data.decode(encoding).lstrip("\ufeff").rstrip("\0\x1a")
        except UnicodeDecodeError:
            continue
        if "\0" not in text:
            return text
    raise UnreadableSheetError(
        "The file is not a CSV sheet, an .xlsx workbook or JSON. Save it as CSV UTF-8."
    )


def csv_rows(text: str) -> Rows:
    """Each row under the number that a spreadsheet shows for it."""
    delimiter = _delimiter(text)
    lines = io.StringIO(text, newline="")
    for number, line in enumerate(lines, 1):
        if number > MOST_LINES:
            raise too_many_rows()
        # A comment is prose: a quotation mark in it opens nothing.
        if line.startswith("# ") or not line.strip(f"{delimiter} \r\n"):
            continue
        try:
            yield number, next(csv.reader(_record(line, lines), _Dialect, delimiter=delimiter))
        except csv.Error as error:
            raise UnreadableSheetError(_in_words(error), number) from None


class _Dialect(csv.excel):
    skipinitialspace = True
    strict = True  # or a stray quotation mark would swallow the rows below it


def _record(first: str, rest: Iterator[str]) -> Iterator[str]:
    """A row's first line, and as many more as its quoted cells turn out to need."""
    line, length = first, len(first)
    while line:
        if length > _LONGEST_ROW:
            raise csv.Error(_TOO_LONG)
        yield line
        line = next(rest, "")
        length += len(line)


def _delimiter(text: str) -> str:
    """The one that makes a header of some line. Counting them would be misled by `S;T` and by prose."""
    for line in islice(io.StringIO(text, newline=""), _MOST_LINES_ABOVE_HEADER):
        for delimiter in _DELIMITERS:
            if not line.startswith("#") and Header.of(line[:_LONGEST_HEADER].split(delimiter)):
                return delimiter
    raise UnreadableSheetError(NO_HEADER)


def _in_words(error: csv.Error) -> str:
    if str(error) == _TOO_LONG:
        return _TOO_LONG
    return 'A quotation mark in this row is not closed at the end of its cell. Inside quotes, write " as "".'
