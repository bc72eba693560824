"""What must hold for any prediction, tried on seeded ones with many mistakes."""

import json
import random
from itertools import combinations

import pytest
from sklearn.metrics import f1_score, jaccard_score

import tmgrade
from run_builder import node, report_of, score, threat, tiny_gold
from support import GOLD, prediction
from tmgrade.core.text.keys import normalise
from tmgrade.core.vocabulary import DIAGRAM_FORMATS, ELEMENT_CLASSES, NODE_CLASSES
from tmgrade.runs.plan import make_plan
from tmgrade.runs.tally import Filled, Tally

SEEDS = pytest.mark.parametrize("seed", range(25))
REFERENCES = ("id", "from", "to", "diagram_referent", "element_id", "llm_components", "contains")


def flawed(system, rng, *, confusing=False):
    """A document with some of every slip. A confusing one also gives entries each other's ids and names."""
    sound = prediction(system)
    inventory = sound["inventory"]
    for kind in ELEMENT_CLASSES:
        name = "label" if kind == "data_flows" else "name"
        for entry in list(inventory[kind]):
            slip, other = rng.randrange(10), rng.choice(inventory[kind])
            if slip == 0:
                inventory[kind].remove(entry)
            elif slip == 1:
                inventory[kind].append(dict(entry))
            elif slip == 2 and kind in NODE_CLASSES:
                inventory[kind].remove(entry)
                inventory[rng.choice(NODE_CLASSES)].append(entry)
            elif slip == 2 and kind == "data_flows":
                entry["from"], entry["to"] = entry["to"], entry["from"]
            elif slip == 3:
                inventory[kind].append(entry | {"id": f"extra {rng.random()}", name: f"Extra {rng.random()}"})
            elif slip >= 7 and confusing:
                entry |= rng.choice([{"id": other["id"]}, {name: other[name]}, {name: "Something"}])
    kept = {
        key: [row for row in sound[key] if rng.random() < 0.8] for key in ("threats", "stride_considerations")
    }
    return {"inventory": inventory, **kept}


def figures(doc, system):
    report = tmgrade.grade(doc, GOLD[system])
    metrics = {name: metric.value for name, metric in report.metrics.items()}
    return metrics | {kind: (each.precision, each.recall, each.f1) for kind, each in report.inventory.items()}


def shuffled(value, rng):
    if isinstance(value, dict):
        return {key: shuffled(value[key], rng) for key in rng.sample(list(value), len(value))}
    if isinstance(value, list):
        return [shuffled(item, rng) for item in rng.sample(value, len(value))]
    return value


def renamed(value, new_ids, key=None):
    if isinstance(value, dict):
        return {key: renamed(item, new_ids, key) for key, item in value.items()}
    if isinstance(value, list):
        return [renamed(item, new_ids, key) for item in value]
    return new_ids.get(value, value) if key in REFERENCES else value


@SEEDS
@pytest.mark.parametrize("system", GOLD)
def test_the_order_of_lists_changes_nothing(system, seed):
    rng = random.Random(seed)
    doc = flawed(system, rng, confusing=True)
    assert figures(shuffled(doc, rng), system) == figures(doc, system)


@SEEDS
@pytest.mark.parametrize("system", GOLD)
def test_renaming_ids_changes_nothing_while_names_stay(system, seed):
    rng = random.Random(seed)
    doc = flawed(system, rng)
    ids = [entry["id"] for kind in ELEMENT_CLASSES for entry in doc["inventory"][kind]]
    other = renamed(doc, {each: f"n{rng.random()}" for each in ids})
    assert other != doc
    assert figures(other, system) == figures(doc, system)


