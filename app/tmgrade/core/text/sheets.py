"""The rows of delimited text and of workbooks. A small file can unpack to a vast one, so all is counted."""

import csv
import io
import re
import warnings
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import closing
from typing import NamedTuple

from tmgrade.core.errors import LimitError, UnreadableDocumentError
from tmgrade.core.limits import Limits
from tmgrade.core.text.phrasing import snippet

NumberedRow = tuple[int, list[str]]

DELIMITERS = ",;\t|"
ZIP_MAGIC = b"PK\x03\x04"
MOST_COLUMNS = 200

# A spreadsheet may save every one of its rows, blank or not.
_MOST_LINES = 2**20 + 100_000
_LONGEST_ROW = 130_000
_MOST_PARTS = 500
_MOST_TABS = 100
# Styles and the like become an object for each tag, which costs many times what a cell does.
_MOST_OTHER_TAGS = 60_000
_CELL_TAGS = (b"c", b"v", b"f", b"t", b"is", b"si", b"row")
# So does each range in a list of them, and one tag can list millions.
_RANGES = re.compile(rb"""sqref\s*=\s*(?:"[^"]*|'[^']*)|definedName\s[^<]*""")
_MOST_RANGE_BYTES = 200_000
_STRICT = b"purl.oclc.org/ooxml/spreadsheetml"
# The reader that keeps to a bound on memory tells of none of these, so they are looked for in a sheet's XML.
_MERGED = re.compile(rb'<(?:\w+:)?mergeCell ref="([A-Z]{1,2})(\d{1,7}):[A-Z]{1,3}(\d{1,7})"')
_UNWORKED = re.compile(rb'<c r="(\w+)"[^<>]*><f[^<>]*>(?:[^<]*</f>)?(?:<v ?/>|<v></v>)?</c>')
_TOO_FAR_RIGHT = re.compile(rb'<c r="(?:G[S-Z]|[H-Z][A-Z]|[A-Z]{3})\d+"[^<>/]*><(?:v|is|f)\b')


class _Strict(csv.excel):
    skipinitialspace = True
    strict = True  # or a stray quotation mark would swallow the rows below it


def lines_of(text: str) -> Iterator[str]:
    return io.StringIO(text, newline="")


def most_rows(limits: Limits) -> int:
    """Room for the items, and for other tables and repeats beside them."""
    return 5 * limits.max_items


class DelimitedRow(NamedTuple):
    """A row of CSV or the like: the `number` that a spreadsheet shows for it, and its first `line`."""

    number: int
    line: int
    cells: list[str]


class BrokenRowError(UnreadableDocumentError):
    """A row that is not CSV. `cause` ends a sentence that starts with "The row"."""

    def __init__(self, cause: str, number: int, line: int) -> None:
        super().__init__(f"The row at line {line} {cause}", line=line)
        self.cause, self.number = cause, number


def delimited_rows(
    text: str, delimiter: str, is_prose: Callable[[int, str], bool] = lambda number, line: False
) -> Iterator[DelimitedRow]:
    """The rows that are not blank. A line that `is_prose` is skipped, so a quote in it opens nothing."""
    lines = enumerate(lines_of(text), 1)
    for number, (at, line) in enumerate(lines, 1):
        _check(number, _MOST_LINES, "rows, counting blank ones")
        if line.strip(f"{delimiter} \r\n") and not is_prose(at, line):
            try:
                cells = next(csv.reader(_record(line, lines), _Strict, delimiter=delimiter))
            except csv.Error as error:
                raise BrokenRowError(_in_words(error), number, at) from None
            yield DelimitedRow(number, at, cells)


def _record(first: str, rest: Iterator[tuple[int, str]]) -> Iterator[str]:
    """A row's first line, and as many more as its quoted cells turn out to need."""
    line, length = first, len(first)
    while line:
        if length > _LONGEST_ROW:
            raise csv.Error("field limit")
        yield line
        _, line = next(rest, (0, ""))
        length += len(line)


class Tab(NamedTuple):
    """A workbook's sheet. `unworked` are the cells that have a formula and no stored value."""

    name: str
    rows: list[NumberedRow]
    is_hidden: bool
    unworked: list[str]


def workbook_tabs(data: bytes, limits: Limits) -> list[Tab]:
    """Each sheet's rows, under the numbers that a spreadsheet shows. A run of blank rows gives one."""
    try:
        _check_workbook(data, limits)
        return _tabs(data, limits)
    except UnreadableDocumentError:
        raise
    except Exception as error:  # openpyxl has no error of its own for a damaged file
        raise UnreadableDocumentError(
            f"The file is not a whole .xlsx workbook ({type(error).__name__}). Save it again as .xlsx."
        ) from None


def _in_words(error: csv.Error) -> str:
    if "end of data" in str(error):
        return "is cut off, or opens a quotation mark that never closes."
    if "field limit" in str(error):
        return "is too long, or opens a quotation mark that never closes."
    return 'has a quotation mark that does not end its cell. Inside quotes, write " as "".'


def _too_many(most: int, things: str) -> LimitError:
    return LimitError(f"The file has more than {most:,} {things}.", limit=most)


