"""Reading a Mermaid flowchart as a data flow diagram: shapes are kinds of node, subgraphs are boundaries."""

from itertools import product

from tmgrade.diagrams.picture import KEY_TITLE
from tmgrade.diagrams.readers.flowchart import Flowchart, Link, Vertex, first_line, is_flowchart
from tmgrade.diagrams.readers.labels import label_text, node_captions
from tmgrade.diagrams.readers.sketch import Kind, Node, Sketch, UnimportableError, Zone, both, names, pick
from tmgrade.text.phrasing import normalise, plural, quote

_OTHER_DIAGRAMS = ("sequence", "class", "state", "er", "c4", "architecture", "block")
_BY_SHAPE: dict[str, Kind] = {
    **dict.fromkeys(["stadium", "pill", "terminal", "person"], "external_actors"),
    **dict.fromkeys(["cyl", "cylinder", "database", "db", "datastore", "data-store"], "data_stores"),
    **dict.fromkeys(["h-cyl", "horizontal-cylinder", "das", "lin-cyl", "lined-cylinder"], "data_stores"),
    **dict.fromkeys(["disk", "bow-rect", "bow-tie-rectangle", "stored-data"], "data_stores"),
}
_BY_CLASS: dict[str, Kind] = {
    **dict.fromkeys(["process", "component"], "components"),
    **dict.fromkeys(["actor", "external", "external-entity", "user", "person"], "external_actors"),
    **dict.fromkeys(["store", "datastore", "data-store", "database", "db", "storage"], "data_stores"),
}
_BY_LAST_WORD: dict[str, Kind] = {
    **dict.fromkeys(["user", "customer", "visitor", "admin", "administrator", "operator"], "external_actors"),
    **dict.fromkeys(["developer", "engineer", "employee", "analyst", "attacker"], "external_actors"),
    **dict.fromkeys(["database", "db", "store", "datastore", "storage", "bucket", "cache"], "data_stores"),
    **dict.fromkeys(["mongodb", "dynamodb", "mysql", "postgres", "postgresql", "redis"], "data_stores"),
}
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
        self.nodes: dict[str, Node] = {}
        self.zones: dict[str, Zone] = {}
        self.legend, self.is_ours = self._find_legend()
        self.sketch.marks_llms = self.is_ours
        self._add_nodes()
        self._add_zones()
        for link in chart.links:
            if link.heads != "invisible" and not self.legend & {link.source, link.target}:
                self._add_flows(link)

    def _find_legend(self) -> tuple[set[str], bool]:
        """The ids in the diagram's key, and whether it is the key that `gold render` draws."""
        chart = self.chart
        by_id = [key for key in chart.subgraphs if normalise(key) == "legend"]
        by_title = [key for key, each in chart.subgraphs.items() if normalise(each.title) == "legend"]
        for key in by_id or by_title:
            held = {key, *(member for member in chart.parents if key in chart.around(member))}
            links = (link for link in chart.links if link.heads != "invisible")
            if all((link.source in held) == (link.target in held) for link in links):
                title = label_text(chart.subgraphs[key].title)
                if title != KEY_TITLE:
                    self.sketch.dropped(f"The subgraph {quote(title)}, taken to be the diagram's key.")
                return held, title == KEY_TITLE
        return set(), False

    def _add_nodes(self) -> None:
        """A subgraph that holds nothing but has links is drawn as a box with arrows: a node."""
        chart, filled = self.chart, set(self.chart.parents.values())
        originals: dict[Node, str] = {}
        unmarked = []
        for key, vertex in chart.vertices.items():
            if key in self.legend or key in filled:
                continue
            written = chart.subgraphs[key].title if key in chart.subgraphs else vertex.label
            name, original = node_captions(key if written is None else written)
            kind, llm = _marked_kind(vertex), "llm" in map(normalise, vertex.classes)
            node = self.nodes[key] = self.sketch.add_node(Node(name, kind or "components", key, llm))
            self.sketch.marks_llms |= llm
            if original:
                originals[node] = original
            if not kind:
                unmarked.append(node)
        self._link_replicas(originals)
        if not self.is_ours:
            self._guess_kinds(unmarked)

    def _link_replicas(self, originals: dict[Node, str]) -> None:
        for node, name in originals.items():
            namesakes = [other for other in self.sketch.nodes if other.name == name and other is not node]
            node.replica_of = min(namesakes, key=originals.__contains__, default=None)
            if not node.replica_of:
                self.sketch.dropped(
                    f"That {quote(node.name)} is a replica of {quote(name)}, which is no node."
                )

    def _guess_kinds(self, unmarked: list[Node]) -> None:
        """Names decide a kind only where the author marks no node as that kind."""
        for kind, what in (("external_actors", "external actors"), ("data_stores", "data stores")):
            if marked := [node for node in self.sketch.nodes if node.kind == kind]:
                self.sketch.guessed(f"By shape or class, these are {what}: {names(marked)}.")
            elif named := [node for node in unmarked if _named_kind(node) == kind]:
                for node in named:
                    node.kind = _named_kind(node)
                self.sketch.guessed(f"By name, these are {what}: {names(named)}.")
        if others := [node for node in unmarked if node.kind == "components"]:
            self.sketch.guessed(f"With nothing to say otherwise, these are components: {names(others)}.")

    def _add_zones(self) -> None:
        for key, each in self.chart.subgraphs.items():
            if key not in self.legend and key not in self.nodes:
                self.zones[key] = self.sketch.add_zone(Zone(label_text(each.title), own_id=each.id))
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
            if doubt := _DOUBTS.get(link.heads):
                self.sketch.guessed(f"The link between {both(source, target)} {doubt}.")
            ends = (target, source) if link.heads == "backward" else (source, target)
            self.sketch.add_flow(*ends, label_text(link.label), both_ways=link.heads == "both")

    def _ends(self, key: str) -> list[Node]:
        if key in self.nodes:
            return [self.nodes[key]]
        return [node for node in self.sketch.nodes if node in self.zones[key].nodes]


def _marked_kind(vertex: Vertex) -> Kind | None:
    """A cylinder is a store whatever its class; other shapes are less telling than a class."""
    by_shape = _BY_SHAPE.get(vertex.shape)
    by_class = next(filter(None, (_BY_CLASS.get(normalise(name)) for name in vertex.classes)), None)
    return by_shape if by_shape == "data_stores" else by_class or by_shape


def _named_kind(node: Node) -> Kind:
    last_word = normalise(node.name.partition("(")[0]).rpartition("-")[2]
    return _BY_LAST_WORD.get(last_word) or _BY_LAST_WORD.get(last_word.removesuffix("s"), "components")
