"""Reading a Mermaid flowchart as a data flow diagram: shapes are kinds of node, subgraphs are boundaries."""

from collections import defaultdict
from itertools import product

from tmgrade.core.text.keys import normalise
from tmgrade.core.text.phrasing import plural, quote
from tmgrade.formats.diagrams.picture import KEY_TITLE
from tmgrade.formats.diagrams.readers.aliases import name_by_captions
from tmgrade.formats.diagrams.readers.flowchart import Flowchart, Link, first_line, is_flowchart
from tmgrade.formats.diagrams.readers.labels import Caption, caption_of, label_text, without_pictographs
from tmgrade.formats.diagrams.readers.looks import Clue, likely_kind, marked_kind
from tmgrade.formats.diagrams.readers.remarks import find_keys, find_notes
from tmgrade.formats.diagrams.readers.sketch import (
    Kind,
    Sketch,
    SketchNode,
    SketchZone,
    UnimportableError,
    both,
    names,
    pick,
)

_OTHER_DIAGRAMS = ("sequence", "class", "state", "er", "c4", "architecture", "block")
_DOUBTS = {
    "none": "has no arrowhead, and was read from the first to the second",
    "backward": "has a head only at its start, and was read from the second to the first",
    "cross": "ends in a cross, and was read as a flow",
}


def read_mermaid(text: str, number: int | None) -> Sketch | None:
    """The flowchart that `text` is, or that a code block of this Markdown holds. None if there is none."""
    blocks = [(text, 0)] if is_flowchart(text) else _code_blocks(text)
    charts = [block for block in blocks if is_flowchart(block[0])]
    if not charts:
        for block, _ in [(text, 0), *blocks]:
            word = first_line(block).strip().removesuffix("-v2")
            if word.lower().startswith(_OTHER_DIAGRAMS) and word.endswith(("Diagram", "-beta", "Context")):
                raise UnimportableError(f"This is a Mermaid {quote(word)}. Only flowcharts can be imported.")
        return None
    sketch = _Reader(Flowchart(*pick(charts, 1 if number is None else number))).sketch
    if number is None and len(charts) > 1:
        sketch.dropped(f"{plural(len(charts) - 1, 'flowchart')} after the first. --diagram N picks another.")
    return sketch


def _code_blocks(text: str) -> list[tuple[str, int]]:
    """Each fenced block, with the number of lines before it."""
    from markdown_it import MarkdownIt

    tokens = MarkdownIt().disable("inline").parse(text)
    return [
        (token.content, token.map[0] + 1)
        for token in tokens
        if token.type == "fence" and token.map and (not token.info.strip() or "mermaid" in token.info.lower())
    ]


