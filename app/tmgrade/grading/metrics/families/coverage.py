"""Metrics of coverage: whether an answer looks everywhere that the rubric asks."""

from collections.abc import Iterable

from tmgrade.grading.metrics.case import Case
from tmgrade.grading.metrics.definition import all_but, fraction, metric, no_inventory
from tmgrade.grading.metrics.grids import GridRow, phantom_b_grid
from tmgrade.reports.prediction import Metric


def no_llm_components(case: Case) -> bool:
    """The gold has no LLM components."""
    return not case.gold.llm_components


def artifact_only(case: Case) -> bool:
    """The gold's profile is artifact-only."""
    return case.gold.artifact_only


def no_crossings(case: Case) -> bool:
    """The gold has no flow that crosses a boundary."""
    return not any(flow.crosses for flow in case.gold.flows)


@metric("phantom_b_fraction", title="PHANTOM-B", rubric="full", null_when=[no_llm_components])
def phantom_b_fraction(case: Case) -> Metric:
    """LLM components with all eight letters.

    A component's threats are taken together.
    """
    rows = phantom_b_grid(case.doc, case.alignment)
    return all_but(_letters((row, row.written) for row in rows)[2], len(rows))


@metric("typed_stride_fraction", title="Typed STRIDE", rubric="full", null_when=[no_inventory, artifact_only])
def typed_stride_fraction(case: Case) -> Metric:
    """Due letters that have a row.

    Any `stride_considerations` row counts, whatever its status.
    """
    return fraction(*_letters((row, row.written) for row in case.stride_grid))


@metric(
    "stride_scenario_fraction",
    title="STRIDE scenarios",
    rubric="full",
    null_when=[no_inventory, artifact_only],
)
def stride_scenario_fraction(case: Case) -> Metric:
    """Due letters that have a scenario.

    Sound work dismisses some letters, so 1 is not the aim; a fall towards 0 is the warning.
    """
    return fraction(*_letters((row, row.argued) for row in case.stride_grid))


def _letters(rows: Iterable[tuple[GridRow, set[str]]]) -> tuple[int, int, list[str]]:
    """How many due letters are present, how many are due, and what each element lacks."""
    due = absent = 0
    missing = []
    for row, present in rows:
        due += len(row.due)
        if not present.issuperset(row.due):
            lacking = [letter for letter in row.due if letter not in present]
            absent += len(lacking)
            missing.append(f"{row.element.title}: {', '.join(lacking)}")
    return due - absent, due, missing


@metric("crossing_fraction", title="Crossings", rubric="inventory", null_when=[no_crossings])
def crossing_fraction(case: Case) -> Metric:
    """Boundary crossings with a threat on the flow or on an end."""
    return _crossings(case, by_endpoint=True)


@metric("crossing_direct_fraction", title="Direct crossings", rubric="inventory", null_when=[no_crossings])
def crossing_direct_fraction(case: Case) -> Metric:
    """Boundary crossings with a threat on the flow itself.

    A few busy nodes can fill the figure above, but not this one.
    """
    return _crossings(case, by_endpoint=False)


def _crossings(case: Case, *, by_endpoint: bool) -> Metric:
    nodes, threatened = case.gold.nodes, set(case.placed.values())
    crossing = [flow for flow in case.gold.flows if flow.crosses]
    missing = [
        flow.title
        for flow in crossing
        if threatened.isdisjoint((flow, nodes[flow.source], nodes[flow.target]) if by_endpoint else (flow,))
    ]
    return all_but(missing, len(crossing))
