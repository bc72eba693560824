"""CSV, TSV and workbooks as a tree."""

import re
from itertools import islice
from typing import NamedTuple

from tmgrade.core.limits import Limits
from tmgrade.core.text.phrasing import listing, quote
from tmgrade.core.text.sheets import DELIMITERS, delimited_rows, lines_of, most_rows, workbook_tabs
from tmgrade.formats.dialects.generic.columns import LONGEST_NAME, Vocabulary
from tmgrade.formats.dialects.generic.tables import is_header, is_turned
from tmgrade.formats.dialects.generic.tree import Node, check_count
from tmgrade.formats.model.threats import Remark

_MOST_LINES_ABOVE_HEADER = 50
_LONGEST_HEADER = 10_000
_PADDING = " \t\r\n\xa0\ufeff\u200b"
_MARKDOWN = re.compile(r"^(?:#{2,6} |```|[|: ]*+-++[: ]*+\|)", re.MULTILINE)
_NOT_A_HEADER = re.compile(r"""\s*(?:#+ |[|{\[<]|[-*] |\d+\. |\*\*)|.*(?:": ?["\[{]|[.:]\s*$)""")


class Delimited(NamedTuple):
    """`header` is the number of the header's line."""

    text: str
    header: int
    delimiter: str


def delimited_in(text: str, names: Vocabulary) -> Delimited | None:
    """The text as a table: if a line near its top names columns, or all its lines have as many cells."""
    lines = [line[:_LONGEST_HEADER] for line in islice(lines_of(text), _MOST_LINES_ABOVE_HEADER)]
    top = next((number for number, line in enumerate(lines, 1) if line.strip()), 1)
    is_markdown = _MARKDOWN.search(text) is not None
    for number, line in enumerate(lines[:top] if is_markdown else lines, 1):
        for delimiter in sorted(DELIMITERS, key=line.count, reverse=True):
            fits = not _NOT_A_HEADER.match(line) and not (is_markdown and delimiter == "|")
            if fits and is_header(_cells(line, delimiter), names):
                return Delimited(text, number, delimiter)
    if is_markdown or not lines:
        return None
    for delimiter in DELIMITERS:
        rows = [_cells(line, delimiter) for line in lines if line.strip(_PADDING + delimiter)]
        if is_turned(rows, names) or _is_even(rows):
            return Delimited(text, top, delimiter)
    only = names.label(lines[top - 1].strip(_PADDING + '"'))
    is_one_column = only and only.of_threats and not only.plural and lines[top - 1].strip().isalpha()
    return Delimited(text, top, "\t") if is_one_column else None


def _cells(line: str, delimiter: str) -> list[str]:
    return [
        cell.strip(_PADDING + "\"'")
        for cell in re.sub(r'"[^"]*"', lambda each: each[0].replace(delimiter, " "), line).split(delimiter)
    ]


def _is_even(rows: list[list[str]]) -> bool:
    """Whether most rows are as wide as one near the top, whose cells are all short enough to be names."""
    header = next((row for row in rows[:3] if len(row) > 1 and all(row)), None)
    if header is None or _NOT_A_HEADER.match(",".join(header)) or any(": " in cell for cell in header):
        return False
    alike = sum(len(row) == len(header) for row in rows)
    is_names = all(len(cell) <= LONGEST_NAME and cell.count(" ") < 3 for cell in header)
    return is_names and alike > 1 and 3 * alike > 2 * len(rows)


def delimited_tree(sheet: Delimited, limits: Limits, first: int) -> Node:
    """`first` is the number that the text's first line has in the answer."""
    check_count(sheet.text.count(sheet.delimiter), limits.max_values, "cells")
    above = enumerate(islice(lines_of(sheet.text), sheet.header - 1), first)
    title = [Node("value", f"line {at}", text=line.strip(_PADDING + DELIMITERS)) for at, line in above]
    rows = delimited_rows(sheet.text, sheet.delimiter, lambda at, _: at < sheet.header)
    grid = [
        (f"line {row.line + first - 1}", _trimmed(row.cells)) for row in islice(rows, most_rows(limits) + 1)
    ]
    check_count(len(grid), most_rows(limits), "rows")
    table = Node("table", f"line {sheet.header + first - 1}", grid=grid)
    return Node("section", "", "Threats", children=[*title, table])


def workbook_tree(data: bytes, limits: Limits) -> tuple[Node, list[Remark]]:
    root, remarks = Node("section", ""), []
    for tab in workbook_tabs(data, limits):
        if tab.is_hidden:
            remarks.append(Remark("left", f"The sheet {quote(tab.name)} is hidden, and was left out."))
            continue
        if tab.unworked:
            cells = f"{listing(tab.unworked)} of the sheet {quote(tab.name)}"
            advice = "Open the workbook in a spreadsheet program and save it."
            remarks.append(Remark("left", f"No value is stored for the formulas in {cells}. {advice}"))
        grid = [(f"sheet {tab.name}, row {number}", _trimmed(cells)) for number, cells in tab.rows]
        source = f"sheet {tab.name}"
        root.children.append(Node("section", source, tab.name, children=[Node("table", source, grid=grid)]))
    if len(root.children) == 1:
        root.label, root.children = "Threats", root.children[0].children
    for sheet in root.children:
        sheet.label = "" if re.fullmatch(r"\w+ ?\d+", sheet.label) else sheet.label
    return root, remarks


def _trimmed(cells: list[str]) -> list[str]:
    return [cell.strip(_PADDING) for cell in cells]
