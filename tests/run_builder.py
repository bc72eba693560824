"""Runs graded in memory, and small gold systems, for the tests of scoring and decisions."""

import json

from support import GOLD, prediction
from tmgrade import load_catalog
from tmgrade.core.vocabulary import CLASSES
from tmgrade.gold import parse_gold
from tmgrade.grading.method import Method
from tmgrade.grading.prediction import grade_slot
from tmgrade.runs.plan import make_plan
from tmgrade.runs.report import RunState, run_report
from tmgrade.runs.tally import Filled, tally_slots, trial_of

CATALOG = load_catalog()


def score(document, gold, format="mermaid"):
    data = document if isinstance(document, bytes) else json.dumps(document).encode()
    return grade_slot(data, gold, format, Method()).score


def report_of(plan, scores, name="run"):
    filled = ((slot, Filled(scores[slot])) for slot in sorted(scores, key=trial_of))
    return run_report(RunState(name, plan, tally_slots(plan.gold, filled), [], CATALOG.sha256))


def run_of(write=None, gold=GOLD, name="run", **plan):
    """The report on a run. `write(slot)` gives a document, bytes, or None for a missing slot."""
    plan = make_plan(gold, **plan)
    documents = {slot: (write or sound)(slot) for slot in plan}
    scores = {
        slot: score(document, gold[slot.system_id], slot.format)
        for slot, document in documents.items()
        if document is not None
    }
    return report_of(plan, scores, name)


def sound(slot):
    return prediction(slot.system_id, slot.format)


def sound_but(changes):
    """A `write` in which some slots, named as `ledger/svg`, hold something else."""
    return lambda slot: changes[str(slot)] if str(slot) in changes else sound(slot)


def tiny_gold(contract=None, **inventory):
    empty = {kind: [] for kind in CLASSES}
    return parse_gold({"system_id": "tiny", "system_name": "Tiny", **empty, **inventory}, contract)


def variant(system, contract=None, **changes):
    """One of the tests' systems with another contract, or other values for some keys."""
    return parse_gold(GOLD[system].inventory | changes, contract)


def node(id, name, **fields):
    return {"id": id, "name": name, **fields}


def flow(id, source, target, label, **fields):
    return {"id": id, "from": source, "to": target, "label": label, **fields}


def threat(referent, stride="", phantom_b="", **fields):
    return {
        "id": f"on-{referent}",
        "scenario": f"Misuse of {referent}: {stride} {phantom_b}",
        "diagram_referent": referent,
        "stride": list(stride),
        "phantom_b": list(phantom_b),
        **fields,
    }