def archive_parts(data: bytes, limits: Limits) -> Iterator[tuple[str, bytes]]:
    """The name and bytes of each part of a zip file, which may unpack to no more than a body may be."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            parts = archive.infolist()
            if any(part.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for part in parts):
                raise zipfile.BadZipFile
            _check(len(parts), _MOST_PARTS, "parts")
            _check(sum(part.file_size for part in parts), limits.max_body_bytes, "bytes when unpacked")
            for part in parts:
                yield part.filename, _unpacked(archive, part)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OSError):
        raise UnreadableDocumentError("The file is not a whole .xlsx workbook or .docx document.") from None


def tags_in(xml: bytes) -> int:
    xml = xml.replace(b"\0", b"")  # so that UTF-16 counts the same
    return xml.count(b"<") - xml.count(b"</")


def _check_workbook(data: bytes, limits: Limits) -> None:
    tags = cell_tags = range_bytes = workbooks = 0
    for name, content in archive_parts(data, limits):
        if name == "xl/workbook.xml" and _STRICT in content:
            raise UnreadableDocumentError(
                "The workbook is Strict Open XML. Save it as a plain .xlsx workbook."
            )
        xml = content.replace(b"\0", b"")
        workbooks += name.startswith("xl/")
        range_bytes += sum(found.end() - found.start() for found in _RANGES.finditer(xml))
        tags += tags_in(xml)
        cell_tags += sum(xml.count(b"<" + tag + end) for tag in _CELL_TAGS for end in (b" ", b">"))
    if not workbooks:
        raise UnreadableDocumentError("The file is an archive or a document, but not an .xlsx workbook.")
    _check(tags, limits.max_values, "values")
    _check(tags - cell_tags, _MOST_OTHER_TAGS, "styles and settings")
    _check(range_bytes, _MOST_RANGE_BYTES, "bytes of named ranges")


def _check(count: int, most: int, things: str) -> None:
    if count > most:
        raise _too_many(most, things)


def _unpacked(archive: zipfile.ZipFile, part: zipfile.ZipInfo) -> bytes:
    """A part's bytes. Its stated size may be a lie, which shows when more is left after that much."""
    stated = part.file_size
    part.file_size += 1
    with archive.open(part) as stream:
        content = stream.read(stated + 1)
    if len(content) != stated:
        raise zipfile.BadZipFile
    return content


def _tabs(data: bytes, limits: Limits) -> list[Tab]:
    from openpyxl.reader.excel import ExcelReader

    # It warns of each feature that it would drop on saving, and we never save.
    warnings.filterwarnings("ignore", module=r"openpyxl\.")
    reader = ExcelReader(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
    with closing(reader.archive):
        # Opening a tab parses it, and any number of tabs can share one part. So count them first.
        reader.read_manifest()
        reader.read_workbook()
        parts = [relation.target for _, relation in reader.parser.find_sheets()]
        _check(len(parts), _MOST_TABS, "sheets")
        if len(set(parts)) < len(parts):
            raise zipfile.BadZipFile
        reader.read()
        tabs: list[Tab] = []
        lines = rows = characters = 0
        part_of = {sheet.name: relation.target for sheet, relation in reader.parser.find_sheets()}
        for sheet in reader.wb.worksheets:
            sheet.reset_dimensions()  # some programs state a size that cuts rows off
            xml, name = reader.archive.read(part_of[sheet.title]), snippet(sheet.title)
            if sheet.sheet_state == "visible" and _TOO_FAR_RIGHT.search(xml):
                raise _too_many(MOST_COLUMNS, f"columns in the sheet {name}")
            unworked = [found[1].decode() for found in _UNWORKED.finditer(xml) if b't="str"' not in found[0]]
            tab: list[NumberedRow] = []
            tabs.append(Tab(name, tab, sheet.sheet_state != "visible", unworked))
            merged = _Merged(xml)
            blank = None
            for number, values in enumerate(sheet.iter_rows(max_col=MOST_COLUMNS, values_only=True), 1):
                _check(lines := lines + 1, 2 * _MOST_LINES, "rows, counting blank ones")
                if values is blank or values.count(None) == len(values):
                    blank = values
                    tab += [(number, [])] if tab and tab[-1][1] else []
                    continue
                tab.append((number, cells := merged.filled(number, _cells(values))))
                _check(rows := rows + 1, most_rows(limits), "rows")
                # One stored string can stand in every cell.
                _check(characters := characters + sum(map(len, cells)), limits.max_body_bytes, "characters")
    return tabs


class _Merged:
    """The cells of a sheet that span rows. Only the first of those rows stores the text."""

    def __init__(self, xml: bytes) -> None:
        from openpyxl.utils import column_index_from_string

        self._starting: dict[int, dict[int, int]] = {}
        self._open: dict[int, tuple[int, str]] = {}
        for letters, first, last in _MERGED.findall(xml):
            self._starting.setdefault(int(first), {})[column_index_from_string(letters.decode()) - 1] = int(
                last
            )

    def filled(self, number: int, cells: list[str]) -> list[str]:
        self._open = {at: held for at, held in self._open.items() if held[0] >= number}
        cells += [""] * (max(self._open, default=0) + 1 - len(cells))
        for at, (_, text) in self._open.items():
            cells[at] = text
        self._open |= {
            at: (last, cells[at]) for at, last in self._starting.get(number, {}).items() if at < len(cells)
        }
        return cells


def _cells(values: tuple[object, ...]) -> list[str]:
    last = max(at for at, value in enumerate(values) if value is not None)
    return [_text(value) for value in values[: last + 1]]


def _text(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value).replace("_x000D_", "")
