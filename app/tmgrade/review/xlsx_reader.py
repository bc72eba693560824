"""The rows of a workbook. A small file can unpack to a vast one, so everything is counted first."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing

from tmgrade.review.csv_reader import MOST_LINES
from tmgrade.review.header import MOST_COLUMNS
from tmgrade.review.rows import MOST_ROWS, UnreadableSheetError, too_many_rows
from tmgrade.text.phrasing import snippet

Tab = list[tuple[int, list[str]]]

_MOST_PARTS = 500
_MOST_TABS = 20
_MOST_TAGS = 600_000
# Styles and the like become an object for each tag, which costs many times what a cell does.
_MOST_OTHER_TAGS = 60_000
_CELL_TAGS = (b"c", b"v", b"f", b"t", b"is", b"si", b"row")
# So does each range in a list of them, and one tag can list millions.
_RANGES = re.compile(rb"""sqref\s*=\s*(?:"[^"]*|'[^']*)|definedName\s[^<]*""")
_MOST_RANGE_BYTES = 200_000
_TOO_BIG = "The workbook is too big to read. Delete what is not a review sheet, or send the sheets as CSV."


def xlsx_tabs(data: bytes, most_bytes: int) -> dict[str, Tab]:
    """The rows of each tab that are not blank, with their numbers."""
    try:
        _check_size(data, most_bytes)
        return _read(data, most_bytes)
    except UnreadableSheetError:
        raise
    except Exception as error:  # openpyxl has no error of its own for a damaged file
        raise UnreadableSheetError(
            f"The file is not a whole .xlsx workbook ({type(error).__name__}). Save it again as .xlsx."
        ) from None


def _check_size(data: bytes, most_bytes: int) -> None:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        parts = archive.infolist()
        if "[Content_Types].xml" not in archive.namelist():
            raise UnreadableSheetError("The file is an archive, but not an .xlsx workbook. Save it as .xlsx.")
        if any(part.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for part in parts):
            raise zipfile.BadZipFile
        if len(parts) > _MOST_PARTS or sum(part.file_size for part in parts) > most_bytes:
            raise UnreadableSheetError(_TOO_BIG)
        tags = cell_tags = range_bytes = 0
        for part in parts:
            xml = _unpacked(archive, part).replace(b"\0", b"")  # so that UTF-16 counts the same
            range_bytes += sum(found.end() - found.start() for found in _RANGES.finditer(xml))
            tags += xml.count(b"<") - xml.count(b"</")
            cell_tags += sum(xml.count(b"<" + tag + end) for tag in _CELL_TAGS for end in (b" ", b">"))
    if tags > _MOST_TAGS or tags - cell_tags > _MOST_OTHER_TAGS or range_bytes > _MOST_RANGE_BYTES:
        raise UnreadableSheetError(_TOO_BIG)


def _unpacked(archive: zipfile.ZipFile, part: zipfile.ZipInfo) -> bytes:
    """A part's bytes. Its stated size may be a lie, which shows when more is left after that much."""
    stated = part.file_size
    part.file_size += 1
    with archive.open(part) as stream:
        content = stream.read(stated + 1)
    if len(content) != stated:
        raise zipfile.BadZipFile
    return content


def _read(data: bytes, most_characters: int) -> dict[str, Tab]:
    from openpyxl.reader.excel import ExcelReader

    # It warns of each feature that it would drop on saving, and we never save.
    warnings.filterwarnings("ignore", module=r"openpyxl\.")
    reader = ExcelReader(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
    with closing(reader.archive):
        # Opening a tab parses it, and any number of tabs can share one part. So count them first.
        reader.read_manifest()
        reader.read_workbook()
        parts = [relation.target for _, relation in reader.parser.find_sheets()]
        if len(parts) > _MOST_TABS or len(set(parts)) < len(parts):
            raise UnreadableSheetError(_TOO_BIG)
        reader.read()
        tabs: dict[str, Tab] = {}
        rows = characters = 0
        for sheet in reader.wb.worksheets:
            sheet.reset_dimensions()  # some programs state a size that cuts rows off
            tab = tabs.setdefault(snippet(sheet.title), [])
            for number, cells in _filled(sheet.iter_rows(max_col=MOST_COLUMNS, values_only=True)):
                rows, characters = rows + 1, characters + sum(map(len, cells))
                if rows > MOST_ROWS:
                    raise too_many_rows()
                if characters > most_characters:  # one stored string can stand in every cell
                    raise UnreadableSheetError(_TOO_BIG)
                tab.append((number, cells))
    return tabs


def _filled(rows: Iterator[tuple[object, ...]]) -> Iterator[tuple[int, list[str]]]:
    blank = None
    for number, values in enumerate(rows, 1):
        if number > MOST_LINES:
            raise too_many_rows()
        if values is blank or values.count(None) == len(values):
            blank = values
            continue
        cells = [_text(value) for value in values]
        while cells and not cells[-1]:
            cells.pop()
        yield number, cells


def _text(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value)
