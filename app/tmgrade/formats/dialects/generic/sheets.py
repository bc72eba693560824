"""Threats in CSV, TSV and workbooks."""

import re
from dataclasses import replace
from itertools import islice, zip_longest
from typing import NamedTuple

from tmgrade.core.errors import LimitError, UnreadableDocumentError
from tmgrade.core.limits import Limits
from tmgrade.core.text.sheets import (
    DELIMITERS,
    NumberedRow,
    delimited_rows,
    lines_of,
    most_rows,
    workbook_tabs,
)
from tmgrade.formats.dialects.generic.choosing import Harvest
from tmgrade.formats.dialects.generic.columns import LONGEST_NAME, SAYING, column, is_known, role
from tmgrade.formats.dialects.generic.places import Place, category_of
from tmgrade.formats.dialects.generic.records import SAMPLE
from tmgrade.formats.dialects.generic.tables import Table, is_turned, read_table
from tmgrade.formats.model.dialect import Dialect
from tmgrade.formats.model.threats import Remark, ThreatModel

CSV = Dialect("csv", "CSV")
TSV = Dialect("tsv", "TSV")
XLSX = Dialect("xlsx", "an Excel workbook")

_MOST_LINES_ABOVE_HEADER = 50
_LONGEST_HEADER = 10_000
_PADDING = " \t\r\n\xa0\ufeff\u200b"
_FENCED = re.compile(r"^```(?:csv|tsv|text)? *\n", re.MULTILINE | re.IGNORECASE)
_MARKDOWN = re.compile(r"^(?:#{2,6} |[|: ]*-+[: ]*\|)", re.MULTILINE)
_NOT_A_HEADER = re.compile(r"""\s*(?:#+ |[|{\[]|[-*] |\d+\. |\*\*)|.*(?:": ?["\[{]|[.:]\s*$)""")


class Delimited(NamedTuple):
    """`first` is the header's line. `is_plain` means that nothing suggests Markdown or prose."""

    text: str
    first: int
    delimiter: str
    is_plain: bool


def sheet_in(text: str) -> Delimited | None:
    """The delimited table that a text is, or that its first fence holds."""
    fence = _FENCED.search(text)
    end = text.find("\n```", fence.end()) if fence else -1
    if fence and end > 0 and (found := _with_header(text[fence.end() : end + 1])):
        above = text.count("\n", 0, fence.end())
        return Delimited("\n" * above + found.text, above + found.first, found.delimiter, is_plain=False)
    return _with_header(text)


def _with_header(text: str) -> Delimited | None:
    lines = [line[:_LONGEST_HEADER] for line in islice(lines_of(text), _MOST_LINES_ABOVE_HEADER)]
    for delimiter in DELIMITERS:
        if is_turned(_cells(line, delimiter) for line in lines):
            return Delimited(text, 1, delimiter, is_plain=not _MARKDOWN.search(text))
    for number, line in enumerate(lines, 1):
        if _NOT_A_HEADER.match(line):
            continue
        for delimiter in sorted(DELIMITERS, key=line.count, reverse=True):
            cells = _cells(line, delimiter)
            if _is_header(cells) and any(role(cell) in SAYING or category_of(cell) for cell in cells):
                is_plain = (number == 1 and delimiter != "|") or not (
                    _MARKDOWN.search(text) or _FENCED.search(text)
                )
                return Delimited(text, number, delimiter, is_plain)
    is_one_column = _heads_one_column([text[:LONGEST_NAME].partition("\n")[0]])
    return Delimited(text, 1, "\t", is_plain=False) if is_one_column else None


def _cells(line: str, delimiter: str) -> list[str]:
    return [cell.strip(_PADDING + "\"'") for cell in line.split(delimiter)]


def _heads_one_column(cells: list[str]) -> bool:
    found = column(cells[0]) if len(cells) == 1 and cells[0][:1].isalpha() else None
    return found is not None and found.of_threats


def rows_of(sheet: Delimited, limits: Limits) -> list[NumberedRow]:
    if sheet.text.count(sheet.delimiter) > limits.max_values:
        raise LimitError(f"The file has more than {limits.max_values:,} cells.", limit=limits.max_values)
    rows: list[NumberedRow] = []
    last = sheet.first
    for number, line, cells in delimited_rows(sheet.text, sheet.delimiter, lambda at, _: at < sheet.first):
        rows += [(line, [])] * (number > last + 1) + [(line, cells)]
        last = number
        if len(rows) > (most := most_rows(limits)):
            raise LimitError(f"The file has more than {most:,} rows.", limit=most)
    return rows


