"""The visible text and the tables of a pack document's report."""

import re
from collections.abc import Container
from typing import NamedTuple

from tmgrade.formats.markdown import Line, blocks, without_comments

# Tables are looked for in so many lines: ten for each threat that a document may have.
MOST_LINES = 200_000
_ESCAPED = re.compile(r"\\.")
_CODE_SPAN = re.compile(r"`[^`]*`")
_HTML_ROW = re.compile(r"<tr\b", re.IGNORECASE)
_MARKUP = " \t*_`[]\\"


class Ragged(NamedTuple):
    """The first row of a table that has another number of cells than the header has columns."""

    line: int
    cells: int
    columns: int


class Markdown:
    """`visible` has no HTML comments. `rows` are the body rows of all tables outside code fences, by line."""

    def __init__(self, text: str) -> None:
        if "\r" in text:
            text = text.replace("\r\n", "\n").replace("\r", "\n")
        self.visible = without_comments(text)
        self.rows: dict[int, str] = {}
        self.ragged: list[Ragged] = []
        for kind, lines, _ in blocks(self.visible.split("\n", MOST_LINES)):
            if kind == "table":
                self._read_table(lines)
            elif kind == "line" and "<" in lines[0][1] and _HTML_ROW.search(lines[0][1]):
                self.rows[lines[0][0]] = lines[0][1].strip()

    def _read_table(self, lines: list[Line]) -> None:
        self.rows.update(lines[2:])
        columns = _cells(lines[0][1])
        for number, line in lines[1:]:
            # A pipe inside a code span splits the cell in some renderers only, so either count will do.
            if _cells(line) != columns != _cells(_CODE_SPAN.sub("x", line)):
                self.ragged.append(Ragged(number, _cells(line), columns))
                break

    def rows_led_by(self, ids: Container[str]) -> dict[str, int]:
        """The line of the row that has each id as its first or second cell. Of several, the longest."""
        found: dict[str, int] = {}
        for number, row in self.rows.items():
            cells = row.removeprefix("|").split("|", 2)
            lead = cells[0].strip(_MARKUP)
            if lead not in ids and len(cells) > 1:
                lead = cells[1].strip(_MARKUP)
            if lead in ids and (lead not in found or len(row) > len(self.rows[found[lead]])):
                found[lead] = number
        return found


def _cells(line: str) -> int:
    if "\\" in line:
        line = _ESCAPED.sub("x", line)
    return line.count("|", 1, -1) + 1
