"""Which nodes of a tree are threats. Structure decides, and siblings of one shape are alike."""

from collections import Counter
from dataclasses import dataclass, field, replace

from tmgrade.formats.dialects.generic.columns import SAYING
from tmgrade.formats.dialects.generic.evidence import (
    Shape,
    entries_of,
    lists_threats,
    paragraphs_of,
    shape_of,
    weigh,
)
from tmgrade.formats.dialects.generic.headings import NOT_THREATS, names_threats
from tmgrade.formats.dialects.generic.places import Place, Standing
from tmgrade.formats.dialects.generic.tree import Kind, Node
from tmgrade.formats.dialects.generic.values import is_nothing, is_prose, is_sentence

# Fewer, with no heading or list, are more likely an apology than an answer.
_FEWEST_GUESSED = 3


@dataclass
class Batch:
    """Threats of one standing, side by side in a `group`."""

    group: Node
    standing: Standing
    found: list[tuple[Node, Place]] = field(default_factory=list)


class Finder:
    """`remedies` are the parts that list mitigations, each with the element or category that it is for.

    `unread` stand among threats and say nothing. `says_none` holds if a list of threats is empty.
    """

    def __init__(self, root: Node) -> None:
        self.batches: dict[tuple[Node, Standing], Batch] = {}
        self.remedies: list[tuple[Node, Node | None]] = []
        self.unread: list[Node] = []
        self.says_none = False
        weigh(root)
        self._visit(root, root, Place(), "group")
        page = next((each for each in root.children if each.kind == "section"), root)
        chapters = (page if page.topic == "title" else root).children
        is_enough = sum(len(each.found) for each in self.batches.values()) >= _FEWEST_GUESSED
        is_sure = self.says_none or any(standing < Standing.GUESSED for _, standing in self.batches)
        for each in () if is_enough or is_sure else chapters:
            if each.topic == "attackers":  # with nothing else, they are the threats
                each.topic = None
                self._visit(each, root, Place(), "group")
        paragraphs = [] if self.batches or page.topic in NOT_THREATS else paragraphs_of(page)
        for each in paragraphs if len(paragraphs) >= _FEWEST_GUESSED else ():
            self._add(each, page, Place(), Standing.GUESSED)

    def _visit(self, node: Node, group: Node, place: Place, usual: Shape | None) -> None:
        """`usual` is the shape of its siblings."""
        if node.topic == "excluded":
            return
        if node.topic == "remedies":
            self.remedies.append((node, group if place.stride or place.element else None))
        if node.grid and node.topic:  # of other things, unless the document has nothing else
            plain = Standing.ASIDE if node.topic == "doubtful" and place.is_listing else Standing.NEVER
            place, node.topic = place.at_best(Standing.ASIDE, plain), None
        elif node.topic == "doubtful":
            node.topic = None if place.is_listing else "aside"
        inner = place.under(node)
        if node.kind == "table":
            self._visit_table(node, inner)
        elif _shape_among(usual, node) == "group":
            # A list that has mitigations beside it is one of threats.
            lists = node.is_record and not (node.holds or node.topic) and inner.plain < Standing.NEVER
            self._visit_group(node, (inner.listing() if lists else inner).in_group(node))
        elif node is group and not node.is_record and any(each.kind == "section" for each in node.children):
            return  # a lone object with parts of its own is a document, and not one threat
        elif not _says_none(node):
            # A heading such as "Supply chain attacks", with only prose below it, is more than a guess.
            is_named = node.topic == "some threats" and place.plain == Standing.GUESSED
            plain = Standing.DERIVED if is_named else place.plain
            standing = inner.evident if node.is_record or node.stride else max(plain, inner.evident)
            self._add(node, group, inner, standing)

    def _add(self, node: Node, group: Node, place: Place, standing: Standing) -> None:
        if standing < Standing.NEVER:
            self.batches.setdefault((group, standing), Batch(group, standing)).found.append((node, place))

    def _visit_table(self, table: Node, place: Place) -> None:
        """If one row is a threat, they all are."""
        says = any(each.role in SAYING for row in table.children[:1] for each in row.children)
        header = " ".join(name for _, names in table.grid for name in names)
        self.says_none |= not table.children and "threat" in header.lower()
        place = place.listing() if table.holds or (says and place.evident == Standing.SUMMARY) else place
        for each in table.children:
            if each.kind == "item" and not is_prose(each.written):
                self.unread += [each] * (place.plain == Standing.STATED)
            elif each.kind == "section":  # a row that heads others
                within = replace(place, stride=each.stride or place.stride)
                for row in each.children:
                    self._visit(row, table, within, None)
            else:
                self._visit(each, table, place, None)

    def _visit_group(self, node: Node, place: Place) -> None:
        entries = [each for each in node.children if _is_entry(each, place)]
        siblings = _Siblings(entries)
        for each in entries:
            self._visit(each, node, siblings.place_of(each, place), siblings.usual_shape(each))
        is_listing = node.topic in ("threats", "derived") and place.plain <= Standing.DERIVED
        if is_listing and all(each.topic in NOT_THREATS for each in entries):
            paragraphs = [each for each in paragraphs_of(node) if is_prose(each.text)]
            self.says_none |= not paragraphs
            for each in paragraphs:  # one alone may only introduce what follows
                self._add(each, node, place, Standing.DERIVED if len(paragraphs) > 1 else Standing.SUMMARY)


