"""Marking what each node of a tree is called, and putting labelled values below what they belong to."""

import re
from collections import Counter
from itertools import pairwise

from tmgrade.formats.dialects.generic.columns import COLUMNS, Vocabulary
from tmgrade.formats.dialects.generic.headings import (
    ANNOUNCING,
    category_of,
    glossed_category,
    names_threats,
    topic_of,
    unnumbered,
)
from tmgrade.formats.dialects.generic.markup import is_name, labelled, split_id
from tmgrade.formats.dialects.generic.tables import laid_out
from tmgrade.formats.dialects.generic.tree import Node
from tmgrade.formats.dialects.generic.values import is_rating, is_sentence, series_of

_TAG = re.compile(r"\s?\[(\w[\w ]{0,20}): ([^\[\]]{1,60})\]")
_RATING_FIRST = re.compile(r"(\[\w{1,13}\]) (.*)")
_ONE_LETTER = re.compile(r"\w(?: \(.*)?")
_BEFORE_COLON = re.compile(r"(Mitigated (?:by|via)(?= )|[^\W\d]{1,20}(?: \w{1,20}){0,2}(?=: )):? ")
_NAMING = ("id", "title", "element", "category")
_OF_REMEDIES = re.compile(r"(?i)\brecommend|\bmitigat")


def label_tree(root: Node, names: Vocabulary) -> None:
    _label_recurring(root)
    _mark_repeated(root)
    _label_below(root, names)
    root.topic = topic_of(root.label)
    _mark_title(root)
    _mark_repeated(root)  # again, with the labels in tables and without ids


def _label_recurring(root: Node) -> None:
    """A few words that stand before a colon again and again are a label, bold or not."""
    lines = (each for each in root.walk() if each.kind in ("item", "line") and not each.label)
    found = {each: parts for each in lines if (parts := _BEFORE_COLON.match(each.text))}
    uses = Counter(parts[1] for parts in found.values())
    for node, parts in found.items():
        if uses[parts[1]] > 2 or parts[1].startswith("Mitigated "):
            node.label, node.text = parts[1], node.text[parts.end() :]


def _mark_repeated(root: Node) -> None:
    uses = Counter(node.label for node in root.walk())
    for node in root.walk():
        node.is_repeated = bool(node.label) and uses[node.label] > 1


def _mark_title(root: Node) -> None:
    """A page's title says what the page is. Whatever its words, it is no element, aside or summary."""
    sections = [each for each in root.children if each.kind == "section"]
    if len(sections) == 1 and root.source and not (title := sections[0]).stride:
        has_chapters = any(each.kind == "section" and not each.column for each in title.children)
        has_chapters |= any(each.topic == "derived" and each.children for each in title.children)
        announces = title.topic == "threats" and names_threats(title.label)
        if has_chapters and not announces and title.topic != "excluded":
            title.topic, title.column = "title", None


def _label_below(node: Node, names: Vocabulary) -> None:
    children = [
        each
        for child in node.children
        for each in (laid_out(child, names) if child.grid and not child.children else [child])
    ]
    for child in children:
        _label(child, names, is_header=node.kind == "row")
        _label_below(child, names)
    uses = Counter(child.label for child in children)
    for child in children:
        _settle(child, is_recurring=uses[child.label] > 1)
    # One letter is a category only beside another. `I` is also impact, and `r` the right to read.
    if len({child.stride for child in children} - {""}) < 2 and node.kind not in ("table", "row"):
        for child in children:
            child.stride = "" if _ONE_LETTER.fullmatch(child.label) else child.stride
    node.children = _gathered(node, children)


def _label(node: Node, names: Vocabulary, *, is_header: bool) -> None:
    if node.kind in ("item", "line") and node.children and not node.label and is_name(node.text):
        node.label, node.text = node.text, ""
    if node.kind == "section" and node.label:
        tags = [Node("value", node.source, *tag) for tag in _TAG.findall(node.label) if names.label(tag[0])]
        label = _TAG.sub("", node.label) if tags else node.label
        node.children[:0] = tags
        name, rest = labelled(unnumbered(label), names, str.strip)
        node.label, node.text = (name, rest) if names.label(name) and not split_id(label)[0] else (label, "")
    if not is_header:
        _take_id(node)
    name = node.label if is_header else unnumbered(node.label)
    node.column = (names.header if is_header else names.label)(name) if name else None
    if node.id and node.role != "mitigation":
        node.column = None
    elif node.column and node.column.rank < 0:
        return
    elif name and (not node.text or (node.children and node.kind != "section")):
        node.topic = topic_of(node.label)
    node.stride = glossed_category(name) if name and not node.id else ""
    if node.stride:
        node.column = node.topic = None
    elif node.kind == "line" and node.children and not (node.column or node.id):
        _label_lead_in(node)


def _take_id(node: Node) -> None:
    name = unnumbered(node.label or node.text)
    rated = _RATING_FIRST.fullmatch(name)
    node.id, rest = split_id(f"{rated[2]} {rated[1]}" if rated else name)
    if node.id and node.label:
        node.label = rest
    elif node.id:
        node.text = rest


