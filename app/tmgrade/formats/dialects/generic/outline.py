"""Markdown as a tree of headings, items, lines and tables.

This follows what a writer meant, where CommonMark would not: it drops a row's spare cells, splits code at
a pipe, ends a table at a blank line, and runs labelled lines together.
"""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from tmgrade.core.errors import LimitError
from tmgrade.core.limits import Limits
from tmgrade.formats.dialects.generic.columns import LONGEST_NAME, column, role
from tmgrade.formats.dialects.generic.fields import series_of, split_id
from tmgrade.formats.dialects.generic.grids import box_table, html_table, is_rule_row, opens_box, pipe_table
from tmgrade.formats.dialects.generic.lines import prose_lines, with_html_apart
from tmgrade.formats.dialects.generic.markup import plain
from tmgrade.formats.dialects.generic.places import category_of, names_threats
from tmgrade.formats.dialects.generic.tables import Table

Kind = Literal["heading", "numbered", "bullet", "line", "table"]
_TableReader = Callable[[list[str], list[int], int], tuple[Table, int]]

_HEADING = re.compile(r"(#{1,6})\s+(.*)|<h([1-6])[^>]*>(.*)|(?:<details[^>]*>\s*)?<summary>(.*)")
_CLOSERS = re.compile(r"</(?:h[1-6]|summary)>|</?details[^>]{0,40}>")
_ITEM = re.compile(r"(?:[-*+\u2022]|[a-z][.)]|(\d{1,5})[.)])\s+(?:\[[ xX]\]\s+)?(.*)")
_DOTTED_ITEM = re.compile(r"(?:\d{1,2}\.){1,3}(\d{1,3})\.?\s+([A-Z].*\.)")
_RULE = re.compile(r"[-*_=~^ ]{3,}")
_BOLD_START = re.compile(
    r"[^\w*`]{0,4}(\*\*|__|\*(?=\w))(.{1,200}?)\1(\s*[:\u2013\u2014]|\s+-\s)?\s*(.*)", re.DOTALL
)
_LABELLED = re.compile(rf":?([^:\n]{{1,{LONGEST_NAME}}}):(?:\s+|$)(.*)", re.DOTALL)
_BOLD_NUMBER = re.compile(r"\*\*(?:(?P<roman>[IVX]{1,4})|(?P<digit>\d{1,2})|(?P<step>Step \d{1,2}))[.):] ")
_UNDERLINE = re.compile(r"([-=~^])\1{2,}")
_NUMBERED_THREAT = re.compile(r"(?:Threat|Risk|Scenario|T)[- #]{0,2}\d+\b.{3,100}[^.]")
# YAML puts a value in quotes, or after a mark.
_QUOTED = re.compile(r'"([^"]*)"|[>|][-+]?(?:\s+(.*))?', re.DOTALL)
_REMEDY_ID = re.compile(
    r"[*_]{0,2}(?:M|MIT|CM)-?(\d{1,4})(?:\.\d{1,3})?[*_]{0,2}(?:[:.)]| [\u2013\u2014-])[*_]{0,2} "
)
# These values are a word or two, so a sentence on the next line is no part of them.
_BRIEF = ("id", "category", "severity", "likelihood")
_MOST_LOOKED_BACK = 20
_LONGEST_HEADING = 200
_BOLD_LEVEL = 7


@dataclass
class Block:
    """`level` is a heading's, or the indent of anything else."""

    kind: Kind
    line: int
    level: int
    lines: list[str] = field(default_factory=list)
    number: int = 0
    table: Table | None = None
    children: "list[Block]" = field(default_factory=list)

    @cached_property
    def text(self) -> str:
        return plain(" ".join(self.lines))

    @cached_property
    def parts(self) -> tuple[str, str]:
        return self.opening if len(self.lines) == 1 else labelled(" ".join(self.lines))

    @cached_property
    def opening(self) -> tuple[str, str]:
        """The parts of the first line, which are known before the rest is."""
        return labelled(self.lines[0])


def labelled(markdown: str) -> tuple[str, str]:
    """A line's label and the rest. A label is bold, or else is a name, an id or a category before a colon."""
    bold = _BOLD_START.fullmatch(markdown)
    is_tag = bold and bold[2][0] == "[" and category_of(bold[2])
    if bold and (is_tag or bold[3] or not bold[4] or bold[2].endswith((":", ".")) or bold[4][0] in "(["):
        label, rest = plain(bold[2]).strip(" :"), plain(bold[4])
        inner = _LABELLED.fullmatch(label)
        return (inner[1], f"{inner[2]}\n{rest}".strip()) if inner and column(inner[1]) else (label, rest)
    text = plain(markdown)
    found = _LABELLED.fullmatch(text)
    if found and (column(found[1]) or category_of(found[1]) or split_id(found[1])[0] or not found[2]):
        quoted = _QUOTED.fullmatch(found[2])
        return found[1].strip(), (quoted[1] or quoted[2] or "") if quoted else found[2]
    return "", text


