"""Finding the one JSON object in a model's reply, among fences, prose and reasoning."""

import json
import re
from typing import Any, NamedTuple

from tmgrade.errors import LimitError, UnreadableDocumentError
from tmgrade.jsonio.parsing import parse, too_deep
from tmgrade.limits import Limits

_END_OF_REASONING = "</think>"
_LANDMARK = re.compile(rf'\{{\s*["}}]|{_END_OF_REASONING}')
# Only measures how far a candidate reaches; the strict parser reads it afterwards.
_MEASURE = json.JSONDecoder(parse_int=len, object_pairs_hook=len)
# A broken candidate can cost a pass over the whole text, so both counts are bounded.
_MOST_LANDMARKS = 100_000
_MOST_CHARACTERS_SCANNED = 1 << 28


class _Candidate(NamedTuple):
    start: int
    end: int  # for a broken one, where it breaks
    whole: bool


def unwrap(text: str, limits: Limits) -> Any:
    """The single object in `text`. Nothing is repaired."""
    candidates = _after_reasoning(text, limits)
    if broken := next((each for each in candidates if not each.whole), None):
        return _parse_in_place(text, broken.start, len(text), limits)
    if not candidates:
        raise UnreadableDocumentError(_why_none(text))
    if len(candidates) > 1:
        line, column = _position(text, candidates[1].start)
        raise UnreadableDocumentError(
            f"The input holds more than one JSON object; the second starts at line {line}, column {column}.",
            line=line,
            column=column,
        )
    return _parse_in_place(text, candidates[0].start, candidates[0].end, limits)


def opens_with_its_document(text: str) -> bool:
    """Whether the text starts with a candidate that no reasoning sets aside, so its faults are final."""
    return _LANDMARK.match(text) is not None and _END_OF_REASONING not in text


def _after_reasoning(text: str, limits: Limits) -> list[_Candidate]:
    """The candidates that follow the last `</think>` outside a whole candidate."""
    last_tag = text.rfind(_END_OF_REASONING)
    found: list[_Candidate] = []
    furthest = _Candidate(0, 0, whole=False)
    at = scanned = 0
    for _ in range(_MOST_LANDMARKS):
        landmark = _LANDMARK.search(text, at)
        decided = at > last_tag and (len(found) > 1 or any(not each.whole for each in found))
        if landmark is None or decided:
            # A tag quoted in a cut-off document must not make its inner objects candidates.
            return [furthest] if found and found[0].end <= furthest.end else found
        if landmark[0] == _END_OF_REASONING:
            found, at = [], landmark.end()
            continue
        candidate = _measure(text, landmark.start(), limits)
        found.append(candidate)
        at = candidate.end if candidate.whole else candidate.start + 1
        if not candidate.whole:
            furthest = max(furthest, candidate, key=lambda each: each.end)
            scanned += candidate.end
            if scanned > _MOST_CHARACTERS_SCANNED:
                break
    raise LimitError("The text around the document holds too many JSON fragments to search.")


def _measure(text: str, start: int, limits: Limits) -> _Candidate:
    try:
        return _Candidate(start, _MEASURE.raw_decode(text, start)[1], whole=True)
    except json.JSONDecodeError as error:
        unterminated = error.msg.startswith("Unterminated string")
        return _Candidate(start, len(text) if unterminated else error.pos, whole=False)
    except RecursionError:
        raise too_deep(limits) from None


def _parse_in_place(text: str, start: int, end: int, limits: Limits) -> Any:
    """Parse a part of `text`, padded so that an error has its line and column in the whole."""
    line, column = _position(text, start)
    return parse(("\n" * (line - 1) + " " * (column - 1) + text[start:end]).encode(), limits)


def _position(text: str, index: int) -> tuple[int, int]:
    return text.count("\n", 0, index) + 1, index - text.rfind("\n", 0, index)


def _why_none(text: str) -> str:
    if _END_OF_REASONING in text:
        return f"No JSON object follows the reasoning that ends with {_END_OF_REASONING}."
    if re.search(r"\{\s*(?:['\u201c]|\w+\s*:)", text[:4096]):
        return "The input holds no JSON object: keys need straight double quotes."
    return "The input holds no JSON object."