def _label_lead_in(node: Node) -> None:
    """A sentence that leads in to a list may say what the list is. Its last clause counts."""
    said = re.split(r"[.!,] ", node.written)[-1]
    if (node.text.endswith(":") or not node.text) and node.written.count(" ") > 3:
        node.topic = "remedies" if _OF_REMEDIES.search(said) else None
        node.topic = "some threats" if names_threats(said) else node.topic
        node.label, node.text = "", node.written


def _settle(node: Node, *, is_recurring: bool) -> None:
    """What only a node's value or children tell: `Risk: High` is a rating, `Threat: Spoofing` a category."""
    if node.role in ("title", "effect") and node.column and node.column.rank >= 0 and node.text:
        if is_rating(node.text):
            node.column = COLUMNS["level" if node.role == "title" else "sev"]
        elif node.role == "title" and category_of(node.text):
            node.column = COLUMNS["kind"]
    if node.role == "element" and node.kind == "item" and node.text.endswith(".") and is_sentence(node.text):
        node.column = None  # the component that a threat is on, before the threat
    if node.column == COLUMNS["resolution"] and is_sentence(node.text):
        node.column = COLUMNS["measure"]
    if node.role == "mitigation":
        node.topic = "remedies"
    has_values = any(child.column for child in node.children)
    is_naming = node.role in _NAMING or (node.role == "text" and is_recurring)
    if is_naming and node.text and (has_values or node.kind == "section"):
        # `Threat: Replay` with values below it is a thing, whose first value that is.
        node.children.insert(0, Node("value", node.source, node.label, node.text, column=node.column))
        node.label, node.text, node.column, node.topic = "", "", None, None


def _gathered(parent: Node, children: list[Node]) -> list[Node]:
    """Where the same labels come again and again in a flat run, each round of them is one thing's."""
    if parent.kind in ("row", "table") or parent.role == "mitigation" or not children:
        return children
    _mark_numbered_mitigations(children)
    values = [
        child
        for child in children
        if child.column and child.kind not in ("section", "value") and child.topic != "threats"
    ]
    uses = Counter((child.role, child.column.rank) for child in values if child.column)
    least = 1 if parent.topic == "threats" else 2
    has_titles = any(count >= least for (role, _), count in uses.items() if role in ("id", "title"))
    has_ids = any(
        one.kind != "section" and (one.id or (one.stride and other.column and not other.column.plural))
        for one, other in pairwise(children)
    )
    # In any language, a title is said once and the labels of its values again and again.
    has_titles |= any(
        one.kind == "line" and one.text and one.label and not (one.is_repeated or one.column)
        for one, *others in zip(children, children[1:], children[2:], strict=False)
        if all(each.kind == "item" and each.is_repeated and not each.stride for each in others)
    )
    is_recurring = max(uses.values(), default=0) > 1 and not parent.id
    if not (has_titles or (values and has_ids) or is_recurring or _is_titled(children[0])):
        return children
    runs = _runs(children)
    if not (has_titles or has_ids or sum(len(run) > 1 for run in runs) > 1):
        return children
    for first, *rest in runs:
        first.children += [] if first.column else rest
    return [
        Node("item", run[0].source, children=run) if run[0].column and not _stands_alone(run[0]) else run[0]
        for run in runs
    ]


def _runs(children: list[Node]) -> list[list[Node]]:
    """Each thing's nodes: a line or an item and the values after it, or values until their first recurs."""
    runs: list[list[Node]] = []
    for child in children:
        first = runs[-1][0] if runs else None
        if first is None or _stands_alone(first) or _stands_alone(child) or child.id or child.stride:
            is_new = True
        elif first.column:
            is_new = child.column == first.column
        elif child.column:
            is_new = child.role in ("id", "title") and not (first.id or first.label)
        elif child.is_repeated and first.label:  # a value's label, though an unknown one
            is_new = child.label == first.label
        else:
            is_beside = child.kind == "item" and not _is_titled(first)
            is_new = bool(child.label) or is_beside or not (first.id or first.label)
        if is_new:
            runs.append([])
        runs[-1].append(child)
    return runs


def _is_titled(node: Node) -> bool:
    """Whether a line or an item is only an id and a title, so that the next may be its text."""
    return node.kind in ("item", "line") and bool(node.id) and is_name(node.written) and not node.children


def _stands_alone(node: Node) -> bool:
    return node.kind in ("section", "table") or node.topic in ANNOUNCING


def _mark_numbered_mitigations(children: list[Node]) -> None:
    """Beside `T1`, a line that starts with `M1` is its mitigation. After `H1`, it is a finding's rating."""
    series = {series_of(child.id) for child in children if child.id}
    if any(each.startswith("t") for each in series):
        for child in children:
            if child.kind != "section" and series_of(child.id) in ("m", "mit", "cm"):
                child.id, child.column = "", COLUMNS["mitigation"]
