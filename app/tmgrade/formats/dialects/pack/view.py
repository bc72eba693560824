"""The parts of a prediction, indexed on first use."""

from collections.abc import Callable, Iterator
from functools import cached_property, wraps
from typing import Any, TypeVar

from tmgrade.core.jsonio.paths import Columns, cells
from tmgrade.core.jsonio.view import JsonObject, JsonRoot, Keys
from tmgrade.core.text.keys import normalise
from tmgrade.core.vocabulary import FLOWS, PHANTOM_B, STRIDE
from tmgrade.formats.model.ids import unique_ids
from tmgrade.formats.model.inventory import Inventory

T = TypeVar("T")

# A threat with this many letters says nothing about which of them apply.
_PADDED_AT = (("stride", "STRIDE", STRIDE, 5), ("phantom_b", "PHANTOM-B", PHANTOM_B, 6))


class PackThreat(JsonObject):
    __slots__ = ("id", "referent")

    def __init__(self, raw: Any, parent: JsonObject, field: str, index: int | None = None) -> None:
        super().__init__(raw, parent, field, index)
        self.id = self.text("id")
        self.referent = self.key("diagram_referent")

    def letters(self, field: str, alphabet: str) -> str:
        """The distinct letters of `alphabet` that a field lists, in the alphabet's order."""
        listed = self.raw.get(field)
        return "".join(filter(listed.__contains__, alphabet)) if type(listed) is list else ""


class Document(JsonRoot):
    """A whole prediction. `unwrapped_from` says what it had to be taken out of, if anything."""

    def __init__(self, raw: dict[str, Any], unwrapped_from: str | None = None) -> None:
        super().__init__(raw, Keys())
        # The parent of every cached part. With no cycle, a large document is freed as soon as it is graded.
        self._root = JsonRoot(raw, self.keys)
        self.unwrapped_from = unwrapped_from
        self.columns = Columns({"": [raw]})
        self.derived: dict[object, Any] = {}
        self._nodes: dict[str, list[JsonObject]] = {}

    def value(self, path: str) -> Any:
        """The first value at a path, or None."""
        found = self.columns[path]
        return found[0] if found else None

    def strings(self, path: str) -> list[str]:
        values = self.columns[path]
        return [value for value in values if type(value) is str] if values else []

    def key_set(self, *paths: str) -> set[str]:
        """The normalised texts at these paths."""
        keys = self.keys
        found: set[str] = set()
        for path in paths:
            for value in self.columns[path]:
                if type(value) is str:
                    found.add(keys[value])
        found.discard("")
        return found

    def cells(self, path: str) -> Iterator[tuple[str, str]]:
        """The pointer and text of each string at a path."""
        return (cell for cell in cells(self.raw, path) if type(cell[1]) is str)

    def nodes(self, path: str) -> list[JsonObject]:
        """The objects at a path. What is no object is left out."""
        if path not in self._nodes:
            self._nodes[path] = self._find_nodes(path) if self.columns[path] else []
        return self._nodes[path]

    def _find_nodes(self, path: str) -> list[JsonObject]:
        above, _, field = path.removesuffix("/*").rpartition("/")
        parents = self.nodes(above) if above else [self._root]
        if not path.endswith("*"):
            return [
                JsonObject(raw, each, field) for each in parents if type(raw := each.raw.get(field)) is dict
            ]
        return [
            JsonObject(raw, each, field, index)
            for each in parents
            for index, raw in enumerate(each.items(field))
            if type(raw) is dict
        ]

    def letter_pairs(self, field: str) -> list[tuple[str, str]]:
        """The (element, letter) of each row of a list that has both."""
        keys = self.keys
        return [
            (keys[element], letter)
            for row in self.items(field)
            if type(row) is dict
            and type(element := row.get("element_id")) is str
            and type(letter := row.get("letter")) is str
        ]

    @cached_property
    def inventory(self) -> Inventory:
        return Inventory(self.raw.get("inventory"), self._root, "inventory")

    @cached_property
    def threats(self) -> list[PackThreat]:
        return PackThreat.all_in(self._root, "threats")

    @cached_property
    def threat_ids(self) -> list[str]:
        """One for each threat, so that none escapes review. Stored answers name threats by these."""
        written = [threat.id for threat in self.threats]
        return unique_ids(written, [self.keys[each] for each in written], "threat-")

    @cached_property
    def stride_rows(self) -> list[JsonObject]:
        """The rows behind `stride_pairs`, in the same order."""
        rows = self.nodes("/stride_considerations/*")
        return [row for row in rows if type(row.raw.get("element_id")) is type(row.raw.get("letter")) is str]

    @cached_property
    def stride_pairs(self) -> list[tuple[str, str]]:
        return self.letter_pairs("stride_considerations")

    @cached_property
    def stride_letters(self) -> dict[str, set[str]]:
        """The letters that each element has a STRIDE row for."""
        found: dict[str, set[str]] = {key: set() for key in dict(self.stride_pairs)}
        for key, letter in self.stride_pairs:
            found[key].add(letter)
        return found

    @cached_property
    def replica_pairs(self) -> list[tuple[str, str]]:
        """Each (representative, replica) that the document says inherits its STRIDE rows."""
        return [
            (pair.key("representative_id"), pair.key("replica_id"))
            for row in self.nodes("/replica_coverage/*")
            for pair in (row, *row.rows("inherited_element_pairs"))
        ]

    @cached_property
    def flow_ends(self) -> dict[str, set[str]]:
        """The normalised ends of each flow, by its normalised id."""
        return {flow.id_key: {flow.key("from"), flow.key("to")} for flow in self.inventory.entries[FLOWS]}

    @cached_property
    def padding(self) -> dict[PackThreat, str]:
        """The threats that add nothing, each with the reason."""
        found: dict[PackThreat, str] = {}
        first_with: dict[str, PackThreat] = {}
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


def per_document(derive: Callable[[Document], T]) -> Callable[[Document], T]:
    """Work something out once for each document, however many rules ask."""

    @wraps(derive)
    def cached(doc: Document) -> T:
        if derive not in doc.derived:
            doc.derived[derive] = derive(doc)
        found: T = doc.derived[derive]
        return found

    return cached
