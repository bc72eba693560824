"""Pairing a predicted inventory with the gold's, so that one slip is charged once."""

from collections import defaultdict, deque
from collections.abc import Callable, Container, Hashable, Iterable, Sequence
from functools import cached_property
from itertools import filterfalse
from operator import attrgetter
from typing import NamedTuple

from tmgrade.core.text.keys import normalise
from tmgrade.core.vocabulary import BOUNDARIES, FLOWS, NODE_CLASSES
from tmgrade.formats.model.inventory import Entry, Inventory
from tmgrade.formats.model.threats import Threat
from tmgrade.gold import Element, Gold
from tmgrade.grading.matching.names import Likeness, names_of
from tmgrade.grading.matching.near import Claims, adjacent, claims, fits_of, is_credible, uncontested
from tmgrade.grading.matching.placing import Placer


class _Pass(NamedTuple):
    """One way to pair: an entry and an element with the same key. An empty key pairs with nothing.

    `gold` is given the element and one of its names, normalised.
    """

    name: str
    predicted: Callable[[Entry], Hashable]
    gold: Callable[[Element, str], Hashable]


def _whole(*parts: Hashable) -> Hashable:
    return parts if all(parts) else None


def _gold_id(element: Element, _: str) -> Hashable:
    return element.id_key


def _gold_name(_: Element, name: str) -> Hashable:
    return name


_ID, _NAME = attrgetter("id_key"), attrgetter("name_key")
_PASSES = (
    _Pass(
        "id and name",
        lambda entry: _whole(entry.id_key, entry.name_key),
        lambda each, name: (each.id_key, name),
    ),
    _Pass("name", _NAME, _gold_name),
    _Pass("id", _ID, _gold_id),
    _Pass("id as the gold's name", _ID, _gold_name),
    _Pass("name as the gold's id", _NAME, _gold_id),
)
# A near pair is wiring for its neighbours, so a loose name may be settled a few steps from a sure one.
_MOST_ROUNDS = 4
# An inventory with more unpaired entries of one group is no reading of a diagram.
MOST_UNPAIRED = 2_000


