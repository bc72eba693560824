"""From the headings, items, lines and tables of a page, in their order, to a tree."""

from collections import Counter
from dataclasses import dataclass

from tmgrade.core.limits import Limits
from tmgrade.formats.dialects.generic.columns import Vocabulary
from tmgrade.formats.dialects.generic.headings import ANNOUNCING, category_of, topic_of
from tmgrade.formats.dialects.generic.markup import is_name, split_id
from tmgrade.formats.dialects.generic.tree import Node, check_depth

# Bold type has no levels, so a line in it ranks by what it names, below every true heading.
_CHAPTER, _TITLE = 20, 24


@dataclass(slots=True)
class Piece:
    """A node before it has a place. `level` is a heading's, and `number` a numbered item's.

    A line `stands_out` if it is all bold or all capitals, and `is_apart` if a gap is above it.
    A numbered item `has_body` if paragraphs stand between the items of its list.
    """

    node: Node
    indent: int = 0
    level: int = 0
    number: int = 0
    is_apart: bool = False
    stands_out: bool = False
    has_body: bool = False


def nested(pieces: list[Piece], names: Vocabulary, limits: Limits) -> Node:
    _rank_bold_lines(pieces, names)
    _mark_bodies(pieces)
    open_ = [Piece(root := Node("section", "line 1"))]
    for piece in pieces:
        del open_[_item_before(piece, open_) :]
        while not _holds(open_[-1], piece):
            open_.pop()
        open_[-1].node.children.append(piece.node)
        open_.append(piece)
        check_depth(len(open_), piece.node.source, limits)
    return root


def _rank_bold_lines(pieces: list[Piece], names: Vocabulary) -> None:
    """A line that stands out is a heading, unless it is a value's label: a known one, or one that recurs."""
    uses = Counter(piece.node.label for piece in pieces if piece.stands_out)
    below = 0
    for piece in reversed(pieces):
        label = piece.node.label
        if piece.stands_out and label and not label.endswith("."):
            topic, is_once = topic_of(label), uses[label] == 1
            if category_of(label):
                piece.level = _TITLE
            elif is_once and topic in ("model", "derived", *ANNOUNCING):
                piece.level = _CHAPTER
            elif split_id(label)[0] or (below if names.label(label) else is_once or topic == "system"):
                piece.level = _TITLE
        if piece.level >= _CHAPTER:
            # With nothing of its own, it must be the heading of the next.
            heads_next = below and not split_id(label)[0]
            piece.node.kind = "section"
            piece.level = min(piece.level, below - 1) if heads_next else piece.level
        below = piece.level if piece.level >= _CHAPTER else 0


def _mark_bodies(pieces: list[Piece]) -> None:
    awaiting: dict[tuple[int, int], tuple[Piece, int]] = {}
    paragraphs = 0
    for piece in pieces:
        paragraphs += piece.node.kind == "line"
        if piece.node.kind == "section":
            awaiting.clear()
        elif piece.number and (piece.node.label or is_name(piece.node.text)):
            before, seen = awaiting.pop((piece.indent, piece.number), (piece, paragraphs))
            if seen < paragraphs and not (before.node.label and before.node.text.endswith(".")):
                before.has_body = piece.has_body = True
            awaiting[piece.indent, piece.number + 1] = piece, paragraphs


def _item_before(piece: Piece, open_: list[Piece]) -> int:
    """Where the item is that a numbered one follows, whatever stands between them."""
    for at in range(len(open_) - 1, 0, -1):
        each = open_[at]
        is_beside = each.number and piece.number and each.indent == piece.indent
        if is_beside and (piece.number == each.number + 1 or at == len(open_) - 1):
            return at
    return len(open_)


def _holds(above: Piece, piece: Piece) -> bool:
    upper, node = above.node, piece.node
    if upper.kind == "section":
        return node.kind != "section" or above.level < piece.level
    if node.kind == "section" or upper.kind in ("table", "value") or above.indent > piece.indent + 1:
        return False
    if above.indent + 1 < piece.indent:
        return True
    is_bare = bool(upper.label) and not upper.text
    if upper.kind == "line":
        leads_in = is_bare or upper.text.endswith(":") or (not upper.label and is_name(upper.text))
        is_its_text = is_bare and not node.label and not (upper.children and piece.is_apart)
        is_its_list = leads_in and (node.kind == "item" or not upper.children)
        return is_its_text if node.kind == "line" else is_its_list
    if above.has_body:
        return True
    if above.number and not piece.number:
        return node.kind == "item" or not piece.is_apart or (is_bare and not upper.children)
    return False
