"""Reports as CSV: one row for each slot."""

from collections.abc import Iterable, Mapping
from functools import cache

from tmgrade.core.text.escaping import csv_table
from tmgrade.grading.metrics.registry import METRICS
from tmgrade.grading.score import Score
from tmgrade.reports.prediction import Report
from tmgrade.runs.aggregation import inapplicable
from tmgrade.runs.plan import Plan, Slot

# These keep their places. Every other metric comes after them, to be found by its name.
_LEADING = (
    *("system_id", "format", "inventory_macro_f1", "schema_ok", "threat_count", "flow_wiring_f1"),
    *("phantom_b_fraction", "typed_stride_fraction", "crossing_fraction", "crossing_direct_fraction"),
    *("unpadded_fraction", "contract_recall", "contract_precision", "trial", "status"),
    *("threat_recall", "severe_threat_recall", "threat_recall_top10", "specific_fraction"),
    *("aligned_inventory_f1", "boundary_membership_f1", "stride_scenario_fraction"),
)
COLUMNS = tuple(dict.fromkeys((*_LEADING, *METRICS)))
_TRIAL = COLUMNS.index("trial")


def prediction_csv(report: Report) -> str:
    values = {name: metric.value for name, metric in report.metrics.items()}
    slot = report.system_id, report.format, report.trial
    return csv_table([COLUMNS, _row(slot, values, report.valid, report.threat_count, report.status)])


def run_csv(plan: Plan, scores: Iterable[tuple[Slot, Score]]) -> str:
    """A missing slot has a row of zeros, so that averaging a column rewards no absence."""
    lines = {}
    for slot, each in scores:
        values = {name: value for name, value in each.values.items() if name in plan.metrics}
        lines[slot] = csv_table([_row(slot, values, each.valid, len(each.threats), each.status)])

    @cache
    def missing(system_id: str, format: str) -> tuple[str, str]:
        """A missing slot's line, before and after its trial, which is all that varies."""
        nulls = inapplicable(plan, system_id)
        zeros = {name: 0.0 for name in METRICS if name not in nulls}
        row = _row((system_id, format, None), zeros, False, 0, "missing")
        return csv_table([row[: _TRIAL + 1]]).rstrip(), csv_table([row[_TRIAL:]])

    rows = (lines.get(slot) or str(slot.trial).join(missing(slot.system_id, slot.format)) for slot in plan)
    return csv_table([COLUMNS]) + "".join(rows)


def _row(
    slot: tuple[object, object, object],
    values: Mapping[str, float | None],
    valid: bool,
    threats: int,
    status: str,
) -> list[object]:
    cells: dict[str, object] = {**values, **dict(zip(Slot._fields, slot, strict=True))}
    cells |= {"schema_ok": valid, "threat_count": threats, "status": status}
    return [cells.get(name) for name in COLUMNS]
