"""Markdown and plain text as a tree. It follows what a writer meant, where CommonMark would not."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby

from tmgrade.core.limits import Limits
from tmgrade.formats.dialects.generic.columns import Vocabulary
from tmgrade.formats.dialects.generic.headings import category_of, topic_of
from tmgrade.formats.dialects.generic.html import html_pieces
from tmgrade.formats.dialects.generic.markup import is_name, labelled, plain, split_id
from tmgrade.formats.dialects.generic.nesting import Piece, nested
from tmgrade.formats.dialects.generic.tree import Cells, Node, check_count, check_length
from tmgrade.formats.markdown import Block, Line, blocks, is_rule_row, without_comments

_FRONT_MATTER = re.compile(r"\A\s*+---\n\w+:(?:.*\n){1,100}?---\n")
_MARKED_START = re.compile(r"(?m)^(?:#+|[-*]|\d+\.) ")
_ESCAPED_START = re.compile(r"(?m)^\d*\\[-#*.]")
_ESCAPE = re.compile(r"\\([-#*_.&|+\[\]()`>~=])")
_QUOTE = re.compile(r"^(?: {0,3}> ?)+")
_HEADING = re.compile(r"(#{1,6}|={2,6})\s+(.*)")
_ITEM = re.compile(
    r"(?:(?:[-*+\u2022\u25e6\u25aa]|[a-z][.)]|(?:\d\d?\.){0,3}(\d{1,5})[.)])\s+|[-\u2022](?=[A-Z][a-z]))"
    r"(?:\[[ xX]\]\s+)?(.*)"
)
_TITLE_OR_NUMBER = re.compile(r"(?m)^(?:(#{1,6} |[-*+] \*)\**([^*\n]*)|(\d{1,6})[.)] )")
_CONTENTS_ENTRY = re.compile(r"[-*+\d.]{1,6} \[(?!Mitigation )[^\]]*\]\(#[^)]*\)")
_RULE = re.compile(r"[-*_=~^ ]{3,}")
_UNDERLINE = re.compile(r"([-=~^])\1{2,}")
_HTML = re.compile(r"(?i)\s*</?(?:table|h[1-6]|details|summary|p|div|ul|ol|li|section|dl)[\s>]")
_NEXT_LABEL = re.compile(r"(?:\s[|\u00b7]|[.;,])?\s+(?=\*\*([^*:]{1,40})(?::\*\*|\*\*:))")
_PIPE = re.compile(r"(?<!\\)\|")
_CODE_SPAN = re.compile(r"`[^`]*`")
_BOX_RULE = re.compile(r"[+\u250c-\u257f][-=+:\u2500\u2501\u250c-\u257f]{4,}")
_BOX_SIDES = str.maketrans("\u2502\u2503\u2551", "|||")
_PROSE_FENCES = ("markdown", "md", "gfm")
_MAYBE_PROSE_FENCES = ("", "text", "txt", "plaintext", "html")
_LINES_FOR_AN_ITEM = 20


def markdown_tree(text: str, names: Vocabulary, limits: Limits) -> Node:
    check_count(text.count("\n"), _LINES_FOR_AN_ITEM * limits.max_items, "lines")
    check_count(text.count("|") + text.count("<"), limits.max_values, "values")
    check_length(_longest_series(text), limits)
    # Some editors escape every mark on saving. One or two escapes are meant.
    if len(_ESCAPED_START.findall(text)) > max(2, len(_MARKED_START.findall(text))):
        text = _ESCAPE.sub(r"\1", text).replace("&#x20;", " ")
    text = _FRONT_MATTER.sub(lambda found: "\n" * found[0].count("\n"), text)
    pieces: list[Piece] = []
    prose = _prose(without_comments(text).replace("\xa0", " ").split("\n"), 1)
    for kind, run in groupby(prose, _Runs().kind_of):
        lines = [line for block in run for line in block.lines]
        if kind == "html":
            found, numbers = dict(lines), range(lines[0][0], lines[-1][0] + 1)
            pieces += html_pieces("\n".join(found.get(at, "") for at in numbers), names, limits, numbers[0])
        elif kind == "table":
            pieces += _tables(lines)
        elif kind == "code":
            pieces.append(Piece(Node("value", f"line {lines[0][0] - 1}", "Code"), indent=2))
        else:
            pieces += _lines(lines, names)
    return nested(pieces, names, limits)


def _longest_series(text: str) -> int:
    """The most different headings of one level, bold titles or numbers of items, counted before parsing."""
    marks = Counter(mark for mark, _, _ in set(_TITLE_OR_NUMBER.findall(text)))
    return max(marks.values(), default=0)


def _prose(lines: list[str], first: int, *, is_fenced: bool = False) -> Iterator[Block]:
    """The blocks, and those inside a fence that holds Markdown and not code."""
    for block in blocks(lines, first):
        inner = [line for _, line in block.lines]
        if block.kind in ("line", "table"):
            yield block
        elif inner and not is_fenced and _holds_prose(block, len(lines)):
            yield from _prose(inner, block.lines[0][0], is_fenced=True)
        elif inner:
            yield block


def _holds_prose(code: Block, lines_in_all: int) -> bool:
    """A fence with no language holds prose if it is most of the text, or has a heading or a table."""
    if code.language not in _MAYBE_PROSE_FENCES:
        return code.language in _PROSE_FENCES
    starts = ("## ", "### ", "<table")
    is_most = 2 * len(code.lines) > lines_in_all and code.kind == "code"
    return is_most or any(is_rule_row(line) or line.startswith(starts) for _, line in code.lines)


class _Runs:
    """Tells which blocks belong together, as an HTML table's lines do, or rows with gaps between them."""

    def __init__(self) -> None:
        self._last, self._kind, self._in_table = 0, "", False

    def kind_of(self, block: Block) -> str:
        number, line = block.lines[0][0], block.lines[0][1].strip()
        goes_on, self._last = number == self._last + 1, block.lines[-1][0]
        if "code" in block.kind:
            self._kind = "code"
        elif self._in_table or _HTML.match(line):
            self._kind, lower = "html", line.lower()
            self._in_table = "</table" not in lower and (self._in_table or "<table" in lower)
        elif self._kind == "html" and goes_on and line[0] not in "#-*|":
            pass
        elif block.kind == "table" or line[0].translate(_BOX_SIDES) == "|" or _BOX_RULE.fullmatch(line):
            self._kind = "table"
        elif not (self._kind == "table" and goes_on and line.endswith("|")):
            self._kind = "text"
        return self._kind


