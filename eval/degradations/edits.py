"""Editing a sound prediction so that it stays consistent with itself."""

from copy import deepcopy

from synthetic import report_markdown, sound_prediction
from tmgrade.core.vocabulary import BOUNDARIES, ELEMENT_CLASSES, FLOWS, LLM_COMPONENTS, NODE_CLASSES
from tmgrade.gold import Gold


def misread(gold, format, **lists):
    """A sound prediction of a diagram that has these lists, less whatever then points at nothing."""
    seen = deepcopy(gold.inventory | lists)
    nodes = {node["id"] for kind in NODE_CLASSES for node in seen[kind]}
    seen[FLOWS] = [flow for flow in seen[FLOWS] if {flow["from"], flow["to"]} <= nodes]
    seen[LLM_COMPONENTS] = [node for node in seen[LLM_COMPONENTS] if node in nodes]
    ids = {item["id"] for kind in ELEMENT_CLASSES for item in seen[kind]}
    for boundary in seen[BOUNDARIES]:
        boundary["contains"] = [member for member in boundary.get("contains", []) if member in ids]
    planted = [each for each in contract(gold, "required_threats") if ids.issuperset(each["on"])]
    return sound_prediction(Gold(seen, (gold.contract or {}) | {"required_threats": planted}), format)


def with_threats(doc, threats):
    """The document with other threats, each given as its differences from the first."""
    model, place = doc["threats"][0], doc["review_order"][0]
    doc["threats"] = [
        model | fields | {"id": f"T{n}", "importance": model["importance"] | {"review_position": n}}
        for n, fields in enumerate(threats, 1)
    ]
    doc["review_order"] = [place | {"position": n, "threat_id": f"T{n}"} for n in range(1, len(threats) + 1)]
    doc["report"]["markdown"] = report_markdown(doc)
    return doc


def with_ids(doc, new_ids):
    def renamed(value, key=None):
        if isinstance(value, dict):
            return {key: renamed(item, key) for key, item in value.items()}
        if isinstance(value, list):
            return [renamed(item, key) for item in value]
        return value if key in ("name", "label", "type", "kind") else new_ids.get(value, value)

    doc = renamed(doc)
    doc["report"]["markdown"] = report_markdown(doc)
    return doc


def ids_in(inventory, kinds=ELEMENT_CLASSES):
    return [item["id"] for kind in kinds for item in inventory[kind]]


def contract(gold, key):
    return (gold.contract or {}).get(key, [])


def reverse(flow):
    return flow | {"from": flow["to"], "to": flow["from"]}
