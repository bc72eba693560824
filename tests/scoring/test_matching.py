"""Matching and F1, on cases small enough to work out on paper."""

import pytest

import tmgrade
from run_builder import flow, node, threat, tiny_gold

WEB, API, USER = node("web", "Web app"), node("api", "Orders API"), node("user", "Customer")
SHOP = tiny_gold(
    components=[WEB, API],
    external_actors=[USER],
    data_flows=[
        flow("g1", "user", "web", "request", crosses_boundary="edge"),
        flow("g2", "web", "api", "request"),
    ],
    llm_components=["api"],
)


def graded(gold=SHOP, threats=(), **inventory):
    return tmgrade.grade({"inventory": inventory, "threats": list(threats)}, gold)


def with_nodes(**more):
    return graded(**{"components": [WEB, API], "external_actors": [USER], **more})


def pairs(report, kind="components"):
    return {each.id: (each.gold_id, each.by) for each in report.inventory[kind].matched}


@pytest.mark.parametrize(
    ("predicted", "by"),
    [
        (node("WEB", "web_app"), "id and name"),
        (node("n1", "Web  App!"), "name"),
        (node("web", "Storefront"), "id"),
        (node("web-app", "Storefront"), "id as the gold's name"),
        (node("n1", "Web"), "name as the gold's id"),
    ],
)
def test_each_pass_matches(predicted, by):
    assert pairs(graded(components=[predicted])) == {predicted["id"]: ("web", by)}


def test_a_name_beats_an_id():
    swapped = graded(components=[node("web", "Orders API"), node("api", "Web app")])
    assert pairs(swapped) == {"web": ("api", "name"), "api": ("web", "name")}


def test_a_tie_goes_to_the_lower_id_in_either_order():
    twins = [node("b", "Web app"), node("a", "Web app")]
    assert pairs(graded(components=twins)) == pairs(graded(components=twins[::-1])) == {"a": ("web", "name")}


@pytest.mark.parametrize("spare", ["a", "z"])
def test_a_spare_copy_of_a_node_does_not_unwire_the_one_in_use(spare):
    flows = [flow("f1", "user", "site", "request"), flow("f2", "site", "api", "request")]
    report = with_nodes(components=[node(spare, "Web app"), node("site", "Web app"), API], data_flows=flows)
    assert (report.metrics["flow_wiring_f1"].value, report.inventory["components"].f1) == (1, 4 / 5)


@pytest.mark.parametrize(
    ("ours", "theirs"), [("C++", "C#"), ("数据库", "网关"), ("!!!", "???"), ("!!!", "!!!")]
)
def test_names_that_differ_or_say_nothing_do_not_match(ours, theirs):
    report = graded(tiny_gold(components=[node("g", theirs)]), components=[node("p", ours)])
    assert report.inventory["components"].f1 == 0


def test_a_near_name_stands_for_the_element_and_earns_no_f1():
    scored = graded(components=[node("n1", "Order API")]).inventory["components"]
    assert (scored.f1, scored.invented[0].stands_for) == (0, "api")


def test_a_name_that_only_looks_alike_gets_a_hint():
    scored = graded(components=[node("n1", "Borders API")]).inventory["components"]
    assert (scored.f1, scored.invented[0].stands_for) == (0, None)
    assert scored.invented[0].hint == "The gold has 'Orders API'."


def test_precision_recall_and_f1():
    scored = graded(components=[WEB, node("x", "Cache"), node("y", "Queue")]).inventory["components"]
    assert (scored.precision, scored.recall, scored.f1) == (1 / 3, 1 / 2, 2 / 5)
    assert [each.id for each in scored.missed] == ["api"]
    assert [each.pointer for each in scored.invented] == [f"/inventory/components/{n}" for n in (1, 2)]


@pytest.mark.parametrize("extra", [WEB, "web", None, 7, [], {}])
def test_a_repeated_or_malformed_entry_is_a_false_positive(extra):
    assert graded(components=[WEB, API, extra]).inventory["components"].f1 == 4 / 5


def test_a_repeat_cannot_match_a_second_gold_node_of_that_name():
    gold = tiny_gold(components=[node("a", "Worker"), node("b", "Worker")])
    assert graded(gold, components=[node("w", "Worker")] * 2).inventory["components"].f1 == 1 / 2


