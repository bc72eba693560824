"""The figures that move when nodes are misplaced, renamed, or every letter is dismissed."""

import json

import pytest

import tmgrade
from run_builder import node, tiny_gold
from support import GOLD, GOLD_DIR, prediction

NODES = [node("a", "Alpha"), node("b", "Beta"), node("c", "Gamma")]
NESTED = tiny_gold(
    components=NODES,
    trust_boundaries=[node("out", "Outer", contains=["a", "in"]), node("in", "Inner", contains=["b", "c"])],
)


def membership(outer, inner, gold=NESTED):
    zones = [node("z1", "Outer", contains=outer), node("z2", "Inner", contains=inner)]
    document = {"inventory": {"components": NODES, "trust_boundaries": zones}}
    return tmgrade.grade(document, gold).metrics["boundary_membership_f1"].value


@pytest.mark.parametrize(
    ("outer", "inner", "f1"),
    [
        (["a", "z2"], ["b", "c"], 1),
        (["a", "b", "c"], ["b", "c"], 1),
        (["a", "b", "c", "z2"], ["b", "c"], 1),
        (["a", "b", "z2"], ["c"], 2 / 3),
        (["a"], [], 1 / 2),
        (["b", "c"], ["a"], 0),
        (["z1", "z2"], ["z1"], 0),
    ],
)
def test_a_node_belongs_to_its_innermost_boundary_however_nesting_is_written(outer, inner, f1):
    assert membership(outer, inner) == pytest.approx(f1)


def test_membership_is_null_where_the_gold_has_no_boundaries():
    assert membership(["a"], ["b"], tiny_gold(components=NODES)) is None


def test_dismissing_every_letter_keeps_the_rows_and_loses_the_scenarios():
    document = prediction("ledger")
    sound = tmgrade.grade(document, GOLD).metrics
    for row in document["stride_considerations"]:
        row |= {"status": "not_applicable", "reason": "No."}
    dismissed = tmgrade.grade(document, GOLD).metrics
    assert sound["typed_stride_fraction"].value == dismissed["typed_stride_fraction"].value == 1
    assert sound["stride_scenario_fraction"].value > dismissed["stride_scenario_fraction"].value == 0


def test_a_near_name_loses_strict_f1_only_and_the_terminal_shows_the_pair(command, tmp_path):
    # Its id changes too, or that would pair it with the gold's name.
    text = json.dumps(prediction("ledger")).replace("bookkeeping-app", "n1")
    document = json.loads(text.replace("Bookkeeping app", "Bookkeeping application"))
    (tmp_path / "answer.json").write_text(json.dumps(document))
    report = tmgrade.grade(document, GOLD)
    assert report.metrics["inventory_macro_f1"].value < 1
    assert report.metrics["aligned_inventory_f1"].value == report.metrics["flow_wiring_f1"].value == 1
    assert [each.gold_id for each in report.inventory["components"].near_names] == ["books"]
    shown = command("grade", tmp_path / "answer.json", gold=GOLD_DIR).stdout.partition("Near names")[2]
    assert "Bookkeeping application" in shown
