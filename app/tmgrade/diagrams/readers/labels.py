"""The text that Mermaid shows for a label as it was written."""

import html
import html.entities
import re

from tmgrade.text.escaping import one_line

_BREAK = re.compile(r"</?(?:br|hr|p|div|li|h[1-6])\b[^<>]*>|\\n|\n", re.IGNORECASE)
# Only tags that people use, so that `List<Order>` keeps its type.
_TAG = re.compile(
    r"</?(?:a|b|big|center|code|em|font|i|img|ol|s|small|span|strong|sub|sup|u|ul)(?:[\s/][^<>]*)?>",
    re.IGNORECASE,
)
_ICON = re.compile(r"\bfa[bklrs]?:fa-[\w-]+")
_EMPHASIS = re.compile(r"(?<![^\W_])(\*{1,3}|_{1,3})(?=[^\s*_])([^*\n]*?[^\s*_])\1(?![^\W_])")
_ENTITY = re.compile(r"&?#(\d{1,7}|x[0-9a-fA-F]{1,6});|[&#]([A-Za-z][A-Za-z0-9]*);")
_REPLICA = re.compile(r"\(replica of (.+)\)")


def label_text(label: str) -> str:
    return " ".join(_lines(label))


def node_captions(label: str) -> tuple[str, str]:
    """A node's name and, from a last line `(replica of Name)`, the name of what it is a replica of."""
    lines = _lines(label)
    if len(lines) > 1 and (replica := _REPLICA.fullmatch(lines[-1])):
        return " ".join(lines[:-1]), replica[1]
    return " ".join(lines), ""


def _lines(label: str) -> list[str]:
    text = label.strip()
    if text.startswith('"') and text.count('"') == 2:
        text = text.replace('"', "")
    if text.startswith("`") and text.endswith("`"):
        text = _EMPHASIS.sub(r"\2", text[1:-1])
    # Entities come last: what they spell is text, whatever it looks like.
    lines = (_ENTITY.sub(_character, _ICON.sub("", _TAG.sub("", line))) for line in _BREAK.split(text))
    return list(filter(None, map(one_line, lines)))


def _character(entity: re.Match[str]) -> str:
    if entity[1]:
        return html.unescape(f"&#{entity[1]};")
    return html.entities.html5.get(f"{entity[2]};", entity[0])