def test_what_is_null_in_a_class():
    scored = graded(data_stores=[node("db", "Database")]).inventory
    figures = {kind: (each.precision, each.recall, each.f1) for kind, each in scored.items()}
    assert figures["components"] == (None, 0, 0)
    assert figures["data_stores"] == (0, None, 0)
    assert figures["trust_boundaries"] == (None, None, None)


def test_macro_f1_leaves_out_empty_classes_until_something_is_invented_in_one():
    half = with_nodes().metrics["inventory_macro_f1"]
    assert (half.value, half.classes_scored) == (2 / 4, 4)
    invented = with_nodes(data_stores=[node("db", "Database")]).metrics["inventory_macro_f1"]
    assert (invented.value, invented.classes_scored) == (2 / 5, 5)


def test_every_boundary_is_invented_where_the_gold_says_none_is_drawn():
    zone = node("dmz", "DMZ", contains=["web"])
    gold = tiny_gold(components=[WEB], trust_boundaries=[zone], missing_trust_boundaries=True)
    assert graded(gold, trust_boundaries=[zone]).inventory["trust_boundaries"].f1 == 0
    assert graded(gold).inventory["trust_boundaries"].f1 is None


def test_a_misclassified_node_is_charged_in_f1_and_nowhere_else():
    report = graded(
        components=[WEB],
        external_actors=[USER, node("svc", "Orders API")],
        data_flows=[flow("a", "user", "web", "request"), flow("b", "web", "svc", "request")],
        llm_components=["svc"],
        threats=[threat("svc", phantom_b="PHAN"), threat("svc", phantom_b="TOMB")],
    )
    f1 = {kind: each.f1 for kind, each in report.inventory.items() if each.f1 is not None}
    assert f1 == {"components": 2 / 3, "external_actors": 2 / 3, "data_flows": 1, "llm_components": 1}
    [slip] = report.inventory["components"].misclassified
    assert (slip.gold_id, slip.filed_under, slip.belongs_under) == ("api", "external_actors", "components")
    assert report.metrics["flow_wiring_f1"].value == report.metrics["phantom_b_fraction"].value == 1


def test_flows_with_one_label_are_told_apart_by_their_ends():
    report = with_nodes(data_flows=[flow("a", "web", "api", "request"), flow("b", "user", "web", "request")])
    by = "label and endpoints"
    assert pairs(report, "data_flows") == {"a": ("g2", by), "b": ("g1", by)}


def test_a_relabelled_flow_loses_f1_but_still_stands_for_its_arrow():
    report = with_nodes(data_flows=[flow("a", "user", "web", "HTTPS")], threats=[threat("a")])
    assert report.inventory["data_flows"].f1 == 0
    assert report.inventory["data_flows"].invented[0].stands_for == "g1"
    assert report.metrics["crossing_direct_fraction"].value == 1


def test_a_reference_resolves_only_through_the_predictions_own_inventory():
    own_ids = {"components": [node("n2", "Orders API")]}
    assert graded(**own_ids, llm_components=["N2"]).inventory["llm_components"].f1 == 1
    assert graded(**own_ids, llm_components=["api"]).inventory["llm_components"].f1 == 0


def test_an_id_means_the_node_before_the_flow():
    flows = [flow("api", "user", "web", "request")]
    assert with_nodes(data_flows=flows, threats=[threat("api")]).metrics["crossing_fraction"].value == 0


def test_llm_components_counts_a_repeat_and_a_plain_node_against_precision():
    scored = with_nodes(llm_components=["api", "API", "web", 3]).inventory["llm_components"]
    assert (scored.precision, scored.recall, scored.f1) == (1 / 4, 1, 2 / 5)


def test_the_order_of_the_golds_lists_does_not_break_a_tie():
    twins = [node("b", "Worker"), node("a", "Worker")]
    assert pairs(graded(tiny_gold(components=twins), components=[node("w", "Worker")])) == {
        "w": ("a", "name")
    }


def test_a_tie_between_misclassified_nodes_goes_to_the_lower_id():
    report = graded(external_actors=[node("b", "Web app")], data_stores=[node("a", "Web app")])
    assert [each.id for each in report.inventory["components"].misclassified] == ["a"]


def test_flows_with_one_id_and_label_but_other_ends_are_no_repeat():
    report = with_nodes(data_flows=[flow("f", "web", "api", "request"), flow("f", "user", "web", "request")])
    assert report.inventory["data_flows"].f1 == 1
