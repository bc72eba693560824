"""Which STRIDE and PHANTOM-B letters a prediction covers, for each gold element that is due them."""

from typing import Literal, NamedTuple

from tmgrade.document import Document
from tmgrade.gold import Element
from tmgrade.matching.alignment import Alignment
from tmgrade.vocabulary import ELEMENT_TYPE, PHANTOM_B, STRIDE, TYPED_STRIDE

State = Literal["covered", "dismissed", "inherited", "missing", "not-due"]


class Row(NamedTuple):
    element: Element
    cells: list[State]


def stride_grid(doc: Document, alignment: Alignment) -> list[Row]:
    if alignment.gold.artifact_only:
        return []
    written: dict[tuple[Element | None, str], State] = {}
    for row, (key, letter) in zip(doc.stride_rows, doc.stride_pairs, strict=True):
        cell = alignment.resolve(key), letter
        if written.get(cell) != "covered":
            written[cell] = "dismissed" if row.text("status") == "not_applicable" else "covered"
    representatives = {}
    for pair in doc.replica_pairs:
        representative, replica = map(alignment.resolve, pair)
        if representative and replica and replica.replica_of == representative.id_key:
            representatives[replica] = representative

    def state(element: Element, letter: str) -> State:
        if letter not in TYPED_STRIDE[ELEMENT_TYPE[element.kind]]:
            return "not-due"
        inherits = element in representatives and (representatives[element], letter) in written
        return written.get((element, letter), "inherited" if inherits else "missing")

    elements = [element for kind in ELEMENT_TYPE for element in alignment.gold.elements[kind]]
    return [Row(element, [state(element, letter) for letter in STRIDE]) for element in elements]


def phantom_b_grid(doc: Document, alignment: Alignment) -> list[Row]:
    carried = {
        (alignment.resolve(threat.referent), letter)
        for threat in doc.threats
        for letter in threat.letters("phantom_b", PHANTOM_B)
    }
    return [
        Row(node, ["covered" if (node, letter) in carried else "missing" for letter in PHANTOM_B])
        for node in alignment.gold.llm_components
    ]
