"""Notes on what a file says of its threats that gold does not keep."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

from tmgrade.core.text.phrasing import listing, quote
from tmgrade.formats.diagrams.readers.sketch import Note
from tmgrade.formats.dialects.generic.columns import Vocabulary
from tmgrade.formats.model.threats import Threat
from tmgrade.formats.model.values import words_of

_OPEN = re.compile(
    r"open|new|active|identified|threat identified|unmitigated|not (mitigated|started)|to ?do"
    r"|exposed|auto generated|"
)
_MOST_NAMED = 20


def omissions(threats: Sequence[Threat]) -> list[Note]:
    names = Vocabulary({})
    ratings: dict[str, list[str]] = defaultdict(list)
    statuses: dict[str, list[str]] = defaultdict(list)
    columns: dict[str, None] = {}
    unrated: list[str] = []
    for threat in threats:
        rating = ""
        for name, value in threat.unused:
            role = column.role if (column := names.header(name)) else None
            if role == "status":
                statuses[value] += [] if _OPEN.fullmatch(words_of(value)) else [threat.id]
            elif role in ("severity", "title", "effect"):
                rating = rating or value
            elif name:
                columns[name] = None
        if not threat.severity:
            (ratings[rating] if rating else unrated).append(threat.id)
    notes = []
    if ratings:
        scale = "Gold knows only critical, high, medium and low."
        notes.append(Note("dropped", f"These severities: {_grouped(ratings)}. {scale}"))
    if unrated:
        notes.append(Note("left", f"These threats have no severity: {_quoted(unrated)}."))
    if statuses := {status: ids for status, ids in statuses.items() if ids}:
        advice = "Gold has no status, so remove any that is no threat today"
        notes.append(
            Note("left", f"These are known threats despite their status: {_grouped(statuses)}. {advice}.")
        )
    if columns:
        notes.append(Note("dropped", f"What threats have under {_quoted(list(columns))}."))
    return notes


def _grouped(threats_by_value: Mapping[str, list[str]]) -> str:
    return listing(
        (f"{quote(value)} (of {_quoted(ids)})" for value, ids in threats_by_value.items()), _MOST_NAMED
    )


def _quoted(texts: list[str]) -> str:
    return listing(map(quote, texts), _MOST_NAMED)
