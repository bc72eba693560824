"""Each metric of one prediction, worked out on paper.

helpdesk has 2 processes, 2 actors, 2 stores and 6 flows, so 12 + 4 + 8 + 18 = 42 STRIDE pairs are due.
Three of its flows cross a boundary. ledger has 12 + 2 + 4 + 9 = 27 pairs, 6 of them on a replica.
"""

import pytest

import tmgrade
from run_builder import flow, node, threat, tiny_gold, variant
from support import GOLD, prediction


def metric(name, doc, gold=GOLD["helpdesk"]):
    return tmgrade.grade(doc, gold).metrics[name]


def fraction(name, doc, gold=GOLD["helpdesk"]):
    found = metric(name, doc, gold)
    assert found.value == found.numerator / found.denominator
    return found.numerator, found.denominator


def with_threats(*threats):
    return prediction() | {"threats": list(threats)}


def without_rows(doc, element):
    rows = [row for row in doc["stride_considerations"] if row["element_id"] != element]
    return doc | {"stride_considerations": rows}


CONTENT = {"threat_recall", "severe_threat_recall", "threat_recall_top10", "specific_fraction"}
CONTENT |= {"ruled_out_avoided", "sound_fraction", "mitigated_recall", "severity_agreement"}
NULL_FOR = {
    "helpdesk": set(),
    "ledger": {"phantom_b_fraction", "contract_recall", "contract_precision"},
    "brochure": {"phantom_b_fraction", "typed_stride_fraction", "unpadded_fraction", "contract_recall"}
    | {"crossing_fraction", "crossing_direct_fraction", "stride_scenario_fraction", "boundary_membership_f1"},
}


@pytest.mark.parametrize("system", GOLD)
@pytest.mark.parametrize(("doc", "value"), [(None, 1), ({}, 0), (b'{"cut": "of', 0)])
def test_the_gold_alone_decides_what_is_null(system, doc, value):
    metrics = tmgrade.grade(prediction(system) if doc is None else doc, GOLD[system]).metrics
    assert {name for name, each in metrics.items() if each.value is None} == NULL_FOR[system] | CONTENT
    assert {name for name, each in metrics.items() if each.reason} == NULL_FOR[system] | CONTENT
    if value:
        del metrics["stride_scenario_fraction"]  # sound work dismisses some letters
    assert {each.value for each in metrics.values()} - {None} == {value}


def test_without_gold_only_padding_is_measured():
    metrics = tmgrade.grade(prediction()).metrics
    assert [name for name, each in metrics.items() if each.value is not None] == ["unpadded_fraction"]


def test_a_reversed_flow_keeps_its_f1_and_loses_its_wiring():
    doc = prediction()
    first = doc["inventory"]["data_flows"][0]
    first["from"], first["to"] = first["to"], first["from"]
    assert metric("inventory_macro_f1", doc).value == 1
    assert fraction("flow_wiring_f1", doc) == (10, 12)
    assert metric("flow_wiring_f1", doc).missing[0] == "Shopper -> Ticket desk"


@pytest.mark.parametrize(("arrows", "expected"), [(1, (2, 3)), (2, (4, 4)), (3, (4, 5))])
def test_wiring_counts_parallel_arrows(arrows, expected):
    nodes = [node("a", "A"), node("b", "B")]
    gold = tiny_gold(components=nodes, data_flows=[flow("g1", "a", "b", "x"), flow("g2", "a", "b", "y")])
    flows = [flow(f"f{n}", "a", "b", "z") for n in range(arrows)]
    assert (
        fraction("flow_wiring_f1", {"inventory": {"components": nodes, "data_flows": flows}}, gold)
        == expected
    )


def test_wiring_is_null_only_while_neither_side_has_flows():
    gold = tiny_gold(components=[node("a", "A")])
    assert metric("flow_wiring_f1", {}, gold).value is None
    assert (
        metric("flow_wiring_f1", {"inventory": {"data_flows": [flow("f", "a", "a", "x")]}}, gold).value == 0
    )


