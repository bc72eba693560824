"""Threats in Markdown: rows of tables, and headings or items with what stands below them."""

import re
from dataclasses import replace

from tmgrade.core.errors import UnreadableDocumentError
from tmgrade.core.limits import Limits
from tmgrade.formats.dialects.generic.candidates import Candidate, Standing, standing_in
from tmgrade.formats.dialects.generic.choosing import Harvest
from tmgrade.formats.dialects.generic.columns import SAYING, role
from tmgrade.formats.dialects.generic.fields import split_id, threat_of
from tmgrade.formats.dialects.generic.outline import Block, outline
from tmgrade.formats.dialects.generic.places import (
    Place,
    category_of,
    names_a_model,
    names_a_part,
    names_threats,
)
from tmgrade.formats.dialects.generic.sections import Excerpt, pairs_of
from tmgrade.formats.dialects.generic.tables import read_table
from tmgrade.formats.model.dialect import Dialect
from tmgrade.formats.model.prose import is_hostile
from tmgrade.formats.model.threats import Remark, ThreatModel
from tmgrade.formats.tools.fields import borrowed

MARKDOWN = Dialect("markdown", "Markdown")


_THREAT_ID = re.compile(r"(?i)T(?!B)|risk")
_UNFINISHED = re.compile(r"(?:,| (?:the|an|and|or|of|that|can|could))$")


def read_markdown(text: str, limits: Limits) -> ThreatModel | None:
    root = outline(text, limits)
    model = _read(root, Place(), limits) or _unannounced(root, limits, is_topical="threat" in text.casefold())
    model = model or _in_paragraphs(root, limits)
    if model and not text.endswith("\n"):
        _check_whole(root)
    return model


def _read(root: Block, place: Place, limits: Limits) -> ThreatModel | None:
    harvest = Harvest(limits)
    _Walk(harvest).visit(root, place, root, 0)
    return harvest.model(MARKDOWN)


def _unannounced(root: Block, limits: Limits, *, is_topical: bool) -> ThreatModel | None:
    """The headings or items of a text that announces no threats, if most of them read as threats do."""
    while len(root.children) == 1 and root.children[0].kind == "heading":
        root = replace(root, children=root.children[0].children)
    model = _read(root, Place(lists=True), limits)
    threats = model.threats if model else []
    hostile = sum(bool((is_topical and each.mitigation) or is_hostile(each.says)) for each in threats)
    if model is None or hostile < 2 or 2 * hostile <= len(threats):
        return None
    remark = Remark("left", "No heading or column names threats, so the text's headings or items were read.")
    return replace(model, remarks=[*model.remarks, remark])


def _in_paragraphs(root: Block, limits: Limits) -> ThreatModel | None:
    """In want of anything else, each paragraph under a heading that says threats is one."""
    model = _read(_as_items(root), Place(), limits)
    remark = Remark("left", "No list or table holds threats, so paragraphs were read.")
    return model and replace(model, remarks=[*model.remarks, remark])


def _as_items(block: Block, *, is_announced: bool = False) -> Block:
    if block.kind != "heading":
        return replace(block, kind="bullet") if is_announced and block.kind == "line" else block
    is_announced = names_threats(block.text) and "threat" in block.text.casefold()
    return replace(block, children=[_as_items(each, is_announced=is_announced) for each in block.children])


