"""Examples for the OpenAPI document. They are real gradings, so they cannot go stale."""

from typing import Any

from tmgrade.core import bundled
from tmgrade.core.limits import Limits
from tmgrade.core.text.encoding import as_bytes
from tmgrade.gold import load_gold
from tmgrade.gold.catalog import load_catalog
from tmgrade.grading.method import Method
from tmgrade.grading.prediction import grade_slot
from tmgrade.reports.base import Model
from tmgrade.runs.decisions.comparison import compare
from tmgrade.runs.decisions.gating import gate
from tmgrade.runs.files import RunFolder
from tmgrade.runs.folder import GradedRun
from tmgrade.runs.plan import Plan, Slot

_SLOT = Slot("support-copilot", "svg")
# The start of a prediction, with one node under the wrong class. A whole one is 50 kB or more.
PREDICTION = {
    "system_id": _SLOT.system_id,
    "representation": {"kind": _SLOT.format, "version": "1"},
    "inventory": {
        "components": [{"id": "copilot", "name": "Reply copilot"}, {"id": "llm", "name": "Hosted model API"}],
        "data_flows": [{"id": "f1", "from": "llm", "to": "copilot", "label": "completion and tool calls"}],
    },
    "chain_meta": {"prompt_pack_version": "3.0"},
}


def reply_examples() -> dict[str, Any]:
    """An example of each kind of report, by the name of its schema."""
    gold, catalog = load_gold(bundled.GOLD_DIR / _SLOT.system_id), load_catalog()
    graded = grade_slot(as_bytes(PREDICTION), gold, _SLOT.format, Method(limits=Limits(max_findings=2)))
    assert graded.score is not None
    plan = Plan({gold.system_id: gold}, (_SLOT.format,))
    run = GradedRun("nightly-42", plan, RunFolder(), {}, {_SLOT: graded.score}, catalog).report
    reports: list[Model] = [graded.report, run, compare(run, run), gate(run, {"min": {"valid_rate": 0.95}})]
    return {type(report).__name__: report.model_dump(mode="json") for report in reports}
