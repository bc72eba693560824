"""What a pipeline's own Mermaid diagram shows of a document's inventory and threats."""

import re
from collections import defaultdict
from itertools import product

from tmgrade.core.errors import TmgradeError
from tmgrade.core.text.keys import normalise
from tmgrade.formats.dialects.pack import Document
from tmgrade.formats.model.inventory import Entry

THREAT_ID = re.compile(r"(?<![^\W_])T[0-9]+(?![^\W_])")
_LINE_BREAK = re.compile(r"<br\s*/?>|\\n|\n", re.IGNORECASE)

Pair = tuple[str, str]


def _alias(text: str) -> str:
    """An id in a form that ignores case style, since Mermaid ids often have another: `webApp`."""
    return normalise(text).replace("-", "")


def aliases(entry: Entry) -> set[str]:
    return {_alias(entry.id), _alias(entry.name)} - {""}


def alias_pairs(source: Entry, target: Entry) -> set[Pair]:
    return set(product(aliases(source), aliases(target)))


class Drawing:
    """A flowchart in the inventory's terms. A vertex or subgraph stands for what its label or id names.

    One that names nothing is a note, and its threat ids count for whatever it is linked to.
    """

    def __init__(self, text: str, doc: Document) -> None:
        # Its patterns are slow to compile, and grading has no use for them.
        from tmgrade.formats.diagrams.readers.flowchart import Flowchart, is_flowchart
        from tmgrade.formats.diagrams.readers.labels import label_text

        if not is_flowchart(text):
            raise TmgradeError("It does not start with `flowchart` or `graph`.")
        chart = Flowchart(text)
        labels = {key: vertex.label or "" for key, vertex in chart.vertices.items()}
        labels |= {key: subgraph.title for key, subgraph in chart.subgraphs.items()}
        listed = {
            name for each in doc.inventory.entries.values() for entry in each for name in aliases(entry)
        }

        # For each threat id, the vertices and the arrows that show it.
        self.on_vertices: dict[str, set[str]] = defaultdict(set)
        self.on_arrows: dict[str, set[Pair]] = defaultdict(set)
        # For each alias, the vertices that stand for it, and the notes linked to those.
        self.vertices: dict[str, set[str]] = {}
        self.notes: dict[str, set[str]] = {}
        # Each arrow between two elements, as the aliases that it may join.
        self.arrows: list[set[Pair]] = []

        names: dict[str, set[str]] = {}
        for key, label in labels.items():
            whole, first = label_text(label), label_text(_LINE_BREAK.split(label, 1)[0].lstrip('"`'))
            spellings = (whole, first, THREAT_ID.sub("", whole), whole.partition("(")[0])
            # The label decides, since an id such as `n1` may be another element's by chance.
            names[key] = listed.intersection(map(_alias, spellings)) or listed & {_alias(key)}
            for name in names[key]:
                self.vertices.setdefault(name, set()).add(key)
            for threat_id in THREAT_ID.findall(whole or key):
                self.on_vertices[threat_id].add(key)
        for link in chart.links:
            ends = (link.source, link.target)
            ways = {"backward": [ends[::-1]], "both": [ends, ends[::-1]], "invisible": []}
            self._link(names, ends, ways.get(link.heads, [ends]), label_text(link.label))

    def _link(self, names: dict[str, set[str]], ends: Pair, ways: list[Pair], label: str) -> None:
        for vertex, other in (ends, ends[::-1]):
            for name in () if names[other] else names[vertex]:
                self.notes.setdefault(name, set()).add(other)
        for source, target in ways:
            pairs = set(product(names[source], names[target]))
            if pairs:
                self.arrows.append(pairs)
            for threat_id in THREAT_ID.findall(label):
                self.on_arrows[threat_id] |= pairs

    @property
    def threat_ids(self) -> set[str]:
        return self.on_vertices.keys() | self.on_arrows.keys()

    def has(self, entry: Entry) -> bool:
        return any(name in self.vertices for name in aliases(entry))

    def shows_on(self, threat_id: str, entry: Entry) -> bool:
        return self._among(self.vertices, threat_id, entry) or self._among(self.notes, threat_id, entry)

    def shows_between(self, threat_id: str, source: Entry, target: Entry) -> bool:
        """Whether the diagram shows a threat on the arrow between two nodes.

        A note at either end counts, since Mermaid cannot link a note to an arrow.
        """
        on_arrow = not alias_pairs(source, target).isdisjoint(self.on_arrows.get(threat_id, set()))
        return on_arrow or any(self._among(self.notes, threat_id, end) for end in (source, target))

    def _among(self, vertices: dict[str, set[str]], threat_id: str, entry: Entry) -> bool:
        showing = self.on_vertices.get(threat_id, set())
        return any(not showing.isdisjoint(vertices.get(name, set())) for name in aliases(entry))