class _Reader:
    def __init__(self, chart: Flowchart) -> None:
        self.chart = chart
        self.sketch = Sketch("Mermaid", label_text(chart.title))
        self.nodes: dict[str, SketchNode] = {}
        self.zones: dict[str, SketchZone] = {}
        legend, self.is_ours = self._find_legend()
        self.sketch.marks_llms = self.is_ours
        # The ids of what is drawn but is no part of the system.
        self.apart = legend | (set() if self.is_ours else self._find_notes(legend))
        captions = self._add_nodes()
        self._add_zones()
        if not self.is_ours:
            self._part_subtitles(captions)
            self._guess_kinds(captions)
        for link in chart.links:
            if link.heads != "invisible" and not self.apart & {link.source, link.target}:
                self._add_flows(link)

    def _find_legend(self) -> tuple[set[str], bool]:
        """The ids in the diagram's key, and whether it is the key that `gold render` draws."""
        keys = find_keys(self.chart)
        titles = [label_text(self.chart.subgraphs[key].title) for key in keys]
        for title in titles:
            if title != KEY_TITLE:
                self.sketch.dropped(f"The subgraph {quote(title)}, taken to be the diagram's key or notes.")
        return set().union(*keys.values()), KEY_TITLE in titles

    def _find_notes(self, legend: set[str]) -> set[str]:
        """The ids of notes, and of subgraphs that hold nothing else."""
        chart = self.chart
        found = {key: links for key, links in find_notes(chart).items() if key not in legend}
        for key, links in found.items():
            text = label_text(chart.vertices[key].label or key)
            arrows = ", and its arrows" if any(link.heads != "none" for link in links) else ""
            self.sketch.dropped(
                f"The note {quote(text)}{arrows}." if text else f"The blank node {quote(key)}."
            )
        notes = set(found)
        in_use = {outer for key, outer in chart.parents.items() if key not in notes}
        return notes | ({chart.parents[key] for key in notes if key in chart.parents} - in_use)

    def _add_nodes(self) -> dict[SketchNode, Caption]:
        """A subgraph that holds nothing but has links is drawn as a box with arrows: a node."""
        chart, filled = self.chart, set(self.chart.parents.values())
        captions: dict[SketchNode, Caption] = {}
        for key, vertex in chart.vertices.items():
            if key in self.apart or key in filled:
                continue
            written = chart.subgraphs[key].title if key in chart.subgraphs else vertex.label
            caption = caption_of(key if written is None else written)
            kind, llm = marked_kind(vertex) or "components", "llm" in map(normalise, vertex.classes)
            node = self.nodes[key] = self.sketch.add_node(SketchNode(caption.whole, kind, key, llm))
            self.sketch.marks_llms |= llm
            captions[node] = caption
        self._link_replicas({node: each.original for node, each in captions.items() if each.original})
        return captions

    def _link_replicas(self, originals: dict[SketchNode, str]) -> None:
        named = defaultdict(list)
        for node in sorted(self.sketch.nodes, key=originals.__contains__):
            named[node.name].append(node)
        for node, name in originals.items():
            node.replica_of = next((other for other in named[name] if other is not node), None)
            if not node.replica_of:
                self.sketch.dropped(
                    f"That {quote(node.name)} is a replica of {quote(name)}, which is no node."
                )

    def _guess_kinds(self, captions: dict[SketchNode, Caption]) -> None:
        titles = {
            key: without_pictographs(label_text(each.title)) for key, each in self.chart.subgraphs.items()
        }
        found: dict[tuple[Kind, Clue], list[SketchNode]] = defaultdict(list)
        for key, node in self.nodes.items():
            whole, title, subtitle, _, may_wrap = captions[node]
            name = without_pictographs(whole if may_wrap else f"{title} ({subtitle.strip('()')})")
            frames = (titles[outer] for outer in self.chart.around(key))
            if guess := likely_kind(self.chart.vertices[key], name, frames):
                node.kind = guess[0]
                found[guess].append(node)
        for (kind, clue), nodes in found.items():
            if kind != "components":
                self.sketch.guessed(f"By {clue}, these are {kind.replace('_', ' ')}: {names(nodes)}.")
        if others := [node for node in self.sketch.nodes if node.kind == "components"]:
            self.sketch.guessed(f"With nothing to say otherwise, these are components: {names(others)}.")

    def _part_subtitles(self, captions: dict[SketchNode, Caption]) -> None:
        frames = {zone: caption_of(self.chart.subgraphs[key].title) for key, zone in self.zones.items()}
        name_by_captions(captions)
        name_by_captions(frames)
        if parted := [node for node in captions if node.aliases]:
            self.sketch.guessed(f"These have a subtitle or a wrapped name, and got aliases: {names(parted)}.")

    def _add_zones(self) -> None:
        for key, each in self.chart.subgraphs.items():
            if key not in self.apart and key not in self.nodes:
                self.zones[key] = self.sketch.add_zone(SketchZone(label_text(each.title), own_id=each.id))
        for key, zone in self.zones.items():
            zone.inside = self.zones.get(self.chart.parents.get(key, ""))
        for key, node in self.nodes.items():
            for outer in self.chart.around(key):
                self.zones[outer].nodes.add(node)

    def _add_flows(self, link: Link) -> None:
        sources, targets = self._ends(link.source), self._ends(link.target)
        if boxes := [self.zones[key] for key in (link.source, link.target) if key in self.zones]:
            start, end = (quote((self.zones.get(key) or self.nodes[key]).name) for key in link[:2])
            if min(len(sources), len(targets)) != 1 or set(sources) & set(targets):
                self.sketch.dropped(f"The link from {start} to {end} does not say which nodes it joins.")
                return
            self.sketch.guessed(
                f"The link from {start} to {end} became a flow for each node in "
                f"{' and '.join(quote(box.name) for box in boxes)}."
            )
        for source, target in product(sources, targets):
            if link.runs_on:
                self.sketch.guessed(
                    f"The text {quote(label_text(link.label))} runs over a line's end, and was read as the "
                    f"label between {both(source, target)}."
                )
            if doubt := _DOUBTS.get(link.heads):
                self.sketch.guessed(f"The link between {both(source, target)} {doubt}.")
            ends = (target, source) if link.heads == "backward" else (source, target)
            self.sketch.add_flow(*ends, label_text(link.label), both_ways=link.heads == "both")

    def _ends(self, key: str) -> list[SketchNode]:
        if key in self.nodes:
            return [self.nodes[key]]
        return [node for node in self.sketch.nodes if node in self.zones[key].nodes]
