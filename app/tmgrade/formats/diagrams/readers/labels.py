"""The text that Mermaid shows for a label as it was written."""

import html
import html.entities
import re
from typing import NamedTuple

from tmgrade.core.text.escaping import one_line
from tmgrade.core.text.keys import normalise
from tmgrade.formats.diagrams.readers.kinds import is_head_word, is_product, kind_by_name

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
_ASIDE = re.compile(r"[(\[«]|<<")
# A line above a name that is not the name: a stereotype, or a number as data flow diagrams give.
_OVERLINE = re.compile(r"«[^«»]+»|<<[^<>]+>>|\[[^\[\]]+\]|(?:DS|[PDE])?\d{1,2}(?:\.\d{1,2})*[.:]?")
_BOLD = re.compile(r"\*\*(?=\w)([^*\n]++)\*\*")
# Nouns that finish a name, as in `Fraud Detection` or `Message Broker`.
_FINISHES = re.compile(
    r"[^\W\d]{2,}(?:ion|ment|ing|[eo]r|ics|ry)s?|unit|system|platform|layer|bus|replica|model", re.IGNORECASE
)
_MAKERS = ("amazon", "aws", "azure", "google", "microsoft", "apache", "cloud")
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
    """What a node shows. `original` is from a last line `(replica of Name)`.

    `may_wrap` means that the subtitle is more likely the end of a name that did not fit on its line.
    """

    whole: str
    title: str
    subtitle: str = ""
    original: str = ""
    may_wrap: bool = False


def caption_of(label: str) -> Caption:
    lines, original = _lines(label), ""
    if len(lines) > 1 and (replica := _REPLICA.fullmatch(lines[-1])):
        lines, original = lines[:-1], replica[1]
    whole = " ".join(lines)
    if len(lines) > 1 and _OVERLINE.fullmatch(lines[0]):
        return Caption(whole, " ".join(lines[1:3] if _wraps(lines[1:3]) else lines[1:2]), lines[0], original)
    cuts = range(1, min(len(lines), _MOST_TITLE_LINES + 1))
    title, may_wrap = whole, False
    if not any(_ASIDE.match(lines[n]) for n in cuts) and (found := _SET_APART.search(label)):
        # The label's own quotes come off first, since the cut would part them.
        title = label_text(label[: found.start()].strip().lstrip('"`').replace("**", ""))
    elif cut := next((n for n in cuts if not _wraps([" ".join(lines[:n]), lines[n]])), None):
        # Below a bracketed line stands a description, which is no name.
        rest = lines[cut : cut + 1] if lines[cut].endswith((")", "]", "»")) else lines[cut:]
        if normalise(title := " ".join(lines[:cut])):
            return Caption(whole, title, " ".join(rest), original)
    elif cuts and not _is_unfinished(lines[0]):
        title, may_wrap = lines[0], True
    if not (normalise(title) and whole.startswith(title)):
        title = whole
    return Caption(whole, title, whole[len(title) :].strip(), original, may_wrap)


def without_pictographs(name: str) -> str:
    return one_line(_PICTOGRAPHS.sub(" ", name))


def _wraps(lines: list[str]) -> bool:
    """Whether a second line more likely goes on with the name than says something about it."""
    first, second = without_pictographs(lines[0]), lines[-1]
    if len(lines) < 2 or _ASIDE.match(second):
        return False
    if _is_unfinished(first) or normalise(first) in _MAKERS:
        return True
    if is_product(second):
        return False
    words = second.split()
    if len(words) == 1 and (is_head_word(second) or _FINISHES.fullmatch(second)):
        return True
    if "-" in normalise(first) or _DETAIL.search(second):
        return False
    if len(words) == 1:
        return kind_by_name(first) != "components" or first.isupper()
    # After one word, `Mobile app` ends a name and `sends mail` describes. A product is a name by itself.
    return is_head_word(words[-1]) and not is_product(first)


def _is_unfinished(line: str) -> bool:
    last = normalise(line).rpartition("-")[2]
    return last in ("and", "of", "for", "the", "to") or line.endswith(("&", "/", "-", ","))


def _lines(label: str) -> list[str]:
    text = label.strip()
    if text.startswith('"') and text.count('"') == 2:
        text = text.replace('"', "")
    if text.startswith("`") and text.endswith("`"):
        text = _EMPHASIS.sub(r"\2", text[1:-1])
    text = _BOLD.sub(r"\1", text)
    # Entities come last: what they spell is text, whatever it looks like.
    lines = (_ENTITY.sub(_character, _ICON.sub("", _TAG.sub("", line))) for line in _BREAK.split(text))
    return list(filter(None, map(one_line, lines)))


def _character(entity: re.Match[str]) -> str:
    if entity[1]:
        return html.unescape(f"&#{entity[1]};")
    return html.entities.html5.get(f"{entity[2]};", entity[0])
