"""The gold diagram, marked with what a prediction made of each element."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from tmgrade.core.text.phrasing import snippet
from tmgrade.core.vocabulary import BOUNDARIES, ELEMENT_CLASSES, FLOWS, NODE_CLASSES
from tmgrade.formats.diagrams.picture import Mark
from tmgrade.formats.model.inventory import Entry
from tmgrade.gold import Element
from tmgrade.grading.matching.alignment import Alignment
from tmgrade.server.web.diagrams import Diagram, diagram

# More would hide the system and slow the layout. The inventory table has the rest.
_MOST_INVENTED = 12
_LONGEST_NAME = 60
_AS = {"components": "component", "external_actors": "actor", "data_stores": "store"}


def marked_diagram(alignment: Alignment) -> Diagram:
    gold = alignment.gold
    verdicts = {
        (kind, element.id): _verdict(element, alignment)
        for kind in ELEMENT_CLASSES
        for element in gold.elements[kind]
    }
    inventory = gold.inventory | {kind: list(gold.inventory[kind]) for kind in ELEMENT_CLASSES}
    if inventory.pop("missing_trust_boundaries", False):
        inventory[BOUNDARIES] = []
    invented = list(_invented(alignment))
    for kind, item in invented:
        inventory[kind].append(item)
        verdicts[kind, item["id"]] = "invented", "invented"
    marks = {key: Mark(f"[{remark}]") for key, (_, remark) in verdicts.items() if remark}
    marked = diagram(gold, {key: state for key, (state, _) in verdicts.items()}, inventory, marks)
    extra = sum(map(len, alignment.inventory.entries.values())) - len(alignment.stands_for)
    return marked._replace(undrawn=extra - len(invented) if marked.drawing else 0)


def _verdict(element: Element, alignment: Alignment) -> tuple[str, str]:
    """A state, and the remark to draw on the element."""
    entry = alignment.seen_as.get(element)
    if entry is None:
        return "missed", "missed"
    if entry.field != element.kind:
        return "misclassified", f"filed as {_AS[entry.field]}"
    if entry not in alignment.matched:
        return "misclassified", "relabelled" if element.kind == FLOWS else "near name"
    if element.kind == FLOWS and (ends := alignment.ends(entry)) != (element.source, element.target):
        return "misclassified", "reversed" if ends == (element.target, element.source) else "other ends"
    return "matched", ""


def _invented(alignment: Alignment) -> Iterator[tuple[str, dict[str, Any]]]:
    """Items to add to the gold: nodes, boundaries drawn empty, and flows with both ends in the picture."""
    prefix = f"invented-{alignment.gold.sha256[:12]}"
    drawn: dict[str, str] = {}

    def extra(*kinds: str) -> Iterator[Entry]:
        entries = alignment.inventory.entries
        return (entry for kind in kinds for entry in entries[kind] if entry not in alignment.stands_for)

    def end(flow: Entry, field: str) -> str | None:
        known = alignment.resolve(flow.key(field))
        return known.id if known and known.kind in NODE_CLASSES else drawn.get(flow.key(field))

    for n, node in enumerate(islice(extra(*NODE_CLASSES), _MOST_INVENTED)):
        if node.id_key:
            drawn.setdefault(node.id_key, f"{prefix}-node-{n}")
        yield node.field, {"id": f"{prefix}-node-{n}", "name": snippet(node.name or node.id, _LONGEST_NAME)}
    for n, zone in enumerate(islice(extra(BOUNDARIES), _MOST_INVENTED)):
        yield BOUNDARIES, {"id": f"{prefix}-zone-{n}", "name": snippet(zone.name or zone.id, _LONGEST_NAME)}
    flows = (flow for flow in extra(FLOWS) if end(flow, "from") and end(flow, "to"))
    for n, flow in enumerate(islice(flows, _MOST_INVENTED)):
        ends = {field: end(flow, field) for field in ("from", "to")}
        yield FLOWS, {"id": f"{prefix}-flow-{n}", "label": snippet(flow.name, _LONGEST_NAME), **ends}
