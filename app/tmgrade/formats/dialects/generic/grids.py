"""The cells of a table in Markdown, written with pipes, drawn as a box, or as HTML.

Each reader takes the lines, the number that each has in the text, and the index at which the table starts.
"""

import re
from html.parser import HTMLParser
from itertools import zip_longest

from tmgrade.core.errors import UnreadableDocumentError
from tmgrade.core.text.sheets import MOST_COLUMNS, NumberedRow
from tmgrade.formats.dialects.generic.markup import plain
from tmgrade.formats.dialects.generic.tables import Table

_PIPE = re.compile(r"(?<!\\)\|")
_BOX_RULE = re.compile(r"[+\u250c-\u257f][-=+:\u2500\u2501\u250c-\u257f]{4,}")
_BOX_SIDES = str.maketrans("\u2502\u2503\u2551", "|||")
_MOST_LINES_IN_A_ROW = 30


def is_rule_row(line: str) -> bool:
    return "|" in line and "-" in line and not line.strip("|-:+ \u2013\u2014")


def pipe_table(lines: list[str], numbers: list[int], start: int) -> tuple[Table, int]:
    """The table whose header is at `start`, and the index of the line after it."""
    first = lines[start].strip()
    # Jira and Confluence double a header's pipes.
    header = _cells(first.replace("||", "|") if first[:2] == first[-2:] == "||" else first, 0)
    is_closed = first.startswith("|") and first.endswith("|")
    rows: list[NumberedRow] = []
    at = start + 1
    while (at := _next_row(lines, at)) < len(lines) and "|" in lines[at] and not _is_header(lines, at, start):
        if is_closed and not lines[at].lstrip().startswith("|") and lines[at].count("|") < len(header) - 1:
            break
        end = _row_end(lines, at, len(header)) if is_closed else at + 1
        line = "<br>".join(each.strip() for each in lines[at:end])
        if not is_rule_row(line):
            rows.append((numbers[at], cells := _cells(line, len(header))))
            is_short = len(cells) < len(header) and end == len(lines)
            is_open = is_closed and not line.endswith("|") and lines[at - 1].rstrip().endswith("|")
            if (
                (is_open or is_short)
                and not any(map(str.strip, lines[end : end + 3]))
                and end + 3 >= len(lines)
            ):
                raise UnreadableDocumentError(
                    f"The table is cut off in its row at line {numbers[at]}.", line=numbers[at]
                )
        at = end
    return Table(header, rows, numbers[start]), at


def _next_row(lines: list[str], at: int) -> int:
    """`at`, or the line after a gap if the rows go on there."""
    after = at
    while after < len(lines) and not lines[after].strip():
        after += 1
    return after if after < len(lines) and lines[after].lstrip().startswith("|") else at


def _is_header(lines: list[str], at: int, start: int) -> bool:
    """Whether another table starts here. Some writers rule every row, so a gap must come first."""
    is_ruled = at + 1 < len(lines) and is_rule_row(lines[at + 1].strip())
    return is_ruled and at > start + 1 and not lines[at - 1].strip()


def _row_end(lines: list[str], at: int, width: int) -> int:
    """A row that is left open goes on until a line closes it."""
    if not lines[at].rstrip().endswith("|") and lines[at].count("|") <= width:
        for end in range(at + 1, min(at + _MOST_LINES_IN_A_ROW, len(lines))):
            if lines[end].lstrip().startswith(("|", "#")):
                break
            if lines[end].rstrip().endswith("|"):
                return end + 1
    return at + 1


def _cells(line: str, width: int) -> list[str]:
    cells = _PIPE.split(line.removeprefix("|"))
    if not cells[-1].strip() and len(cells) > 1:
        cells.pop()
    if len(cells) > width and "`" in line:
        cells = _with_code_whole(cells)
    return [plain(cell.strip().replace("\\|", "|")) for cell in cells]


def _with_code_whole(pieces: list[str]) -> list[str]:
    cells: list[list[str]] = []
    in_code = False
    for piece in pieces:
        if in_code:
            cells[-1].append(piece)
        else:
            cells.append([piece])
        in_code ^= piece.count("`") % 2 == 1
    return pieces if in_code else ["|".join(cell) for cell in cells]


def opens_box(line: str, following: str) -> bool:
    return bool(_BOX_RULE.fullmatch(line)) and following[:1].translate(_BOX_SIDES) == "|"


def box_table(lines: list[str], numbers: list[int], start: int) -> tuple[Table, int]:
    """A table as a terminal draws it. Where rules part the rows, a row's cells wrap over its lines."""
    bands: list[list[NumberedRow]] = []
    end = start
    while end < len(lines):
        line = lines[end].strip().translate(_BOX_SIDES)
        if _BOX_RULE.fullmatch(line):
            bands.append([])
        elif line.startswith("|"):
            bands[-1].append((numbers[end], _cells(line, 0)))
        else:
            break
        end += 1
    if bands[-1] and end + 3 >= len(lines):
        raise UnreadableDocumentError(f"The table at line {numbers[start]} is cut off.", line=numbers[start])
    is_ruled = sum(map(bool, bands)) > 2
    rows: list[list[NumberedRow]] = []
    for band in bands:
        for at, (number, cells) in enumerate(band):
            if not at or (cells[0] and not is_ruled):
                rows.append([])
            rows[-1].append((number, cells))
    (_, header), *body = map(_unwrapped, rows)
    return Table(header, body, numbers[start]), end


def _unwrapped(row: list[NumberedRow]) -> NumberedRow:
    columns = zip_longest(*(cells for _, cells in row), fillvalue="")
    return row[0][0], [" ".join(filter(None, pieces)) for pieces in columns]


def html_table(lines: list[str], numbers: list[int], start: int) -> tuple[Table, int]:
    end = next((at for at in range(start, len(lines)) if "</table" in lines[at].lower()), None)
    if end is None:
        raise UnreadableDocumentError(f"The table at line {numbers[start]} is cut off.", line=numbers[start])
    grid = _Grid()
    grid.feed("\n".join(lines[start : end + 1]))
    rows = [
        (numbers[start + line - 1], [plain(" ".join("".join(cell).split())) for cell in cells])
        for line, cells in grid.rows
        if cells
    ]
    return Table(rows[0][1] if rows else [""], rows[1:], numbers[start]), end + 1


class _Grid(HTMLParser):
    """A cell that spans rows or columns is in the first, and leaves the others blank."""

    def __init__(self) -> None:
        super().__init__()
        self.rows: list[tuple[int, list[list[str]]]] = []
        self._cell: list[str] = []
        self._spanned_until: dict[int, int] = {}

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == "tr":
            self.rows.append((self.getpos()[0], []))
        elif tag in ("td", "th") and self.rows and len(cells := self.rows[-1][1]) < MOST_COLUMNS:
            while self._spanned_until.get(len(cells), 0) > len(self.rows):
                cells.append([])
            spans = {name: int(value) for name, value in attrs if value and re.fullmatch(r"[1-9]\d?", value)}
            self._spanned_until[len(cells)] = len(self.rows) + spans.get("rowspan", 1)
            self._cell = []
            cells += [self._cell] + [[]] * (spans.get("colspan", 1) - 1)
        elif tag in ("br", "li", "p"):
            self._cell.append("<br>")

    def handle_data(self, data: str) -> None:
        self._cell.append(data)
