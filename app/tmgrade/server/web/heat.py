"""The heat map: one metric by system and format, with means."""

from collections.abc import Sequence
from typing import NamedTuple

from tmgrade.core.errors import TmgradeError
from tmgrade.core.text.phrasing import quote
from tmgrade.grading.metrics.registry import SLOT_METRICS
from tmgrade.reports.base import Figure
from tmgrade.reports.run import SystemReport
from tmgrade.server.service.overviews import Overview

BY_NAME, BY_MEAN = "system", "mean"


class HeatMap(NamedTuple):
    """`choices` are the metrics that have a value or await a judge. The column `order` sorts `systems`."""

    metric: str
    choices: list[str]
    order: str
    systems: list[SystemReport]


def heat_map(overview: Overview, metric: str | None = None, order: str = BY_MEAN) -> HeatMap:
    """The worst system comes first. By default it shows the first metric that tells answers apart."""
    report = overview.report
    if metric is not None and metric not in SLOT_METRICS:
        raise TmgradeError(f"The heat map has no metric {quote(metric)}.")
    if order not in (BY_NAME, BY_MEAN, *report.formats):
        raise TmgradeError(f"The heat map has no column {quote(order)}.")
    metrics = {name: report.metrics[name] for name in SLOT_METRICS}
    choices = [name for name, each in metrics.items() if each.value is not None or each.unjudged]
    shown = metric or _first_that_varies(overview, choices)

    def place(system: SystemReport) -> tuple[bool, float]:
        figure: Figure = system.metrics[shown] if order == BY_MEAN else system.by_format[order][shown]
        return figure.value is None, figure.value or 0

    return HeatMap(
        shown, choices, order, report.systems if order == BY_NAME else sorted(report.systems, key=place)
    )


def _first_that_varies(overview: Overview, choices: Sequence[str]) -> str:
    """Among graded answers: a missing or unreadable slot would make every metric vary."""
    cells = [
        metrics
        for system in overview.report.systems
        for part, metrics in system.by_format.items()
        if overview.arrivals[system.system_id, part].graded
    ]
    varying = (name for name in choices if len({each[name].value for each in cells} - {None}) > 1)
    return next(varying, choices[0] if choices else SLOT_METRICS[0])
