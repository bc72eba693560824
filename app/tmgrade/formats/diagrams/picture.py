"""What a diagram of an inventory shows. All three formats are drawn from this, so none shows more."""

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any, Literal, TypeVar

from tmgrade.core.errors import TmgradeError
from tmgrade.core.text.escaping import one_line
from tmgrade.core.text.keys import normalise
from tmgrade.core.vocabulary import BOUNDARIES, FLOWS, LLM_COMPONENTS, NODE_CLASSES

MOST_BOUNDARIES = 200

_Ring = TypeVar("_Ring")


class UndrawableError(TmgradeError):
    code = "diagram-too-large"


@dataclass(frozen=True)
class Mark:
    """A remark drawn on an element: a line of text, a line style and a colour, so never colour alone."""

    text: str
    colour: str = "#000000"
    line: Literal["solid", "dashed", "dotted"] = "solid"


# By inventory list and id, as in `("data_flows", "flow-1")`.
Marks = Mapping[tuple[str, str], Mark]


@dataclass(frozen=True)
class Node:
    id: str
    kind: str
    name: str
    llm: bool = False
    replica_of: str = ""
    mark: Mark | None = None

    @property
    def captions(self) -> list[str]:
        """The name, and what is written under it."""
        return [self.name, f"(replica of {self.replica_of})"] if self.replica_of else [self.name]


@dataclass(frozen=True)
class Arrow:
    source: str
    target: str
    label: str
    mark: Mark | None = None


@dataclass(eq=False)
class Zone:
    """A trust boundary, or the page itself."""

    id: str
    name: str
    mark: Mark | None = None
    nodes: list[Node] = field(default_factory=list)
    zones: list["Zone"] = field(default_factory=list)


KEY_TITLE = "Key (not part of the system)"
KEY_NODES = (
    Node("k1", "components", "Component"),
    Node("k2", "external_actors", "External actor"),
    Node("k3", "data_stores", "Data store"),
    Node("k4", "components", "Thick border, any shape: LLM component", llm=True),
)
KEY_BOUNDARY = "Trust boundary"
_KEY_FLOW = "Arrow: data flow, named by the text on it"
_KEY_REPLICA = "(replica of …) is a remark, not part of the name"