def _tables(lines: list[Line]) -> Iterator[Piece]:
    """A header and its rule start another table. In a drawn box, a row's cells wrap until the next rule."""
    grids: list[list[Cells]] = [[]]
    is_ruled_box, is_open = sum(bool(_BOX_RULE.fullmatch(line.strip())) for _, line in lines) > 3, False
    for at, (number, written) in enumerate(lines):
        line, grid = written.strip().translate(_BOX_SIDES), grids[-1]
        if is_rule_row(line) or _BOX_RULE.fullmatch(line):
            is_open = False
            if len(grid) > 1 and is_rule_row(line) and lines[at - 2][0] < number - 2:
                grids.append([grid.pop()])
        elif is_open and (is_ruled_box or line[0] != "|"):
            above, cells = grid[-1][1], _cells(line)
            cells = cells if is_ruled_box else [""] * (len(above) - 1) + cells
            above += [""] * (len(cells) - len(above))
            above[: len(cells)] = [f"{one} {other}".strip() for one, other in zip(above, cells, strict=False)]
        else:
            grid.append((f"line {number}", _cells(line)))
            is_open = is_ruled_box or (line[0] == "|" and line[-1] != "|")
    return (Piece(Node("table", grid[0][0], grid=grid), indent=0) for grid in grids if grid)


def _cells(line: str) -> list[str]:
    # Jira and Confluence double a header's pipes.
    line = line.replace("||", "|") if line[:2] == line[-2:] == "||" else line
    line = _CODE_SPAN.sub(
        lambda code: code[0] if " | " in code[0] and len(code[0]) > 60 else _PIPE.sub(r"\\|", code[0]), line
    )
    cells = _PIPE.split(line.removeprefix("|"))
    if not cells[-1].strip() and len(cells) > 1:
        cells.pop()
    return [plain(cell.strip().replace("\\|", "|")) for cell in cells]


