"""A threat model's threats as known threats, each on the gold elements that it names."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from tmgrade.core import bundled
from tmgrade.core.text.escaping import one_line
from tmgrade.core.text.keys import normalise
from tmgrade.core.text.phrasing import listing, plural, quote, snippet
from tmgrade.formats.diagrams.readers.sketch import Note, UnimportableError
from tmgrade.formats.model.ids import own_or_numbered
from tmgrade.formats.model.threats import Threat
from tmgrade.gold.model import Element, Gold

# Given a gold system, a way to find the element that free text means.
Placing = Callable[[Gold], Callable[[str], Element | None]]


def known_threats(
    threats: Sequence[Threat], gold: Gold, linked: Mapping[str, str], placing: Placing | None
) -> tuple[list[dict[str, Any]], list[Note]]:
    """`linked` gives the gold id for each `referent`."""
    schema = bundled.schema("threats")
    listed, longest = schema["properties"]["threats"], schema["$defs"]["wording"]["maxLength"]
    notes = [
        Note("dropped", f"The threat at {each.source} has no text.")
        for each in threats
        if not each.says.strip()
    ]
    threats = [each for each in threats if each.says.strip()]
    if len(threats) > listed["maxItems"]:
        raise UnimportableError(f"There are {len(threats):,} threats, and gold holds {listed['maxItems']}.")
    linker, rows = _Linker(gold, linked, placing), []
    ids = own_or_numbered([each.id for each in threats])
    for name, threat in zip(ids, threats, strict=True):
        title, text = one_line(threat.title), threat.text.strip()
        row = {
            "id": name,
            "title": snippet(title, listed["items"]["properties"]["title"]["maxLength"]) if text else "",
            "description": snippet(text or threat.says, longest),
            "severity": threat.severity,
            "on": linker.on(threat),
            "stride": list(threat.stride),
        }
        if len(text or threat.says) > longest:
            notes.append(Note("dropped", f"The end of {quote(name)}, past {longest:,} characters."))
        if text and row["title"] != title:
            notes.append(Note("dropped", f"The end of the title of {quote(name)}."))
        rows.append({key: value for key, value in row.items() if value})
    if count := sum(bool(each.mitigation) for each in threats):
        notes.append(
            Note("dropped", f"The mitigations of {plural(count, 'threat')}: gold says only what is wrong.")
        )
    if renamed := [
        f"{quote(each.id)} is {quote(name)}"
        for each, name in zip(threats, ids, strict=True)
        if each.id != name
    ]:
        notes.append(
            Note("guessed", f"The threats' ids repeat, so they were numbered: {listing(renamed, 20)}.")
        )
    if not gold.has_inventory and (count := sum(bool(each.element) for each in threats)):
        notes.append(
            Note("dropped", f"The elements of {plural(count, 'threat')}: there is no inventory to hold them.")
        )
    return rows, notes + linker.notes()


class _Linker:
    def __init__(self, gold: Gold, linked: Mapping[str, str], placing: Placing | None) -> None:
        self._linked, self._has_inventory = linked, gold.has_inventory
        self._place = placing(gold) if placing and gold.has_inventory else None
        self._named: dict[str, set[str]] = defaultdict(set)
        for element in (each for elements in gold.elements.values() for each in elements):
            for key in filter(None, map(normalise, (element.name, *element.aliases))):
                self._named[key].add(element.id)
        self._guesses: dict[str, Element | None] = {}

    def on(self, threat: Threat) -> list[str]:
        """What the file links, and what it names exactly. Failing both, what its words are taken to mean."""
        linked = [self._linked[threat.referent]] if threat.referent in self._linked else []
        is_one_name = normalise(threat.element) in self._named
        names = [threat.element] if is_one_name else threat.element.replace(";", ",").split(",")
        meant = (self._named.get(normalise(name), ()) for name in names)
        found = list(dict.fromkeys([*linked, *(each for ids in meant if len(ids) == 1 for each in ids)]))
        if found or not (threat.element and self._has_inventory):
            return found
        guess = self._guesses[threat.element] = self._place(threat.element) if self._place else None
        return [guess.id] if guess else []

    def notes(self) -> list[Note]:
        notes = [
            Note("guessed", f"A threat on {quote(text)} is on {quote(element.title)}.")
            for text, element in self._guesses.items()
            if element
        ]
        if unknown := [quote(text) for text, element in self._guesses.items() if not element]:
            notes.append(
                Note("left", f"Threats on {listing(unknown, 20)} are on no one element of the inventory.")
            )
        return notes
