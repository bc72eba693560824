"""The part of a document that a finding or a refusal points at, cut to fit beside it."""

import json
import re
from collections.abc import Sequence
from itertools import islice
from typing import Any, NamedTuple

from tmgrade.core.errors import UnreadableDocumentError
from tmgrade.core.limits import Limits
from tmgrade.core.text.encoding import UNICODE_OR_WINDOWS
from tmgrade.core.text.phrasing import snippet
from tmgrade.formats.dialects.pack import Document
from tmgrade.formats.replies.answer import answer_in
from tmgrade.reports.prediction import Finding

_MOST_FINDINGS = 100
_AROUND = 2
_MOST_INSIDE = 6
_END_BYTES = 300
_WIDEST = 240


class Line(NamedTuple):
    text: str
    pointed_at: bool = False


def with_excerpts(findings: Sequence[Finding], doc: Document) -> list[tuple[Finding, list[Line]]]:
    """The first findings, errors before warnings."""
    first = sorted(findings, key=lambda each: each.severity != "error")[:_MOST_FINDINGS]
    return [(each, excerpt(doc.raw, each.pointer)) for each in first]


def excerpt(root: Any, pointer: str) -> list[Line]:
    """An object or list with its first members, or any other value among its neighbours."""
    holder, value = None, root
    key: str | int = ""
    for token in pointer.split("/")[1:]:
        holder = value
        key = token.replace("~1", "/").replace("~0", "~")
        try:
            key = int(key) if isinstance(holder, list) else key
            value = holder[key]
        except (LookupError, TypeError, ValueError):
            return []
    if holder is None:
        return []
    if value and isinstance(value, dict | list):
        return _members(value, 0, _MOST_INSIDE, None)
    place = key if isinstance(key, int) else list(holder).index(key)
    return _members(holder, max(place - _AROUND, 0), place + _AROUND + 1, key)


def fault_in(data: bytes, refusal: UnreadableDocumentError, limits: Limits) -> list[Line]:
    """The line that a refusal names, among its neighbours. Where it names none, the start and the end."""
    number, column = refusal.extra.get("line") or 0, refusal.extra.get("column") or 1
    lines = re.split(r"\r\n?|\n", _as_read(data, limits), maxsplit=number + _AROUND) if number else []
    if not 0 < number <= len(lines):
        return [Line(ends)] if (ends := _ends_of(data)).strip() else []
    first = max(number - _AROUND, 1)
    return [
        Line(f"{n:>3} {_around(text, column if n == number else 1)}", n == number)
        for n, text in enumerate(lines[first - 1 : number + _AROUND], first)
    ]


def _as_read(data: bytes, limits: Limits) -> str:
    """The text in which a refusal counts lines: inside a provider's envelope, the model's own."""
    try:
        return answer_in(data, limits, UNICODE_OR_WINDOWS).text or ""
    except UnreadableDocumentError:
        return "" if b"\0" in data else data.decode(errors="replace")


def _around(line: str, column: int) -> str:
    start = max(column - _WIDEST // 2, 0)
    return "…" * bool(start) + snippet(line[start:], _WIDEST)


def _ends_of(data: bytes) -> str:
    if len(data) > 2 * _END_BYTES:
        data = b"%s\n\n[%d bytes left out]\n\n%s" % (
            data[:_END_BYTES],
            len(data) - 2 * _END_BYTES,
            data[-_END_BYTES:],
        )
    return data.decode(errors="replace").replace("\0", "")


def _members(holder: Any, start: int, stop: int, wanted: object) -> list[Line]:
    is_object = isinstance(holder, dict)
    lines = [Line("  …")] if start else []
    for key, value in islice(holder.items() if is_object else enumerate(holder), start, stop):
        name = f"{_short(key)}: " if is_object else ""
        lines.append(Line(f"  {name}{_short(value, 600 if key == wanted else 70)}", key == wanted))
    lines += [Line("  …")] if stop < len(holder) else []
    return [Line("{" if is_object else "["), *lines, Line("}" if is_object else "]")]


def _short(value: Any, most: int = 70) -> str:
    if isinstance(value, dict) and value:
        return "{…}"
    if isinstance(value, list):
        shown = ["[…]" if isinstance(item, list) else _short(item, 30) for item in value[:3]]
        return f"[{', '.join(shown)}{', …' * (len(value) > 3)}]"
    return (
        json.dumps(snippet(value, most), ensure_ascii=False)
        if isinstance(value, str)
        else snippet(json.dumps(value), most)
    )
