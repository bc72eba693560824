"""The blocks of Markdown: tables, fenced code, and the other lines.

This reads lines and no more. A CommonMark parser would cost many times the rest of a grading, and it drops
what writers meant: a row's spare cells, or the nesting of a bullet two spaces below a number.
"""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

_RULE_ROW = re.compile(r"[|:+\- \t\u2013\u2014]+")
_FENCE = re.compile(r"(`{3,})\s*([^`\s]*+)[^`]*|(~{3,4}(?!~))\s*(\S*+).*")
_BLANK_LINE = re.compile(r"\n[ \t]*\n")
_LINE_END = re.compile(r"\n")
_MARGIN = " \t>"

Line = tuple[int, str]


class Block(NamedTuple):
    """`lines` are numbered. A table's are its header, its rule and its rows; code's are inside the fence."""

    kind: Literal["line", "table", "code", "unclosed code"]
    lines: list[Line]
    language: str = ""


def blocks(lines: list[str], first: int = 1) -> Iterator[Block]:
    """The blocks in lines that count from `first`. Blank lines give none."""
    at = 0
    while at < len(lines):
        line, start = lines[at].lstrip(_MARGIN).rstrip(), at
        at += 1
        if not line:
            continue
        if line[0] in "`~" and (opened := _FENCE.fullmatch(line)):
            while at < len(lines) and not _closes(lines[at].strip(_MARGIN), opened[1] or opened[3]):
                at += 1
            code = list(enumerate(lines[start + 1 : at], first + start + 1))
            language = (opened[2] or opened[4] or "").lower()
            yield Block("code" if at < len(lines) else "unclosed code", code, language)
            at += 1
        elif _is_row(line) and at < len(lines) and is_rule_row(lines[at]):
            while at < len(lines) and _is_row(lines[at].lstrip(_MARGIN)):
                at += 1
            rows = (each.lstrip(_MARGIN).rstrip() for each in lines[start:at])
            yield Block("table", list(enumerate(rows, first + start)))
        else:
            yield Block("line", [(first + start, lines[start])])


def is_rule_row(line: str) -> bool:
    return "|" in line and "-" in line and _RULE_ROW.fullmatch(line.strip(_MARGIN)) is not None


def _is_row(line: str) -> bool:
    return "|" in line and (line[0] != "#" or line[:3] == "# |")


def _closes(line: str, fence: str) -> bool:
    return line.startswith(fence) and not line.strip(fence[0])


def without_comments(text: str) -> str:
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
