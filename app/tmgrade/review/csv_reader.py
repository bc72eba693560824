"""The rows of a CSV file, in whichever encoding and dialect it was saved."""

import csv
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from tmgrade.core.errors import UnreadableDocumentError
from tmgrade.core.text.encoding import UNICODE_OR_WINDOWS, decode
from tmgrade.core.text.sheets import DELIMITERS, NumberedRow, lines_of
from tmgrade.review.header import NO_HEADER, Header
from tmgrade.review.rows import MOST_ROWS, UnreadableSheetError, too_many_rows

_MOST_LINES_ABOVE_HEADER = 200
_LONGEST_HEADER = 10_000
_LONGEST_ROW = 100_000
_TOO_LONG = "The row is too long, or opens a quotation mark that never closes."
# A spreadsheet may save every one of its rows, blank or not.
_MOST_LINES = 2**20 + MOST_ROWS


def sheet_text(data: bytes) -> str:
    with suppress(UnreadableDocumentError):
        if "\0" not in (text := decode(data, UNICODE_OR_WINDOWS).rstrip("\0\x1a")):
            return text
    raise UnreadableSheetError(
        "The file is not a CSV sheet, an .xlsx workbook or JSON. Save it as CSV UTF-8."
    )


def csv_rows(text: str) -> list[NumberedRow]:
    """Each row under the number that a spreadsheet shows for it. They are counted before any is examined."""
    most = MOST_ROWS + 1  # with the header
    rows = list(islice(_rows(text), most + 1))
    if len(rows) > most:
        raise too_many_rows()
    return rows


def _rows(text: str) -> Iterator[NumberedRow]:
    delimiter = _delimiter(text)
    lines = lines_of(text)
    for number, line in enumerate(lines, 1):
        if number > _MOST_LINES:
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
    for line in islice(lines_of(text), _MOST_LINES_ABOVE_HEADER):
        for delimiter in DELIMITERS:
            if not line.startswith("#") and Header.of(line[:_LONGEST_HEADER].split(delimiter)):
                return delimiter
    raise UnreadableSheetError(NO_HEADER)


def _in_words(error: csv.Error) -> str:
    if str(error) == _TOO_LONG:
        return _TOO_LONG
    return 'A quotation mark in this row is not closed at the end of its cell. Inside quotes, write " as "".'
