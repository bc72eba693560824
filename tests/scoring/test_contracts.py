import pytest

import tmgrade
from run_builder import run_of, sound_but, threat, variant
from support import GOLD, prediction


def outcome(contract, *threats, **changes):
    """The only expectation of a helpdesk contract, for a document with these threats."""
    doc = prediction() | {"threats": list(threats)} | changes
    result = tmgrade.grade(doc, variant("helpdesk", contract)).contract
    [only] = result.recall + result.precision
    assert result.met == only.met
    return only


def test_recall_and_precision_are_counted_apart_and_say_which_failed():
    doc = prediction()
    doc["threats"] = [each for each in doc["threats"] if each["stride"] != ["I"] or each["phantom_b"]]
    doc["threats"].append(threat("canned-replies", "T"))
    report = tmgrade.grade(doc, GOLD["helpdesk"])
    assert report.metrics["contract_recall"].value == 4 / 5
    assert report.metrics["contract_precision"].value == 1 / 2
    assert [each.message for each in report.contract.unmet] == [
        "Recall failure: expected a STRIDE I threat on 'drafting prompt'. The planted weakness was missed. "
        "Tickets leave for the vendor unredacted.",
        "Precision failure: expected no threat on the clean element 'Canned replies'. "
        "It is named by on-canned-replies.",
    ]


def test_an_unmet_contract_leaves_the_document_valid_but_not_sound():
    report = tmgrade.grade(prediction(), variant("helpdesk", {"required_methods": ["abuse-case"]}))
    assert (report.valid, report.contract.met, report.sound) == (True, False, False)


def test_inventory_includes_is_met_by_a_node_in_any_class():
    contract, inventory = {"inventory_includes": ["llm"]}, prediction()["inventory"]
    model = inventory["external_actors"].pop()
    assert not outcome(contract, inventory=inventory).met
    inventory["components"].append(model)
    assert outcome(contract, inventory=inventory).met


@pytest.mark.parametrize(
    ("found", "met"),
    [
        (threat("reply-drafter", "T"), True),
        (threat("ticket-text", "SE"), True),
        (threat("ticket-text", phantom_b="P"), True),
        (threat("ticket-text", "S", "T"), False),
        (threat("ticket-desk", "T"), False),
        (threat("drafter", "T"), False),
        (threat("reply-drafter", "STRIDE"), False),
    ],
)
def test_a_planted_weakness_needs_an_unpadded_threat_in_its_place_with_one_of_its_letters(found, met):
    planted = {"id": "w", "on": ["drafter", "g3"], "stride": ["T", "E"], "phantom_b": ["P"]}
    assert outcome({"required_threats": [planted]}, found).met is met


@pytest.mark.parametrize("methods", [["stride"], ["stride", "phantom-b"]])
def test_required_and_forbidden_methods(methods):
    found, used = threat("shopper", method_sources=methods), "phantom-b" in methods
    assert outcome({"required_methods": ["phantom-b"]}, found).met is used
    assert outcome({"forbidden_methods": ["phantom-b"]}, found).met is not used


def test_a_forbidden_method_cannot_hide_in_source():
    assert not outcome({"forbidden_methods": ["phantom-b"]}, threat("shopper", source="phantom-b")).met


def test_a_forbidden_source_is_found_in_the_manifest_or_on_a_threat():
    contract, cited = {"forbidden_sources": ["rumours"]}, [{"source_id": "Rumours"}]
    assert outcome(contract, threat("shopper")).met
    in_manifest = outcome(contract, threat("shopper"), source_manifest={"entries": cited})
    assert in_manifest.message.endswith("It is used at /source_manifest/entries/0.")
    on_threat = outcome(contract, threat("shopper", external_refs=cited))
    assert on_threat.message.endswith("It is used at /threats/0/external_refs/0.")


def test_a_threat_on_a_flow_does_not_name_its_clean_endpoint():
    assert outcome({"clean_elements": ["macros"]}, threat("reply-templates")).met


@pytest.mark.parametrize("threats", [[], [None], ["none found"]])
@pytest.mark.parametrize(
    "contract",
    [{"clean_elements": ["macros"]}, {"forbidden_methods": ["stride"]}, {"forbidden_sources": ["x"]}],
)
def test_silence_is_not_precision(contract, threats):
    assert not outcome(contract, *threats).met


@pytest.mark.parametrize(("threats", "share"), [([], 1), ([threat("shopper")], 0.5), (None, 0), ("none", 0)])
def test_zero_threats_must_be_said_with_an_empty_list(threats, share):
    gold = variant("helpdesk", {"expect_zero_threats": True, "clean_elements": ["macros"]})
    assert (
        tmgrade.grade(prediction() | {"threats": threats}, gold).metrics["contract_precision"].value == share
    )


def test_a_run_counts_the_documents_that_fail_each_expectation():
    noisy = prediction("brochure") | {"threats": [threat("buyer")]}
    contracts = run_of(sound_but({"brochure/svg": noisy, "brochure/image": noisy})).contracts
    [unmet] = contracts.unmet
    assert (contracts.met, unmet.system_id, unmet.kind, unmet.documents) == (
        False,
        "brochure",
        "precision",
        2,
    )


@pytest.mark.parametrize("absent", [None, b""])
def test_a_run_cannot_meet_a_contract_by_leaving_a_slot_out(absent):
    assert run_of(sound_but({"helpdesk/svg": absent})).contracts.met is False
    assert run_of(sound_but({"ledger/svg": absent})).contracts.met is True


def test_a_run_with_no_contract_has_met_none():
    assert run_of(systems=["ledger"]).contracts.met is None
