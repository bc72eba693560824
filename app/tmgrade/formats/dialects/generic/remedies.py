"""Mitigations that a document lists apart from its threats, and ties to them by id, title or category."""

import re
from collections.abc import Iterable, Sequence

from tmgrade.formats.dialects.generic.columns import SAYING, role
from tmgrade.formats.dialects.generic.fields import ID, Field, id_key, is_references
from tmgrade.formats.dialects.generic.places import category_of
from tmgrade.formats.model.threats import Threat
from tmgrade.formats.tools.fields import borrowed

_NAMES_THREATS = re.compile(r"(?i)threat|risks?$|address|mitigates|covers|applies")
_ID = re.compile(rf"\b{ID}\b")
_MOST_IDS = 50


class Remedies:
    def __init__(self) -> None:
        self._under: dict[str, list[str]] = {}

    def add(self, text: str, names: Iterable[str]) -> None:
        """A name is a threat's title or category, or holds ids: those of threats, or the mitigation's own."""
        for name in filter(None, names if text else ()):
            for key in (*(category_of(name) or [name]), *_ID.findall(name)[:_MOST_IDS]):
                texts = self._under.setdefault(id_key(key), [])
                if len(texts) < _MOST_IDS and text not in texts:
                    texts.append(text)

    def add_row(self, fields: Sequence[Field]) -> None:
        names = [(name, value) for name, value in fields if _names_something(name)]
        said = [(role(name), value) for name, value in fields if value and not _names_something(name)]
        texts = [value for held, value in said if held == "mitigation"]
        texts = texts or [value for held, value in said if held in SAYING]
        # A bare number counts the rows, unless its column says that it is a threat's.
        cited = (value for name, value in names if not value.isdigit() or _NAMES_THREATS.search(name))
        self.add(borrowed(texts), cited)

    def of(self, threat: Threat) -> str:
        """Its mitigation: its own, those that it cites by id, those that name it, or its category's."""
        if not self._under or (threat.mitigation and not is_references(threat.mitigation)):
            return threat.mitigation
        names = _ID.findall(threat.mitigation) or filter(None, (threat.id, threat.title))
        return self._named(names) or threat.mitigation or self._named(threat.stride)

    def _named(self, names: Iterable[str]) -> str:
        return borrowed(text for name in names for text in self._under.get(id_key(name), ()))


def _names_something(name: str) -> bool:
    return role(name) in ("id", "category") or (
        role(name) != "mitigation" and bool(_NAMES_THREATS.search(name))
    )