def test_phantom_b_needs_all_eight_letters_on_one_component():
    doc = with_threats(
        threat("reply-drafter", phantom_b="PHAN"),
        threat("Reply_Drafter", phantom_b="TOMB"),
        threat("hosted-model", phantom_b="PHANT"),
        threat("drafting-prompt", phantom_b="OMB"),
    )
    assert fraction("phantom_b_fraction", doc) == (1, 2)
    assert metric("phantom_b_fraction", doc).missing == ["Hosted model: O, M, B"]


def test_typed_stride_counts_pairs_and_names_the_missing():
    doc = without_rows(without_rows(prediction(), "shopper"), "ticket-archive")
    assert fraction("typed_stride_fraction", doc) == (36, 42)
    assert metric("typed_stride_fraction", doc).missing == ["Shopper: S, R", "Ticket archive: T, R, I, D"]


def test_typed_stride_takes_either_status_and_nothing_for_repeats_or_letters_not_due():
    rows = [{"element_id": "shopper", "letter": letter, "status": "not_applicable"} for letter in "SSTE"]
    assert fraction("typed_stride_fraction", prediction() | {"stride_considerations": rows}) == (1, 42)


def test_the_golds_class_decides_which_letters_are_due():
    doc = without_rows(prediction(), "ticket-desk")
    doc["inventory"]["external_actors"].append(doc["inventory"]["components"].pop(0))
    doc["stride_considerations"] += [{"element_id": "ticket-desk", "letter": letter} for letter in "SR"]
    assert fraction("typed_stride_fraction", doc) == (38, 42)


@pytest.mark.parametrize(
    ("representative", "replica", "covered"),
    [
        ("bookkeeping-app", "bookkeeping-standby", 27),
        ("journal", "bookkeeping-standby", 21),
        ("bookkeeping-standby", "bookkeeping-app", 21),
        ("bookkeeping-app", "journal", 23),
    ],
)
def test_rows_are_inherited_only_by_the_golds_own_replica(representative, replica, covered):
    doc = without_rows(prediction("ledger"), replica)
    doc["replica_coverage"] = [{"representative_id": representative, "replica_id": replica}]
    assert fraction("typed_stride_fraction", doc, GOLD["ledger"]) == (covered, 27)


def test_claiming_artifact_only_does_not_excuse_stride():
    doc = prediction() | {"stride_considerations": []}
    doc["review_context"]["profile"] = "artifact-only"
    assert fraction("typed_stride_fraction", doc) == (0, 42)


@pytest.mark.parametrize(
    ("referent", "by_endpoint", "direct"),
    [
        ("new-ticket", 1, 1),
        ("hosted-model", 2, 0),
        ("saved-ticket", 0, 0),
        ("model-vendor", 0, 0),
        ("g1", 0, 0),
    ],
)
def test_crossings(referent, by_endpoint, direct):
    doc = with_threats(threat(referent))
    assert fraction("crossing_fraction", doc) == (by_endpoint, 3)
    assert fraction("crossing_direct_fraction", doc) == (direct, 3)


@pytest.mark.parametrize(
    ("second", "why"),
    [
        (threat("b", "STRI", "PHANT"), None),
        (threat("b", "SSSSS"), None),
        (threat("b", "STRID"), "on-b carries 5 STRIDE letters"),
        (threat("b", phantom_b="PHANTO"), "on-b carries 6 PHANTOM-B letters"),
        (threat("b", scenario="the KEY  leaks"), "on-b repeats the scenario of on-a"),
        (threat("b", scenario=" … "), "on-b has no scenario"),
        ("a threat", "/threats/1 has no scenario"),
    ],
)
def test_padding(second, why):
    found = metric("unpadded_fraction", with_threats(threat("a", scenario="The key leaks."), second))
    assert (found.value, found.missing) == ((0.5, [why]) if why else (1, []))


def test_no_threats_is_zero_unless_the_contract_expects_none():
    assert metric("unpadded_fraction", with_threats()).value == 0
    expecting_none = variant("helpdesk", {"expect_zero_threats": True})
    assert metric("unpadded_fraction", with_threats(), expecting_none).value is None
