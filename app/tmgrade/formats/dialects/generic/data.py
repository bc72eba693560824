"""JSON and YAML as a tree."""

import json
import re
from typing import Any

from tmgrade.core.errors import UnreadableDocumentError
from tmgrade.core.jsonio.parsing import parse
from tmgrade.core.jsonio.paths import step_of
from tmgrade.core.limits import Limits
from tmgrade.formats.dialects.generic.columns import Vocabulary
from tmgrade.formats.dialects.generic.markup import labelled, without_tags
from tmgrade.formats.dialects.generic.tree import Node, check_count, check_depth

# A value, and where it starts in the text. That is empty if it is the only one.
Located = tuple[str, Any]

# YAML forbids what editors do.
_INDENT = re.compile(r"(?m)^\t+")
_YAML_WORDS = {"true": True, "false": False, "null": None, "~": None, "": None}
# YAML is parsed in Python, at many times JSON's cost for each value.
_VALUES_FOR_AN_ITEM = 30


def data_tree(values: list[Located], names: Vocabulary) -> Node:
    """Several values, as JSON Lines are, stand as the items of one list."""
    if len(values) == 1 and type(values[0][1]) is dict:
        return _node("", values[0][1], values[0][0], names)
    items = [
        each
        for source, value in values
        for each in (_items(value, source) if type(value) is list else [(source, value)])
    ]
    return Node("section", "", "Threats", children=_listed(items, "", names))


def _items(values: list[Any], pointer: str) -> list[Located]:
    return [(f"{pointer}/{at}", each) for at, each in enumerate(values)]


def _node(key: str, value: Any, pointer: str, names: Vocabulary) -> Node:
    if type(value) is dict:
        children = [_node(name, each, f"{pointer}/{step_of(name)}", names) for name, each in value.items()]
        return Node("section", pointer, key, children=children)
    if type(value) is list:
        return Node("section", pointer, key, children=_listed(_items(value, pointer), pointer, names))
    text = without_tags(value).strip() if type(value) is str else "" if value is None else json.dumps(value)
    return Node("value", pointer, key, text)


def _listed(items: list[Located], pointer: str, names: Vocabulary) -> list[Node]:
    if items and all(type(row) is list and all(type(cell) is str for cell in row) for _, row in items):
        return [Node("table", pointer, grid=items)]
    nodes = [_node("", value, source, names) for source, value in items]
    for node, (_, value) in zip(nodes, items, strict=True):
        if type(value) is dict:
            node.kind = "row"
        elif node.kind == "value":
            node.kind, (node.label, node.text) = "item", labelled(node.text, names, str.strip)
    return [Node("table", pointer, children=nodes)] if any(node.kind == "row" for node in nodes) else nodes


def load_yaml(text: str, limits: Limits, first: int = 1) -> list[Any]:
    """Each document of YAML that starts at line `first`, as JSON would have it. Numbers stay as written."""
    import yaml

    builder = _Builder(limits)
    try:
        for event in yaml.parse(_INDENT.sub(lambda tabs: tabs[0].expandtabs(2), text), yaml.CBaseLoader):
            builder.line = first + (event.start_mark.line if event.start_mark else 0)
            if isinstance(event, yaml.CollectionStartEvent):
                builder.start(event.anchor, isinstance(event, yaml.MappingStartEvent))
            elif isinstance(event, yaml.CollectionEndEvent):
                builder.end()
            elif isinstance(event, yaml.AliasEvent):
                builder.add(None, *builder.anchors.get(event.anchor, (f"*{event.anchor}", 1)))
            elif isinstance(event, yaml.ScalarEvent):
                value = event.value if event.style else _YAML_WORDS.get(event.value, event.value)
                builder.add(event.anchor, value, 1 + len(event.value) // 100)
    except yaml.YAMLError as error:
        mark, cause = getattr(error, "problem_mark", None), getattr(error, "problem", "a control character")
        raise builder.broken(cause, first + mark.line if mark else builder.line) from None
    return builder.open[0][3]


class _Builder:
    """Builds values from the parser's events. A few aliases can stand for billions, so each is counted."""

    def __init__(self, limits: Limits) -> None:
        self.limits, self.line, self.size = limits, 1, 0
        self.anchors: dict[str | None, tuple[Any, int]] = {}
        # For each open collection: its anchor, whether it is a mapping, the size before it, and its values.
        self.open: list[tuple[str | None, bool, int, list[Any]]] = [(None, False, 0, [])]

    def start(self, anchor: str | None, is_mapping: bool) -> None:
        check_depth(len(self.open), f"line {self.line}", self.limits)
        self.open.append((anchor, is_mapping, self.size, []))

    def end(self) -> None:
        anchor, is_mapping, before, values = self.open.pop()
        size, self.size = self.size - before + 1, before
        value = self._mapping(values) if is_mapping else values
        if anchor:  # an alias may put it deeper than it stands, so its own depth is checked as JSON's is
            parse(json.dumps(value).encode(), self.limits)
        self.add(anchor, value, size)

    def add(self, anchor: str | None, value: Any, size: int) -> None:
        self.anchors[anchor], self.size = (value, size), self.size + size
        most = min(self.limits.max_values, _VALUES_FOR_AN_ITEM * self.limits.max_items)
        check_count(self.size, most, "values, counting what its aliases stand for")
        self.open[-1][3].append(value)

    def _mapping(self, values: list[Any]) -> dict[str, Any]:
        own = {
            key if type(key) is str else json.dumps(key): each
            for key, each in zip(values[::2], values[1::2], strict=True)
        }
        if 2 * len(own) < len(values):
            raise self.broken("a key is repeated in the mapping that ends", self.line)
        merged = own.pop("<<") if type(own.get("<<")) is dict else {}
        return merged | own

    def broken(self, cause: str, line: int) -> UnreadableDocumentError:
        return UnreadableDocumentError(f"The YAML is broken ({cause}) at line {line}.", line=line)
