"""Notes on what a file says of its threats that gold does not keep."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

from tmgrade.core.text.phrasing import listing, quote
from tmgrade.formats.diagrams.readers.sketch import Note
from tmgrade.formats.dialects.generic.columns import role
from tmgrade.formats.dialects.generic.fields import Field, is_nothing, is_rating
from tmgrade.formats.model.threats import Threat
from tmgrade.formats.model.values import stride_letters, words_of

_STATUS = re.compile(r"(\w+ )?(status|state|resolution|disposition|decision)")
_OPEN = re.compile(
    r"open|new|active|identified|threat identified|unmitigated|not (mitigated|started)|to ?do|"
)
_NOT_KEPT = (None, "other", "likelihood")
_MOST_NAMED = 20


def omissions(threats: Sequence[Threat], written: Mapping[str, list[Field]], *, is_tool: bool) -> list[Note]:
    """A tool's other keys are its own bookkeeping, whereas a person chose a table's columns."""
    ratings: dict[str, list[str]] = defaultdict(list)
    statuses: dict[str, list[str]] = defaultdict(list)
    columns: dict[str, None] = {}
    unrated: list[str] = []
    for threat in threats:
        rating = ""
        for name, value in written.get(threat.source, ()):
            if _STATUS.fullmatch(words_of(name)):
                if not _OPEN.fullmatch(words_of(value)):
                    statuses[value.strip()].append(threat.id)
            elif role(name) == "severity" or (role(name) in ("title", "effect") and is_rating(value)):
                rating = rating or ("" if is_nothing(value) else value.strip())
            elif not is_tool and _is_lost(name, value, threat):
                columns[name.strip()] = None
        if not threat.severity:
            (ratings[rating] if rating else unrated).append(threat.id)
    notes = []
    if ratings:
        scale = "Gold knows only critical, high, medium and low."
        notes.append(Note("dropped", f"These severities: {_grouped(ratings)}. {scale}"))
    if unrated:
        notes.append(Note("left", f"These threats have no severity: {_quoted(unrated)}."))
    if statuses:
        advice = "Gold has no status, so remove any that is no threat today"
        notes.append(
            Note("left", f"These are known threats despite their status: {_grouped(statuses)}. {advice}.")
        )
    if columns:
        notes.append(Note("dropped", f"What threats have under {_quoted(list(columns))}."))
    return notes


def _is_lost(name: str, value: str, threat: Threat) -> bool:
    if not name.strip() or is_nothing(value) or value.strip() in (threat.id, threat.element):
        return False
    if role(name) in ("category", "cia"):
        return not (threat.stride and stride_letters(value))
    return role(name) in _NOT_KEPT and value.strip() not in threat.says


def _grouped(threats_by_value: Mapping[str, list[str]]) -> str:
    return listing(
        (f"{quote(value)} (of {_quoted(ids)})" for value, ids in threats_by_value.items()), _MOST_NAMED
    )


def _quoted(texts: list[str]) -> str:
    return listing(map(quote, texts), _MOST_NAMED)
