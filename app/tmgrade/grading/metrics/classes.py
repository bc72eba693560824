"""Precision, recall and F1 of each class of the inventory, with the names behind them."""

from tmgrade.core.text.phrasing import nearest, quote, snippet
from tmgrade.core.vocabulary import ELEMENT_CLASSES, FLOWS, LLM_COMPONENTS
from tmgrade.formats.model.inventory import Entry
from tmgrade.gold import Element
from tmgrade.grading.matching.alignment import Alignment
from tmgrade.reports.prediction import ClassScore, Invented, Match, Misclassified, Missed, NearName

_LONGEST_NAME = 200
_MOST_HINTS = 50


def score_classes(alignment: Alignment) -> dict[str, ClassScore]:
    misclassified = [
        Misclassified(
            **_named(entry), gold_id=element.id, filed_under=entry.field, belongs_under=element.kind
        )
        for entry, element in alignment.stands_for.items()
        if entry.field != element.kind
    ]
    scores = {kind: _score_elements(alignment, kind, misclassified) for kind in ELEMENT_CLASSES}
    return scores | {LLM_COMPONENTS: _score_llm_components(alignment)}


def _score_elements(alignment: Alignment, kind: str, misclassified: list[Misclassified]) -> ClassScore:
    matched: list[Match] = []
    missed: list[Missed] = []
    unseen: dict[str, Element] = {}
    for element in alignment.gold.elements[kind]:
        entry = alignment.seen_as.get(element)
        if entry is None:
            unseen[element.name_key] = element
            missed.append(Missed(id=element.id, name=element.name))
        elif by := alignment.matched.get(entry):
            matched.append(Match(**_named(entry), gold_id=element.id, gold_name=element.name, by=by))
        else:
            missed.append(Missed(id=element.id, name=element.name, seen_as=snippet(entry.id, _LONGEST_NAME)))

    unmatched = [entry for entry in alignment.inventory.entries[kind] if entry not in alignment.matched]
    invented = [
        _invented(entry, alignment.stands_for.get(entry), unseen if n < _MOST_HINTS else {})
        for n, entry in enumerate(unmatched)
    ]
    here = [each for each in misclassified if kind in (each.filed_under, each.belongs_under)]
    near_names = [
        NearName(**_named(entry), gold_id=element.id, gold_name=element.name)
        for entry, element in alignment.near.items()
        if entry.field == kind
    ]
    return _scored(matched, missed, invented, here, near_names)


def _invented(entry: Entry, stands_for: Element | None, unseen: dict[str, Element]) -> Invented:
    hint = None
    if stands_for and stands_for.kind != entry.field:
        hint = f"The gold has it under {stands_for.kind}."
    elif stands_for and stands_for.kind != FLOWS:
        hint = f"The gold calls it {quote(stands_for.name)}."
    elif stands_for:
        hint = f"The gold labels this arrow {quote(stands_for.name)}."
    elif unseen and entry.name_key and (near := nearest(entry.name_key, list(unseen))):
        hint = f"The gold has {quote(unseen[near[0]].name)}."
    gold_id = stands_for.id if stands_for else None
    return Invented(**_named(entry), pointer=entry.pointer, stands_for=gold_id, hint=hint)


def _score_llm_components(alignment: Alignment) -> ClassScore:
    inventory = alignment.inventory
    left = dict.fromkeys(alignment.gold.llm_components)
    matched, invented = [], []
    for index, item in enumerate(inventory.items(LLM_COMPONENTS)):
        reference = item if isinstance(item, str) else ""
        node = alignment.resolve(inventory.keys[reference])
        named = _named(alignment.seen_as[node]) if node else {"id": snippet(reference), "name": ""}
        if node and node in left:
            del left[node]
            matched.append(Match(**named, gold_id=node.id, gold_name=node.name, by="aligned node"))
        else:
            invented.append(Invented(**named, pointer=f"{inventory.at(LLM_COMPONENTS)}/{index}"))
    return _scored(matched, [Missed(id=node.id, name=node.name) for node in left], invented, [], [])


def _named(entry: Entry) -> dict[str, str]:
    return {"id": snippet(entry.id, _LONGEST_NAME), "name": snippet(entry.name, _LONGEST_NAME)}


def _scored(
    matched: list[Match],
    missed: list[Missed],
    invented: list[Invented],
    misclassified: list[Misclassified],
    near_names: list[NearName],
) -> ClassScore:
    right = len(matched)
    predicted, gold = right + len(invented), right + len(missed)
    return ClassScore(
        precision=right / predicted if predicted else None,
        recall=right / gold if gold else None,
        f1=2 * right / (predicted + gold) if predicted + gold else None,
        matched=matched,
        missed=missed,
        invented=invented,
        misclassified=misclassified,
        near_names=near_names,
    )
