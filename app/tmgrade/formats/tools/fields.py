"""Taking text from the fields of a tool's file."""

from collections.abc import Iterable
from itertools import islice

from tmgrade.core.jsonio.view import JsonObject
from tmgrade.core.text.phrasing import snippet

# A file can give one text to thousands of threats by reference, so what a threat borrows is bounded.
LONGEST_BORROWED = 4000
_MOST_BORROWED = 50


def values(row: JsonObject, *keys: str) -> list[str]:
    """The texts under these keys, each of which may hold one text or a list of them."""
    return [text.strip() for key in keys for text in (row.text(key), *row.texts(key)) if text.strip()]


def first(row: JsonObject, *keys: str) -> str:
    return next(iter(values(row, *keys)), "")


def lines(texts: Iterable[str]) -> str:
    """Each text once, on a line of its own."""
    return "\n".join(dict.fromkeys(filter(None, texts)))


def borrowed(texts: Iterable[str]) -> str:
    """`lines` for texts that stand elsewhere in the file."""
    kept = (snippet(text, LONGEST_BORROWED) for text in islice(texts, _MOST_BORROWED))
    return snippet(lines(kept), LONGEST_BORROWED)
