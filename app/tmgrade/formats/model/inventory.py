"""The nodes, flows and boundaries that a prediction says the system has."""

from typing import Any

from tmgrade.core.jsonio.view import JsonObject, JsonRoot
from tmgrade.core.vocabulary import ELEMENT_CLASSES, FLOWS


class Entry(JsonObject):
    """A node, flow or boundary of the inventory. `field` is its class."""

    __slots__ = ("id", "id_key", "name", "name_key")

    def __init__(self, raw: Any, parent: JsonObject, field: str, index: int | None = None) -> None:
        super().__init__(raw, parent, field, index)
        self.id = self.text("id")
        self.name = self.text("label" if field == FLOWS else "name")
        self.id_key = self.keys[self.id]
        self.name_key = self.keys[self.name]


class Inventory(JsonObject):
    def __init__(self, raw: Any, parent: JsonObject, field: str, index: int | None = None) -> None:
        super().__init__(raw, parent, field, index)
        holder = JsonObject(raw, parent, field, index)  # not `self`, which would make a cycle
        self.entries = {name: Entry.all_in(holder, name) for name in ELEMENT_CLASSES}
        self.ids = {entry.id_key for entries in self.entries.values() for entry in entries} - {""}


def inventory_of(lists: dict[str, Any]) -> Inventory:
    """The inventory in lists that are laid out as gold's are: nodes with `id` and `name`, and so on."""
    return Inventory(lists, JsonRoot({}), "inventory")
