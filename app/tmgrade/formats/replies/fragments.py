"""Finding the JSON values that stand among prose, fences or log lines, within a bound on the work."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from tmgrade.core.errors import LimitError, UnreadableDocumentError
from tmgrade.core.jsonio.parsing import parse
from tmgrade.core.limits import Limits

# An object or a list, or an attempt at one: with single quotes, bare keys or a comment.
JSON_START = re.compile(
    r"""\{(?=\s*(?:["'\u201c]|\w+\s*:|//|\Z))|\[(?=\s*(?:\{|//|\Z))|^\[(?=\s*"|\]\s*$)""", re.MULTILINE
)
# Only measures how far a fragment reaches; the strict parser reads it afterwards.
_MEASURE = json.JSONDecoder(parse_int=len, object_pairs_hook=len)
# A broken fragment can cost a pass over the whole text, so both counts are bounded.
_MOST_FRAGMENTS = 100_000
_MOST_CHARACTERS_SCANNED = 1 << 28


class Fragment(NamedTuple):
    """Where one JSON value is in a text."""

    start: int
    end: int  # for a broken one, where it breaks
    whole: bool


class Fragments:
    """The JSON values in one text."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._count = self._scanned = 0

    def scan(self, starts: re.Pattern[str] = JSON_START) -> Iterator[Fragment]:
        """Each outermost value, in order. After a broken one, the search goes on from where it breaks."""
        at = 0
        while found := starts.search(self._text, at):
            fragment = self.at(found.start())
            yield fragment
            at = max(fragment.end, fragment.start + 1)

    def at(self, start: int) -> Fragment:
        """The value that starts at an index."""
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

    def value(self, fragment: Fragment, limits: Limits) -> Any:
        """The fragment, parsed strictly. A refusal gives the fault's line and column in the whole text."""
        source = self._text[fragment.start : fragment.end if fragment.whole else self._block_end(fragment)]
        try:
            return parse(source.encode(), limits)
        except UnreadableDocumentError:
            line, column = self.position(fragment.start)
            self._scanned += fragment.start
        return parse(("\n" * (line - 1) + " " * (column - 1) + source).encode(), limits)

    def position(self, index: int) -> tuple[int, int]:
        """The line and column of an index, both counted from 1."""
        return self._text.count("\n", 0, index) + 1, index - self._text.rfind("\n", 0, index)

    def _block_end(self, broken: Fragment) -> int:
        fence = self._text.find("\n```", max(broken.end - 1, broken.start))
        return len(self._text) if fence < 0 else fence
