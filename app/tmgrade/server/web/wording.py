"""How the pages name things and write numbers, times and addresses."""

import json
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
from tmgrade.runs.decisions import summary

_PLACES = 3
METRICS = {name: (each.title, each.meaning) for name, each in DEFINITIONS.items()}
USAGE = {
    "cost_usd": "Cost",
    "seconds": "Time",
    "input_tokens": "Input tokens",
    "output_tokens": "Output tokens",
}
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
    if name == "seconds":
        return f"{value:,.0f} s" if value >= 100 else f"{value:.3g} s"
    return f"{value:,.0f}" if name in USAGE else number(value)


def metric_title(name: str) -> str:
    """A judge's figure is named as `threat_recall@judge`."""
    metric, _, judge = name.partition("@")
    title = METRICS[metric][0] if metric in METRICS else USAGE.get(metric, metric)
    return f"{title} by {judge}" if judge else title


def rule_summary(rule_id: str) -> str:
    """Empty for a rule that only an earlier release had."""
    try:
        return describe_rule(rule_id).summary
    except NotFoundError:
        return ""


def moment(when: datetime) -> str:
    return f"{when.day} {when:%b %Y, %H:%M} UTC"


def brief(value: Any, most: int = 80) -> str:
    return snippet(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False), most)


FILTERS: dict[str, Callable[..., str]] = {
    "amount": amount,
    "brief": brief,
    "listing": listing,
    "metric_title": metric_title,
    "moment": moment,
    "number": number,
    "percent": percent,
    "plural": plural,
    "signed": signed,
    "thousands": "{:,}".format,
}
