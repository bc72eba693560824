"""The one tree that every format is parsed into."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from tmgrade.core.errors import LimitError
from tmgrade.core.limits import Limits
from tmgrade.formats.dialects.generic.columns import Column, Role
from tmgrade.formats.dialects.generic.headings import Topic

# A section is a heading, or a key that holds more than one value. A row is a table's, or an object in a list.
Kind = Literal["section", "item", "line", "table", "row", "value"]
# Where a row of cells is, and the cells.
Cells = tuple[str, list[str]]
# Room in a list of threats for what is none, such as a header, titles and totals.
_SPARE_ENTRIES = 100


@dataclass(slots=True, eq=False)
class Node:
    """A part of a document. Its `label` is a heading, a key, a column's name, or the bold start of a line."""

    kind: Kind
    source: str
    label: str = ""
    text: str = ""
    children: "list[Node]" = field(default_factory=list)
    # A table's cells, until `tables` has made rows of them.
    grid: list[Cells] = field(default_factory=list)

    # What `labelling` makes of the label.
    id: str = ""
    column: Column | None = None
    topic: Topic | None = None
    stride: str = ""
    # Whether other nodes have the same label, as the labels of values do and the titles of threats do not.
    is_repeated: bool = False

    # What `evidence` makes of all that is below it.
    has_prose: bool = False
    is_record: bool = False
    holds: bool = False
    is_evident: bool = False

    @property
    def role(self) -> Role | None:
        return self.column.role if self.column else None

    @property
    def written(self) -> str:
        return ": ".join(filter(None, (self.label, self.text)))

    def walk(self) -> "Iterator[Node]":
        """This node and all below it, in the document's order."""
        waiting = [self]
        while waiting:
            yield (node := waiting.pop())
            waiting += reversed(node.children)


def check_depth(depth: int, source: str, limits: Limits) -> None:
    if depth > limits.max_depth:
        detail = f"The document is nested more than {limits.max_depth} deep at {source}."
        raise LimitError(detail, limit=limits.max_depth)


def check_length(entries: int, limits: Limits) -> None:
    """Refuse a list by its length alone, since telling which of so many entries are threats takes seconds."""
    check_count(entries - _SPARE_ENTRIES, limits.max_items, "threats or other entries in one list")


def check_count(count: int, most: int, things: str) -> None:
    if count > most:
        raise LimitError(f"The document has more than {most:,} {things}.", limit=most)
