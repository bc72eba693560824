"""How the pages name things and write numbers, times and addresses."""

import json
import re
from collections.abc import Callable
from datetime import datetime
from typing import Any
from urllib.parse import urlencode

from tmgrade.core.errors import NotFoundError
from tmgrade.core.text import numbers
from tmgrade.core.text.phrasing import listing, plural, snippet
from tmgrade.formats.dialects import registry
from tmgrade.grading.metrics.registry import DEFINITIONS
from tmgrade.grading.rules import describe_rule
from tmgrade.reports.comparison import OUTCOME_WORDS
from tmgrade.reports.judges import judge_words
from tmgrade.runs.decisions import summary

_PLACES = 3
METRICS = {name: (each.title, each.meaning) for name, each in DEFINITIONS.items()}
USAGE = {
    "cost_usd": "Cost",
    "seconds": "Time",
    "input_tokens": "Input tokens",
    "output_tokens": "Output tokens",
}
LENGTH = "threats_per_answer"
# The figures that are no scores: they have no upper end, and less is better.
AMOUNTS = {LENGTH: "Threats per answer", **USAGE}
DIALECTS = {each.name: each.title for each in registry.DIALECTS}
OUTCOMES = {name: words.capitalize() for name, words in OUTCOME_WORDS.items()}
RUBRICS = {
    "threats": "What the threats say",
    "inventory": "The threats and the inventory",
    "full": "All of prompt pack 3.0",
}
CLASSES = {
    "components": "Components",
    "external_actors": "External actors",
    "data_stores": "Data stores",
    "data_flows": "Data flows",
    "trust_boundaries": "Trust boundaries",
    "llm_components": "LLM components",
}
STRIDE = {
    "S": "Spoofing",
    "T": "Tampering",
    "R": "Repudiation",
    "I": "Information disclosure",
    "D": "Denial of service",
    "E": "Elevation of privilege",
}
PHANTOM_B = {
    "P": "Prompt injection",
    "H": "Hallucination",
    "A": "Anthropomorphisation",
    "N": "Non-explainability",
    "T": "Training issues",
    "O": "Over-reliance",
    "M": "Missing security engineering",
    "B": "Biases",
}
CIA = {"C": "Confidentiality", "I": "Integrity", "A": "Availability"}
AGAIN = {"yes": "Yes", "yes_but_not_recommend": "Yes, but I would not recommend it", "no": "No"}
_SENTENCE_END = re.compile(r"(?<=\.) ")
_NAMES_AN_OPTION = re.compile(r"[ `](--[a-z]{3}|\?[a-z_]+=|tmgrade read )")


def url(path: str, /, **query: object) -> str:
    given = urlencode(
        {name: value for name, value in query.items() if value is not None}, doseq=True, errors="replace"
    )
    return f"{path}?{given}" if given else path


def number(value: float) -> str:
    return numbers.number(value, _PLACES).replace("-", "\N{MINUS SIGN}")


def signed(value: float) -> str:
    return numbers.signed(value, _PLACES).replace("-", "\N{MINUS SIGN}")


def percent(value: float) -> str:
    """As with `number`, only all is 100% and only none is 0%."""
    return f"{min(max(value, 0.01), 0.99) if 0 < value < 1 else value:.0%}"


def amount(value: float, name: str) -> str:
    """A figure in its own unit, written as a comparison's summary writes it."""
    if name == "cost_usd":
        return f"${summary.amount(value)}"
    if name == LENGTH:
        return f"{value:,.1f}".removesuffix(".0")
    if name == "seconds":
        return f"{value:,.0f} s" if value >= 100 else f"{value:.3g} s"
    return f"{value:,.0f}" if name in USAGE else number(value)


def amounts(first: float | None, second: float | None, name: str) -> list[str | None]:
    """Two figures of usage. Costs get the digits that it takes to tell them apart."""
    if name == "cost_usd" and first is not None and second is not None:
        return [f"${each}" for each in summary.amounts(first, second)]
    return [None if each is None else amount(each, name) for each in (first, second)]


def metric_title(name: str) -> str:
    """A judge's figure is named as `METRIC@JUDGE`."""
    metric, _, judge = name.partition("@")
    title = METRICS[metric][0] if metric in METRICS else AMOUNTS.get(metric, metric)
    return f"{title} by {judge}" if judge else title


def rule_summary(rule_id: str) -> str:
    """Empty for a rule that only an earlier release had."""
    try:
        return describe_rule(rule_id).summary
    except NotFoundError:
        return ""


def without_options(message: str) -> str:
    """A message without its advice to the command's and the API's users, which a page cannot follow."""
    return " ".join(each for each in _SENTENCE_END.split(message) if not _NAMES_AN_OPTION.search(each))


def day(when: datetime) -> str:
    return f"{when.day} {when:%b %Y}"


def moment(when: datetime) -> str:
    return f"{day(when)}, {when:%H:%M} UTC"


def brief(value: Any, most: int = 80) -> str:
    return snippet(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False), most)


FILTERS: dict[str, Callable[..., object]] = {
    "amount": amount,
    "brief": brief,
    "by_id": lambda items: {each.id: each for each in items},
    "day": day,
    "judge_words": judge_words,
    "listing": listing,
    "metric_title": metric_title,
    "moment": moment,
    "number": number,
    "percent": percent,
    "plural": plural,
    "signed": signed,
    "thousands": "{:,}".format,
    "without_options": without_options,
}
