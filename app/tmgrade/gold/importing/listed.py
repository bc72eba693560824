"""A sketch of an inventory that a threat model lists, as the prompt pack's does."""

from tmgrade.core.text.escaping import one_line
from tmgrade.core.text.keys import normalise
from tmgrade.core.text.phrasing import quote
from tmgrade.core.vocabulary import BOUNDARIES, FLOWS, LLM_COMPONENTS
from tmgrade.formats.diagrams.readers.sketch import Kind, Sketch, SketchNode, SketchZone
from tmgrade.formats.model.inventory import Entry, Inventory

_KINDS: tuple[Kind, ...] = ("components", "external_actors", "data_stores")


def sketch_of(inventory: Inventory) -> Sketch:
    """Its `parts` are by normalised id."""
    sketch = Sketch("an inventory", marks_llms=LLM_COMPONENTS in inventory.raw)
    llms = set(map(normalise, inventory.texts(LLM_COMPONENTS)))
    nodes: dict[str, SketchNode] = {}
    for kind in _KINDS:
        for entry in inventory.entries[kind]:
            node = sketch.add_node(
                SketchNode(one_line(entry.name), kind, one_line(entry.id), entry.id_key in llms)
            )
            nodes.setdefault(entry.id_key or entry.name_key, node)
    nodes.pop("", None)
    boundaries = {entry.id_key: entry for entry in inventory.entries[BOUNDARIES]}
    for entry in inventory.entries[BOUNDARIES]:
        zone = sketch.add_zone(SketchZone(one_line(entry.name), own_id=one_line(entry.id)))
        zone.nodes = {nodes[key] for key in _held(entry, boundaries) if key in nodes}
        sketch.parts[entry.id_key] = zone
    for entry in inventory.entries[FLOWS]:
        source, target = nodes.get(entry.key("from")), nodes.get(entry.key("to"))
        if source and target:
            sketch.parts[entry.id_key] = sketch.add_flow(source, target, one_line(entry.name))
        else:
            sketch.dropped(f"The flow {quote(entry.name or entry.id)} has an end that is no node.")
    sketch.parts |= nodes
    sketch.parts.pop("", None)
    return sketch


def _held(boundary: Entry, boundaries: dict[str, Entry]) -> set[str]:
    """The ids inside a boundary, at any depth."""
    found: set[str] = set()
    waiting = [boundary]
    while waiting:
        new = set(map(normalise, waiting.pop().texts("contains"))) - found
        found |= new
        waiting += [boundaries[key] for key in new if key in boundaries]
    return found