def read_delimited(sheet: Delimited, limits: Limits) -> ThreatModel | None:
    rows = rows_of(sheet, limits)
    _check_whole(rows, sheet.text)
    harvest = Harvest(limits)
    _read_rows(rows, Place(lists=True), "line", harvest)
    return harvest.model(TSV if sheet.delimiter == "\t" else CSV)


def read_workbook(data: bytes, limits: Limits) -> ThreatModel | None:
    harvest = Harvest(limits)
    tabs = workbook_tabs(data, limits)
    for name, rows in tabs.items():
        # A tab's name may be an element's, but as often it is `Sheet1`.
        named = Place().under(name)
        place = replace(named, lists=named.lists or len(tabs) == 1)
        if not _read_rows(rows, place, f"sheet {name}, row", harvest) and rows:
            harvest.remarks.append(Remark("left", f"The sheet {name} has no header of a table of threats."))
    return harvest.model(XLSX)


def _read_rows(rows: list[NumberedRow], place: Place, unit: str, harvest: Harvest) -> bool:
    """Read each table of a sheet, and say whether there was one."""
    if len(rows) >= SAMPLE or not is_turned(cells for _, cells in rows):
        return _read_stacked(rows, place, unit, harvest)
    (number, header), *body = (row for row in rows if any(row[1]))
    read_table(Table(header, body, number, unit), place, harvest)
    return True


def _read_stacked(rows: list[NumberedRow], place: Place, unit: str, harvest: Harvest) -> bool:
    """A later header starts another table."""
    tables: list[tuple[Table, Place]] = []
    title, is_apart = "", True
    for number, written in rows:
        cells = [cell.strip(_PADDING) for cell in written]
        filled = [cell for cell in cells if cell]
        if tables and not (is_apart or tables[-1][0].rows) and _is_subheader(filled):
            header = tables[-1][0].header
            header[:] = [lower or upper for upper, lower in zip_longest(header, cells, fillvalue="")]
        elif _starts_table(cells, tables[-1][0] if tables else None, is_apart):
            if title and tables:
                tables[-1][0].rows.pop()
            tables.append(
                (Table(cells, [], number, unit), Place().under(title) if tables and title else place)
            )
        elif tables and filled:
            tables[-1][0].rows.append((number, cells))
        title = filled[0] if len(filled) == 1 else title if not filled else ""
        is_apart = len(filled) <= 1
    if not tables and rows and _heads_one_column(rows[0][1]):
        tables.append((Table(rows[0][1], [row for row in rows[1:] if any(row[1])], rows[0][0], unit), place))
    for table, within in tables:
        read_table(_from_first_column(table), within, harvest)
    return bool(tables)


def _is_subheader(filled: list[str]) -> bool:
    """Whether the row below a header names columns too, as it does below merged cells."""
    return 2 * sum(map(is_known, filled)) > len(filled) > 1


def _starts_table(cells: list[str], current: Table | None, is_apart: bool) -> bool:
    if current is None or not current.rows:
        filled = [cell for cell in cells if cell]
        is_first = current is None or sum(map(is_known, filled)) > sum(map(is_known, current.header))
        return is_first and _is_header(cells)
    known = sum(map(is_known, cells))
    return known > 1 and (known == sum(map(bool, cells)) or (is_apart and _is_header(cells)))


def _is_header(cells: list[str]) -> bool:
    filled = [cell for cell in cells if cell]
    known = [found for cell in filled if (found := column(cell))]
    if len(filled) > 3 and sum(bool(category_of(cell)) for cell in filled) >= len(filled) - 2:
        return all(len(cell) <= LONGEST_NAME for cell in filled) and bool(known)
    if len(filled) == 2 and filled[0] == cells[0] and len(known) == 1:
        return is_known(filled[0]) and known[0].of_threats and len(filled[1].split()) == 1
    return len(known) > 1 and (len(known) > 3 or 2 * len(known) >= len(filled))


def _from_first_column(table: Table) -> Table:
    """Without the blank columns that a sheet has to the left of its table."""
    every = [table.header, *(cells for _, cells in table.rows)]
    margin = min(next(at for at, cell in enumerate(cells) if cell) for cells in every)
    rows = [(number, cells[margin:]) for number, cells in table.rows]
    return Table(table.header[margin:], rows, table.number, table.unit)


def _check_whole(rows: list[NumberedRow], text: str) -> None:
    """A last row that is short, where every other is full, was cut off."""
    widths = [len(cells) for _, cells in rows if any(cells)]
    if len(widths) > 2 and widths[-1] < min(widths[:-1]) == widths[0] and not text.endswith(("\n", "\r")):
        line = rows[-1][0]
        raise UnreadableDocumentError(
            f"The table is cut off: its last row, at line {line}, is short.", line=line
        )