def outline(text: str, limits: Limits) -> Block:
    numbers, lines = with_html_apart(prose_lines(text, limits))
    tree = _Tree(limits, Counter(map(str.strip, lines)))
    at = 0
    while at < len(lines):
        line, following = lines[at].strip(), lines[at + 1].strip() if at + 1 < len(lines) else ""
        indent = len(lines[at]) - len(lines[at].lstrip())
        if read := _table_reader(line, following):
            table, after = read(lines, numbers, at)
            tree.add(Block("table", numbers[at], indent, table=table))
            at = after
            continue
        if line and not _RULE.fullmatch(line) and (block := _block(line, following, numbers[at], indent)):
            tree.add(block)
        else:
            tree.is_apart = True
        tree.is_folded = "</details" not in line and (tree.is_folded or "<summary" in line)
        at += 1
    return tree.open[0]


def _table_reader(line: str, following: str) -> _TableReader | None:
    if "|" in line and (is_rule_row(following) or line[0] == following[:1] == "|"):
        return pipe_table
    if opens_box(line, following):
        return box_table
    return html_table if line[:6].lower() == "<table" else None


def _block(line: str, following: str, number: int, indent: int) -> Block | None:
    if heading := _HEADING.fullmatch(line):
        level = len(heading[1] or "") or int(heading[3] or _BOLD_LEVEL)
        title = _CLOSERS.sub("", heading[2] or heading[4] or heading[5] or "").rstrip("# ")
        return Block("heading", number, level, [title])
    if item := _ITEM.fullmatch(line):
        return Block("numbered" if item[1] else "bullet", number, indent, [item[2]], int(item[1] or 0))
    if not _CLOSERS.sub("", line).strip():
        return None
    if level := _implied_level(line, following, indent):
        return Block("heading", number, level, [line])
    if item := _DOTTED_ITEM.fullmatch(line):
        return Block("numbered", number, indent, [item[2]], int(item[1]))
    return Block("line", number, indent, [line])


def _implied_level(line: str, following: str, indent: int) -> int:
    """The level of a line that is a heading by its underline, its bold type or its words, else 0."""
    if not (indent or following) and _NUMBERED_THREAT.fullmatch(line):
        return _BOLD_LEVEL + 1
    label, rest = labelled(line)
    if indent or (label and rest) or len(line) > _LONGEST_HEADING:
        return 0
    if _UNDERLINE.fullmatch(following) and not line.endswith("."):
        return "=-~^".index(following[0]) + 1
    if (category_of(line) and len(line) > 2) or (line.isupper() and names_threats(line)):
        return _BOLD_LEVEL
    is_bold_title = label and line[0] in "*_" and not (column(label) or names_threats(label))
    leads_in = line.rstrip("*_").endswith(":") and not split_id(label)[0]
    is_italic_sentence = line[:1] != line[1:2] and label.endswith(".")
    return _BOLD_LEVEL + 1 if is_bold_title and not (leads_in or is_italic_sentence) else 0


