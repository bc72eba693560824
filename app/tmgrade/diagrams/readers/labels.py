"""The text that Mermaid shows for a label as it was written."""

import html
import html.entities
import re
from typing import NamedTuple

from tmgrade.diagrams.readers.kinds import is_head_word
from tmgrade.text.escaping import one_line
from tmgrade.text.keys import normalise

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
_MOST_TITLE_LINES = 2
_ASIDE = re.compile(r"[(\[«]")
# Where a subtitle starts, by its type: small or slanted text, or the line after a bold one.
_SET_APART = re.compile(
    r"<(?:small|sub)>|(?:<br\s?/?>|\n)[ \t]{0,40}(?:<(?:i|em|font|span)\b|[*_]\w)"
    r"|(?:(?<=</b>)|(?<=</strong>)|(?<=\*\*))(?:<br|\n|\\n)",
    re.IGNORECASE,
)
_DETAIL = re.compile(r"[\d,:/·+]")
# Emoji anywhere, and the older symbols, which names also use as text, at the start.
_PICTOGRAPHS = re.compile("^[\u2600-\u27bf]+|[\ufe0f\U0001f300-\U0001faff]+")


def label_text(label: str) -> str:
    return " ".join(_lines(label))


class Caption(NamedTuple):
    """What a node shows. `original` is from a last line `(replica of Name)`."""

    title: str
    subtitle: str = ""
    original: str = ""

    @property
    def whole(self) -> str:
        return f"{self.title} {self.subtitle}".strip()


def caption_of(label: str) -> Caption:
    lines, original = _lines(label), ""
    if len(lines) > 1 and (replica := _REPLICA.fullmatch(lines[-1])):
        lines, original = lines[:-1], replica[1]
    for n in range(1, min(len(lines), _MOST_TITLE_LINES + 1)):
        if _ASIDE.match(lines[n]):
            return Caption(" ".join(lines[:n]), " ".join(lines[n:]), original)
    whole = " ".join(lines)
    if found := _SET_APART.search(label):
        # The label's own quotes come off first, since the cut would part them.
        title = label_text(label[: found.start()].strip().lstrip('"`').replace("**", ""))
    else:
        title = lines[0] if len(lines) > 1 and _stands_alone(lines[0], " ".join(lines[1:])) else whole
    if not (normalise(title) and whole.startswith(title)):
        title = whole
    return Caption(title, whole[len(title) :].strip(), original)


def without_pictographs(name: str) -> str:
    return one_line(_PICTOGRAPHS.sub(" ", name))


def _stands_alone(first: str, rest: str) -> bool:
    """Whether a first line is a name by itself, and not the start of one that was wrapped to fit."""
    words = normalise(first).split("-")
    ends_the_name = "-" not in normalise(rest) and is_head_word(rest)
    if (
        ends_the_name
        or words[-1] in ("and", "of", "for", "the", "to")
        or first.endswith(("&", "/", "-", ","))
    ):
        return False
    return len(words) > 1 or bool(_DETAIL.search(rest))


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
