"""Finding the one JSON document among fences and prose."""

import re
from typing import Any

from tmgrade.core.errors import UnreadableDocumentError
from tmgrade.core.jsonio.parsing import parse
from tmgrade.core.limits import Limits
from tmgrade.formats.replies.fragments import Fragment, Fragments

_OBJECT = re.compile(r'\{\s*["}]|\A\s*\[(?=\s*\{\s*")')
_OBJECT_OR_LIST = re.compile(r'\{\s*["}]|\[(?=\s*\{\s*")|^\[(?=\][ \t\r]*$)', re.MULTILINE)
_FENCE = re.compile(r"(?:```|~~~)\w*\Z")
_MORE_JSON = re.compile(r"\s*[,\]}{]")
_AT_LINE_START = re.compile(r'^(?=(?:\[\s*+)?\{\s*+")', re.MULTILINE)
_NEXT_LINE = re.compile(r"[ \t\r]*+\n\s*+(?=\{)")
# How far back the start of a candidate's line is looked for.
_LINE = 200


def unwrap(text: str, limits: Limits, *, lists: bool = False) -> Any:
    """The single object in `text`, or with `lists` the single object or list. Nothing is repaired."""
    candidates = _candidates(text, _OBJECT_OR_LIST if lists else _OBJECT)
    if not candidates:
        raise UnreadableDocumentError(_why_none(text))
    candidates = _set_apart(text, candidates) or candidates
    if broken := next((each for each in candidates if not each.whole), None):
        return _parse_in_place(text, broken.start, len(text), limits)
    if len(candidates) > 1:
        line, column = _position(text, candidates[1].start)
        raise UnreadableDocumentError(
            f"The input holds more than one JSON object; the second starts at line {line}, column {column}.",
            line=line,
            column=column,
        )
    return _parse_in_place(text, candidates[0].start, candidates[0].end, limits)


def bulk_of(text: str, limits: Limits) -> Any:
    """The JSON value that is most of a text, or as a list the first two of JSON Lines. Else None."""
    start = _AT_LINE_START.search(text)
    if start is None:
        return None
    fragments = Fragments(text)
    first = fragments.at(start.end())
    follows = first.whole and not text[: first.start].strip() and _NEXT_LINE.match(text, first.end)
    parts = [first, fragments.at(follows.end())] if follows else [first]
    if not all(each.whole for each in parts) or not (follows or 2 * (first.end - first.start) > len(text)):
        return None
    try:
        values = [parse(text[each.start : each.end].encode(), limits) for each in parts]
    except UnreadableDocumentError:
        return None  # whoever reads the text says where the fault is
    return values if follows else values[0]


def _candidates(text: str, starts: re.Pattern[str]) -> list[Fragment]:
    fragments = Fragments(text)
    found: list[Fragment] = []
    while start := starts.search(text, found[-1].end if found else 0):
        found.append(fragments.at(start.end() - 1 if start[0].endswith("[") else start.start()))
        if not found[-1].whole and _starts_a_line(text, found[-1].start):
            break  # what follows may be its own insides
    return found


def _set_apart(text: str, candidates: list[Fragment]) -> list[Fragment]:
    """The candidates that start a line, if the others are only smaller braces in sentences."""
    apart = [each for each in candidates if _starts_a_line(text, each.start)]
    longest = max(candidates, key=lambda each: each.end - each.start)
    goes_on = longest.whole and _MORE_JSON.match(text, longest.end)
    cut_off = not candidates[-1].whole and candidates[-1].end == len(text)
    return apart if longest in apart and not (goes_on or cut_off) else []


def _starts_a_line(text: str, index: int) -> bool:
    before = text[max(index - _LINE, 0) : index].rpartition("\n")[2].strip()
    return not before or _FENCE.search(before) is not None


def _parse_in_place(text: str, start: int, end: int, limits: Limits) -> Any:
    """Parse a part of `text`, padded so that an error has its line and column in the whole."""
    line, column = _position(text, start)
    return parse(("\n" * (line - 1) + " " * (column - 1) + text[start:end]).encode(), limits)


def _position(text: str, index: int) -> tuple[int, int]:
    return text.count("\n", 0, index) + 1, index - text.rfind("\n", 0, index)


def _why_none(text: str) -> str:
    if re.search(r"\{\s*(?:['\u201c]|\w+\s*:)", text[:4096]):
        return "The input holds no JSON object: keys need straight double quotes."
    if text.strip() in ("{", "["):
        return "The JSON is cut off: it ends unfinished."
    return "The input holds no JSON object."