class Picture:
    """An inventory under ids that say nothing (`n1`, `b1`), with its boundaries nested."""

    def __init__(self, inventory: Mapping[str, Any], marks: Marks | None = None) -> None:
        marks = marks or {}
        self.nodes = _nodes(inventory, marks)
        self.arrows = [
            Arrow(
                self.nodes[normalise(flow["from"])].id,
                self.nodes[normalise(flow["to"])].id,
                one_line(flow.get("label", "")),
                marks.get((FLOWS, flow["id"])),
            )
            for flow in inventory[FLOWS]
        ]
        self.page = Zone("", "")
        # The zones around each node, from the page inwards.
        self.around: dict[str, list[Zone]] = {}
        # Where boundaries overlap without nesting, the members that one of them is drawn without.
        self.left_outside: dict[Zone, list[Node]] = {}
        # The inventory's id for each zone.
        self._boundary_ids: dict[Zone, str] = {}
        self._nest([] if inventory.get("missing_trust_boundaries") else inventory[BOUNDARIES], marks)

    def crosses(self, arrow: Arrow) -> bool:
        return self.around[arrow.source] != self.around[arrow.target]

    def boundary_crossed(self, arrow: Arrow) -> str | None:
        """The inventory's id for it."""
        zone = crossed(self.around[arrow.source], self.around[arrow.target])
        return self._boundary_ids[zone] if zone else None

    @property
    def key_notes(self) -> dict[str, str]:
        """What the key says in words alone, by id."""
        replicas = any(node.replica_of for node in self.nodes.values())
        return {"k6": _KEY_FLOW, "k7": _KEY_REPLICA} if replicas else {"k6": _KEY_FLOW}

    @property
    def fingerprint(self) -> str:
        """A digest of what is shown. No font, layout or gold id enters it."""

        def shown(zone: Zone) -> list[Any]:
            nodes = [[node.id, node.kind, node.name, node.llm, node.replica_of] for node in zone.nodes]
            return [zone.name, nodes, [shown(inner) for inner in zone.zones]]

        arrows = [[arrow.source, arrow.target, arrow.label] for arrow in self.arrows]
        return hashlib.sha256(json.dumps([shown(self.page), arrows]).encode()).hexdigest()

    def _nest(self, boundaries: list[dict[str, Any]], marks: Marks) -> None:
        if len(boundaries) > MOST_BOUNDARIES:
            raise UndrawableError(
                f"The system has {len(boundaries):,} trust boundaries; a diagram holds {MOST_BOUNDARIES}."
            )
        zones = [
            Zone(f"b{n}", one_line(each["name"]), marks.get((BOUNDARIES, each["id"])))
            for n, each in enumerate(boundaries, 1)
        ]
        self._boundary_ids = {zone: each["id"] for zone, each in zip(zones, boundaries, strict=True)}
        holds = dict(zip(zones, _members(boundaries, self.nodes), strict=True))
        # Widest first, so that a zone's parent is placed before it and no loop can form.
        paths: dict[Zone, list[Zone]] = {}
        for zone in sorted(zones, key=lambda zone: (-len(holds[zone].nodes), -len(holds[zone].boundaries))):
            outer = [paths[other] for other in paths if holds[other].encloses(holds[zone])]
            paths[zone] = [*max(outer, key=len, default=[self.page]), zone]
        for zone in zones:
            paths[zone][-2].zones.append(zone)
        for key, node in self.nodes.items():
            homes = [zone for zone in zones if key in holds[zone].nodes]
            path = self.around[node.id] = max((paths[zone] for zone in homes), key=len, default=[self.page])
            path[-1].nodes.append(node)
            for zone in homes:
                if zone not in path:
                    self.left_outside.setdefault(zone, []).append(node)


def crossed(start: Sequence[_Ring], end: Sequence[_Ring]) -> _Ring | None:
    """The outermost boundary that a flow enters, else leaves. Each end lists its own, outermost first."""
    for near, far in ((end, start), (start, end)):
        for ring, other in zip_longest(near, far):
            if ring is not None and ring is not other:
                return ring
    return None


def _nodes(inventory: Mapping[str, Any], marks: Marks) -> dict[str, Node]:
    """Each node, by its normalised inventory id."""
    listed = {normalise(item["id"]): (kind, item) for kind in NODE_CLASSES for item in inventory[kind]}
    names = {key: one_line(item["name"]) for key, (_, item) in listed.items()}
    llms = set(map(normalise, inventory[LLM_COMPONENTS]))
    return {
        key: Node(
            f"n{n}",
            kind,
            names[key],
            key in llms,
            names.get(normalise(item.get("replica_of") or ""), ""),
            marks.get((kind, item["id"])),
        )
        for n, (key, (kind, item)) in enumerate(listed.items(), 1)
    }


@dataclass(frozen=True)
class _Members:
    """All that one boundary holds, at any depth."""

    key: str
    nodes: set[str]
    boundaries: set[str]

    def encloses(self, other: "_Members") -> bool:
        """Gold nests a boundary by naming it, or by listing its nodes again."""
        return other.key in self.boundaries or (bool(other.nodes) and other.nodes <= self.nodes)


def _members(boundaries: list[dict[str, Any]], nodes: Mapping[str, Node]) -> Iterator[_Members]:
    direct = {normalise(each["id"]): set(map(normalise, each.get("contains", []))) for each in boundaries}
    for key in direct:
        found: set[str] = set()
        waiting = [key]
        while waiting:
            new = direct[waiting.pop()] - found
            found |= new
            waiting += [member for member in new if member in direct and member not in nodes]
        yield _Members(key, found & nodes.keys(), found - nodes.keys())
