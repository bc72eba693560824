"""The inventory as a Mermaid flowchart, with each threat's id on its referent."""

from collections.abc import Iterator
from typing import Any

from tmgrade.core.text.escaping import mermaid_text
from tmgrade.core.vocabulary import BOUNDARIES, FLOWS, LLM_COMPONENTS, NODE_CLASSES
from tmgrade.formats.diagrams.picture import Picture, Zone
from tmgrade.formats.dialects.pack import Document
from tmgrade.formats.model.inventory import Entry
from tmgrade.formats.model.threats import ThreatModel

_SHAPES = {"components": '["{}"]', "external_actors": '(["{}"])', "data_stores": '[("{}")]'}


def referents(doc: Document | ThreatModel) -> dict[str, Entry]:
    """The inventory's entries by normalised id. Of two with one id, a node wins, then a flow."""
    found: dict[str, Entry] = {}
    for entries in doc.inventory.entries.values():
        for entry in entries:
            found.setdefault(entry.id_key, entry)
    found.pop("", None)
    return found


def drawable_flows(doc: Document | ThreatModel, known: dict[str, Entry]) -> list[tuple[Entry, Entry, Entry]]:
    """Each flow whose ends are both nodes, with those ends."""
    nodes = {key: entry for key, entry in known.items() if entry.field in NODE_CLASSES}
    return [
        (flow, nodes[flow.key("from")], nodes[flow.key("to")])
        for flow in doc.inventory.entries[FLOWS]
        if flow.key("from") in nodes and flow.key("to") in nodes
    ]


def threat_diagram(doc: Document | ThreatModel) -> str:
    return "flowchart LR\n" + "".join(f"  {line}\n" for line in _Diagram(doc).lines())


class _Diagram:
    def __init__(self, doc: Document | ThreatModel) -> None:
        self.doc = doc
        self.known = referents(doc)
        self.threats: dict[Entry | None, list[str]] = {}
        for threat in doc.threats:
            self.threats.setdefault(self.known.get(threat.referent), []).append(threat.id)
        self.boundaries = [each for each in doc.inventory.entries[BOUNDARIES] if each.is_object]
        self.picture = Picture(self._sound_part())
        self.entry_of = {node.id: self.known[key] for key, node in self.picture.nodes.items()}
        self.entry_of |= {f"b{n}": each for n, each in enumerate(self.boundaries, 1)}

    def lines(self) -> Iterator[str]:
        yield from self._contents(self.picture.page)
        nodes = self.picture.nodes
        for flow, source, target in drawable_flows(self.doc, self.known):
            yield f'{nodes[source.id_key].id} -->|"{self._label(flow)}"| {nodes[target.id_key].id}'
        # What is left was never drawn: its referent is unknown, or is a flow with an unknown end.
        if unplaced := [each for ids in self.threats.values() for each in ids if each]:
            yield f'unplaced["Not on the diagram<br/>{mermaid_text(", ".join(unplaced))}"]'

    def _sound_part(self) -> dict[str, Any]:
        """The well-formed part of the inventory that `Picture` needs to nest the nodes."""
        nodes = {
            kind: [{"id": each.id, "name": ""} for each in self.known.values() if each.field == kind]
            for kind in NODE_CLASSES
        }
        zones = [{"id": each.id, "name": "", "contains": each.texts("contains")} for each in self.boundaries]
        return {**nodes, BOUNDARIES: zones, FLOWS: [], LLM_COMPONENTS: []}

    def _contents(self, zone: Zone) -> Iterator[str]:
        for node in zone.nodes:
            yield node.id + _SHAPES[node.kind].format(self._label(self.entry_of[node.id]))
        for inner in zone.zones:
            yield f'subgraph {inner.id}["{self._label(self.entry_of[inner.id])}"]'
            yield from (f"  {line}" for line in self._contents(inner))
            yield "end"

    def _label(self, entry: Entry) -> str:
        """An element's name, with the threats that no other element has shown yet."""
        name = entry.name if entry.name_key else entry.id
        lines = [name, ", ".join(self.threats.pop(entry, []))]
        return "<br/>".join(map(mermaid_text, filter(None, lines))) or " "
