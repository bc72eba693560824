"""Wording ids, names and counts for messages."""

from collections.abc import Collection, Iterable

_SNIPPET = 80


def nearest(text: str, among: Collection[str], limit: int = 1) -> list[str]:
    """The closest spellings of `text`, best first. For hints only: a near miss never earns credit."""
    from rapidfuzz import fuzz, process

    found = process.extract(text[:_SNIPPET], among, scorer=fuzz.ratio, limit=limit, score_cutoff=60)
    return [choice for choice, _, _ in found]


def did_you_mean(text: str, among: Collection[str]) -> str:
    """A sentence to append to a message, or nothing when no spelling is close."""
    return "".join(f" Did you mean {quote(choice)}?" for choice in nearest(text, among))


def snippet(text: str, most: int = _SNIPPET) -> str:
    """Users' text, short enough to repeat in a message."""
    return text if len(text) <= most else text[: most - 1] + "…"


def quote(text: str) -> str:
    """A snippet in quotes, with control characters escaped."""
    return repr(snippet(text))


def listing(items: Iterable[str], most: int = 8) -> str:
    """Items as a phrase, such as `a, b, c and 4 more`."""
    every = list(items)
    shown = ", ".join(map(snippet, every[:most]))
    return shown if len(every) <= most else f"{shown} and {len(every) - most} more"


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"
