"""How the pages name things and write numbers, times and addresses."""

import json
from collections.abc import Callable
from datetime import datetime
from typing import Any
from urllib.parse import urlencode

from tmgrade.errors import NotFoundError
from tmgrade.rules import describe_rule
from tmgrade.text.phrasing import listing, plural, snippet

HEADLINE = ("inventory_macro_f1", "typed_stride_fraction", "phantom_b_fraction", "valid_rate")

# Each metric's title, and what it measures.
METRICS = {
    "inventory_macro_f1": ("Inventory F1", "Elements found and rightly classed"),
    "flow_wiring_f1": ("Flow wiring F1", "Arrows with the right ends"),
    "phantom_b_fraction": ("PHANTOM-B", "LLM components with all eight letters"),
    "typed_stride_fraction": ("Typed STRIDE", "Due letters that have a row"),
    "crossing_fraction": ("Crossings", "A threat on the flow or on an end"),
    "crossing_direct_fraction": ("Direct crossings", "A threat on the crossing flow itself"),
    "unpadded_fraction": ("Unpadded threats", "Neither repeats nor catch-alls"),
    "contract_recall": ("Contract recall", "Has what the gold's contract requires"),
    "contract_precision": ("Contract precision", "Avoids what the gold's contract forbids"),
    "valid_rate": ("Valid documents", "Documents with no error"),
    "inventory_jaccard": ("Inventory agreement", "The same ids from each format"),
    "referent_jaccard": ("Referent agreement", "Threats on the same ids"),
    "aligned_inventory_jaccard": ("Aligned inventory agreement", "The same elements, whatever their ids"),
    "aligned_referent_jaccard": ("Aligned referent agreement", "Threats on the same elements"),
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


def url(path: str, **query: object) -> str:
    given = urlencode({name: value for name, value in query.items() if value is not None})
    return f"{path}?{given}" if given else path


def number(value: float) -> str:
    """Three places. Rounding never makes a perfect score, or a zero, of one that is not."""
    if 0 < abs(value) < 1:
        value = min(max(abs(value), 0.001), 0.999) * (1 if value > 0 else -1)
    return f"{value + 0.0:.3f}".replace("-", "\N{MINUS SIGN}")


def signed(value: float) -> str:
    return f"+{number(value)}" if value > 0 else number(value)


def metric_title(name: str) -> str:
    return METRICS[name][0] if name in METRICS else name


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
    "brief": brief,
    "listing": listing,
    "metric_title": metric_title,
    "moment": moment,
    "number": number,
    "plural": plural,
    "signed": signed,
    "thousands": "{:,}".format,
}
