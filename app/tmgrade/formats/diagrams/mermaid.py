"""A picture as a Mermaid flowchart."""

from collections.abc import Iterator

from tmgrade.core.text.escaping import mermaid_text
from tmgrade.formats.diagrams.picture import KEY_BOUNDARY, KEY_NODES, KEY_TITLE, Arrow, Node, Picture, Zone

_SHAPES = {"components": '["{}"]', "external_actors": '(["{}"])', "data_stores": '[("{}")]'}


def flowchart(picture: Picture) -> str:
    llms = [node.id for node in (*picture.nodes.values(), *KEY_NODES) if node.llm]
    lines = [
        *_contents(picture.page),
        *map(_arrow, picture.arrows),
        f'subgraph legend["{KEY_TITLE}"]',
        "  direction TB",
        *(f"  {_node(node)}" for node in KEY_NODES),
        f'  subgraph k5["{KEY_BOUNDARY}"]',
        '    k0[" "]',  # Mermaid draws an empty subgraph as a node
        "  end",
        *(f'  {key}["{note}"]' for key, note in picture.key_notes.items()),
        "end",
        *(f"style {key} fill:none,stroke:none" for key in ("k0", *picture.key_notes)),
        "classDef llm stroke-width:5px",
        *(f"class {node} llm" for node in llms),
    ]
    return "flowchart TB\n" + "".join(f"  {line}\n" for line in lines)


def _contents(zone: Zone) -> Iterator[str]:
    yield from map(_node, zone.nodes)
    for inner in zone.zones:
        yield f'subgraph {inner.id}["{mermaid_text(inner.name)}"]'
        yield from (f"  {line}" for line in _contents(inner))
        yield "end"


def _node(node: Node) -> str:
    return node.id + _SHAPES[node.kind].format("<br/>".join(map(mermaid_text, node.captions)))


def _arrow(arrow: Arrow) -> str:
    label = f'|"{mermaid_text(arrow.label)}"|' if arrow.label else ""
    return f"{arrow.source} -->{label} {arrow.target}"
