"""What a model gets wrong without meaning to."""

import json

from degradations.edits import contract, ids_in, misread, reverse, with_ids, with_threats
from degradations.registry import (
    MISTAKE,
    change,
    has_ai,
    has_threats,
    needs_stride,
)
from synthetic import sound_prediction
from tmgrade.core.vocabulary import BOUNDARIES, FLOWS, NODE_CLASSES


@change(MISTAKE, "inventory_macro_f1")
def drop_element(gold, format):
    "Overlook a data store"
    return misread(gold, format, data_stores=gold.inventory["data_stores"][1:])


@change(MISTAKE, "inventory_macro_f1")
def invent_boundary(gold, format):
    "Invent a boundary"
    zone = {"id": "moat", "name": "Moat", "contains": ids_in(gold.inventory, NODE_CLASSES)[:1]}
    drawn = [*gold.inventory[BOUNDARIES], zone]
    return misread(gold, format, trust_boundaries=drawn, missing_trust_boundaries=False)


@change(MISTAKE, "inventory_macro_f1")
def misclassify(gold, format):
    "File an external actor as a component"
    first, *rest = gold.inventory["external_actors"]
    return misread(gold, format, external_actors=rest, components=[*gold.inventory["components"], first])


@change(MISTAKE, "inventory_macro_f1")
def relabel_flow(gold, format):
    "Mislabel a flow"
    first, *rest = gold.inventory[FLOWS]
    return misread(gold, format, data_flows=[first | {"label": "carrier pigeon"}, *rest])


@change(MISTAKE, "flow_wiring_f1")
def reverse_flow(gold, format):
    "Reverse a flow"
    first, *rest = gold.inventory[FLOWS]
    return misread(gold, format, data_flows=[reverse(first), *rest])


@change(MISTAKE, "typed_stride_fraction", needs_stride)
def skip_stride_row(gold, format):
    "Skip one STRIDE row"
    doc = sound_prediction(gold, format)
    return doc | {"stride_considerations": doc["stride_considerations"][1:]}


@change(MISTAKE, "phantom_b_fraction", has_ai)
def skip_letter(gold, format):
    "Never raise one PHANTOM-B letter"
    doc = sound_prediction(gold, format)
    return with_threats(doc, [each for each in doc["threats"] if "B" not in each["phantom_b"]])


@change(MISTAKE, "contract_recall", lambda gold: contract(gold, "required_threats"))
def miss_weakness(gold, format):
    "Miss a planted weakness"
    doc = sound_prediction(gold, format)
    own = dict(zip(ids_in(gold.inventory), ids_in(doc["inventory"]), strict=True))
    planted_on = [own[each] for each in contract(gold, "required_threats")[0]["on"]]
    return with_threats(doc, [each for each in doc["threats"] if each["diagram_referent"] not in planted_on])


@change(MISTAKE, "aligned_inventory_jaccard")
def formats_disagree(gold, format):
    "Overlook a data store in one format only"
    return (drop_element if format == "svg" else sound_prediction)(gold, format)


@change(MISTAKE, "inventory_jaccard")
def ids_by_format(gold, format):
    "Use other ids in each format"
    doc = sound_prediction(gold, format)
    return with_ids(doc, {each: f"{format}-{each}" for each in ids_in(doc["inventory"])})


@change(MISTAKE, "valid_rate", has_threats)
def dangling_referent(gold, format):
    "Put a threat on something that is not in the inventory"
    doc = sound_prediction(gold, format)
    return with_threats(
        doc, [*doc["threats"], {"diagram_referent": "moat", "scenario": "The moat dries up in summer."}]
    )


@change(MISTAKE, "valid_rate")
def cut_off(gold, format):
    "Run out of tokens"
    return json.dumps(sound_prediction(gold, format)).encode()[:-100]


@change(MISTAKE, "boundary_membership_f1", lambda gold: len(gold.elements[BOUNDARIES]) > 1)
def wrong_zone(gold, format):
    "Put nodes in the wrong boundaries"
    doc = sound_prediction(gold, format)
    first, *_, last = doc["inventory"][BOUNDARIES]
    first["contains"], last["contains"] = last["contains"], first["contains"]
    return doc
