"""Mitigations that a document lists apart from its threats, and ties to them by id, title or category."""

from collections import defaultdict
from dataclasses import replace

from tmgrade.formats.dialects.generic.columns import SAYING
from tmgrade.formats.dialects.generic.headings import category_of, unnumbered
from tmgrade.formats.dialects.generic.markup import ANY_ID
from tmgrade.formats.dialects.generic.tree import Node
from tmgrade.formats.dialects.generic.values import id_key, is_references, text_of
from tmgrade.formats.model.threats import Threat
from tmgrade.formats.tools.fields import borrowed

_MOST_NAMES = 50


class Remedies:
    """`parts` list mitigations, each for its group if it has one. `used` are the nodes that were taken."""

    def __init__(self, parts: list[tuple[Node, Node | None]]) -> None:
        self.used: set[Node] = set()
        self._named: defaultdict[str, list[tuple[Node, str]]] = defaultdict(list)
        self._shared: dict[Node, tuple[Node, str]] = {}
        for group, part in {group: part for part, group in reversed(parts) if not part.id}.items():
            if group:
                self._shared |= dict.fromkeys(group.walk(), (part, borrowed([text_of(part)])))
        for node in {node: None for part, _ in parts for node in part.walk()}:
            self._index(node)

    def _index(self, node: Node) -> None:
        if node.kind == "row":
            said = [each for each in node.children if each.role == "mitigation"]
            said = said or [
                each for each in node.children if each.role in SAYING and not is_references(each.text)
            ]
            names = [text_of(each) for each in node.children if each not in said]
            text = borrowed(map(text_of, said))
        elif node.id or (node.label and not node.column):
            names, text = [node.id, unnumbered(node.label)], borrowed([text_of(node) or node.label])
        else:
            return
        for name in filter(None, names if text else ()):
            for key in (*(category_of(name) or [name]), *ANY_ID.findall(name)[:_MOST_NAMES]):
                self._named[id_key(key[:300])].append((node, text))

    def given_to(self, threat: Threat, node: Node) -> Threat:
        """With its own mitigation, those that it cites or that name it, or else its group's or category's."""
        if not (self._named or self._shared) or not is_references(threat.mitigation):
            return threat
        names = ANY_ID.findall(threat.mitigation) or [threat.id, threat.says.partition("\n")[0][:300]]
        found = self._called(names)
        if not (found or threat.mitigation):
            found = [self._shared[node]] if node in self._shared else self._called(list(threat.stride))
        self.used.update(each for each, _ in found)
        return replace(threat, mitigation=borrowed(text for _, text in found) or threat.mitigation)

    def _called(self, names: list[str]) -> list[tuple[Node, str]]:
        return [one for name in names if name for one in self._named.get(id_key(name), [])[:_MOST_NAMES]]
