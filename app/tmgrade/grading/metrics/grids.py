"""The STRIDE and PHANTOM-B letters that a pack document has for each gold element that is due them."""

from collections import defaultdict
from collections.abc import Set
from typing import Literal, NamedTuple

from tmgrade.core.vocabulary import ELEMENT_TYPE, PHANTOM_B, TYPED_STRIDE
from tmgrade.formats.dialects.pack import Document
from tmgrade.gold import Element
from tmgrade.grading.matching.alignment import Alignment

State = Literal["covered", "dismissed", "inherited", "missing", "not-due"]


class GridRow(NamedTuple):
    """One gold element's letters: those that are `due`, have a row (`written`) or a scenario (`argued`).

    The last two include the `inherited` ones.
    """

    element: Element
    due: str
    written: set[str]
    argued: set[str]
    inherited: Set[str] = frozenset()

    def state(self, letter: str) -> State:
        if letter not in self.due:
            return "not-due"
        if letter in self.inherited:
            return "inherited"
        return "covered" if letter in self.argued else "dismissed" if letter in self.written else "missing"


def stride_grid(doc: Document, alignment: Alignment) -> list[GridRow]:
    if alignment.gold.artifact_only:
        return []
    written: dict[Element | None, set[str]] = defaultdict(set)
    argued: dict[Element | None, set[str]] = defaultdict(set)
    for key, letters in doc.stride_letters.items():
        written[alignment.resolve(key)] |= letters
    for reference, letter in _with_scenarios(doc):
        argued[alignment.resolve(doc.keys[reference])].add(letter)
    originals: dict[Element, Element] = {}
    for pair in doc.replica_pairs:
        original, replica = map(alignment.resolve, pair)
        if original and replica and replica.replica_of == original.id_key:
            originals[replica] = original

    def row(element: Element, due: str) -> GridRow:
        own, own_argued = written[element], argued[element]
        if (original := originals.get(element)) is None:
            return GridRow(element, due, own, own_argued)
        inherited = written[original] - own
        return GridRow(element, due, own | inherited, own_argued | (argued[original] & inherited), inherited)

    elements = alignment.gold.elements
    return [row(each, TYPED_STRIDE[type_]) for kind, type_ in ELEMENT_TYPE.items() for each in elements[kind]]


def _with_scenarios(doc: Document) -> list[tuple[str, str]]:
    return [
        (element, letter)
        for row in doc.items("stride_considerations")
        if type(row) is dict
        and row.get("status") == "scenario"
        and type(element := row.get("element_id")) is str
        and type(letter := row.get("letter")) is str
    ]


def phantom_b_grid(doc: Document, alignment: Alignment) -> list[GridRow]:
    carried: dict[Element | None, set[str]] = defaultdict(set)
    for threat in doc.threats:
        if threat.raw.get("phantom_b"):
            carried[alignment.resolve(threat.referent)].update(threat.texts("phantom_b"))
    return [GridRow(node, PHANTOM_B, carried[node], carried[node]) for node in alignment.gold.llm_components]
