"""Answers that are JSON or YAML: the pack, a tool's file, or lists of any other shape."""

from dataclasses import replace
from typing import Any

from tmgrade.core.errors import UnreadableDocumentError
from tmgrade.core.jsonio.view import JsonRoot
from tmgrade.core.limits import Limits
from tmgrade.core.text.keys import normalise
from tmgrade.formats.dialects.generic.columns import Vocabulary
from tmgrade.formats.dialects.generic.data import Located, data_tree
from tmgrade.formats.dialects.generic.reading import model_of_tree
from tmgrade.formats.dialects.pack.model import is_pack
from tmgrade.formats.dialects.pack.partial import partial_model_of
from tmgrade.formats.dialects.pack.reader import document_in, without_wrapper_key
from tmgrade.formats.model.dialect import JSON, STRIDE_GPT, Dialect
from tmgrade.formats.model.inventory import inventory_of
from tmgrade.formats.model.threats import ThreatModel
from tmgrade.formats.replies.answer import Answer
from tmgrade.formats.tools import TOOLS


def read_values(
    values: list[Located], dialect: Dialect, names: Vocabulary, limits: Limits
) -> ThreatModel | None:
    """`dialect` is theirs unless they are a known tool's."""
    known = [(source, model) for source, value in values if (model := _known(value, names, limits))]
    if len(known) > 1:
        source = known[1][0]
        detail = f"The input holds more than one threat model; the second starts at {source}."
        raise UnreadableDocumentError(detail, line=int(source.split()[-1]))
    if known:
        return known[0][1]
    values = [
        ("" if len(values) == 1 else source, value) for source, value in values if type(value) in (dict, list)
    ]
    model = model_of_tree(data_tree(values, names), dialect, names, limits) if values else None
    is_one_object = len(values) == 1 and type(values[0][1]) is dict
    return _with_system(model, JsonRoot(values[0][1])) if model and is_one_object else model


def _known(value: Any, names: Vocabulary, limits: Limits) -> ThreatModel | None:
    if type(value) is not dict:
        return None
    if is_pack(without_wrapper_key(Answer(value)).value):
        return partial_model_of(document_in(Answer(value), limits), names)
    root = JsonRoot(value)
    return next((dialect.read(root) for dialect in TOOLS if dialect.recognises(root)), None)


def _with_system(model: ThreatModel, root: JsonRoot) -> ThreatModel:
    """With what an object says of its system under the pack's names, such as its `inventory`."""
    inventory = inventory_of(root.child("inventory").raw)
    threats = [
        replace(each, referent=key) if (key := normalise(each.element)) in inventory.ids else each
        for each in model.threats
    ]
    rows = [
        *root.rows("threat_model"),
        *(row for each in root.rows("subsystems") for row in each.rows("threats")),
    ]
    is_stride_gpt = model.dialect == JSON.name and any("Threat Type" in row.raw for row in rows)
    return replace(
        model,
        dialect=STRIDE_GPT.name if is_stride_gpt else model.dialect,
        threats=threats,
        inventory=inventory,
        system_id=root.text("system_id"),
        system_name=root.text("system_name"),
    )
