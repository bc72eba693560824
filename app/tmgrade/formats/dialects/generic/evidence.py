"""What a node shows by itself, whatever stands above it: that it is a threat, or a group of them."""

from itertools import islice
from typing import Literal

from tmgrade.formats.dialects.generic.columns import COLUMNS, SAYING, known_label
from tmgrade.formats.dialects.generic.headings import ANNOUNCING, NOT_THREATS, Topic, topic_of
from tmgrade.formats.dialects.generic.tree import Node
from tmgrade.formats.dialects.generic.values import is_prose, is_rating, is_sentence, series_of, text_of
from tmgrade.formats.model.values import stride_letters

Shape = Literal["threat", "group"]

_LOOKED_AT = 100
_RATINGS = {"severity", "likelihood", "effect"}
SERIES_OF_THREATS = ("t", "th", "thr", "tm", "tvector", "tscenario", "risk", "finding", "scenario", "attack")


def weigh(root: Node) -> None:
    """Marks each node that `is_record`, `holds` threats or `is_evident`, from the leaves up."""
    for node in reversed(list(root.walk())):
        node.has_prose = any(each.has_prose or _is_phrase(each) for each in node.children)
        node.is_record = bool(node.id or node.children) and _is_record(node)
        node.holds = bool(node.children) and _holds(node)
        if node.grid:
            node.topic = _topic_of_table(node)
        elif node.topic == "some threats" and not node.holds:  # "Replay attacks" may be one's title
            node.topic = None if any(one.role == "text" and one.text for one in node.children) else node.topic
        node.is_evident = _is_evident(node)


def _topic_of_table(table: Node) -> Topic | None:
    """A table may be of mitigations, or of assets, actors or ratings, by its first column."""
    columns = [one for row in islice(table.walk(), _LOOKED_AT) if row.kind == "row" for one in row.children]
    first = next((each for each in columns if each.role != "id"), None)
    if first and first.role == "mitigation" and known_label(first.label):
        return "remedies"
    if not first or table.holds or first.role in SAYING or any(each.role == "mitigation" for each in columns):
        return None
    is_other = first.role in ("severity", "likelihood") or topic_of(f"{first.label}s") in NOT_THREATS
    is_other |= all(is_rating(each.text) for each in columns if each.label != first.label) and not first.label
    return "aside" if is_other else "doubtful" if first.role == "element" else None


def _is_phrase(node: Node) -> bool:
    said = node.text or ("" if node.column or node.kind == "value" else node.label)
    return (" " in said or not said.isascii()) and is_prose(said)


def _is_record(node: Node) -> bool:
    """Whether its id or its own values are those of a threat, and not those of an asset or an actor."""
    if node.column or node.topic in NOT_THREATS:
        return False
    values = [each for each in node.children if each.column and not lists_threats(each)]
    if series_of(node.id) in SERIES_OF_THREATS or any(map(_is_statement, values)):
        return True
    marks = {each.role for each in values if each.role in (*_RATINGS, "mitigation")}
    is_stride = any(each.role == "category" and _is_stride(each) for each in values)
    if node.kind != "row" and is_prose(node.written):
        return bool(marks) or is_stride
    says = any(each.role in SAYING or each.column == COLUMNS["threat category"] for each in values)
    if is_stride:
        return says or any(not each.column and is_sentence(each.text) for each in node.children)
    return says and ("mitigation" in marks or len(marks) > 1)


def _is_stride(value: Node) -> bool:
    """The type `IT` is not two categories."""
    said = text_of(value)
    return bool(stride_letters(said)) and (len(said) != 2 or "stride" in value.label.lower())


def _is_statement(value: Node) -> bool:
    """Whether a value has a name that only a threat's has, and says something."""
    return bool(value.column and value.column.of_threats) and not value.holds and is_prose(text_of(value))


def _holds(node: Node) -> bool:
    below = [each for each in node.children if each.is_evident and each.topic not in NOT_THREATS]
    if below and _is_complete(node):  # its own steps and categories do not make a threat a group
        return any(map(_has_own_threats, below))
    return bool(below)


