"""The parts of a document that are in no threat: named in remarks, or kept as the system's description."""

from collections.abc import Iterator

from tmgrade.core.text.phrasing import quote, snippet
from tmgrade.formats.dialects.generic.tree import Node
from tmgrade.formats.model.threats import Remark

_PARTS_IN_A_REMARK = 5
_LONGEST_NAME = 40


def left_out(root: Node, used: set[Node]) -> list[Remark]:
    """Names each largest part with nothing `used` in it, by its heading or its first words."""
    used = used | {node for node in root.children if node.source == "/system_id"}  # it names the gold
    above = _holding(root, used)
    parts = [] if root in used else [_named(node) for node in _unused(root, used, above)]
    return [
        Remark("left", f"Not read as threats: {'; '.join(parts[at : at + _PARTS_IN_A_REMARK])}.")
        for at in range(0, len(parts), _PARTS_IN_A_REMARK)
    ]


def _holding(root: Node, nodes: set[Node]) -> set[Node]:
    """These nodes, and all that are above one."""
    found = set(nodes)
    for node in reversed(list(root.walk())):
        if not found.isdisjoint(node.children):
            found.add(node)
    return found


def _unused(node: Node, used: set[Node], above: set[Node]) -> Iterator[Node]:
    for child in node.children:
        if child in above:
            yield from () if child in used else _unused(child, used, above)
        elif child.role not in ("element", "category", "title") or child.children or not node.source:
            yield from [child] if child.written or child.children else ()


def _named(node: Node) -> str:
    if node.kind == "table" and node.grid:
        words = ", ".join(node.grid[0][1])
    else:
        words = next((one.id or one.label or one.text for one in node.walk() if one.id or one.written), "")
    return f"{quote(snippet(words, _LONGEST_NAME))} ({snippet(node.source, _LONGEST_NAME) or 'the top'})"


def description_in(root: Node, threats: set[Node]) -> str:
    """The sections about the system, as Markdown. One with a threat in it would give the answer away."""
    above, waiting = _holding(root, threats), [root]
    lines: list[str] = []
    while waiting:
        node = waiting.pop()
        is_about = node.topic in ("system", "parts") or (node.label.lower() == "description" and node.text)
        is_open = node in above or node.topic in (None, "title")
        if is_about and node not in above:
            lines += _markdown(node, 2, "")
        elif node.kind == "section" and node not in threats and is_open:
            is_top = node is root or node.topic == "title"
            waiting += [each for each in reversed(node.children) if is_top or each.kind == "section"]
    return "\n".join(lines).strip()


def _markdown(node: Node, level: int, indent: str) -> Iterator[str]:
    said = " ".join(filter(None, (node.id, node.written)))
    if node.topic in ("threats", "some threats", "derived", "summary", "remedies", "excluded"):
        return
    if node.kind == "row":
        values = [
            each.written
            for each in node.children
            if each.text
            and not (each.role in ("mitigation", "severity") or (each.column and each.column.of_threats))
        ]
        yield f"{indent}- {'; '.join(values)}".replace("\n", " ")
        return
    if node.kind == "section":
        yield f"\n{'#' * min(level, 6)} {said}\n"
    elif node.text or node.kind in ("item", "line"):
        yield f"{indent}- {said}" if node.kind == "item" or indent else f"\n{said}\n"
    for child in node.children:
        yield from _markdown(child, level + 1, indent + "  " * (node.kind == "item"))
