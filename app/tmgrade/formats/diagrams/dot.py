"""A picture in Graphviz's DOT language.

Graphviz writes a label beside its arrow, where it may be nearer to another. So each label is a node of its
own here, and the arrow runs through it.
"""

import textwrap
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator
from itertools import pairwise

from tmgrade.core.text.escaping import one_line
from tmgrade.formats.diagrams.picture import KEY_BOUNDARY, KEY_NODES, KEY_TITLE, Mark, Node, Picture, Zone

_FONT = "Liberation Sans,Arial,Helvetica,sans-serif"
_INK, _LINE, _BOUNDARY = "#111111", "#444444", "#7a3e9d"
_SHAPES = {"components": "box", "external_actors": "ellipse", "data_stores": "cylinder"}
_LINE_LENGTH = 18
_LONGEST_WORD = 40


def dot_source(picture: Picture, *, key: bool = True) -> str:
    depth = _depths(picture)
    labels: dict[Zone, list[str]] = defaultdict(list)
    ends = Counter(end for arrow in picture.arrows for end in (arrow.source, arrow.target))
    edges = []
    for n, arrow in enumerate(picture.arrows, 1):
        stops = [arrow.source, arrow.target]
        if text := _label([arrow.label], arrow.mark):
            stops.insert(1, f"e{n}")
            shared = [zone for zone in picture.around[arrow.source] if zone in picture.around[arrow.target]]
            labels[shared[-1]].append(f"e{n} {_caption(text, arrow.mark)}")
        for start, end in pairwise(stops):
            head = "normal" if end == arrow.target else "none"
            look = {"id": f"a{n}-{start}-to-{end}", **_stroke(arrow.mark)}
            # Both legs of an arrow point the same way down the page, or it would double back at its label.
            if depth[arrow.source] <= depth[arrow.target]:
                edges.append(f"{start} -> {end} {_attributes(arrowhead=head, **look)}")
            else:
                edges.append(f"{end} -> {start} {_attributes(dir='back', arrowtail=head, **look)}")
    page = _attributes(fontname=_FONT, nodesep=0.22, ranksep=0.42, pad=0.2, newrank="true", mclimit=4)
    lines = [
        f"graph {page}",
        f"node {_attributes(fontname=_FONT, fontsize=15, fontcolor=_INK)}",
        r'node [id="\N"]',
        f"edge {_attributes(color=_LINE, penwidth=1.2, arrowsize=1.1)}",
        *_contents(picture.page, labels, ends),
        *edges,
    ]
    if key:
        lines += _key(picture)
        # Unseen arrows keep the key above everything else.
        lines += [f"k3 -> {node} [style=invis, weight=0]" for node, (steps, _) in depth.items() if not steps]
    return "digraph diagram {\n" + "\n".join(lines) + "\n}\n"


def _depths(picture: Picture) -> dict[str, tuple[int, int]]:
    """Each node's place down the page: its steps from the top, along arrows either way, and a tie-break."""
    neighbours = defaultdict(list)
    for arrow in picture.arrows:
        neighbours[arrow.source].append(arrow.target)
        neighbours[arrow.target].append(arrow.source)
    nodes = sorted(picture.nodes.values(), key=lambda node: node.kind != "external_actors")
    # The first actor is at the top, with any others in its boundary.
    beside_first = picture.around[nodes[0].id][-1].nodes if picture.around[nodes[0].id][1:] else []
    top = [nodes[0], *(node for node in beside_first if node.kind == "external_actors")]
    depth: dict[str, tuple[int, int]] = {}
    for starts in (top, *([node] for node in nodes)):
        waiting = deque((start.id, 0) for start in starts)
        while waiting:
            node, steps = waiting.popleft()
            if node not in depth:
                depth[node] = steps, len(depth)
                waiting += [(other, steps + 1) for other in neighbours[node]]
    return depth


def _contents(zone: Zone, labels: dict[Zone, list[str]], ends: Counter[str]) -> Iterator[str]:
    yield from (_node(node, ends[node.id]) for node in zone.nodes)
    yield from labels[zone]
    for inner in zone.zones:
        look = {"color": _BOUNDARY, "style": "dashed", "penwidth": 1.8} | _stroke(inner.mark)
        title = _label([inner.name], inner.mark, width=2 * _LINE_LENGTH)
        yield f"subgraph cluster_{inner.id} {{"
        yield "graph " + _attributes(
            id=inner.id, label=title, labeljust="l", fontsize=16, fontcolor=look["color"], margin=14, **look
        )
        yield from _contents(inner, labels, ends)
        if not (inner.nodes or inner.zones):  # Graphviz leaves out an empty cluster
            yield f"{inner.id} {_attributes(label='', style='invis')}"
        yield "}"


def _node(node: Node, arrows: int = 0) -> str:
    mark = node.mark or Mark("", _INK)
    return f"{node.id} " + _attributes(
        label=_label(node.captions, node.mark, width=_LINE_LENGTH * len(node.captions)),
        shape=_SHAPES[node.kind],
        style=f"filled,{mark.line}",
        fillcolor="#eef2f7",
        color=mark.colour,
        # A busy node is larger, so that the heads and tails of its arrows stay apart.
        width=min(0.42 * arrows, 6),
        height=min(0.4 + 0.07 * arrows, 1.2),
        penwidth=5 if node.llm else 1.2,
        margin="0.06,0.05" if node.kind == "external_actors" else "0.14,0.1",
    )


def _key(picture: Picture) -> Iterator[str]:
    yield "subgraph cluster_legend {"
    yield f"graph {_attributes(label=KEY_TITLE, fontsize=14, style='filled', color='#f4f4f0')}"
    yield from map(_node, KEY_NODES)
    yield "k5 " + _attributes(
        label=KEY_BOUNDARY, shape="box", style="dashed", color=_BOUNDARY, fontcolor=_BOUNDARY, penwidth=1.8
    )
    yield from (f"{key} {_caption(_label([note], None), None)}" for key, note in picture.key_notes.items())
    yield "}"


def _caption(text: str, mark: Mark | None) -> str:
    colour = mark.colour if mark else _INK
    return _attributes(
        label=text,
        shape="plaintext",
        style="filled",
        fillcolor="#fdf6dd",
        fontsize=14,
        fontcolor=colour,
        margin="0.04,0.03",
        width=0,
        height=0,
    )


def _stroke(mark: Mark | None) -> dict[str, str]:
    return {"color": mark.colour, "style": mark.line} if mark else {}


def _label(captions: Iterable[str], mark: Mark | None, width: int = _LINE_LENGTH) -> str:
    """Lines broken at spaces, since a break inside a word would read as a different name."""
    return "\n".join(
        line[start : start + _LONGEST_WORD]
        for caption in (*captions, one_line(mark.text) if mark else "")
        for line in textwrap.wrap(caption, width, break_long_words=False, break_on_hyphens=False)
        for start in range(0, len(line), _LONGEST_WORD)
    )


def _attributes(**values: object) -> str:
    return "[" + ", ".join(f'{name}="{_quoted(str(value))}"' for name, value in values.items()) + "]"


def _quoted(text: str) -> str:
    r"""Graphviz reads `\N` and `&lt;` in a label as a node's id and as `<`."""
    return text.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;").replace("\n", "\\n")
