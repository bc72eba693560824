"""Grades threat models written by AI pipelines."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from tmgrade.core.errors import TmgradeError
from tmgrade.core.limits import Limits
from tmgrade.core.version import VERSION
from tmgrade.gold import Gold, load_gold, load_gold_set
from tmgrade.gold.catalog import Catalog, load_catalog
from tmgrade.grading.prediction import grade
from tmgrade.reports.prediction import Report

if TYPE_CHECKING:
    from tmgrade.client import Client
    from tmgrade.reports.run import RunReport
    from tmgrade.runs.decisions.comparison import compare
    from tmgrade.runs.decisions.gating import gate
    from tmgrade.runs.folder import grade_run

# Both libraries report to their vendors by default. They read these as they load, which is on first use.
os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")

__version__ = VERSION
__all__ = [
    "Catalog",
    "Client",
    "Gold",
    "Limits",
    "Report",
    "RunReport",
    "TmgradeError",
    "compare",
    "gate",
    "grade",
    "grade_run",
    "load_catalog",
    "load_gold",
    "load_gold_set",
]

# Imported on first use, so that grading one file does not wait for them.
_LAZY = {
    "Client": "tmgrade.client",
    "RunReport": "tmgrade.reports.run",
    "compare": "tmgrade.runs.decisions.comparison",
    "gate": "tmgrade.runs.decisions.gating",
    "grade_run": "tmgrade.runs.folder",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_LAZY[name]), name)
