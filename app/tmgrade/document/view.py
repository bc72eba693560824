"""The parts of a prediction, indexed on first use."""

from functools import cached_property
from typing import Any

from tmgrade.document.node import Keys, Node
from tmgrade.names import normalise
from tmgrade.vocabulary import ELEMENT_CLASSES, FLOWS, PHANTOM_B, STRIDE

# A threat with this many letters says nothing about which of them apply.
_PADDED_AT = (("stride", "STRIDE", STRIDE, 5), ("phantom_b", "PHANTOM-B", PHANTOM_B, 6))


class Entry(Node):
    """A node, flow or boundary of the inventory. `field` is its class."""

    __slots__ = ("id", "id_key", "name", "name_key")

    def __init__(self, raw: Any, parent: Node, field: str, index: int | None = None) -> None:
        super().__init__(raw, parent, field, index)
        self.id = self.text("id")
        self.name = self.text("label" if field == FLOWS else "name")
        self.id_key = self.keys[self.id]
        self.name_key = self.keys[self.name]


class Inventory(Node):
    def __init__(self, raw: Any, parent: Node, field: str, index: int | None = None) -> None:
        super().__init__(raw, parent, field, index)
        self.entries = {name: Entry.all_in(self, name) for name in ELEMENT_CLASSES}
        self.ids = {entry.id_key for entries in self.entries.values() for entry in entries} - {""}


class Threat(Node):
    __slots__ = ("id", "referent")

    def __init__(self, raw: Any, parent: Node, field: str, index: int | None = None) -> None:
        super().__init__(raw, parent, field, index)
        self.id = self.text("id")
        self.referent = self.key("diagram_referent")

    def letters(self, field: str, alphabet: str) -> str:
        """The distinct letters of `alphabet` that a field lists, in the alphabet's order."""
        listed = self.items(field)
        return "".join([letter for letter in alphabet if letter in listed]) if listed else ""


class Document(Node):
    """A whole prediction. `unwrapped_from` says what it had to be taken out of, if anything."""

    def __init__(self, raw: dict[str, Any], unwrapped_from: str | None = None) -> None:
        self.raw = raw
        self.keys = Keys()
        self.unwrapped_from = unwrapped_from

    @property
    def pointer(self) -> str:
        return ""

    @cached_property
    def inventory(self) -> Inventory:
        return Inventory(self.raw.get("inventory"), self, "inventory")

    @cached_property
    def threats(self) -> list[Threat]:
        return Threat.all_in(self, "threats")

    @cached_property
    def stride_rows(self) -> list[Node]:
        return self.rows("stride_considerations")

    @cached_property
    def stride_pairs(self) -> list[tuple[str, str]]:
        """The (element, letter) of each STRIDE row."""
        return [(row.key("element_id"), row.text("letter")) for row in self.stride_rows]

    @cached_property
    def replica_pairs(self) -> list[tuple[str, str]]:
        """Each (representative, replica) that the document says inherits its STRIDE rows."""
        return [
            (pair.key("representative_id"), pair.key("replica_id"))
            for row in self.rows("replica_coverage")
            for pair in (row, *row.rows("inherited_element_pairs"))
        ]

    @cached_property
    def padding(self) -> dict[Threat, str]:
        """The threats that add nothing, each with the reason."""
        found: dict[Threat, str] = {}
        first_with: dict[str, Threat] = {}
        for threat in self.threats:
            scenario = normalise(threat.text("scenario"))
            first = first_with.setdefault(scenario, threat)
            if not scenario:
                found[threat] = "has no scenario"
            elif first is not threat:
                found[threat] = f"repeats the scenario of {first.id[:40] or 'an earlier threat'}"
            for field, name, alphabet, too_many in _PADDED_AT:
                if len(threat.items(field)) >= too_many <= len(letters := threat.letters(field, alphabet)):
                    found.setdefault(threat, f"carries {len(letters)} {name} letters")
        return found
