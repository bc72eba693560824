"""Checking a prediction against its gold's label contract."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from tmgrade.core.text.keys import normalise
from tmgrade.core.text.phrasing import listing, quote
from tmgrade.formats.dialects.pack import Document
from tmgrade.formats.dialects.pack.view import PackThreat
from tmgrade.gold import Element, Gold
from tmgrade.grading.matching.alignment import Alignment
from tmgrade.reports.prediction import ContractResult, Expectation, ExpectationKind

_LETTER_FIELDS = {"stride": "STRIDE", "phantom_b": "PHANTOM-B"}

ThreatsOn = dict[Element | None, list[PackThreat]]
# An expectation's id, what it asks for, and how the prediction fails it, if it does.
Outcome = tuple[str, str, str | None]


def check_contract(doc: Document, alignment: Alignment) -> ContractResult | None:
    if alignment.gold.contract is None:
        return None
    threats_on: ThreatsOn = defaultdict(list)
    for threat in doc.threats:
        threats_on[alignment.resolve(threat.referent)].append(threat)
    recall = _expectations("recall", _recall(doc, alignment, threats_on))
    precision = _expectations("precision", _precision(doc, alignment.gold, threats_on))
    return ContractResult(
        met=all(each.met for each in recall + precision), recall=recall, precision=precision
    )


def unmet_message(kind: ExpectationKind, wanted: str) -> str:
    return f"{kind.capitalize()} failure: expected {wanted}."


def expectations_of(gold: Gold) -> dict[str, tuple[ExpectationKind, str]]:
    """The kind of each expectation and what it asks for, by id."""
    nothing = Document({})
    recall = _recall(nothing, Alignment(nothing.inventory, gold), defaultdict(list))
    found: dict[str, tuple[ExpectationKind, str]] = {name: ("recall", wanted) for name, wanted, _ in recall}
    return found | {
        name: ("precision", wanted) for name, wanted, _ in _precision(nothing, gold, defaultdict(list))
    }


def _expectations(kind: ExpectationKind, outcomes: Iterator[Outcome]) -> list[Expectation]:
    return [
        Expectation(
            id=name,
            kind=kind,
            met=failure is None,
            message=f"Met: {wanted}." if failure is None else f"{unmet_message(kind, wanted)} {failure}",
        )
        for name, wanted, failure in outcomes
    ]


def _entries(gold: Gold, key: str) -> list[str]:
    return list(dict.fromkeys((gold.contract or {}).get(key, [])))


def _recall(doc: Document, alignment: Alignment, threats_on: ThreatsOn) -> Iterator[Outcome]:
    gold = alignment.gold
    for gold_id in _entries(gold, "inventory_includes"):
        element = gold.element(gold_id)
        failure = None if element in alignment.seen_as else "Nothing in it stands for that element."
        yield f"inventory_includes:{gold_id}", f"{quote(element.title)} in the inventory", failure

    used = {method for threat in doc.threats for method in threat.texts("method_sources")}
    for method in _entries(gold, "required_methods"):
        failure = None if method in used else "No threat lists it in method_sources."
        yield f"required_methods:{method}", f"a threat found by {method}", failure

    for planted in (gold.contract or {}).get("required_threats", []):
        yield _planted_weakness(planted, doc, gold, threats_on)


def _planted_weakness(planted: dict[str, Any], doc: Document, gold: Gold, threats_on: ThreatsOn) -> Outcome:
    elements = [gold.element(gold_id) for gold_id in planted["on"]]
    letters = {field: planted[field] for field in _LETTER_FIELDS if field in planted}
    carrying = [
        threat
        for element in elements
        for threat in threats_on[element]
        if any(letter in threat.items(field) for field, wanted in letters.items() for letter in wanted)
    ]
    asked = " or ".join(f"{_LETTER_FIELDS[field]} {'/'.join(wanted)}" for field, wanted in letters.items())
    wanted = f"a {asked} threat on {' or '.join(quote(element.title) for element in elements)}"
    failure = None
    if all(threat in doc.padding for threat in carrying):
        failure = (
            f"Only padding has it: {_named(carrying)}." if carrying else "The planted weakness was missed."
        )
        failure = f"{failure} {planted.get('note', '')}".strip()
    return f"required_threats:{planted['id']}", wanted, failure


def _precision(doc: Document, gold: Gold, threats_on: ThreatsOn) -> Iterator[Outcome]:
    # Saying nothing claims nothing false, and must not count as precise.
    rightly_empty = gold.expects_zero_threats and doc.raw.get("threats") == []
    silent = not (rightly_empty or any(threat.is_object for threat in doc.threats))
    otherwise = "A document with no threats meets no precision expectation." if silent else None

    for method in _entries(gold, "forbidden_methods"):
        using = [
            each for each in doc.threats if method in (each.text("source"), *each.texts("method_sources"))
        ]
        failure = f"It is used by {_named(using)}." if using else otherwise
        yield f"forbidden_methods:{method}", f"no threat found by {method}", failure

    if forbidden := _entries(gold, "forbidden_sources"):
        citing = doc.child("source_manifest").rows("entries")
        citing += [reference for threat in doc.threats for reference in threat.rows("external_refs")]
        cited = {row.key("source_id"): row for row in reversed(citing)}
        for source in forbidden:
            row = cited.get(normalise(source))
            failure = f"It is used at {row.pointer}." if row else otherwise
            yield f"forbidden_sources:{source}", f"no use of the source {quote(source)}", failure

    for gold_id in _entries(gold, "clean_elements"):
        element = gold.element(gold_id)
        failure = f"It is named by {_named(threats_on[element])}." if threats_on[element] else otherwise
        yield f"clean_elements:{gold_id}", f"no threat on the clean element {quote(element.title)}", failure

    if gold.expects_zero_threats:
        failure = f"The document has {_named(doc.threats) or 'no list of threats, not even an empty one'}."
        yield "expect_zero_threats", "no threats", None if rightly_empty else failure


def _named(threats: list[PackThreat]) -> str:
    return listing(threat.id or threat.pointer for threat in threats)
