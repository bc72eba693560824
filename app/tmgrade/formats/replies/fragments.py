"""Measuring the pieces of JSON in a text, within a bound on the work."""

import json
from typing import NamedTuple

from tmgrade.core.errors import LimitError

# Only measures how far a fragment reaches; the strict parser reads it afterwards.
_MEASURE = json.JSONDecoder(parse_int=len, object_pairs_hook=len)
# A broken fragment can cost a pass over the whole text, so both counts are bounded.
_MOST_FRAGMENTS = 100_000
_MOST_CHARACTERS_SCANNED = 1 << 28


class Fragment(NamedTuple):
    start: int
    end: int  # for a broken one, where it breaks
    whole: bool


class Fragments:
    def __init__(self, text: str) -> None:
        self._text = text
        self._count = self._scanned = 0

    def at(self, start: int) -> Fragment:
        """The JSON value that starts at an index."""
        self._count += 1
        if self._count > _MOST_FRAGMENTS or self._scanned > _MOST_CHARACTERS_SCANNED:
            raise LimitError("The text around the document holds too many JSON fragments to search.")
        try:
            return Fragment(start, _MEASURE.raw_decode(self._text, start)[1], whole=True)
        except json.JSONDecodeError as error:
            end = len(self._text) if error.msg.startswith("Unterminated string") else error.pos
        except RecursionError:
            end = len(self._text)  # the strict parser names the depth
        self._scanned += end
        return Fragment(start, end, whole=False)
