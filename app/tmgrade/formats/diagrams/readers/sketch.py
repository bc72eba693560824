"""What a reader found in a file, before it has ids, and the notes that say where it was unsure."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeVar

from tmgrade.core.errors import TmgradeError
from tmgrade.core.jsonio.view import JsonObject
from tmgrade.core.limits import DEFAULT_LIMITS
from tmgrade.core.text.phrasing import did_you_mean, listing, plural, quote, snippet
from tmgrade.formats.diagrams.picture import MOST_BOUNDARIES

Kind = Literal["components", "external_actors", "data_stores"]
_Item = TypeVar("_Item")
_MOST_HINTS = 100


class UnimportableError(TmgradeError):
    code = "unimportable-file"


class Note(NamedTuple):
    kind: Literal["guessed", "dropped", "left"]
    message: str


@dataclass(eq=False)
class SketchNode:
    """`own_id` is the file's id for it, where people choose those."""

    name: str
    kind: Kind = "components"
    own_id: str = ""
    llm: bool = False
    replica_of: "SketchNode | None" = None
    aliases: list[str] = field(default_factory=list)


@dataclass(eq=False)
class Flow:
    source: SketchNode
    target: SketchNode
    label: str

    @property
    def name(self) -> str:
        return self.label or f"{snippet(self.source.name)} to {snippet(self.target.name)}"


@dataclass(eq=False)
class SketchZone:
    """A trust boundary. `nodes` are all those inside it, at any depth."""

    name: str
    nodes: set[SketchNode] = field(default_factory=set)
    own_id: str = ""
    inside: "SketchZone | None" = None
    aliases: list[str] = field(default_factory=list)


Part = SketchNode | Flow | SketchZone


@dataclass
class Sketch:
    """`parts` says what each object of a JSON file became, by its pointer.

    `unused` is what a file has besides its diagram and its threats.
    """

    format: str
    title: str = ""
    marks_llms: bool = False
    nodes: list[SketchNode] = field(default_factory=list)
    flows: list[Flow] = field(default_factory=list)
    zones: list[SketchZone] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    parts: dict[str, Part] = field(default_factory=dict)
    unused: list[str] = field(default_factory=list)

    def add_node(self, node: SketchNode) -> SketchNode:
        return _append(self.nodes, node, DEFAULT_LIMITS.max_items, "nodes")

    def add_zone(self, zone: SketchZone) -> SketchZone:
        return _append(self.zones, zone, MOST_BOUNDARIES, "trust boundaries")

    def add_flow(
        self, source: SketchNode, target: SketchNode, label: str, *, both_ways: bool = False
    ) -> Flow:
        flow = _append(self.flows, Flow(source, target, label), DEFAULT_LIMITS.max_items, "flows")
        if both_ways and source is not target:
            self.add_flow(target, source, label)
            self.guessed(f"The two-way arrow between {both(source, target)} became two flows.")
        return flow

    def objects(self, holder: JsonObject, key: str) -> list[JsonObject]:
        """The objects in a list, with a note of anything else."""
        if not isinstance(holder.raw.get(key) or [], list):
            self.dropped(f"{holder.at(key)} is not a list.")
        rows = holder.rows(key)
        for row in rows:
            if not row.is_object:
                self.dropped(f"{row.pointer} is not an object.")
        return [row for row in rows if row.is_object]

    def hint(self, text: str, among: Collection[str]) -> str:
        """A likely spelling. Each costs a search, so only the first notes have one."""
        return did_you_mean(text, list(among)) if len(self.notes) < _MOST_HINTS else ""

    def guessed(self, message: str) -> None:
        self.notes.append(Note("guessed", message))

    def dropped(self, message: str) -> None:
        self.notes.append(Note("dropped", message))


def identifier(row: JsonObject, key: str = "id") -> str:
    """An id or a reference, which tools write as text or as a whole number."""
    value = row.raw.get(key)
    return str(value) if type(value) is int else row.text(key)


def both(one: SketchNode, other: SketchNode) -> str:
    return f"{quote(one.name)} and {quote(other.name)}"


def names(nodes: list[SketchNode]) -> str:
    return listing((quote(node.name) for node in nodes), 20)


def pick(diagrams: list[_Item], number: int) -> _Item:
    """The diagram that `--diagram` asks for, counting from 1."""
    if not 1 <= number <= len(diagrams):
        raise UnimportableError(f"There is no diagram {number}: it has {plural(len(diagrams), 'diagram')}.")
    return diagrams[number - 1]


def _append(items: list[_Item], item: _Item, most: int, what: str) -> _Item:
    if len(items) >= most:
        raise UnimportableError(
            f"It has more than {most:,} {what}, which is the most that an inventory can hold."
        )
    items.append(item)
    return item