def _is_complete(node: Node) -> bool:
    """Whether a node is called a threat, or says both how bad it is and what to do about it."""
    roles = {each.role for each in node.children}
    is_stated = any(each.text and _is_statement(each) for each in node.children)
    is_called = is_stated or series_of(node.id) in SERIES_OF_THREATS
    is_rated = "severity" in roles and ("mitigation" in roles or (node.kind == "row" and "text" in roles))
    return not (node.topic or node.stride) and (is_called or is_rated)


def _has_own_threats(node: Node) -> bool:
    is_table = bool(node.grid) and len(node.children) > 1
    is_announced = node.topic == "threats" and node.role != "text"
    return is_announced or is_table or (node.kind == "section" and bool(node.id) and node.is_record)


def _is_evident(node: Node) -> bool:
    if node.stride:
        return node.has_prose or (bool(node.text) and _is_phrase(node))
    is_announced = node.topic in ANNOUNCING and node.role != "other" and node.has_prose
    return is_announced or node.holds or node.is_record


def lists_threats(node: Node) -> bool:
    """Whether a label such as `Risks` or `Examples` has a list below it."""
    is_plural = bool(node.column and node.column.plural) and node.role in SAYING
    is_named = node.topic in (*ANNOUNCING, "derived") or (is_plural and "detail" not in node.label.lower())
    has_list = any(each.kind in ("item", "table") for each in node.children)
    return is_named and has_list and node.has_prose and node.role != "other"


def entries_of(node: Node) -> list[Node]:
    """The list below a node, up to a label such as `Mitigation` that it may go on from."""
    found = []
    for each in node.children:
        if each.role == "mitigation":
            break
        if each.column or each.topic in NOT_THREATS:
            continue
        if each.kind == "item" or (each.kind == "line" and (each.id or (each.label and each.text))):
            found.append(each)
        elif each.kind == "line":
            found += [item for item in each.children if item.kind == "item"]
    return found


def paragraphs_of(node: Node) -> list[Node]:
    return [one for one in node.children if one.kind == "line" and not (one.label or one.id or one.children)]


def shape_of(node: Node) -> Shape | None:
    """None for a name with a plain list below it, which may be a threat's details or a group's threats."""
    if node.holds or node.column or node.topic in ("title", *NOT_THREATS):
        return "group"
    says = {
        each.role
        for each in node.children
        if each.role in SAYING and not lists_threats(each) and each.topic != "threats"
    }
    # A label that recurs is that of a value, known or not.
    sections = sum(
        each.kind == "section" and not (each.column or each.is_repeated or each.topic in NOT_THREATS)
        for each in node.children
    )
    if node.stride:
        has_list = sections or entries_of(node) or any(map(lists_threats, node.children))
        return "group" if has_list and "title" not in says and not is_sentence(node.text) else "threat"
    if node.id or (node.kind == "row" and (says or not sections)) or (says and sections < 2):
        return "threat"
    is_told = bool(paragraphs_of(node)) or is_sentence(node.text)
    tables = [each for each in node.children if each.kind == "table" and not each.topic]
    if node.children and all(each.grid and each.topic == "aside" for each in node.children) and not is_told:
        return "group"
    if sections or any(len(each.children) > 1 or not each.grid for each in tables):
        return "threat" if sections < 2 and node.is_record and is_told else "group"
    is_nameless = not (node.label or node.is_record or node.kind == "item")
    if is_nameless or (node.topic and (node.topic != "some threats" or node.kind == "line")):
        return "group"
    return _shape_of_named(node, is_told=is_told)


def _shape_of_named(node: Node, *, is_told: bool) -> Shape | None:
    entries = entries_of(node)
    is_rated = any(each.role in _RATINGS for each in node.children)
    # Labels that recur are those of values, known or not.
    labels = sum(each.kind == "line" and each.is_repeated and not each.topic for each in node.children)
    has_values = is_rated or labels > 1 or 2 * sum(each.is_repeated for each in entries) > len(entries) > 1
    if not entries or has_values or (is_told and node.is_record):
        return "threat"
    return "threat" if node.kind != "section" and (is_told or node.is_record or len(entries) == 1) else None
