"""The JSON values in a text: JSON Lines, fenced blocks, or one among prose."""

import re
from contextlib import suppress
from typing import NamedTuple

from tmgrade.core.errors import LimitError, UnreadableDocumentError
from tmgrade.core.jsonio.parsing import parse
from tmgrade.core.limits import Limits
from tmgrade.formats.dialects.generic.columns import SAYING, role
from tmgrade.formats.dialects.generic.lists import Located
from tmgrade.formats.dialects.generic.places import names_a_model, names_threats
from tmgrade.formats.replies.fragments import Fragments

_START = re.compile(
    r"""\{(?=\s*(?:["'\u201c]|\w+\s*:|//|\Z))|\[(?=\s*(?:\{|//|\Z))|^\[(?=\s*"|\]\s*$)""", re.MULTILINE
)
_KEY = re.compile(r"""(\w[\w ]{0,40})["'\u201d]?\s*:""")
# What follows a value that was closed too early, or starts one that was never opened.
_STRAY = re.compile(r'[\s,\]}]*+("[^"\n]{1,60}"\s*:)')
_LOOKED_AT = 2_000


class Embedded(NamedTuple):
    """`fault` is why a value that should have held threats is broken. `share` of the text is JSON."""

    values: list[Located]
    fault: UnreadableDocumentError | None
    share: float


def embedded_json(text: str, limits: Limits) -> Embedded:
    if sum(map(text.count, ",[{")) > limits.max_values:
        raise LimitError(f"The text has more than {limits.max_values:,} values.", limit=limits.max_values)
    fragments = Fragments(text)
    values: list[Located] = []
    at = counted = size = 0
    line, first, last = 1, len(text) - len(text.lstrip()), len(text.rstrip())
    while found := _START.search(text, at):
        start, end, is_whole = fragments.at(found.start())
        if values and (stray := _STRAY.match(text, at, start)):
            return Embedded([], _stray_fault(text, stray.start(1)), 1)
        line, counted, at = line + text.count("\n", counted, start), start, max(end, start + 1)
        with suppress(UnreadableDocumentError):
            if is_whole:
                values.append((f"line {line}", parse(text[start:end].encode(), limits)))
                size += end - start
                continue
        if start == first or (values and end >= last) or _speaks_of_threats(text, start, end):
            reach = end if is_whole else _end_of_block(text, end)
            return Embedded([], _fault(text, start, reach, limits), (size + reach - start) / len(text))
    if values and (stray := _STRAY.match(text, at)):
        return Embedded([], _stray_fault(text, stray.start(1)), 1)
    return Embedded([("", values[0][1])] if len(values) == 1 else values, None, size / len(text))


def _stray_fault(text: str, at: int) -> UnreadableDocumentError:
    line = text.count("\n", 0, at) + 1
    return UnreadableDocumentError(f"A key at line {line} stands outside any JSON object.", line=line)


def _speaks_of_threats(text: str, start: int, end: int) -> bool:
    reach = text.find("\n\n", end, start + _LOOKED_AT)
    keys = _KEY.findall(text, start, reach if reach > 0 else start + _LOOKED_AT)
    return any(role(key) in SAYING or names_threats(key) or names_a_model(key) for key in keys)


def _end_of_block(text: str, at: int) -> int:
    fence = text.find("\n```", max(at - 1, 0))
    return len(text) if fence < 0 else fence


def _fault(text: str, start: int, end: int, limits: Limits) -> UnreadableDocumentError | None:
    """The strict parser's refusal, with its line and column in the whole text."""
    padding = "\n" * text.count("\n", 0, start) + " " * (start - text.rfind("\n", 0, start) - 1)
    try:
        parse((padding + text[start:end]).encode(), limits)
    except UnreadableDocumentError as error:
        return error
    return None
