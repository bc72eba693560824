"""The visible text and the tables of a report.

This reads lines and no more. A full Markdown parser would cost many times the rest of a grading.
"""

import re
from typing import NamedTuple

_DELIMITER = re.compile(r"[|:\- \t]+")
_FENCE = re.compile(r"(`{3,})[^`]*|(~{3,}).*")
_ESCAPED = re.compile(r"\\.")
_CODE_SPAN = re.compile(r"`[^`]*`")
_BLANK_LINE = re.compile(r"\n[ \t]*\n")
_LINE_END = re.compile(r"\n")
_HTML_ROW = re.compile(r"<tr\b", re.IGNORECASE)
_MARKUP = " \t*_`[]\\"


class Row(NamedTuple):
    line: int
    text: str

    def leads(self) -> list[str]:
        """The first two cells, without their emphasis."""
        return [cell.strip(_MARKUP) for cell in self.text.removeprefix("|").split("|", 2)[:2]]


class Ragged(NamedTuple):
    """The first row of a table that has another number of cells than the header has columns."""

    line: int
    cells: int
    columns: int


class Markdown:
    """`visible` has no HTML comments. `rows` are the body rows of all tables outside code fences."""

    def __init__(self, text: str) -> None:
        if "\r" in text:
            text = text.replace("\r\n", "\n").replace("\r", "\n")
        self.visible = _without_comments(text)
        self.rows: list[Row] = []
        self.ragged: list[Ragged] = []
        self._read_tables()

    def _read_tables(self) -> None:
        fence, header, columns, ragged = "", "", 0, False
        for number, raw in enumerate(self.visible.split("\n"), 1):
            line = raw.lstrip(" \t>").rstrip()
            if fence or line.startswith(("```", "~~~")):
                fence, header, columns = _fence_after(line, fence), "", 0
            elif "|" not in line or line[0] == "#":
                header, columns = "", 0
                if "<" in line and _HTML_ROW.search(line):
                    self.rows.append(Row(number, line))
            elif columns or (header and "-" in line and _DELIMITER.fullmatch(line)):
                if columns:
                    self.rows.append(Row(number, line))
                else:
                    columns, ragged = _cells(header), False
                # A pipe inside a code span splits the cell in some renderers only, so either count will do.
                if not ragged and _cells(line) != columns != _cells(_CODE_SPAN.sub("x", line)):
                    self.ragged.append(Ragged(number, _cells(line), columns))
                    ragged = True
            else:
                header = line


def _cells(line: str) -> int:
    if "\\" in line:
        line = _ESCAPED.sub("x", line)
    return max(line.count("|") + 1 - (line[0] == "|") - (line[-1] == "|"), 1)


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
