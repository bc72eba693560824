"""A Python assertion for promptfoo."""

from typing import Any

from tmgrade.core.errors import TmgradeError
from tmgrade.core.text.encoding import Reply, as_bytes
from tmgrade.core.text.phrasing import did_you_mean, quote
from tmgrade.gold.loading import find_gold, load_all_gold
from tmgrade.grading.metrics.registry import DEFINITIONS, METRICS
from tmgrade.integrations.scoring import explanation, graded
from tmgrade.runner.answering.tasks import PLAIN_RUBRIC

_DEFAULTS: dict[str, Any] = {
    "metric": "threat_recall",
    "threshold": 0.5,
    "rubric": PLAIN_RUBRIC,
    "gold": None,
}


def get_assert(output: Reply, context: dict[str, Any]) -> dict[str, Any]:
    """Passes if the answer about the test's `system_id` is readable, and its `metric` meets `threshold`."""
    config = _DEFAULTS | (context.get("config") or {})
    for key in sorted(config.keys() - _DEFAULTS.keys()):
        raise TmgradeError(f"The assertion has no setting {quote(key)}.{did_you_mean(key, list(_DEFAULTS))}")
    if (name := config["metric"]) not in METRICS:
        raise TmgradeError(f"There is no metric {quote(name)}.{did_you_mean(name, METRICS)}")
    if "system_id" not in context["vars"]:
        raise TmgradeError("The test needs the variable system_id, to say which system the answer is about.")
    gold = find_gold(load_all_gold(config["gold"]), context["vars"]["system_id"])
    report = graded(as_bytes(output), gold, config["rubric"])
    metric, threshold = report.metrics[name], float(config["threshold"])
    if metric.value is None:
        return {"pass": False, "score": 0, "reason": f"{name} has no value. {metric.reason}"}
    meets = metric.value >= threshold if DEFINITIONS[name].higher_is_better else metric.value <= threshold
    return {
        "pass": meets and report.status == "graded",
        "score": metric.value,
        "reason": f"{name} is {metric.value:.2f}, against {threshold:g}. {explanation(report)}",
        "namedScores": {key: each.value for key, each in report.metrics.items() if each.value is not None},
    }
