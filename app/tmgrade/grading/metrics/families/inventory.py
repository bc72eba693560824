"""Metrics of the inventory: whether an answer sees the system as it is drawn."""

from collections import Counter
from math import fsum

from tmgrade.core.vocabulary import BOUNDARIES, FLOWS
from tmgrade.grading.metrics.case import Case
from tmgrade.grading.metrics.definition import fraction, metric, no_inventory
from tmgrade.grading.metrics.membership import gold_membership, predicted_membership
from tmgrade.reports.prediction import MacroF1, Metric


def no_flows(case: Case) -> bool:
    """There are no flows."""
    return not (case.gold.flows or case.answer.inventory.entries[FLOWS])


def no_boundaries(case: Case) -> bool:
    """The gold has no boundary with a node in it."""
    return not (case.gold.elements[BOUNDARIES] and gold_membership(case.gold))


@metric("inventory_macro_f1", title="Inventory F1", rubric="inventory", null_when=[no_inventory])
def inventory_macro_f1(case: Case) -> Metric:
    """Elements found and rightly classed.

    The plain mean of the class F1 values that are not null; `classes_scored` says how many.
    """
    return _macro_f1(case, {})


@metric("aligned_inventory_f1", title="Aligned inventory F1", rubric="inventory", null_when=[no_inventory])
def aligned_inventory_f1(case: Case) -> Metric:
    """The same, with near names and relabelled flows as found.

    A misclassified node still counts against it.
    """
    alignment = case.alignment
    forgiven = Counter(
        entry.field
        for entry, element in alignment.stands_for.items()
        if entry not in alignment.matched and entry.field == element.kind
    )
    return _macro_f1(case, forgiven)


def _macro_f1(case: Case, forgiven: dict[str, int]) -> Metric:
    f1, short = [], []
    for kind, scored in case.classes.items():
        if scored.f1 is not None:
            more = forgiven.get(kind, 0)
            right, missed, invented = len(scored.matched) + more, len(scored.missed), len(scored.invented)
            f1.append(2 * right / (2 * len(scored.matched) + missed + invented))
            if f1[-1] < 1:
                short.append(f"{kind}: {missed - more} missed, {invented - more} invented")
    # An inventory has a node, so some class is always scored.
    total = fsum(f1)
    return MacroF1(
        value=total / len(f1), numerator=total, denominator=len(f1), missing=short, classes_scored=len(f1)
    )


@metric("flow_wiring_f1", title="Flow wiring F1", rubric="inventory", null_when=[no_inventory, no_flows])
def flow_wiring_f1(case: Case) -> Metric:
    """Arrows with the right ends.

    F1 over directed (from, to) pairs, whatever their labels. Parallel arrows each count.
    """
    gold, predicted = case.gold, case.answer.inventory.entries[FLOWS]
    drawn = Counter(map(case.alignment.ends, predicted))
    missing = []
    for flow in gold.flows:
        drawn[flow.source, flow.target] -= 1
        if drawn[flow.source, flow.target] < 0:
            missing.append(f"{gold.nodes[flow.source].title} -> {gold.nodes[flow.target].title}")
    right = len(gold.flows) - len(missing)
    if surplus := len(predicted) - right:
        missing.append(f"arrows that the gold does not have: {surplus}")
    return fraction(2 * right, len(predicted) + len(gold.flows), missing)


@metric(
    "boundary_membership_f1",
    title="Boundary membership F1",
    rubric="inventory",
    null_when=[no_inventory, no_boundaries],
)
def boundary_membership_f1(case: Case) -> Metric:
    """Nodes inside the right boundary.

    F1 over (node, innermost boundary) pairs, both aligned.
    """
    due, resolve = gold_membership(case.gold), case.alignment.resolve
    predicted = predicted_membership(case.answer.inventory)
    given = {(resolve(node), case.alignment.stands_for.get(boundary)) for node, boundary in predicted}
    missing = [f"{node.title} in {boundary.title}" for node, boundary in due if (node, boundary) not in given]
    right = len(due) - len(missing)
    if surplus := len(predicted) - right:
        missing.append(f"placings that the gold does not have: {surplus}")
    return fraction(2 * right, len(predicted) + len(due), missing)
