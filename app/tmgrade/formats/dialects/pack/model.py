"""A pack document as a threat model."""

import json

from tmgrade.core.vocabulary import CIA, STRIDE
from tmgrade.formats.dialects.pack.view import Document
from tmgrade.formats.model.dialect import Dialect
from tmgrade.formats.model.threats import Remark, Threat, ThreatModel
from tmgrade.formats.replies.answer import Answer

NAME = "pack"
PACK = Dialect(NAME, "prompt pack 3.0")

_OWN_SECTIONS = ("chain_meta", "stride_considerations", "phantom_b_considerations", "review_order")
_OWN_KEYS = (*_OWN_SECTIONS, "diagram_referent")


def is_pack(value: object) -> bool:
    """Whether JSON has a section that only the pack has, or its inventory and its kind of threat."""
    if type(value) is not dict or type(value.get("threats")) is not list:
        return False
    threats = [each for each in value["threats"] if type(each) is dict and "scenario" in each]
    if any(name in value for name in _OWN_SECTIONS):
        return bool(threats) or not value["threats"]
    return type(value.get("inventory")) is dict and any("diagram_referent" in each for each in threats)


def mentions_pack(answer: Answer) -> bool:
    """Whether an answer has a key that only the pack has, however broken the rest is."""
    text = json.dumps(answer.value) if answer.text is None else answer.text
    return any(f"{name}{mark}:" in text for name in _OWN_KEYS for mark in "\"'")


def model_of(doc: Document) -> ThreatModel:
    names = {
        entry.id_key: entry.name for entries in reversed(doc.inventory.entries.values()) for entry in entries
    }
    ranks = _ranks(doc)
    threats = [
        Threat(
            id=name,
            title=threat.text("title"),
            text=threat.text("scenario"),
            mitigation=threat.child("action").text("detail"),
            stride=threat.letters("stride", STRIDE),
            cia=threat.letters("cia", CIA),
            element=(threat.referent and names.get(threat.referent)) or threat.text("diagram_referent"),
            referent=threat.referent,
            rank=ranks.get(threat.key("id")),
            source=threat.pointer,
        )
        for name, threat in zip(doc.threat_ids, doc.threats, strict=True)
    ]
    remarks = [Remark("unwrapped", doc.unwrapped_from)] if doc.unwrapped_from else []
    return ThreatModel(
        PACK.name, threats, doc.inventory, remarks, doc.text("system_id"), doc.text("system_name")
    )


def _ranks(doc: Document) -> dict[str, int]:
    """By normalised threat id. A row with no position comes after those that have one."""
    rows = doc.nodes("/review_order/*")
    placed = [row for row in rows if type(row.raw.get("position")) is int]
    unplaced = [row for row in rows if type(row.raw.get("position")) is not int]
    ordered = sorted(placed, key=lambda row: row.raw["position"]) + unplaced
    keys = dict.fromkeys(key for row in ordered if (key := row.key("threat_id")))
    return {key: rank for rank, key in enumerate(keys)}
