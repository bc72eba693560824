"""Pairing a predicted inventory with the gold's, so that one slip is charged once."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Sequence
from operator import attrgetter
from typing import NamedTuple

from tmgrade.dialects.pack.view import Entry, Inventory
from tmgrade.gold import Element, Gold
from tmgrade.vocabulary import BOUNDARIES, FLOWS, NODE_CLASSES


class _Pass(NamedTuple):
    """One way to pair: an entry and an element with the same key. An empty key pairs with nothing."""

    name: str
    predicted: Callable[[Entry], Hashable]
    gold: Callable[[Element], Hashable]


def _whole(*parts: Hashable) -> Hashable:
    return parts if all(parts) else None


def _id_and_name(item: Entry | Element) -> Hashable:
    return _whole(item.id_key, item.name_key)


_ID, _NAME = attrgetter("id_key"), attrgetter("name_key")
_PASSES = (
    _Pass("id and name", _id_and_name, _id_and_name),
    _Pass("name", _NAME, _NAME),
    _Pass("id", _ID, _ID),
    _Pass("id as the gold's name", _ID, _NAME),
    _Pass("name as the gold's id", _NAME, _ID),
)


class Alignment:
    """Which gold element each predicted entry stands for.

    `matched` holds the entries that earn F1, with the pass that found each. `stands_for` also holds
    misclassified nodes and relabelled flows, which count everywhere but in F1.
    """

    def __init__(self, inventory: Inventory, gold: Gold) -> None:
        self.inventory = inventory
        self.gold = gold
        self.matched: dict[Entry, str] = {}
        self.stands_for: dict[Entry, Element] = {}
        self.seen_as: dict[Element, Entry] = {}
        self._resolved: dict[str, Element | None] = {}

        nodes = {kind: _contenders(inventory.entries[kind]) for kind in NODE_CLASSES}
        for kind, entries in nodes.items():
            self.matched |= self._pair(entries, gold.elements[kind], _PASSES)
        self._pair(sorted(_joined(nodes.values()), key=_order), gold.nodes.values(), _PASSES)
        self._index(NODE_CLASSES)

        flows = _contenders(inventory.entries[FLOWS])
        label_and_ends = _Pass(
            "label and endpoints",
            lambda flow: _whole(flow.name_key, self.ends(flow)),
            lambda flow: _whole(flow.name_key, (flow.source, flow.target)),
        )
        self.matched |= self._pair(flows, gold.flows, (label_and_ends, *_PASSES))
        self._pair(flows, gold.flows, [_Pass("endpoints", self.ends, attrgetter("source", "target"))])
        self._index([FLOWS])

        self.matched |= self._pair(
            _contenders(inventory.entries[BOUNDARIES]), gold.elements[BOUNDARIES], _PASSES
        )
        self._index([BOUNDARIES])

    def resolve(self, key: str) -> Element | None:
        """The gold element behind a normalised reference, by way of the prediction's own inventory."""
        return self._resolved.get(key)

    def ends(self, flow: Entry) -> tuple[str, str] | None:
        """The normalised gold ids of a predicted flow's ends, if both are gold nodes."""
        source, target = self.resolve(flow.key("from")), self.resolve(flow.key("to"))
        if source and target and source.kind in NODE_CLASSES and target.kind in NODE_CLASSES:
            return source.id_key, target.id_key
        return None

    def _pair(
        self, entries: list[Entry], elements: Iterable[Element], passes: Sequence[_Pass]
    ) -> dict[Entry, str]:
        """Pair what is still free, one to one, an earlier pass winning."""
        paired: dict[Entry, str] = {}
        free = sorted(elements, key=_ID)
        for name, predicted_key, gold_key in passes:
            free = [element for element in free if element not in self.seen_as]
            entries = [entry for entry in entries if entry not in self.stands_for]
            if not (free and entries):
                break
            waiting: dict[Hashable, deque[Element]] = defaultdict(deque)
            for element in free:
                waiting[gold_key(element)].append(element)
            for entry in entries:
                if (key := predicted_key(entry)) and (queue := waiting.get(key)):
                    element = self.stands_for[entry] = queue.popleft()
                    self.seen_as[element] = entry
                    paired[entry] = name
        return paired

    def _index(self, kinds: Sequence[str]) -> None:
        """Let references reach these classes. An id that an earlier class has keeps its meaning."""
        entries = _joined(self.inventory.entries[kind] for kind in kinds)
        # `stands_for` is in the order of the passes, so of two entries with one id the better match wins.
        for entry in [*(entry for entry in self.stands_for if entry.field in kinds), *entries]:
            if entry.id_key:
                self._resolved.setdefault(entry.id_key, self.stands_for.get(entry))


def _joined(lists: Iterable[list[Entry]]) -> list[Entry]:
    return [entry for entries in lists for entry in entries]


def _order(entry: Entry) -> tuple[str, ...]:
    ends = (entry.key("from"), entry.key("to")) if entry.field == FLOWS else ()
    return entry.id_key, entry.name_key, *ends


def _contenders(entries: list[Entry]) -> list[Entry]:
    """The entries that may pair, in an order that the document's own cannot change. Repeats are left out."""
    distinct: dict[tuple[str, ...], Entry] = {}
    for entry in entries:
        distinct.setdefault(_order(entry), entry)
    return [distinct[order] for order in sorted(distinct)]
