"""A heading or an item of Markdown, seen as the labelled values of a threat."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise

from tmgrade.formats.dialects.generic.columns import SAYING, Column, column, is_known, role
from tmgrade.formats.dialects.generic.fields import (
    Field,
    is_nothing,
    is_prose,
    is_rating,
    is_sentence,
    split_id,
)
from tmgrade.formats.dialects.generic.outline import Block
from tmgrade.formats.dialects.generic.places import category_of, names_threats, unnumbered
from tmgrade.formats.dialects.generic.tables import Table
from tmgrade.formats.model.prose import is_harmful, marked_advice
from tmgrade.formats.model.values import severity_of, stride_letters, words_of

# A line, a label and its value.
_Entry = tuple[int, str, str]

_NEXT_LABEL = re.compile(r"(?:\s[|\u00b7\u2022]\s|[.;,]\s|\s\s)\s?([A-Z][\w ]{1,30}):\s")
_PAIR_HEADERS = frozenset({"", "field", "attribute", "property", "item", "aspect", "key", "value", "details"})
_KIND = re.compile(
    r"(?i)(?!identified|detailed|stride|all|the)\S.{0,60} (?:attacks|threats|risks|vulnerabilities)"
)
_TAG = re.compile(r"[(\[]([^()\[\]]{1,60})[)\]][\s:\u2013\u2014-]*")
_GLOSSED = re.compile(r"(.{3,40}?)( \(.*\)|(?::| [\u2013\u2014-]) .*\?)")
# Marks a value that only goes on with the one above it.
_CONTINUED = "+"
_PROSE = "details"
_LONGEST_GROUP_NAME = 8


def pairs_of(table: Table) -> list[_Entry]:
    """The rows of a table of two columns that has labels down its first, and so is about one thing."""
    if len(table.header) != 2:
        return []
    rows = [(line, cells[0].rstrip(":"), cells[1]) for line, cells in table.rows if len(cells) > 1]
    if not rows or 2 * sum(column(label) is not None for _, label, _ in rows) <= len(rows):
        return []
    label, value = table.header
    if words_of(label) in _PAIR_HEADERS or (is_known(label) and is_known(value)):
        return rows
    if column(label):
        return [(table.number, label, value), *rows]
    return [(table.number, "title", f"{label}: {value}".strip(" :")), *rows]


def label_of(block: Block) -> str:
    """The label of a block that is one value of the thing above it."""
    if block.table:
        return ""
    label, rest = block.parts
    if block.kind == "heading":
        label, rest = (label, rest) if label else (unnumbered(block.text), "")
    found = column(label)
    return "" if found is None or _is_a_thing(block, found, label, rest) else label


def _is_a_thing(block: Block, found: Column, label: str, rest: str) -> bool:
    """Whether a block under a known label is a threat, or a group of them, and no mere value."""
    holds_more = any(child.table or child.kind == "heading" for child in block.children)
    if found.role == "mitigation":
        return block.kind == "heading" and block.level < 3 and holds_more
    if holds_more or (block.kind == "heading" and rest and found.role != "severity"):
        return True
    is_chapter = block.kind == "heading" and block.level < 3
    if not rest and (found.plural or is_chapter) and names_threats(label):
        # A threat may have scenarios of its own, but they are no chapter and have no ids.
        return found.role != "text" or is_chapter or any(split_id(each.text)[0] for each in block.children)
    is_place = found.role in ("element", "category")
    if block.kind == "numbered" and (found.of_threats or is_place):
        return True
    return (is_place or found.role == "other") and any(category_of(each.parts[0]) for each in block.children)


class Excerpt:
    """`others` are the blocks below it that are not its labelled values."""

    def __init__(self, block: Block) -> None:
        self.block = block
        self.entries: list[_Entry] = pairs_of(block.table) if block.table else []
        self.others: list[Block] = []
        label, rest = block.parts
        self.name = _with_rating_last(unnumbered(block.text if block.kind == "heading" else label or rest))
        self._rest = rest if label and block.kind != "heading" else ""
        self.id = split_id(self.name)[0]
        self._sort_children()
        self._set_gloss_apart()
        self.category = category_of(self.name)

    def _set_gloss_apart(self) -> None:
        """`Spoofing (at the kiosk)` is a category before a statement or a list, and otherwise a title."""
        glossed = _GLOSSED.fullmatch(self.name)
        if not (glossed and category_of(glossed[1])) or category_of(self.name):
            return
        if self._rest:
            self.name, self._rest = glossed[1], f"{glossed[2].strip()} {self._rest}"
        elif self.block.kind == "heading" and sum(each.kind != "line" for each in self.others) > 1:
            self.name = glossed[1]

    def _sort_children(self) -> None:
        tables = [pairs for child in self.block.children if child.table and (pairs := pairs_of(child.table))]
        open_label = ""
        is_group = not self._rest and (category_of(self.name) or names_threats(self.name))
        is_statement = self.block.kind in ("bullet", "numbered") and not is_group
        for child in self.block.children:
            if child.table and len(tables) == 1 and pairs_of(child.table):
                self.entries += tables[0]
            elif label := label_of(child):
                self.entries += _entries(child, label)
                is_open = role(label) == "mitigation" or not (child.parts[1] or child.children)
                open_label = label if is_open and child.kind != "heading" else ""
            elif open_label and child.kind in ("line", "bullet") and not child.parts[0]:
                self.entries.append((child.line, _CONTINUED + open_label, _flat(child)))
            elif is_statement and (advice := marked_advice(child.text)):
                self.entries.append((child.line, "mitigation", advice))
            else:
                open_label = ""
                self.others.append(child)

    @property
    def may_group(self) -> bool:
        """Whether its name is short and stands alone, as that of a group of things does."""
        if self.block.kind == "line":
            return bool(self.block.children) and not self._rest
        is_short = len(self.name.split()) <= _LONGEST_GROUP_NAME and not self._rest
        return (
            not self.id and (self.block.kind == "heading" or (is_short and bool(self.block.children)))
        ) or bool(self.category)

    @cached_property
    def _roles(self) -> set[str | None]:
        """`Risk: High` is a rating, though a risk is as often a title."""
        return {
            "severity" if role(label) == "title" and is_rating(value) else role(label)
            for _, label, value in self.entries
        }

    @cached_property
    def states_threat(self) -> bool:
        """Whether a label such as `Threat` or `Scenario` has a statement after it."""
        own = [(0, self.name, self._rest)] if self.block.kind != "heading" else [(0, *self.block.parts)]
        return any(
            (found := column(label)) and found.of_threats and is_prose(value)
            for _, label, value in own + self.entries
        )

    @property
    def has_stride(self) -> bool:
        return any(role(label) == "category" and stride_letters(value) for _, label, value in self.entries)

    @property
    def is_treated(self) -> bool:
        """Whether it has what mostly threats do: a category, or two of a rating, a remedy and a text."""
        is_rated = bool(self._roles & {"severity", "likelihood", "effect"})
        signs = (is_rated, "mitigation" in self._roles, "text" in self._roles or bool(self.id or self._rest))
        # A manual may have chapters named `Why` and `Description`, but it has others too.
        is_document = self.block.level == 1 and any(each.kind == "heading" for each in self.others)
        return self.has_stride or (sum(signs) > 1 and not is_document)

    @property
    def is_assessed(self) -> bool:
        """Whether it has a text, a rating and a remedy, as a part that is only described has not."""
        is_rated = bool(self._roles & {"severity", "effect"})
        return is_rated and "mitigation" in self._roles and bool("text" in self._roles or self._body)

    @property
    def unread_labels(self) -> list[str]:
        """The labels that are not known, and whose sentences are no part of its text."""
        told = set(map(id, self._told))
        blocks = [each for each in self.others if not each.table and id(each) not in told]
        return [each.parts[0] or each.text for each in blocks if is_sentence(_flat(each))]

    @property
    def is_labelled(self) -> bool:
        return bool(self._roles & {*SAYING, "mitigation", "severity", "likelihood", "category", "effect"})

    @property
    def lists_things(self) -> bool:
        """Whether what stands below it is a list of things, and not its own steps and details."""
        if self.block.kind != "heading":
            return self.block.kind == "line"
        items = [each for each in self.others if each.kind in ("numbered", "bullet")]
        is_titled = bool(items) and all(each.parts[0] for each in items) and not self.entries
        is_bare = all(each.kind == "numbered" for each in self.others)
        has_headings = any(each.kind == "heading" for each in self.others)
        return is_titled or is_bare or has_headings or self._heads_harms(items)

    def _heads_harms(self, items: list[Block]) -> bool:
        """Whether it is as `Network` is: a name that tells of no harm, above nothing but items that do."""
        if len(items) < max(len(self.others), 2) or is_harmful(self.name):
            return False
        return words_of(self.name) == "in scope" or 2 * sum(is_harmful(each.text) for each in items) > len(
            items
        )

    @property
    def names_a_kind(self) -> bool:
        """Whether it is as `Insider threats` is, with prose below it and no list."""
        return self.block.kind != "line" and bool(_KIND.fullmatch(self.name) and self._body)

    @property
    def is_many(self) -> bool:
        return len(self._runs) > 1

    @property
    def has_text(self) -> bool:
        has_own = (bool(self.name) and not self.category and not names_threats(self.name)) or bool(self.id)
        return bool(has_own or self._rest or self._body or self._roles & {*SAYING})

    @property
    def says_none(self) -> bool:
        said = self._rest or self._body
        return bool(said) and is_nothing(said.partition(". ")[0])

    @cached_property
    def _body(self) -> str:
        return "\n".join(map(_flat, self._told))

    @cached_property
    def _told(self) -> list[Block]:
        """Prose, and only in want of any the values under labels that are not known."""
        blocks = [each for each in self.others if not each.table]
        prose = [each for each in blocks if not each.parts[0] and each.kind != "heading"]
        has_text = prose or self._rest or "text" in self._roles
        return prose if has_text else blocks

    @cached_property
    def _runs(self) -> list[list[_Entry]]:
        """The entries, cut where the label that opened one threat comes again."""
        counts = Counter(label for _, label, _ in self.entries if label[:1] != _CONTINUED)
        saying = next((label for label in counts if role(label) in SAYING), "")
        if counts[saying] < 2 or self.id:
            return [self.entries]
        opener = next(label for label, count in counts.items() if count >= counts[saying])
        starts = [at for at, (_, label, _) in enumerate(self.entries) if label == opener]
        return [self.entries[start:end] for start, end in pairwise([0, *starts[1:], len(self.entries)])]

    @property
    def remedies(self) -> list[str]:
        return [value for _, label, value in self.entries if role(label.lstrip(_CONTINUED)) == "mitigation"]

    def named_remedies(self) -> Iterator[tuple[str, str]]:
        """From each list of mitigations just below it: what an item is headed or cites, and what it says."""
        for block in self.block.children:
            if not block.table and role(label_of(block) or unnumbered(block.text)) == "mitigation":
                for item in (each for each in block.children if not each.table):
                    name, rest = (
                        (unnumbered(item.text), "")
                        if item.children and item.kind == "heading"
                        else item.parts
                    )
                    text = "\n".join(filter(None, [rest, *map(_flat, item.children)]))
                    yield name or rest, text

    def records(self) -> Iterator[tuple[int, list[Field]]]:
        """The line and the fields of each threat: one, unless the labels come round again."""
        if self.is_many:
            for run in self._runs:
                yield run[0][0], [("stride", self.category), *((label, value) for _, label, value in run)]
            return
        fields = [(label, value) for _, label, value in self.entries]
        line = self.block.line or (self.entries[0][0] if self.entries else 1)
        yield line, [*self._head(), *fields, (_PROSE, self._body if self.block.line else "")]

    def _head(self) -> list[Field]:
        label, rest = self.block.parts
        if column(label) and rest:
            return [(label, rest)]
        if self.category or (self.may_group and names_threats(self.name) and "title" in self._roles):
            return [("stride", self.category), ("description", self._rest)]
        written, title = split_id(self.name)
        if self.block.kind != "heading" and not label:
            return [("threat id", written), ("description", title)]
        return [("threat id", written), ("threat title", title), *_after_title(self._rest)]


def _with_rating_last(name: str) -> str:
    """In `[High] F-1: Replay`, the rating hides the id."""
    found = _TAG.match(name)
    return (
        f"{name[found.end() :]} [{found[1]}]"
        if found and is_rating(found[1]) and severity_of(found[1])
        else name
    )


def _after_title(rest: str) -> list[Field]:
    """What follows a bold title. It may open with a category or a rating in brackets."""
    found = _TAG.match(rest)
    if found and (stride_letters(found[1]) or severity_of(found[1])):
        return [("tag", found[1]), ("level", found[1]), ("description", rest[found.end() :])]
    return [("description", rest)]


def _entries(block: Block, label: str) -> Iterator[_Entry]:
    """A labelled block's value, and those of the labelled blocks below it. All below a mitigation is that."""
    own = block.parts[1] if block.parts[0] else ""
    nested = [] if role(label) == "mitigation" else [child for child in block.children if label_of(child)]
    apart = set(map(id, nested))
    value = "\n".join(
        filter(None, [own, *(_flat(child) for child in block.children if id(child) not in apart)])
    )
    start = 0
    for found in _NEXT_LABEL.finditer(own) if role(label) != "mitigation" else ():
        if is_known(found[1]):
            yield block.line, label, value[start : found.start() + found[0].startswith(".")]
            label, start = found[1], found.end()
    yield block.line, label, value[start:]
    for child in nested:
        yield from _entries(child, label_of(child))


def _flat(block: Block) -> str:
    own = [" ".join(cells) for _, cells in block.table.rows] if block.table else [block.text]
    return "\n".join(filter(None, [*own, *map(_flat, block.children)]))
