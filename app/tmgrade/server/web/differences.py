"""How a prediction's inventory differs from the gold's, one line for each mismatch."""

from collections.abc import Iterator
from typing import NamedTuple

from tmgrade.core.text.keys import normalise
from tmgrade.core.text.phrasing import quote
from tmgrade.core.vocabulary import ELEMENT_CLASSES, FLOWS
from tmgrade.formats.model.inventory import Entry
from tmgrade.grading.matching.alignment import Alignment
from tmgrade.reports.prediction import ClassScore
from tmgrade.server.web.wording import CLASSES


class InventoryDifference(NamedTuple):
    """`state` is the diagram's mark for it."""

    state: str
    label: str
    name: str
    remark: str = ""


def mismatches(kind: str, scored: ClassScore, alignment: Alignment) -> list[InventoryDifference]:
    """An element that stands for a gold one is told once, and not as missed and invented too."""
    missed = [
        InventoryDifference("missed", "Missed", each.name or each.id)
        for each in scored.missed
        if each.seen_as is None
    ]
    wiring = _miswired(alignment) if kind == FLOWS else ()
    return [*missed, *_misnamed(kind, scored, alignment), *wiring, *_extra(kind, scored, alignment)]


def _misnamed(kind: str, scored: ClassScore, alignment: Alignment) -> Iterator[InventoryDifference]:
    for moved in scored.misclassified:
        filed, belongs = CLASSES[moved.filed_under].lower(), CLASSES[moved.belongs_under].lower()
        remark = f"is filed under {filed}, and belongs under {belongs}."
        yield InventoryDifference("misclassified", "Misclassified", moved.name or moved.id, remark)
    for near in scored.near_names:
        yield InventoryDifference(
            "misclassified", "Near name", near.name, f"is taken as {quote(near.gold_name)}."
        )
    for match in scored.matched if kind in ELEMENT_CLASSES else ():
        if match.gold_name and normalise(match.name) != normalise(match.gold_name):
            aliases = map(normalise, alignment.gold.element(match.gold_id).aliases)
            how = "an alias" if normalise(match.name) in aliases else match.by
            remark = f"matched {quote(match.gold_name)} by {how}."
            yield InventoryDifference("matched", "Other name", match.name or match.id, remark)


def _miswired(alignment: Alignment) -> Iterator[InventoryDifference]:
    nodes = alignment.gold.nodes
    for flow in alignment.gold.flows:
        if (entry := alignment.seen_as.get(flow)) and (ends := alignment.ends(entry)) != (
            flow.source,
            flow.target,
        ):
            label = "Reversed" if ends == (flow.target, flow.source) else "Other ends"
            remark = f"should run from {nodes[flow.source].title} to {nodes[flow.target].title}."
            yield InventoryDifference("misclassified", label, entry.name or entry.id, remark)


def _extra(kind: str, scored: ClassScore, alignment: Alignment) -> Iterator[InventoryDifference]:
    told = {each.gold_id for each in scored.near_names} | {each.gold_id for each in scored.misclassified}
    repeats = _repeats(kind, alignment)
    for each in scored.invented:
        name = each.name or each.id or each.pointer
        if each.pointer in repeats:
            yield InventoryDifference("invented", "Repeated", name)
        elif each.stands_for is None:
            yield InventoryDifference(
                "invented", "Invented", name, f"({each.hint.rstrip('.')})" if each.hint else ""
            )
        elif each.stands_for not in told:
            gold_name = alignment.gold.element(each.stands_for).name
            yield InventoryDifference(
                "misclassified", "Relabelled", name, f"is {quote(gold_name)} in the gold."
            )


def _repeats(kind: str, alignment: Alignment) -> set[str]:
    """The pointers of entries that only say again what another says."""

    def said(entry: Entry) -> tuple[str, ...]:
        return entry.name_key or entry.id_key, entry.key("from"), entry.key("to")

    entries = alignment.inventory.entries.get(kind, ())
    seen, repeats = {said(each) for each in entries if each in alignment.stands_for}, set()
    for entry in entries:
        if entry not in alignment.stands_for and any(said(entry)):
            repeats |= {entry.pointer} if said(entry) in seen else set()
            seen.add(said(entry))
    return repeats
