"""Reports as CSV: one row for each slot."""

from collections.abc import Iterable, Mapping
from itertools import chain

from tmgrade.reports.prediction import Report
from tmgrade.runs.aggregation import inapplicable
from tmgrade.runs.plan import Plan, Score, Slot
from tmgrade.scoring.metrics import METRICS
from tmgrade.text.escaping import csv_table

_MACRO_F1, *_OTHERS = METRICS
_HEADER = ("system_id", "format", _MACRO_F1, "schema_ok", "threat_count", *_OTHERS, "trial", "status")


def prediction_csv(report: Report) -> str:
    values = {name: metric.value for name, metric in report.metrics.items()}
    slot = report.system_id, report.format, report.trial
    return csv_table([_HEADER, _row(slot, values, report.valid, report.threat_count, report.status)])


def run_csv(plan: Plan, scores: Iterable[tuple[Slot, Score]]) -> str:
    """A missing slot has a row of zeros, so that averaging a column rewards no absence."""
    rows = {
        slot: _row(slot, each.values, each.valid, len(each.threats), each.status) for slot, each in scores
    }
    return csv_table(chain([_HEADER], (rows.get(slot) or _missing(plan, slot) for slot in plan)))


def _missing(plan: Plan, slot: Slot) -> list[object]:
    nulls = inapplicable(plan.gold[slot.system_id])
    return _row(slot, {name: None if name in nulls else 0.0 for name in METRICS}, False, 0, "missing")


def _row(
    slot: tuple[object, object, object],
    values: Mapping[str, float | None],
    valid: bool,
    threats: int,
    status: str,
) -> list[object]:
    system_id, format, trial = slot
    return [system_id, format, values[_MACRO_F1], valid, threats, *map(values.get, _OTHERS), trial, status]
