import pytest

from tmgrade.core.errors import InvalidGoldError
from tmgrade.gold import parse_gold

SKIP = "not_applicable"
PLANTED = {"id": "leak", "on": ["g5"], "stride": ["I"]}


def faults(inventory, contract=None, threats=None):
    """The pointer of each fault."""
    try:
        parse_gold(inventory, contract, threats)
    except InvalidGoldError as error:
        return [each["pointer"] for each in error.extra["errors"]]
    return []


@pytest.mark.parametrize("phase", ["ai_status", "composition_status"])
def test_a_traditional_service_marks_ai_and_composition_not_applicable(inventory, phase):
    inventory["llm_components"] = []
    inventory["workflow_expectations"] |= {"ai_status": SKIP, "composition_status": SKIP}
    assert faults(inventory) == []
    inventory["workflow_expectations"][phase] = "complete"
    assert faults(inventory) == [f"/workflow_expectations/{phase}"]


@pytest.mark.parametrize("profile", ["full-system", "bounded-subsystem"])
@pytest.mark.parametrize("phase", ["traditional_status", "ai_status", "composition_status"])
def test_a_mixed_system_may_skip_no_phase(inventory, profile, phase):
    inventory["review_profile_hint"] = profile
    inventory["workflow_expectations"][phase] = SKIP
    assert faults(inventory) == [f"/workflow_expectations/{phase}"]


@pytest.mark.parametrize(
    ("claim", "expected"), [("Files at rest only.", []), (" ", ["/workflow_expectations"])]
)
def test_an_artifact_only_review_states_its_claim_boundary(inventory, claim, expected):
    inventory["review_profile_hint"] = "artifact-only"
    inventory["workflow_expectations"] |= {"traditional_status": SKIP, "claim_boundary": claim}
    assert faults(inventory) == expected


@pytest.mark.parametrize("version", [None, "", "Unknown", "N/A", "not stated"])
def test_an_unknown_version_forbids_an_affected_cve_claim(inventory, version):
    inventory["component_versions"] = [
        {"component_id": "desk", "version": "2.1", "affected_cve_allowed": True},
        {"component_id": "llm", "version": version, "affected_cve_allowed": False},
        {"component_id": "drafter", "version": version, "affected_cve_allowed": True},
    ]
    assert faults(inventory) == ["/component_versions/2/affected_cve_allowed"]


@pytest.mark.parametrize(
    ("kind", "item", "place"),
    [
        ("data_flows", {"id": "x", "from": "ghost", "to": "desk"}, "/from"),
        ("data_flows", {"id": "x", "from": "desk", "to": "office"}, "/to"),
        ("data_flows", {"id": "x", "from": "desk", "to": "llm", "replica_of": "desk"}, "/replica_of"),
        ("data_flows", {"id": "G1", "from": "desk", "to": "llm"}, "/id"),
        ("data_flows", {"id": "x", "from": "desk"}, ""),
        ("data_stores", {"id": "DESK", "name": "An id that a component has"}, "/id"),
        ("components", {"id": "--", "name": "No letter in the id"}, "/id"),
        ("components", {"id": "x", "name": "X", "replica_of": "ghost"}, "/replica_of"),
        ("trust_boundaries", {"id": "x", "name": "X", "contains": ["office", "g1"]}, "/contains/1"),
        ("llm_components", "ghost", ""),
        ("llm_components", "LLM", ""),
        ("component_versions", {"component_id": "ghost"}, "/component_id"),
    ],
)
def test_a_bad_entry_is_refused_at_its_place(inventory, kind, item, place):
    inventory.setdefault(kind, []).append(item)
    assert faults(inventory) == [f"/{kind}/{len(inventory[kind]) - 1}{place}"]


def test_a_refusal_names_the_file_and_suggests_an_id(inventory):
    inventory["data_flows"][0]["to"] = "dsek"
    with pytest.raises(InvalidGoldError, match=r"inventory.json:/data_flows/0/to .* Did you mean 'desk'\?"):
        parse_gold(inventory)


@pytest.mark.parametrize("value", [None, [], "text", {}])
def test_what_is_no_inventory_is_refused(value):
    assert set(faults(value)) == {""}


@pytest.mark.parametrize(
    ("contract", "pointer"),
    [
        ({"required_treats": []}, ""),
        ({"inventory_includes": ["desk", "ghost"]}, "/inventory_includes/1"),
        ({"clean_elements": ["ghost"]}, "/clean_elements/0"),
        ({"required_methods": ["dread"]}, "/required_methods/0"),
        ({"required_threats": [PLANTED | {"on": ["ghost"]}]}, "/required_threats/0/on/0"),
        ({"required_threats": [PLANTED | {"stride": ["X"]}]}, "/required_threats/0/stride/0"),
        ({"required_threats": [{"id": "no-letters", "on": ["g5"]}]}, "/required_threats/0"),
        ({"required_threats": [PLANTED, PLANTED]}, "/required_threats/1/id"),
        ({"required_threats": [PLANTED], "clean_elements": ["G5"]}, "/required_threats/0/on"),
        ({"required_methods": ["stride"], "forbidden_methods": ["stride"]}, "/forbidden_methods"),
        ({"required_threats": [PLANTED], "expect_zero_threats": True}, "/expect_zero_threats"),
    ],
)
def test_a_contract_that_cannot_be_met_is_refused(inventory, contract, pointer):
    assert faults(inventory, contract) == [pointer]


def test_a_contract_cannot_ask_for_a_boundary_that_is_not_drawn(inventory):
    contract = {"inventory_includes": ["office"]}
    assert faults(inventory, contract) == []
    assert faults(inventory | {"missing_trust_boundaries": True}, contract) == ["/inventory_includes/0"]


@pytest.mark.parametrize(
    ("change", "pointers"),
    [
        ({}, []),
        ({"id": "leak"}, ["/ruled_out/0/id"]),
        ({"on": ["ghost"]}, ["/ruled_out/0/on/0"]),
        ({"because": " "}, ["/ruled_out/0/because"]),
    ],
)
def test_a_ruled_out_threat_needs_its_own_id_real_elements_and_a_reason(inventory, change, pointers):
    known = {"id": "leak", "description": "Tickets reach the vendor unredacted."}
    ruled_out = {"id": "sqli", "description": "SQL is injected.", "because": "Queries are parameterised."}
    assert faults(inventory, threats={"threats": [known], "ruled_out": [ruled_out | change]}) == pointers
