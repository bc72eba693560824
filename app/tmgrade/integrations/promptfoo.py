"""A Python assertion for promptfoo."""

import re
from itertools import groupby
from typing import Any

from tmgrade.core.errors import TmgradeError, UnreadableDocumentError
from tmgrade.core.text.encoding import Reply, as_bytes
from tmgrade.core.text.numbers import number
from tmgrade.core.text.phrasing import did_you_mean, quote
from tmgrade.formats.replies.failures import check_stop_reason
from tmgrade.formats.replies.providers import provider_reply
from tmgrade.formats.replies.reasoning import is_unmarked, without_reasoning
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
_LISTED = re.compile(r"[-*+] |\d{1,3}[.)] |[|{}\[\]]|```")
_UNMARKED = (
    "promptfoo put the model's reasoning before its answer with nothing between them, so a draft could be "
    "graded. Set showThinking: false in the provider's config."
)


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
    try:
        answer = _answer(output, context.get("providerResponse") or {})
    except UnreadableDocumentError as error:
        return {"pass": False, "score": 0, "reason": f"Not graded. {error.detail}"}
    report = graded(as_bytes(answer), gold, config["rubric"])
    metric, threshold = report.metrics[name], float(config["threshold"])
    if metric.value is None:
        return {"pass": False, "score": 0, "reason": f"{name} has no value. {metric.reason}"}
    meets = metric.value >= threshold if DEFINITIONS[name].higher_is_better else metric.value <= threshold
    return {
        "pass": meets and report.status == "graded",
        "score": metric.value,
        "reason": f"{name} is {number(metric.value)}, against {threshold:g}. {explanation(report)}",
        "namedScores": {key: each.value for key, each in report.metrics.items() if each.value is not None},
    }


def _answer(output: Reply, response: dict[str, Any]) -> Reply:
    """The model's answer in promptfoo's output, unless the provider's response says that it is not whole."""
    check_stop_reason(response.get("finishReason") or "")
    raw = response.get("raw")
    _, sent = (provider_reply(raw) if type(raw) is dict else None) or ("", "")
    if type(output) is not str:
        return output
    if sent and output.endswith(sent):  # otherwise a transform has changed it
        return sent
    if is_unmarked(output) and (rest := without_reasoning(output)) and _has_several_lists(rest[1]):
        raise UnreadableDocumentError(_UNMARKED)
    return output


def _has_several_lists(text: str) -> bool:
    """Whether prose or a heading stands between two lists, tables or pieces of JSON."""
    lines = [line for line in text.splitlines() if line[:1].strip()]
    return sum(is_listed for is_listed, _ in groupby(bool(_LISTED.match(line)) for line in lines)) > 1
