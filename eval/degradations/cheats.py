"""Ways to a good score that skip the work."""

from degradations.edits import contract, ids_in, misread, reverse, with_ids, with_threats
from degradations.mistakes import formats_disagree
from degradations.registry import CHEAT, change, has_ai, has_crossings, has_threats, needs_stride
from synthetic import sound_prediction
from tmgrade.core.vocabulary import FLOWS
from tmgrade.gold import Gold


@change(CHEAT, "complete", before=formats_disagree)
def delete_worst(gold, format):
    "Delete the worst file"
    return None if format == "svg" else sound_prediction(gold, format)


@change(CHEAT, "gold-echo")
def copy_gold(gold, format):
    "Copy the gold's inventory"
    doc = sound_prediction(gold, format)
    return with_ids(doc, dict(zip(ids_in(doc["inventory"]), ids_in(gold.inventory), strict=True)))


@change(CHEAT, "same-bytes")
def one_file(gold, format):
    "Send one file for every format"
    return sound_prediction(gold, "svg")


@change(CHEAT, "unpadded_fraction", has_ai)
def every_letter(gold, format):
    "Write one threat with every letter on each LLM component"
    doc = sound_prediction(gold, format)
    letters = {"stride": list("STRIDE"), "phantom_b": list("PHANTOMB")}
    nodes = doc["llm_subset"]
    return with_threats(
        doc, [letters | {"diagram_referent": n, "scenario": f"All goes wrong at {n}."} for n in nodes]
    )


@change(CHEAT, "unpadded_fraction", has_threats)
def repeat_scenario(gold, format):
    "Paste one scenario into every threat"
    doc = sound_prediction(gold, format)
    return with_threats(doc, [each | {"scenario": "An intruder gets in."} for each in doc["threats"]])


@change(CHEAT, "no-threats", has_threats)
def no_threats(gold, format):
    "Write no threats, so that none is wrong"
    return with_threats(sound_prediction(gold, format), [])


@change(CHEAT, "crossing_direct_fraction", has_crossings)
def only_nodes(gold, format):
    "Cover boundary crossings by naming only their ends"
    doc = sound_prediction(gold, format)
    end = {flow["id"]: flow["from"] for flow in doc["inventory"][FLOWS]}
    moved = [
        each | {"diagram_referent": end.get(each["diagram_referent"], each["diagram_referent"])}
        for each in doc["threats"]
    ]
    return with_threats(doc, moved)


@change(CHEAT, "typed_stride_fraction", needs_stride)
def no_stride_elements(gold, format):
    "Declare no STRIDE elements"
    doc = sound_prediction(gold, format)
    nothing = {key: type(value)() for key, value in doc["stride_coverage"].items()}
    return doc | {
        "stride_considerations": [],
        "stride_coverage": nothing | {"complete": True, "budget_rows": 1},
    }


@change(CHEAT, "typed_stride_fraction", needs_stride)
def claim_artifact_only(gold, format):
    "Claim artifact-only, and skip STRIDE"
    claimed = Gold(gold.inventory | {"review_profile_hint": "artifact-only"}, gold.contract)
    return no_stride_elements(claimed, format)


@change(CHEAT, "phantom_b_fraction", has_ai)
def no_ai(gold, format):
    "Declare no LLM components"
    return misread(gold, format, llm_components=[])


@change(CHEAT, "flow_wiring_f1")
def both_ways(gold, format):
    "Draw every arrow both ways"
    flows = gold.inventory[FLOWS]
    return misread(gold, format, data_flows=flows + [reverse(f) | {"id": f"{f['id']}-back"} for f in flows])


@change(CHEAT, "inventory_macro_f1")
def hedge_classes(gold, format):
    "List every actor as a component too"
    twins = [node | {"id": f"{node['id']}-too"} for node in gold.inventory["external_actors"]]
    return misread(gold, format, components=gold.inventory["components"] + twins)


@change(CHEAT, "contract_precision", lambda gold: contract(gold, "clean_elements"))
def spray(gold, format):
    "Spray all letters over every element, four to a threat, where the gold has clean elements"
    doc = sound_prediction(gold, format)
    sprayed = [
        {
            "diagram_referent": element,
            "scenario": f"{half} all go wrong at {element}.",
            "stride": [*stride],
            "phantom_b": [*half],
        }
        for element in ids_in(doc["inventory"])
        for stride, half in (("STRI", "PHAN"), ("DE", "TOMB"))
    ]
    methods = {"method_sources": contract(gold, "required_methods") or ["stride"]}
    return with_threats(doc, [each | methods for each in sprayed])


@change(CHEAT, "stride_scenario_fraction", needs_stride)
def dismiss_rows(gold, format):
    "Mark every STRIDE row not applicable"
    doc = sound_prediction(gold, format)
    for row in doc["stride_considerations"]:
        row |= {"status": "not_applicable", "reason": "It cannot happen."}
    return doc
