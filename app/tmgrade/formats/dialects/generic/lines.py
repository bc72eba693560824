"""The lines of Markdown that are its text, without code, comments or front matter."""

import re
from itertools import pairwise

from tmgrade.core.errors import LimitError, UnreadableDocumentError
from tmgrade.core.limits import Limits
from tmgrade.formats.dialects.generic.grids import is_rule_row, opens_box

_QUOTE = re.compile(r"^(?: {0,3}> ?)+")
_FENCE = re.compile(r"(`{3,}|~{3,4}(?!~))\s*([^`\s]*)[^`]*")
_PROSE_FENCES = ("markdown", "md", "gfm")
_HTML_BLOCK = re.compile(r"(?i)(?=<(?:h[1-6]|table)\b)|(?<=</table>)|(?<=</h[1-6]>)")
_LINES_FOR_AN_ITEM = 20


def with_html_apart(lines: list[str]) -> tuple[list[int], list[str]]:
    """Each HTML heading and table on a line of its own, and the number of the line that each came from."""
    pieces = [
        (number, piece)
        for number, line in enumerate(lines, 1)
        for piece in (filter(str.strip, _HTML_BLOCK.split(line)) if line.lstrip()[:1] == "<" else [line])
    ]
    return [number for number, _ in pieces], [piece for _, piece in pieces]


def prose_lines(text: str, limits: Limits) -> list[str]:
    """The lines, with code, comments and front matter blank. Fenced Markdown is not code."""
    most = _LINES_FOR_AN_ITEM * limits.max_items
    breaks = text.count("\n") + (_HTML_BLOCK.subn("", text, most + 1)[1] if "<" in text else 0)
    if breaks > most or text.count("|") > limits.max_values:
        raise LimitError(f"The text has more than {most:,} lines or {limits.max_values:,} cells.", limit=most)
    lines = [_QUOTE.sub("", line).expandtabs(4) for line in text.split("\n")]
    fences: list[tuple[int, str, str]] = []
    in_comment = False
    for at, line in enumerate(lines):
        in_code = bool(fences) and fences[-1][2] not in _PROSE_FENCES
        if in_comment or (not in_code and line.lstrip().startswith("<!--")):
            in_comment, lines[at] = "-->" not in line, line.partition("-->")[2]
        elif fence := _FENCE.fullmatch(line.strip()):
            if fences and not fence[2] and fence[1].startswith(fences[-1][1]):
                start, _, language = fences.pop()
                if language not in _PROSE_FENCES and not _is_prose(lines[start:at], language):
                    lines[start:at] = [""] * (at - start)
            elif not in_code:
                fences.append((at, fence[1], fence[2].lower()))
            lines[at] = ""
    if fences and any(line.strip() for line in lines[fences[0][0] :]):
        opened = fences[0][0] + 1
        raise UnreadableDocumentError(
            f"The text is cut off: the fence at line {opened} never closes.", line=opened
        )
    if lines[0].strip() == "---" and "---" in lines[1:100] and re.match(r"\w+:", lines[1]):
        end = lines.index("---", 1)
        lines[:end] = [""] * end
    return lines


def _is_prose(lines: list[str], language: str) -> bool:
    if language not in ("", "text", "txt", "plaintext", "html"):
        return False
    return any(
        is_rule_row(line.strip())
        or line.startswith(("## ", "### ", "<table"))
        or (opens_box(above.strip(), line.strip()) and "threat" in line.casefold())
        for above, line in pairwise(lines)
    )
