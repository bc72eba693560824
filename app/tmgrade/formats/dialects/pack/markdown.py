"""The visible text and the tables of a report.

This reads lines and no more. A full Markdown parser would cost many times the rest of a grading.
"""

import re
from collections.abc import Container, Iterator
from typing import NamedTuple

# Tables are looked for in so many lines: ten for each threat that a document may have.
MOST_LINES = 200_000
_DELIMITER = re.compile(r"[|:\- \t]+")
_FENCE = re.compile(r"(`{3,})[^`]*|(~{3,}).*")
_ESCAPED = re.compile(r"\\.")
_CODE_SPAN = re.compile(r"`[^`]*`")
_BLANK_LINE = re.compile(r"\n[ \t]*\n")
_LINE_END = re.compile(r"\n")
_HTML_ROW = re.compile(r"<tr\b", re.IGNORECASE)
_MARGIN = " \t>"
_MARKUP = " \t*_`[]\\"

Line = tuple[int, str]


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
        self.visible = _without_comments(text)
        self.rows: dict[int, str] = {}
        self.ragged: list[Ragged] = []
        self._read_tables()

    def _read_tables(self) -> None:
        fence, header = "", ""
        lines = enumerate(self.visible.split("\n", MOST_LINES), 1)
        for number, raw in lines:
            if not raw:
                header = ""
                continue
            line = raw.lstrip(_MARGIN).rstrip()
            if header and "-" in line and "|" in line and _DELIMITER.fullmatch(line):
                number, line = self._read_table(header, (number, line), lines)
            header = ""
            if not line:
                continue
            if fence or line[0] in "`~":
                fence = _fence_after(line, fence)
            if fence:
                continue
            if "|" in line and line[0] != "#":
                header = line
            elif "<" in line and _HTML_ROW.search(line):
                self.rows[number] = line

    def _read_table(self, header: str, delimiter: Line, lines: Iterator[Line]) -> Line:
        """Read a table's body, and return the line that ends it."""
        table, end = dict([delimiter]), (0, "")
        for number, raw in lines:
            line = raw.lstrip(_MARGIN).rstrip()
            if "|" not in line or line[0] == "#":
                end = number, line
                break
            table[number] = self.rows[number] = line
        columns = _cells(header)
        for number, line in table.items():
            # A pipe inside a code span splits the cell in some renderers only, so either count will do.
            if _cells(line) != columns != _cells(_CODE_SPAN.sub("x", line)):
                self.ragged.append(Ragged(number, _cells(line), columns))
                break
        return end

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


def _fence_after(line: str, fence: str) -> str:
    """The code fence that is open after this line, or nothing."""
    if fence:
        return "" if line.startswith(fence) and not line.strip(fence[0]) else fence
    opened = _FENCE.fullmatch(line)
    return (opened[1] or opened[2]) if opened else ""


def _without_comments(text: str) -> str:
    """The text with each HTML comment cut out. Its line breaks stay, so that lines keep their numbers."""
    kept = []
    done = searched = line_start = 0
    close = -1
    while (start := text.find("<!--", searched)) >= 0:
        line_start = max(line_start, text.rfind("\n", searched, start) + 1)
        if close < start + 2:
            close = found if (found := text.find("-->", start + 2)) >= 0 else len(text)
        opening = text[line_start : min(start, line_start + 4)]
        if text[start - 1 : start] in ("`", "\\"):
            searched = start + 4
            continue
        # A comment that opens a line runs on to its end. Any other must close in its own row or paragraph.
        if opening.strip() or start - line_start > 3:
            limit = (_LINE_END if opening.lstrip().startswith("|") else _BLANK_LINE).search(
                text, start, close
            )
            if limit or close == len(text):
                searched = limit.start() if limit else close
                continue
        kept += [text[done:start], "\n" * text.count("\n", start, close)]
        done = searched = close + 3
    return "".join([*kept, text[done:]])
