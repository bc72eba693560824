"""Strict JSON parsing within limits, with refusals that say where and why."""

import gc
import re
from typing import Any

import jiter

from tmgrade.core.errors import LimitError, UnreadableDocumentError
from tmgrade.core.limits import Limits
from tmgrade.core.text.encoding import decode
from tmgrade.core.text.phrasing import snippet

_LOCATED = re.compile(r"(.*) at line (\d+) column (\d+)", re.DOTALL)
_CAUSES = {
    "trailing comma": "A comma has nothing after it",
    "trailing characters": "More text follows the JSON value",
    "key must be a string": "A key in double quotes should start",
    "control character": "A string holds a raw line break or control character",
    "unexpected end of hex escape": "A \\u escape is half of a surrogate pair",
    "lone leading surrogate": "A \\u escape is half of a surrogate pair",
}


def parse(data: bytes, limits: Limits) -> Any:
    """The JSON value in UTF-8 `data`. Repeated keys and NaN are refused."""
    _check_values(data, limits)
    try:
        value = jiter.from_json(data, allow_inf_nan=False, catch_duplicate_keys=True)
    except ValueError as error:
        raise _refusal(str(error), data, limits) from None
    _check_depth(value, limits)
    return value


def too_deep(limits: Limits) -> LimitError:
    return LimitError(f"The JSON is nested more than {limits.max_depth} deep.", limit=limits.max_depth)


def _check_values(data: bytes, limits: Limits) -> None:
    # Counted before parsing, since 16 MiB of `{},` takes 400 MiB as objects.
    if len(data) > limits.max_values and sum(map(data.count, b",[{")) > limits.max_values:
        raise LimitError(
            f"The JSON has more than {limits.max_values:,} values, counting its commas and brackets.",
            limit=limits.max_values,
        )


def _check_depth(value: Any, limits: Limits) -> None:
    level = [value]
    for _ in range(limits.max_depth):
        # Steps down one level in C. A walk in Python costs as much as the parse.
        level = gc.get_referents(*level)
        if not level:
            return
    if any(isinstance(item, dict | list) for item in level):
        raise too_deep(limits)


def _refusal(message: str, data: bytes, limits: Limits) -> UnreadableDocumentError:
    if message.startswith("recursion limit"):
        return too_deep(limits)
    decode(data)  # a wrong encoding is the cause, where there is one
    located = _LOCATED.fullmatch(message)
    if located is None:
        return UnreadableDocumentError(f"The input is not JSON: {snippet(message)}.")
    cause, line, offset = located[1], int(located[2]), max(int(located[3]) - 1, 0)
    text = data.split(b"\n", line)[line - 1]
    column = len(text[:offset].decode(errors="ignore")) + 1
    detail = f"{_in_words(cause, text[offset : offset + 9])} at line {line}, column {column}."
    return UnreadableDocumentError(detail, line=line, column=column)


def _in_words(cause: str, following: bytes) -> str:
    if cause.startswith("EOF"):
        return "The JSON is cut off: it ends unfinished"
    if cause.startswith("Detected duplicate key"):
        return f"The key {snippet(cause.removeprefix('Detected duplicate key '))} is repeated"
    if following.startswith((b"NaN", b"Infinity", b"-Infinity")):
        return "NaN and Infinity are not JSON; one stands"
    if following.startswith((b"//", b"/*")):
        return "Comments are not JSON; one starts"
    known = (words for start, words in _CAUSES.items() if cause.startswith(start))
    return next(known, f"The JSON is broken ({cause})")