class _Walk:
    def __init__(self, harvest: Harvest) -> None:
        self.harvest = harvest
        self.found = harvest.candidates

    def visit(self, block: Block, place: Place, parent: Block, depth: int) -> bool:
        """Gather the threats of a block. Say whether they are sure: named, categorised or announced."""
        if block.table and not pairs_of(block.table):
            before = len(self.found)
            read_table(block.table, place, self.harvest)
            return len(self.found) > before
        section = Excerpt(block)
        if section.category or section.states_threat:
            place = place.on_a_part()
        within = place.under(section.name) if section.may_group else place
        is_group = section.may_group and bool(category_of(section.name) or names_threats(section.name))
        start, noted = len(self.found), len(self.harvest.remarks)
        is_sure = self._visit_children(section, within, depth)
        inner = self.found[start:]
        if inner and self._only_groups(section, inner, is_sure=is_sure or is_group):
            if section.states_threat:
                self._add(section, within, "main", parent, depth)
            self._note_remedies(section, start)
            return is_sure or is_group
        self.harvest.says_none |= is_group and within.topic == "threats" and section.says_none
        standing = self._standing(section, place, within, is_group=is_group)
        enlarges = standing is None and self._enlarges(section, place)
        standing = "plain" if enlarges else standing
        if standing is None:
            return is_sure
        del self.found[start:], self.harvest.remarks[noted:]
        stays_put = within.topic != "excluded" and (section.id or not section.is_many) and not is_group
        self._add(section, place if stays_put else within, standing, parent, depth)
        return standing == "main" or enlarges or bool(section.id or section.category)

    def _enlarges(self, section: Excerpt, place: Place) -> bool:
        """Whether a heading that nothing announces has the title of a threat above."""
        is_free = section.block.kind == "heading" and place.topic == "none" and bool(section.others)
        return is_free and self.harvest.has_title(split_id(section.name)[1])

    def _note_remedies(self, group: Excerpt, start: int) -> None:
        """Mitigations that stand beside a group's threats name them, or else answer the whole category."""
        for name, text in group.named_remedies():
            self.harvest.remedies.add(text, [name])
        if group.category:
            self.harvest.share_remedies(start, group.remedies)

    def _visit_children(self, section: Excerpt, place: Place, depth: int) -> bool:
        block, spans = section.block, []
        for child in section.others:
            # A list straight under `Threat model` is its threats, though its headings need not be.
            is_listed = child.kind == "numbered" and place.topic == "none" and names_a_model(section.name)
            start = len(self.found)
            is_sure = self.visit(child, replace(place, lists=True) if is_listed else place, block, depth + 1)
            spans.append((child, is_sure, start, len(self.found)))
        # Beside `Threats` or `Spoofing`, a plain heading is another matter. So are bullets above headings.
        has_group = any(end > start and _is_group(child, self.found[start]) for child, _, start, end in spans)
        has_more = any(
            end > start and child.kind in ("heading", "numbered") for child, _, start, end in spans
        )
        for child, is_sure, start, end in spans:
            if not is_sure and (has_group or (has_more and child.kind in ("bullet", "line"))):
                self.found[start:end] = [replace(each, standing="excluded") for each in self.found[start:end]]
        self._place_under_parts([(child, start, end) for child, _, start, end in spans if end > start], place)
        return any(is_sure for _, is_sure, _, _ in spans)

    def _place_under_parts(self, spans: list[tuple[Block, int, int]], place: Place) -> None:
        """Headings side by side that each hold threats, and say nothing else of them, name parts."""
        parts = [
            (part, start, end)
            for child, start, end in spans
            if _holds(child, self.found[start]) and names_a_part((part := Excerpt(child)).name, place)
        ]
        for part, start, end in parts if len(parts) > 1 else ():
            shared = borrowed(part.remedies)
            self.found[start:end] = [
                replace(each, beside=each.beside or part.name, shared=each.shared or shared)
                for each in self.found[start:end]
            ]

    @staticmethod
    def _only_groups(section: Excerpt, inner: list[Candidate], *, is_sure: bool) -> bool:
        """Whether the threats found below a block are threats, and not parts of the one that it is."""
        if section.id and section.is_labelled and not any(each.threat.id for each in inner):
            return False
        if any(each.standing != "plain" for each in inner) or not section.block.line:
            return not section.states_threat or any(each.standing == "main" for each in inner)
        if section.states_threat or (section.is_labelled and not is_sure):
            return False
        if is_sure or section.id:
            return is_sure
        return section.lists_things

    @staticmethod
    def _standing(section: Excerpt, place: Place, within: Place, *, is_group: bool) -> Standing | None:
        # The title of a threat may well have a word such as `controls` in it.
        is_elsewhere = within.topic == "aside" and not (
            section.id or section.has_stride or section.is_assessed
        )
        if section.states_threat:
            return "main"
        if place.of_parts and section.is_assessed:
            return "aside"
        is_labelled = section.is_labelled and section.block.line and not names_a_model(section.name)
        is_expected = place.lists or section.category or (section.is_treated and place.topic != "aside")
        if is_labelled and is_expected and not is_elsewhere:
            return "main" if section.has_text or not is_group else None
        if place.topic == "aside" or is_elsewhere or not section.has_text or section.says_none:
            return None
        if section.category:
            return "plain"
        if is_group:
            return "plain" if place.lists and within.topic == "threats" and section.names_a_kind else None
        if within.topic != place.topic or (section.block.kind == "line" and not section.id):
            return None
        return "plain" if place.lists or _THREAT_ID.match(section.id) else None

    def _add(self, section: Excerpt, place: Place, standing: Standing, parent: Block, depth: int) -> None:
        block = section.block
        part = f"The section at line {parent.line or 1}"
        shape = ("section", block.kind, str(block.level if block.kind == "heading" else depth))
        self.harvest.note_unknown(part, section.unread_labels)
        for line, fields in section.records():
            threat = threat_of(fields, place, f"line {line}")
            if threat.says and not self.harvest.dismisses(fields, threat.source):
                self.harvest.is_announced |= place.topic == "threats" or section.states_threat
                own = standing_in(place, standing)
                self.harvest.add(Candidate(threat, own, part, shape, place.is_derived))


def _is_group(block: Block, first: Candidate) -> bool:
    """Whether a heading announces threats, where `first` is the first that was found in it."""
    name = block.text if _holds(block, first) else ""
    return names_threats(name) and len(name.split()) <= 4 and not split_id(name)[0]


def _holds(block: Block, first: Candidate) -> bool:
    """Whether a block is a heading above the first threat that was found in it, and not that threat."""
    return block.kind == "heading" and first.threat.source != f"line {block.line}"


def _check_whole(root: Block) -> None:
    """Text was cut off if it ends on a label, inside bold type, in mid sentence or on a threat's heading."""
    last = root
    beside: list[Block] = []
    while last.children:
        *beside, last = last.children
    written = " ".join(last.lines)
    label, rest = last.parts
    if last.kind == "heading":
        is_cut = bool(split_id(last.text)[0] or category_of(last.text)) and any(
            each.children for each in beside
        )
    else:
        is_open = written.startswith("**") and written.count("**") == 1
        is_cut = (
            is_open
            or bool(_UNFINISHED.search(written[-10:]))
            or (not rest and role(label) in (*SAYING, "mitigation"))
        )
    if is_cut:
        raise UnreadableDocumentError(f"The text is cut off at line {last.line}.", line=last.line)