class _Siblings:
    """The entries of one group. Those that are evidently threats, or groups of them, speak for the rest."""

    def __init__(self, entries: list[Node]) -> None:
        evident = [one for one in entries if one.is_evident and one.topic in (None, "some threats", "rating")]
        self._has_heading = any(one.topic == "threats" or (one.grid and one.children[2:]) for one in entries)
        self._has_chapters = any(each.topic in (*NOT_THREATS, "parts", "summary") for each in entries)
        self._has_blocks = any(
            each.is_evident and (each.holds or each.topic != "some threats")
            for each in entries
            if each.kind in ("section", "table")
        )
        self._shapes = Counter(
            (each.kind, shape_of(each))
            for each in evident
            if each.is_record or each.id or shape_of(each) == "group"
        )
        self._has_prose_alone = any(
            paragraphs_of(each) and not (each.topic or each.holds or entries_of(each))
            for each in entries
            if each.kind == "section"
        )
        forms = Counter(map(_form, evident))
        unnamed = Counter(each.kind for each in entries if not each.topic)
        named = Counter(_form(each) for each in evident if each.topic)
        records = Counter(_form(each) for each in evident if each.is_record)
        self._group_forms = {_form(each) for each in evident if each.stride or named[_form(each)] > 1}
        # Among a document's chapters it takes more than one that happens to look like threats.
        self._forms = self._group_forms | {
            form
            for form, count in forms.items()
            if form[0] != "section"
            or (records[form] and not self._has_chapters)
            or (count > 1 and max(2 * (count - named[form]), 3 * records[form] + 1) > unnamed[form[0]])
        }
        self._named_forms = set(named)

    def place_of(self, entry: Node, place: Place) -> Place:
        """A loose list beside a table of threats is a note, and so is what stands beside "Threats"."""
        weaker = Standing.DERIVED if place.evident == Standing.STATED else Standing.SUMMARY
        if entry.kind in ("item", "line", "value") and self._has_blocks and not entry.topic:
            return replace(place, plain=max(place.plain, Standing.SUMMARY))
        if self._has_heading and entry.topic in (None, "parts", "doubtful") and not entry.grid:
            return replace(place, plain=max(place.plain, Standing.NEVER if entry.is_repeated else weaker))
        is_surface = place.aside == "parts" and place.evident == Standing.DERIVED
        is_closed = place.plain == Standing.NEVER and not is_surface
        if is_closed or entry.topic not in (None, "doubtful") or (entry.is_evident and not entry.topic):
            return place
        if _form(entry) in (self._forms if entry.is_evident or not entry.topic else self._group_forms):
            return place.listing()
        is_like_one = _form(entry) in self._named_forms and not entry.topic
        return replace(place, plain=min(place.plain, weaker)) if is_like_one else place

    def usual_shape(self, entry: Node) -> Shape | None:
        threats, groups = self._shapes[entry.kind, "threat"], self._shapes[entry.kind, "group"]
        is_outvoted = threats < 2 and (entry.topic == "some threats" or self._has_chapters)
        is_prose_alike = not groups and self._has_prose_alone and paragraphs_of(entry)
        if (threats > groups and not is_outvoted) or is_prose_alike:
            return "threat"
        return "group" if groups else None


def _form(node: Node) -> tuple[Kind, bool, str]:
    """What makes two siblings alike: their kind, whether they have an id, and what is below them."""
    if node.kind != "section":
        return node.kind, False, ""
    below = [
        "table" * any(each.kind == "table" for each in node.children),
        "ids" * any(each.id for each in node.children),
        "sections" * any(each.kind == "section" and not each.column for each in node.children),
        "records" * any(each.is_record for each in node.children),
    ]
    return node.kind, bool(node.id), next(filter(None, below), "")


def _is_entry(node: Node, place: Place) -> bool:
    """Whether a group's child may be or hold a threat, as a paragraph and the group's own values do not."""
    if node.column:
        # A component may be called `Target` or `Response`, and then only once.
        is_heading = node.kind == "section" and not node.source.startswith("/") and not node.is_repeated
        is_rating = node.role in ("severity", "likelihood", "effect", "status")
        is_part = is_heading and (place.is_listing or node.role == "element") and not is_rating
        has_topic = node.topic == "remedies" or (node.topic is not None and node.kind == "section")
        is_announced = node.topic == "threats" and not node.text
        return has_topic or is_announced or is_part or node.holds or lists_threats(node)
    if node.kind == "line":
        return bool(node.id or node.children or (node.label and node.text))
    if node.kind == "value":
        return bool(node.stride) or (bool(node.label) and is_sentence(node.text) and place.is_listing)
    return True


def _says_none(node: Node) -> bool:
    """Whether all that a category or a kind of threats has to say is that there are none."""
    is_heading = bool(node.stride) or names_threats(node.label)
    said = [each.text for each in (node, *paragraphs_of(node)) if each.text]
    return is_heading and not node.is_record and (not (said or node.children) or any(map(is_nothing, said)))


def _shape_among(usual: Shape | None, node: Node) -> Shape:
    """Among threats, a section with none inside is one too. Elsewhere a name with a list is a group."""
    is_plain = node.kind == "section" and not (node.holds or node.topic or node.stride or node.column)
    if shape := (usual if is_plain and usual == "threat" else shape_of(node) or usual):
        return shape
    entries = entries_of(node)
    is_fragments = 2 * sum(is_sentence(each.written) for each in entries) <= len(entries)
    return "threat" if (is_fragments and paragraphs_of(node)) else "group"
