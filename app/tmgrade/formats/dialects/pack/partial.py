"""A document that follows the pack only in part."""

from dataclasses import replace
from typing import Any

from tmgrade.formats.dialects.generic.columns import Vocabulary
from tmgrade.formats.dialects.generic.data import data_tree
from tmgrade.formats.dialects.generic.labelling import label_tree
from tmgrade.formats.dialects.generic.values import threat_of
from tmgrade.formats.dialects.pack.model import model_of
from tmgrade.formats.dialects.pack.view import Document
from tmgrade.formats.model.threats import Threat, ThreatModel


def partial_model_of(doc: Document, names: Vocabulary) -> ThreatModel:
    """As `model_of`, and what a threat lacks of the pack's fields is looked for under other names."""
    model = model_of(doc)
    threats = [
        threat if threat.text and threat.stride and threat.mitigation else _filled(threat, written.raw, names)
        for threat, written in zip(model.threats, doc.threats, strict=True)
    ]
    return replace(model, threats=threats)


def _filled(threat: Threat, raw: dict[str, Any], names: Vocabulary) -> Threat:
    label_tree(tree := data_tree([("", [raw])], names), names)
    other, _ = threat_of(tree.children[0].children[0])
    return replace(
        threat,
        title=threat.title if threat.says else other.title,
        text=threat.text if threat.says else other.text,
        mitigation=threat.mitigation
        or ("" if "action" in raw and type(raw["action"]) is dict else other.mitigation),
        severity=other.severity,
        stride=threat.stride or other.stride,
    )
