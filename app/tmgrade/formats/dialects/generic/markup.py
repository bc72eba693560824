"""The plain text and the label of a line. What only looks like markup, such as `<script>`, stays."""

import re
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING

from tmgrade.formats.dialects.generic.columns import Vocabulary
from tmgrade.formats.dialects.generic.headings import category_of

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_BREAK = re.compile(r"(?i)<(?:br ?/?|/?(?:li|p|ul|ol|div))>")
_STYLE = re.compile(r"(?i)</?(?:b|i|u|em|strong|code|span|font|sub|sup|small|mark|a)(?: [^<>]{0,300})?>")
_MARKED = re.compile(r"[*`\\<\[]|&#?\w+;|(?<![^\W_])_")
_BOLD = re.compile(r"\*\*(?=\S)([^*]+)\*\*")
# The parser's time is not linear in a long run of markers.
_LONGEST_PARSED = 5_000
_MOST_BRACKETS = 20
_WORDS_IN_A_NAME = 8
_BOLD_START = re.compile(
    r"[^\w*`]{0,4}(\*\*|__|\*(?=\w))(.{1,200}?)\1(\s*[:\u2013\u2014]|\s+-\s)?\s*(.*)", re.DOTALL
)
_BEFORE_COLON = re.compile(r"[:\u2022 ]{0,2}([^:\uff1a\n]{1,200})(?::(?:\s+|$)|\uff1a)(.*)", re.DOTALL)
_BEFORE_DASH = re.compile(r"([^()]{4,40}?) [-=\u2013\u2014] (.*)", re.DOTALL)
_ID = (
    r"(?:(?i:threat|risk|finding|scenario|attack)(?i: id| vector| scenario)?[- ]?#?(?:[A-Z]-?)?\d{1,5}"
    r"(?:\.\d{1,3})?(?:-[A-Z]\b)?"
    r"|[A-Z][A-Za-z]{2,11}\.\d{1,3}\b(?!\.\d)|[A-Z]{1,8}(?:[-_.][A-Z]{1,16}){0,2}[-_.]?\d{1,5}(?:[-.]\d{1,4}){0,2}[a-z]?)"
)
_LEADING_ID = re.compile(
    rf"\[({_ID})\]:?\s*|({_ID})(?:\s*[:\u2013\u2014|\u00b7\u2022]\s*|[.)]\s+|\s+--?\s+|\s+(?=[A-Z(\[\u201c])|$)"
)
# Shaped as ids are, and as likely to start a sentence.
_NO_ID = re.compile(
    r"(?:S3|EC2|K8s|(?:CVE|CWE|SHA|MD|TLS|HTTP|ISO|RFC|IPV|AES|GPT|SOC)[-\d.]+|[A-Z]+\d+\u2013[A-Z]+\d+)\b"
)
ANY_ID = re.compile(rf"\b{_ID}\b")


def split_id(text: str) -> tuple[str, str]:
    """`T3: Forged token` as its id and the rest."""
    found = None if _NO_ID.match(text) else _LEADING_ID.match(text)
    return (found[1] or found[2], text[found.end() :]) if found else ("", text)


def is_name(text: str) -> bool:
    """Whether a text is short enough to be a heading, and does not end as a sentence does."""
    is_short = 0 < len(text.split(maxsplit=_WORDS_IN_A_NAME)) <= _WORDS_IN_A_NAME
    return is_short and text[-1] not in ".,;!" and ": " not in text


def labelled(line: str, names: Vocabulary, clean: Callable[[str], str]) -> tuple[str, str]:
    """A line's label and the rest. A label is bold, or is a known name or a category before a colon."""
    bold = _BOLD_START.fullmatch(line)
    if bold and (bold[3] or not bold[4] or bold[2].endswith((":", ".", "]")) or bold[4][0] in "(["):
        label, rest = clean(bold[2]).strip(" :"), clean(bold[4])
        inner = _BEFORE_COLON.fullmatch(label)
        is_two = inner and names.label(inner[1])
        return (inner[1], f"{inner[2]}\n{rest}".strip()) if inner and is_two else (label, rest)
    text = clean(line)
    found = _BEFORE_COLON.fullmatch(text)
    if found and (not found[2] or names.label(found[1]) or category_of(found[1])):
        return found[1].strip(), found[2]
    found = _BEFORE_DASH.fullmatch(text)
    return (found[1], found[2]) if found and category_of(found[1]) else ("", text)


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
    return "\n".join(filter(None, map(str.strip, "".join(pieces).split("\n"))))


def without_tags(text: str) -> str:
    """And with plain spaces, which pasted text often lacks."""
    text = text.replace("\xa0", " ")
    return _STYLE.sub("", _BREAK.sub("\n", text)) if "<" in text else text


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark")
