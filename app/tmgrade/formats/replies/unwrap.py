"""Choosing the one JSON document among a text's fences and prose."""

import re
from itertools import islice
from typing import Any

from tmgrade.core.errors import UnreadableDocumentError
from tmgrade.core.limits import Limits
from tmgrade.formats.replies.fragments import Fragment, Fragments

_OBJECT = re.compile(r'\{\s*["}]')
_OBJECT_OR_LIST = re.compile(r'\{\s*["}]|\[\s*\{\s*"|^\[\][ \t\r]*$', re.MULTILINE)
_OPENS_WITH_A_LIST = re.compile(r'\s*\[\s*\{\s*"')
_AT_LINE_START = re.compile(r'^(?:\[\s*+)?\{\s*+"', re.MULTILINE)
_FENCE = re.compile(r"(?:```|~~~)\w*\Z")
_MORE_JSON = re.compile(r"\s*[,\]}{]")
# How far back the start of a candidate's line is looked for.
_LINE = 200


def unwrap(text: str, limits: Limits, *, lists: bool = False) -> Any:
    """The single object in `text`, or with `lists` the single object or list. Nothing is repaired."""
    fragments = Fragments(text)
    candidates = []
    for each in fragments.scan(_OBJECT_OR_LIST if lists or _OPENS_WITH_A_LIST.match(text) else _OBJECT):
        candidates.append(each)
        if not each.whole and _starts_a_line(text, each.start):
            break  # what follows may be its own insides
    if not candidates:
        raise UnreadableDocumentError(_why_none(text))
    candidates = _set_apart(text, candidates) or candidates
    if len(candidates) > 1 and all(each.whole for each in candidates):
        line, column = fragments.position(candidates[1].start)
        raise UnreadableDocumentError(
            f"The input holds more than one JSON object; the second starts at line {line}, column {column}.",
            line=line,
            column=column,
        )
    return fragments.value(next((each for each in candidates if not each.whole), candidates[0]), limits)


def bulk_of(text: str, limits: Limits) -> Any:
    """The JSON value that is most of a text, or as a list the first two of JSON Lines. Else None."""
    fragments = Fragments(text)
    found = list(islice(fragments.scan(_AT_LINE_START), 2))
    if not found or not found[0].whole:
        return None
    first, last = found[0], found[-1]
    are_lines = last != first and not (text[: first.start] + text[first.end : last.start]).strip()
    try:
        if are_lines:
            return [fragments.value(each, limits) for each in found]
        return fragments.value(first, limits) if 2 * (first.end - first.start) > len(text) else None
    except UnreadableDocumentError:
        return None  # whoever reads the text says where the fault is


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


def _why_none(text: str) -> str:
    if re.search(r"\{\s*(?:['\u201c]|\w+\s*:)", text[:4096]):
        return "The input holds no JSON object: keys need straight double quotes."
    if text.strip() in ("{", "["):
        return "The JSON is cut off: it ends unfinished."
    return "The input holds no JSON object."