@SEEDS
def test_f1_agrees_with_scikit_learn(seed):
    rng = random.Random(seed)
    kinds = (*NODE_CLASSES, "trust_boundaries")
    # Whether each of 12 candidates is in each class. The first always is, so that no F1 is null.
    truth, guess = ([[n == 0 or rng.random() < 0.5 for _ in kinds] for n in range(12)] for _ in range(2))

    def listed(rows, prefix):
        return {
            kind: [node(f"{prefix}{k}-{n}", f"Thing {k} {n}") for n, row in enumerate(rows) if row[k]]
            for k, kind in enumerate(kinds)
        }

    report = tmgrade.grade({"inventory": listed(guess, "p")}, tiny_gold(**listed(truth, "g")))
    assert [report.inventory[kind].f1 for kind in kinds] == pytest.approx(
        f1_score(truth, guess, average=None)
    )
    assert report.metrics["inventory_macro_f1"].value == pytest.approx(
        f1_score(truth, guess, average="macro")
    )


@SEEDS
def test_jaccard_agrees_with_scikit_learn(seed):
    rng = random.Random(seed)
    plan = make_plan(GOLD, ["helpdesk"])
    docs = {slot: flawed("helpdesk", rng) for slot in plan}
    for doc in docs.values():
        doc["threats"].append(threat(rng.choice(["Shopper", "nowhere"])))
    metrics = report_of(plan, {slot: score(doc, GOLD["helpdesk"]) for slot, doc in docs.items()}).metrics
    listed = {
        "inventory_jaccard": lambda doc: [
            row["id"] for kind in ELEMENT_CLASSES for row in doc["inventory"][kind]
        ],
        "referent_jaccard": lambda doc: [row["diagram_referent"] for row in doc["threats"]],
    }
    for name, ids_in in listed.items():
        sets = [set(map(normalise, ids_in(doc))) for doc in docs.values()]
        rows = [[each in ids for each in sorted(set().union(*sets))] for ids in sets]
        assert metrics[name].value == pytest.approx(
            sum(jaccard_score(*two) for two in combinations(rows, 2)) / 3
        )


@SEEDS
def test_leaving_a_slot_out_never_helps(seed):
    rng = random.Random(seed)
    plan = make_plan(GOLD, trials=2)
    scores = {slot: score(flawed(slot.system_id, rng, confusing=True), GOLD[slot.system_id]) for slot in plan}
    before = report_of(plan, scores).metrics
    for slot in rng.sample(list(plan), 6):
        del scores[slot]
        if rng.random() < 0.5:
            scores[slot] = score(b"", GOLD[slot.system_id])
        after = report_of(plan, scores).metrics
        assert [name for name in after if (after[name].value or 0) > (before[name].value or 0)] == []
        before = after


@SEEDS
@pytest.mark.parametrize("system", GOLD)
def test_leaving_a_section_out_never_helps(system, seed):
    doc = flawed(system, random.Random(seed), confusing=True)
    whole = tmgrade.grade(doc, GOLD[system]).metrics
    for section in doc:
        part = tmgrade.grade({key: doc[key] for key in doc if key != section}, GOLD[system]).metrics
        for name, metric in whole.items():
            assert part[name].value is None if metric.value is None else part[name].value <= metric.value, (
                name
            )


@SEEDS
def test_a_tally_depends_on_neither_order_nor_replaced_revisions(seed):
    rng = random.Random(seed)

    def filled(revision):
        doc = flawed("helpdesk", rng) if rng.random() < 0.8 else b"{"
        return Filled(score(doc, GOLD["helpdesk"]), revision)

    final = {(trial, part): filled(2) for trial in range(3) for part in DIAGRAM_FORMATS}
    direct = Tally()
    for trial in range(3):
        direct.add({part: final[trial, part] for part in DIAGRAM_FORMATS})

    drafts = [(place, filled(1)) for place in rng.sample(list(final), 5)]
    running, trials = Tally(), [{}, {}, {}]
    for (trial, part), arrival in drafts + rng.sample(list(final.items()), len(final)):
        running.add(trials[trial], sign=-1)
        trials[trial][part] = arrival
        running.add(trials[trial])
        running = Tally.unpack(running.pack())

    assert counted(running) == counted(direct)
    assert running.count("revised", "svg") == 3


def counted(tally):
    return sorted(json.loads(tally.pack()))