class Alignment:
    """Which gold element each predicted entry stands for.

    `matched` holds the entries that earn F1, with the pass that found each. `stands_for` also holds
    misclassified nodes, relabelled flows and the pairs in `near`, which count everywhere but in F1.
    """

    def __init__(self, inventory: Inventory, gold: Gold) -> None:
        self.inventory = inventory
        self.gold = gold
        self.matched: dict[Entry, str] = {}
        self.stands_for: dict[Entry, Element] = {}
        self.seen_as: dict[Element, Entry] = {}
        self.near: dict[Entry, Element] = {}
        self._resolved: dict[str, Element | None] = {}

        wired = {flow.key(end) for flow in inventory.entries[FLOWS] for end in ("from", "to")}
        every_node = _joined(_contenders(inventory.entries[kind]) for kind in NODE_CLASSES)
        # A spare copy of a node must not take the place of the one that the flows use.
        every_node.sort(key=lambda node: (node.id_key not in wired, node.id_key, node.name_key))
        for kind in NODE_CLASSES:
            entries = [node for node in every_node if node.field == kind]
            self.matched |= self._pair(entries, gold.elements[kind], _PASSES)
        self._pair(every_node, gold.nodes.values(), _PASSES)
        self._pair_near_nodes(every_node)
        self._index(NODE_CLASSES)

        flows = _contenders(inventory.entries[FLOWS])
        label_and_ends = _Pass(
            "label and endpoints",
            lambda flow: _whole(flow.name_key, self.ends(flow)),
            lambda flow, label: (label, (flow.source, flow.target)),
        )
        ends = _Pass("endpoints", self.ends, lambda flow, _: (flow.source, flow.target))
        self.matched |= self._pair(flows, gold.flows, [label_and_ends])
        self.matched |= self._pair(flows, (flow for flow in gold.flows if not flow.name_key), [ends])
        self.matched |= self._pair(flows, gold.flows, _PASSES)
        self._pair_near_flows(flows, shared_ends=2)
        self._pair(flows, gold.flows, [ends])
        self._pair_near_flows(flows, shared_ends=1)
        self._index([FLOWS])

        boundaries = _contenders(inventory.entries[BOUNDARIES])
        self.matched |= self._pair(boundaries, gold.elements[BOUNDARIES], _PASSES)
        self._pair_near_boundaries(boundaries)
        self._index([BOUNDARIES])

    def resolve(self, key: str) -> Element | None:
        """The gold element behind a normalised reference, by way of the prediction's own inventory."""
        return self._resolved.get(key)

    def place(self, threat: Threat) -> Element | None:
        """The gold element that a threat is on: its referent's, or else the one that its text names."""
        return self.resolve(threat.referent) or (
            self._placer.place(threat.element) if threat.element else None
        )

    @cached_property
    def _placer(self) -> Placer:
        return Placer(self.gold, self.stands_for)

    def ends(self, flow: Entry) -> tuple[str, str] | None:
        """The normalised gold ids of a predicted flow's ends, if both are gold nodes."""
        source, target = self.resolve(flow.key("from")), self.resolve(flow.key("to"))
        if source and target and source.kind in NODE_CLASSES and target.kind in NODE_CLASSES:
            return source.id_key, target.id_key
        return None

    def _pair(
        self, entries: list[Entry], elements: Iterable[Element], passes: Sequence[_Pass]
    ) -> dict[Entry, str]:
        """Pair unpaired entries and elements one to one. An earlier pass wins."""
        paired: dict[Entry, str] = {}
        free = list(elements)
        for name, predicted_key, gold_key in passes:
            entries = list(filterfalse(self.stands_for.__contains__, entries))
            if not entries or not (free := sorted(filterfalse(self.seen_as.__contains__, free), key=_ID)):
                break
            waiting: dict[Hashable, deque[Element]] = defaultdict(deque)
            for element in free:
                waiting[gold_key(element, element.name_key)].append(element)
            for element in free:
                for alias in element.aliases:
                    waiting[gold_key(element, normalise(alias))].append(element)
            for entry in entries:
                queue = waiting.get(key) if (key := predicted_key(entry)) else None
                while queue:
                    if (element := queue.popleft()) not in self.seen_as:  # else paired by another name
                        self.stands_for[entry], self.seen_as[element] = element, entry
                        paired[entry] = name
                        break
        return paired

    def _left(self, entries: list[Entry], elements: Iterable[Element]) -> list[Entry]:
        """The entries that are not paired yet. Empty if there are too many, or no element is left."""
        left = [entry for entry in entries if entry not in self.stands_for]
        is_open = 0 < len(left) <= MOST_UNPAIRED and any(element not in self.seen_as for element in elements)
        return left if is_open else []

    def _accept(self, claimed: Claims) -> bool:
        won = uncontested({entry: fit for entry, fit in claimed.items() if fit.element not in self.seen_as})
        for entry, fit in won.items():
            self.near[entry] = self.stands_for[entry] = fit.element
            self.seen_as[fit.element] = entry
        return bool(won)

    def _pair_near_nodes(self, nodes: list[Entry]) -> None:
        left = self._left(nodes, self.gold.nodes.values())
        claimed = claims(fits_of(left, names_of(self.gold).nodes)) if left else {}
        if not claimed:
            return
        drawn = adjacent((flow.key("from"), flow.key("to")) for flow in self.inventory.entries[FLOWS])
        due = adjacent((flow.source, flow.target) for flow in self.gold.flows)
        self._accept({entry: fit for entry, fit in claimed.items() if fit.likeness is Likeness.SAME})
        for _ in range(_MOST_ROUNDS):
            gold_ids = {entry.id_key: element.id_key for entry, element in reversed(self.stands_for.items())}
            neighbours = {
                key: {gold_ids[other] for other in drawn.get(key, ()) if other in gold_ids}
                for key in {entry.id_key for entry in claimed}
            }
            credible = {
                entry: fit
                for entry, fit in claimed.items()
                if is_credible(
                    entry, fit, _overlap(neighbours[entry.id_key], due.get(fit.element.id_key, set()))
                )
            }
            if not self._accept(credible):
                break

    def _pair_near_flows(self, flows: list[Entry], shared_ends: int) -> None:
        """Pair flows with similar labels. Labels repeat, so the flows must also share this many ends."""
        if not (left := self._left(flows, self.gold.flows)):
            return
        # Comparing labels is slow, and in vain for a flow whose ends no unpaired gold flow has.
        free = [flow for flow in self.gold.flows if flow not in self.seen_as]
        sources, targets = {flow.source for flow in free}, {flow.target for flow in free}
        left = [flow for flow in left if self._ends_among(flow, sources, targets) >= shared_ends]
        least = Likeness.LOOSE if shared_ends > 1 else Likeness.CLOSE
        fits = {
            flow: [
                fit
                for fit in each
                if fit.likeness >= least
                and self._ends_among(flow, [fit.element.source], [fit.element.target]) >= shared_ends
            ]
            for flow, each in fits_of(left, names_of(self.gold).flows).items()
        }
        self._accept(claims(fits))

    def _ends_among(self, flow: Entry, sources: Container[str], targets: Container[str]) -> int:
        """How many of a predicted flow's two ends are among these normalised gold ids."""
        source, target = self.resolve(flow.key("from")), self.resolve(flow.key("to"))
        return bool(source and source.id_key in sources) + bool(target and target.id_key in targets)

    def _pair_near_boundaries(self, boundaries: list[Entry]) -> None:
        """Pair boundaries with similar names, checked against the nodes that they hold."""
        if not (left := self._left(boundaries, self.gold.elements[BOUNDARIES])):
            return
        due = {normalise(raw["id"]): raw.get("contains", ()) for raw in self.gold.inventory[BOUNDARIES]}
        credible = {}
        for entry, fit in claims(fits_of(left, names_of(self.gold).boundaries)).items():
            held = {
                node.id_key for each in entry.texts("contains") if (node := self.resolve(entry.keys[each]))
            }
            nodes = set(map(normalise, due[fit.element.id_key])) & self.gold.nodes.keys()
            if is_credible(entry, fit, _overlap(held, nodes)):
                credible[entry] = fit
        self._accept(credible)

    def _index(self, kinds: Sequence[str]) -> None:
        """Make the ids of these classes resolvable. An id that an earlier class has keeps its meaning."""
        entries = _joined(self.inventory.entries[kind] for kind in kinds)
        # `stands_for` is in the order of the passes, so of two entries with one id the better match wins.
        for entry in [*(entry for entry in self.stands_for if entry.field in kinds), *entries]:
            if entry.id_key:
                self._resolved.setdefault(entry.id_key, self.stands_for.get(entry))


def _overlap(predicted: set[str], gold: set[str]) -> bool | None:
    """Whether two sets of neighbouring nodes share one. None if either is empty."""
    return not predicted.isdisjoint(gold) if predicted and gold else None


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
