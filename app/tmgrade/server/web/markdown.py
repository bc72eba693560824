"""A model's Markdown as HTML that runs nothing and loads nothing."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup

_MOST_CHARACTERS = 100_000
_MOST_CELLS = 50_000
_BELOW_PAGE_HEADINGS = 2


class Rendered(NamedTuple):
    html: Markup
    left_out: int


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:  # noqa: N802
        return url.lower().startswith(("https://", "http://"))


# One long address, defined once and referred to often, would multiply the page's size.
_PARSER = _Parser("js-default", {"html": False, "maxNesting": 20}).disable(["image", "reference"])


def render_markdown(text: str) -> Rendered | None:
    if not text.strip():
        return None
    shown = text[:_MOST_CHARACTERS]
    if _most_cells(shown) > _MOST_CELLS:
        return Rendered(Markup("<pre>{}</pre>").format(shown), len(text) - len(shown))
    tokens = _PARSER.parse(shown)
    _fit_to_page(tokens)
    return Rendered(Markup(_PARSER.renderer.render(tokens, _PARSER.options, {})), len(text) - len(shown))


def _most_cells(text: str) -> int:
    """Short rows are filled out to the header's width, so a little text can ask for millions of cells."""
    cells = width = 0
    for line in re.split(r"\r\n?|\n", text):
        width = max(width, line.count("|")) if line.strip(" \t") else 0
        cells += width
    return cells


def _fit_to_page(tokens: Iterable[Token]) -> None:
    for token in tokens:
        token.attrs.pop("style", None)  # a column's alignment, which the page's policy would refuse
        if token.type in ("heading_open", "heading_close"):
            token.tag = f"h{min(int(token.tag[1]) + _BELOW_PAGE_HEADINGS, 6)}"
        elif token.type == "link_open":
            token.attrs["rel"] = "nofollow noopener noreferrer"
        _fit_to_page(token.children or ())
