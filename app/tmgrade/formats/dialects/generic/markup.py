"""Plain text from a line of Markdown or HTML. What only looks like markup, such as `<script>`, stays."""

import re
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_BREAK = re.compile(r"(?i)<(?:br ?/?|/?(?:li|p|ul|ol|div))>")
_STYLE = re.compile(r"(?i)</?(?:b|i|u|em|strong|code|span|font|sub|sup|small|mark|a)(?: [^<>]{0,300})?>")
_MARKED = re.compile(r"[*`\\<\[]|&#?\w+;|(?<![^\W_])_")
_BOLD = re.compile(r"\*\*(?=\S)([^*]+)\*\*")
# The parser's time is not linear in a long run of markers.
_LONGEST_PARSED = 5_000
_MOST_BRACKETS = 20


def plain(markdown: str) -> str:
    text = _BOLD.sub(r"\1", markdown) if "`" not in markdown else markdown
    if not _MARKED.search(text) or len(text) > _LONGEST_PARSED or text.count("[") > _MOST_BRACKETS:
        return without_tags(text).strip()
    pieces = [
        without_tags(token.content)
        if token.type == "html_inline"
        else token.content or "\n" * ("break" in token.type)
        for token in _parser().parseInline(text)[0].children or ()
    ]
    return _tidy("".join(pieces))


def without_tags(text: str) -> str:
    if "<" not in text:
        return text
    return _STYLE.sub("", _BREAK.sub("\n", text))


def _tidy(text: str) -> str:
    return "\n".join(filter(None, map(str.strip, text.split("\n"))))


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark")
