"""Which boundary each node lies directly inside."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import TypeVar

from tmgrade.core.text.keys import normalise
from tmgrade.core.vocabulary import BOUNDARIES, NODE_CLASSES
from tmgrade.formats.model.inventory import Entry, Inventory
from tmgrade.gold import Element, Gold

T = TypeVar("T", Element, Entry)


@lru_cache(maxsize=512)
def gold_membership(gold: Gold) -> list[tuple[Element, Element]]:
    written = zip(gold.elements[BOUNDARIES], gold.inventory[BOUNDARIES], strict=False)
    members = {each: set(map(normalise, raw.get("contains", ()))) for each, raw in written}
    return [(gold.nodes[key], boundary) for key, boundary in _innermost(gold.nodes, members)]


def predicted_membership(inventory: Inventory) -> list[tuple[str, Entry]]:
    """Each predicted node's normalised id, with the boundary that it lies directly inside."""
    nodes = {each.id_key for kind in NODE_CLASSES for each in inventory.entries[kind]} - {""}
    keys = inventory.keys.__getitem__
    members = {each: set(map(keys, each.texts("contains"))) for each in inventory.entries[BOUNDARIES]}
    return _innermost(nodes, members)


def _innermost(nodes: Iterable[str], members: Mapping[T, set[str]]) -> list[tuple[str, T]]:
    """Each node with its innermost boundary. A boundary may list nested boundaries, their nodes, or both."""
    holders: dict[str, list[T]] = defaultdict(list)
    # In an order that the document's own cannot change, since ties are settled by it.
    ordered = sorted(members, key=lambda each: (each.name_key, each.id_key, len(members[each])))
    for boundary in ordered:
        for key in members[boundary]:
            holders[key].append(boundary)
    depth = _depths(ordered, holders)

    def inwardness(boundary: T) -> tuple[int, int]:
        return depth[boundary], -len(members[boundary])

    return [(key, max(holders[key], key=inwardness)) for key in nodes if key in holders]


def _depths(boundaries: Iterable[T], holders: Mapping[str, list[T]]) -> dict[T, int]:
    """How many boundaries each is inside, by id. A loop is cut where it closes."""
    depth: dict[T, int] = {}
    for start in boundaries:
        chain: dict[T, None] = {}
        outer: T | None = start
        while outer is not None and outer not in depth and outer not in chain:
            chain[outer] = None
            outer = holders[outer.id_key][0] if outer.id_key in holders else None
        above = -1 if outer is None else depth.get(outer, -1)
        depth |= {each: above + n for n, each in enumerate(reversed(chain), 1)}
    return depth
