"""The metrics of one prediction."""

from collections import Counter, defaultdict
from math import fsum

from tmgrade.document import Document
from tmgrade.gold import Element
from tmgrade.matching.alignment import Alignment
from tmgrade.reports.prediction import ClassScore, ContractResult, Expectation, MacroF1, Metric
from tmgrade.text.phrasing import snippet
from tmgrade.vocabulary import ELEMENT_TYPE, FLOWS, PHANTOM_B, TYPED_STRIDE

METRICS = (
    "inventory_macro_f1",
    "flow_wiring_f1",
    "phantom_b_fraction",
    "typed_stride_fraction",
    "crossing_fraction",
    "crossing_direct_fraction",
    "unpadded_fraction",
    "contract_recall",
    "contract_precision",
)
_MOST_NAMED = 200


def measure(
    doc: Document, alignment: Alignment, classes: dict[str, ClassScore], contract: ContractResult | None
) -> dict[str, Metric]:
    threatened = {element for threat in doc.threats if (element := alignment.resolve(threat.referent))}
    zero_expected = alignment.gold.expects_zero_threats
    return {
        "inventory_macro_f1": _macro_f1(classes),
        "flow_wiring_f1": _flow_wiring(alignment),
        "phantom_b_fraction": _phantom_b(doc, alignment),
        "typed_stride_fraction": _typed_stride(doc, alignment),
        "crossing_fraction": _crossings(alignment, threatened, by_endpoint=True),
        "crossing_direct_fraction": _crossings(alignment, threatened, by_endpoint=False),
        "unpadded_fraction": _null("The contract expects zero threats.") if zero_expected else _unpadded(doc),
        "contract_recall": _expectations(contract.recall if contract else [], "recall"),
        "contract_precision": _expectations(contract.precision if contract else [], "precision"),
    }


def measure_without_gold(doc: Document) -> dict[str, Metric]:
    no_gold = {name: _null("There is no gold to score against.") for name in METRICS}
    return no_gold | {"unpadded_fraction": _unpadded(doc)}


def _null(reason: str) -> Metric:
    return Metric(value=None, reason=reason)


def _fraction(numerator: int, denominator: int, missing: list[str], if_empty: str) -> Metric:
    if not denominator:
        return _null(if_empty)
    if len(missing) > _MOST_NAMED:
        missing = [*missing[:_MOST_NAMED], f"and {len(missing) - _MOST_NAMED:,} more"]
    return Metric(
        value=numerator / denominator, numerator=numerator, denominator=denominator, missing=missing
    )


def _all_but(missing: list[str], total: int, if_empty: str) -> Metric:
    return _fraction(total - len(missing), total, missing, if_empty)


def _macro_f1(classes: dict[str, ClassScore]) -> Metric:
    # Gold always has a node, so some class is always scored.
    f1 = {kind: score.f1 for kind, score in classes.items() if score.f1 is not None}
    total = fsum(f1.values())
    short = [
        f"{kind}: {len(classes[kind].missed)} missed, {len(classes[kind].invented)} invented"
        for kind, value in f1.items()
        if value < 1
    ]
    return MacroF1(
        value=total / len(f1), numerator=total, denominator=len(f1), missing=short, classes_scored=len(f1)
    )


def _flow_wiring(alignment: Alignment) -> Metric:
    gold, predicted = alignment.gold, alignment.inventory.entries[FLOWS]
    drawn = Counter(map(alignment.ends, predicted))
    missing = []
    for flow in gold.flows:
        drawn[flow.source, flow.target] -= 1
        if drawn[flow.source, flow.target] < 0:
            missing.append(f"{gold.nodes[flow.source].title} -> {gold.nodes[flow.target].title}")
    right = len(gold.flows) - len(missing)
    if surplus := len(predicted) - right:
        missing.append(f"arrows that the gold does not have: {surplus}")
    return _fraction(2 * right, len(predicted) + len(gold.flows), missing, "There are no flows.")


def _phantom_b(doc: Document, alignment: Alignment) -> Metric:
    carried: dict[Element | None, set[str]] = defaultdict(set)
    for threat in doc.threats:
        if threat.raw.get("phantom_b"):
            carried[alignment.resolve(threat.referent)].update(threat.texts("phantom_b"))
    nodes = alignment.gold.llm_components
    missing = [_lacks(node, lacking) for node in nodes if (lacking := _without(PHANTOM_B, carried[node]))]
    return _all_but(missing, len(nodes), "The gold has no LLM components.")


def _typed_stride(doc: Document, alignment: Alignment) -> Metric:
    if alignment.gold.artifact_only:
        return _null("The gold's profile is artifact-only.")
    written: dict[Element | None, set[str]] = defaultdict(set)
    for key, with_rows in doc.stride_letters.items():
        written[alignment.resolve(key)] |= with_rows
    inherited: dict[Element, set[str]] = {}
    for pair in doc.replica_pairs:
        representative, replica = map(alignment.resolve, pair)
        if representative and replica and replica.replica_of == representative.id_key:
            inherited[replica] = written[representative]

    due = absent = 0
    missing = []
    for kind, element_type in ELEMENT_TYPE.items():
        letters = TYPED_STRIDE[element_type]
        for element in alignment.gold.elements[kind]:
            due += len(letters)
            if lacking := _without(letters, written[element].union(inherited.get(element, ()))):
                absent += len(lacking)
                missing.append(_lacks(element, lacking))
    return _fraction(due - absent, due, missing, "The gold has no elements.")


def _without(alphabet: str, present: set[str]) -> list[str]:
    return [] if present.issuperset(alphabet) else [letter for letter in alphabet if letter not in present]


def _lacks(element: Element, letters: list[str]) -> str:
    return f"{element.title}: {', '.join(letters)}"


def _crossings(alignment: Alignment, threatened: set[Element], *, by_endpoint: bool) -> Metric:
    nodes = alignment.gold.nodes
    crossing = [flow for flow in alignment.gold.flows if flow.crosses]
    missing = [
        flow.title
        for flow in crossing
        if threatened.isdisjoint((flow, nodes[flow.source], nodes[flow.target]) if by_endpoint else (flow,))
    ]
    return _all_but(missing, len(crossing), "The gold has no flow that crosses a boundary.")


def _unpadded(doc: Document) -> Metric:
    if not doc.threats:
        return Metric(value=0.0, numerator=0, denominator=0, missing=["The document has no threats."])
    missing = [f"{snippet(threat.id) or threat.pointer} {why}" for threat, why in doc.padding.items()]
    return _all_but(missing, len(doc.threats), "")


def _expectations(expectations: list[Expectation], kind: str) -> Metric:
    missing = [each.id for each in expectations if not each.met]
    return _all_but(missing, len(expectations), f"The gold has no contract with a {kind} expectation.")
