"""What a reader found in a file, before it has ids, and the notes that say where it was unsure."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeVar

from tmgrade.diagrams.picture import MOST_BOUNDARIES
from tmgrade.errors import TmgradeError
from tmgrade.limits import DEFAULT_LIMITS
from tmgrade.text.phrasing import listing, plural, quote

Kind = Literal["components", "external_actors", "data_stores"]
_Item = TypeVar("_Item")


class UnimportableError(TmgradeError):
    code = "unimportable-file"


class Note(NamedTuple):
    kind: Literal["guessed", "dropped"]
    message: str


@dataclass(eq=False)
class Node:
    """`own_id` is the file's id for it, where people choose those."""

    name: str
    kind: Kind = "components"
    own_id: str = ""
    llm: bool = False
    replica_of: "Node | None" = None


@dataclass(eq=False)
class Flow:
    source: Node
    target: Node
    label: str


@dataclass(eq=False)
class Zone:
    """A trust boundary. `nodes` are all those inside it, at any depth."""

    name: str
    nodes: set[Node] = field(default_factory=set)
    own_id: str = ""
    inside: "Zone | None" = None


@dataclass
class Sketch:
    format: str
    title: str = ""
    marks_llms: bool = False
    nodes: list[Node] = field(default_factory=list)
    flows: list[Flow] = field(default_factory=list)
    zones: list[Zone] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)

    def add_node(self, node: Node) -> Node:
        return _append(self.nodes, node, DEFAULT_LIMITS.max_items, "nodes")

    def add_zone(self, zone: Zone) -> Zone:
        return _append(self.zones, zone, MOST_BOUNDARIES, "trust boundaries")

    def add_flow(self, source: Node, target: Node, label: str, *, both_ways: bool = False) -> None:
        _append(self.flows, Flow(source, target, label), DEFAULT_LIMITS.max_items, "flows")
        if both_ways and source is not target:
            self.add_flow(target, source, label)
            self.guessed(f"The two-way arrow between {both(source, target)} became two flows.")

    def guessed(self, message: str) -> None:
        self.notes.append(Note("guessed", message))

    def dropped(self, message: str) -> None:
        self.notes.append(Note("dropped", message))

    def left_out(self, count: int, noun: str) -> None:
        if count:
            self.dropped(f"{plural(count, noun)}, for which an inventory has no place.")


def both(one: Node, other: Node) -> str:
    return f"{quote(one.name)} and {quote(other.name)}"


def names(nodes: list[Node]) -> str:
    return listing((quote(node.name) for node in nodes), 20)


def pick(diagrams: list[_Item], number: int) -> _Item:
    """The diagram that `--diagram` asks for, counting from 1."""
    if not 1 <= number <= len(diagrams):
        raise UnimportableError(f"There is no diagram {number}: it has {plural(len(diagrams), 'diagram')}.")
    return diagrams[number - 1]


def _append(items: list[_Item], item: _Item, most: int, what: str) -> _Item:
    if len(items) >= most:
        raise UnimportableError(f"It has more than {most:,} {what}, which is the most that gold can hold.")
    items.append(item)
    return item