class _Tree:
    """`is_folded` holds inside `<details>`, where every heading stands below the summary."""

    def __init__(self, limits: Limits, uses: Counter[str]) -> None:
        self.limits, self.uses = limits, uses
        self.is_folded = False
        self.open = [Block("heading", 0, 0)]
        self.is_apart = True
        self._chapter_style: str | None = None

    def add(self, block: Block) -> None:
        last = self.open[-1]
        self._rank_chapters(last, block)
        if block.kind == "heading" and self._is_label(block):
            block.kind, block.level = "line", 0
        elif block.kind == "heading" and self.is_folded:
            block.level += _BOLD_LEVEL
        if block.kind == "line" and not self.is_apart and _wraps(last, block):
            last.lines += block.lines
            return
        del self.open[self._sibling_at(block) :]
        while not self._holds(self.open[-1], block):
            self.open.pop()
        if answered := _answered_by(block, self.open[-1]):
            block.lines = [f"Mitigation: {split_id(plain(block.lines[0]))[1]}"]
            answered.children.append(block := Block("line", block.line, block.level, block.lines))
        else:
            self.open[-1].children.append(block)
        self.open.append(block)
        self.is_apart = False
        if len(self.open) > self.limits.max_depth:
            message = f"The lists are nested more than {self.limits.max_depth} deep at line {block.line}."
            raise LimitError(message, limit=self.limits.max_depth, line=block.line)

    def _rank_chapters(self, last: Block, block: Block) -> None:
        """Bold type has no levels. `II. Threats` straight above `A. Kiosk` is a chapter, and so is `III.`"""
        style = _numbering_style(block)
        is_below_empty = block.kind == "heading" and block.level >= _BOLD_LEVEL and not last.children
        if (
            is_below_empty
            and (above := _numbering_style(last)) not in (None, style)
            and not self._chapter_style
        ):
            self._chapter_style, last.kind, last.level = above, "heading", _BOLD_LEVEL - 1
        elif style and style == self._chapter_style:
            block.kind, block.level = "heading", _BOLD_LEVEL - 1

    def _is_label(self, block: Block) -> bool:
        """Whether a bold line is a label, since it comes again under each threat's heading."""
        if block.level <= _BOLD_LEVEL or self.uses[block.lines[0]] < 2:
            return False
        above = next(
            each for each in reversed(self.open) if each.kind == "heading" and each.level <= _BOLD_LEVEL
        )
        return bool(above.line) and not (category_of(above.text) or names_threats(above.text))

    def _sibling_at(self, block: Block) -> int:
        """Where the item is that a numbered one follows, whatever stands between them."""
        for at in range(len(self.open) - 1, 0, -1):
            each = self.open[at]
            is_beside = each.kind == block.kind == "numbered" and each.level == block.level
            if is_beside and (block.number == each.number + 1 or at == len(self.open) - 1):
                return at
        return len(self.open)

    def _holds(self, above: Block, block: Block) -> bool:
        if above.kind == "heading":
            return block.kind != "heading" or above.level < block.level
        if block.kind == "heading" or above.kind == "table" or above.level > block.level + 1:
            return False
        if above.kind == "line":
            leads_in = above.lines[-1][-8:].rstrip("*_ ").endswith(":") or _is_bare_label(above)
            is_entry = bool(split_id(above.opening[0])[0])
            if block.kind == "line":
                has_fields = is_entry or bool(category_of(above.opening[0]))
                return above.level + 1 < block.level or (has_fields and _is_field(block))
            return leads_in or is_entry or above.level + 1 < block.level
        if above.level + 1 < block.level:
            return True
        if above.kind == "numbered" and block.kind != "numbered":
            return block.kind == "bullet" or not self.is_apart or (_is_field(block) and self._has_fields())
        return False

    def _has_fields(self) -> bool:
        """Whether the open numbered list's items have labelled lines, as a value's steps have not."""
        holder = self.open[-2]
        if _is_field(holder) and not names_threats(holder.opening[0]):
            return False
        before = holder.children[-2:-1]
        is_first = not before or before[0].kind != "numbered"
        return is_first or any(each.kind == "line" for each in before[0].children)


def _numbering_style(block: Block) -> str | None:
    """How a line that is wholly bold is numbered."""
    is_bold = block.kind in ("heading", "line") and block.level in (0, _BOLD_LEVEL, _BOLD_LEVEL + 1)
    found = _BOLD_NUMBER.match(block.lines[0]) if is_bold and block.lines else None
    return found.lastgroup if found and _is_bare_label(block) else None


def _answered_by(block: Block, parent: Block) -> Block | None:
    """The threat that a line such as `M2. Sign it` answers: that of its number, or else the last."""
    found = _REMEDY_ID.match(block.lines[0]) if block.kind in ("line", "bullet") else None
    if found is None:
        return None
    near = [parent, *parent.children[-_MOST_LOOKED_BACK:]]
    named = [(split_id(plain(each.lines[0]))[0], each) for each in near if each.lines]
    # After C1 or H1, M1 is a finding of medium severity.
    threats = [(name, each) for name, each in named if series_of(name) not in ("", "m", "c", "h")]
    alike = [each for name, each in threats if re.findall(r"\d+", name)[0] == found[1]]
    return alike[-1] if alike else threats[-1][1] if threats else None


def _is_field(block: Block) -> bool:
    return block.kind == "line" and column(block.opening[0]) is not None


def _is_bare_label(block: Block) -> bool:
    label, rest = block.opening
    return bool(label) and not rest and len(block.lines) == 1


def _wraps(last: Block, line: Block) -> bool:
    """Whether a line only goes on with the text above it."""
    if last.kind in ("heading", "table") or line.opening[0] or split_id(line.lines[0])[0]:
        return False
    if role(last.opening[0]) in _BRIEF and last.opening[1] and line.lines[0][0].isupper():
        return False
    return len(last.lines) > 1 or not _is_bare_label(last)