def _lines(lines: list[Line], names: Vocabulary) -> Iterator[Piece]:
    texts = {number: _QUOTE.sub("", line).expandtabs(4).rstrip() for number, line in lines}
    for number, written, is_apart in _unwrapped(texts, names):
        line, source = written.lstrip(), f"line {number}"
        indent, below = len(written) - len(line), texts.get(number + 1, "")
        if heading := _HEADING.fullmatch(line):
            title = plain(heading[2].rstrip("#= "))
            yield Piece(Node("section", source, title), level=len(heading[1]))
        elif _CONTENTS_ENTRY.fullmatch(line):
            yield Piece(Node("value", source, text=plain(line)), indent)
        elif item := _ITEM.fullmatch(line):
            first, *others = _labelled_parts(item[2], names)
            yield Piece(Node("item", source, *first), indent, number=int(item[1] or 0))
            yield from (Piece(Node("item", source, *each), indent) for each in others)
        elif _UNDERLINE.fullmatch(below) and is_apart and not (indent or line.endswith((".", ":"))):
            yield Piece(Node("section", source, plain(line)), level="=-~^".index(below[0]) + 1)
        elif not indent and _is_bare_heading(line, below, is_apart):
            yield Piece(Node("line", source, plain(line)), is_apart=is_apart, stands_out=True)
        else:
            for each in _labelled_parts(line, names):
                stands_out = line[:2] in ("**", "__") and not (each[1] or indent)
                yield Piece(Node("line", source, *each), indent, is_apart=is_apart, stands_out=stands_out)


def _unwrapped(texts: dict[int, str], names: Vocabulary) -> Iterator[tuple[int, str, bool]]:
    """Each line with those that only go on with it, and whether a gap is above it.

    Lines that are each a whole sentence were not wrapped, and short ones that each start anew are a list.
    """
    paragraphs: list[tuple[int, list[str], bool]] = []
    is_open = False
    for number, written in texts.items():
        line, is_apart = written.lstrip(), not texts.get(number - 1)
        if not line or _RULE.fullmatch(line):
            is_open = False
            continue
        item = _ITEM.fullmatch(line)
        label, rest = labelled(item[2] if item else line, names, plain)
        is_labelled = label and (written != line or not line[0].islower())
        starts = item or _HEADING.match(line) or split_id(line)[0] or is_labelled
        if is_open and not (is_apart or starts):
            paragraphs[-1][1].append(line)
            continue
        if item and not label and names.label(rest) and texts.get(number + 1, "").startswith(" "):
            written += ":"  # a label with its value below it
        paragraphs.append((number, [written], is_apart))
        column = names.label(label)
        is_brief = column and column.role in ("id", "category", "severity", "likelihood", "element")
        is_heading = _HEADING.match(line) or _is_bare_heading(line, texts.get(number + 1, ""), is_apart)
        is_open = bool(rest) and not (is_brief or is_heading)
    for number, parts, is_apart in paragraphs:
        if all(each[0].isupper() and each[-1] == "." for each in parts) and not _ITEM.match(parts[0]):
            yield from ((number + at, each, is_apart and not at) for at, each in enumerate(parts))
        elif len(parts) > 1 and all(
            each[0].isupper() and is_name(each) and each[-1] != ":" for each in parts
        ):
            marked = [f"{each}:" if names.label(each) else f"- {each}" for each in parts]
            yield from ((number + at, each, is_apart and not at) for at, each in enumerate(marked))
        else:
            yield number, " ".join(parts), is_apart


def _is_bare_heading(line: str, below: str, is_apart: bool) -> bool:
    """Whether a line with no markup is a heading: short, with no full stop, and set off in some way."""
    if not is_apart or line[0] in "*_![<" or line[-1] in ".:,;!" or _ITEM.match(line):
        return False
    if split_id(line)[0] and not below:
        return True
    if not is_name(line):
        return False
    is_known = category_of(line) or (topic_of(line) and not below[:1].islower())
    return bool(line.isupper() or _ITEM.match(below) or is_known)


def _labelled_parts(line: str, names: Vocabulary) -> list[tuple[str, str]]:
    """The label and text of a line, or of each value in `**Type:** Spoofing | **Component:** Gate`."""
    first = labelled(line, names, plain)
    found = _NEXT_LABEL.finditer(" ".join(line.split())) if names.label(first[0]) else ()
    cuts = [each for each in found if names.label(each[1])]
    if not cuts:
        return [first]
    starts, ends = [0, *(cut.end() for cut in cuts)], [*(cut.start() for cut in cuts), None]
    return [labelled(cuts[0].string[at:end], names, plain) for at, end in zip(starts, ends, strict=True)]
