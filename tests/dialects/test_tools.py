"""The JSON of other threat modelling tools."""

import copy
import json

import pytest

from tmgrade.core.errors import UnreadableDocumentError
from tmgrade.core.jsonio.view import JsonRoot
from tmgrade.formats.tools import TOOLS
from tool_files import BOM, COMPOSER, DESIGNER, DRAGON, DRAWN, FILES, FORGED, OTM, SARIF, SNIFFED, places


def read(raw):
    (dialect,) = [each for each in TOOLS if each.recognises(JsonRoot(raw))]
    return dialect.read(JsonRoot(raw))


def named(model):
    return {kind: [entry.name for entry in entries] for kind, entries in model.inventory.entries.items()}


def linked(model):
    entries = {entry.id_key: entry.name for each in model.inventory.entries.values() for entry in each}
    return [entries[threat.referent] if threat.referent else None for threat in model.threats]


def remarked(model, kind):
    return " ".join(remark.message for remark in model.remarks if remark.kind == kind)


def cells(model):
    return model["detail"]["diagrams"][0]["cells"]


def results(*listed, **tool):
    return read({"version": "2.1.0", "runs": [{"tool": tool, "results": list(listed)}]})


@pytest.mark.parametrize("tool", FILES)
def test_each_tool_gives_the_same_threats(tool):
    model = read(FILES[tool])
    forged, sniffed = model.threats
    assert (forged.text, forged.mitigation, forged.element) == (FORGED, "Mark tickets as used", "Gate")
    assert (sniffed.says, sniffed.mitigation, sniffed.severity) == (
        SNIFFED,
        "",
        "medium" if tool == "sarif" else None,
    )
    assert forged.stride == ("" if tool == "bom" else "S")
    assert forged.severity == (None if tool in ("otm", "designer") else "high")
    assert not remarked(model, "unread")
    pointed_at = FILES[tool]
    for step in forged.source.split("/")[1:]:
        pointed_at = pointed_at[int(step) if step.isdigit() else step]
    assert FORGED in json.dumps(pointed_at)
    assert "numbers" not in json.dumps(pointed_at)


@pytest.mark.parametrize("tool", DRAWN)
def test_each_tool_that_draws_gives_the_same_inventory(tool):
    model = read(DRAWN[tool])
    kinds = ("external_actors", "components", "data_stores", "data_flows")
    assert [named(model)[kind] for kind in kinds] == [["Traveller"], ["Gate"], ["Sales DB"], ["payment"]]
    assert linked(model) == ["Gate", None if tool == "designer" else "payment"]
    assert model.system_name == "Ticket kiosk"


@pytest.mark.parametrize(
    "raw",
    [
        {"threats": [{"statement": FORGED}]},
        {"trust_zones": ["Lobby"], "components": [{"name": "Gate"}], "threats": [{"threat": FORGED}]},
        {"threat_list": [{"name": FORGED}]},
        {"runs": [{"results": []}]},
    ],
)
def test_a_plain_list_is_not_taken_for_a_tools_file(raw):
    assert not [each.name for each in TOOLS if each.recognises(JsonRoot(raw))]


def test_grading_invents_no_name_label_id_or_llm():
    raw = copy.deepcopy(DRAGON)
    for cell, name in zip(cells(raw), ["", "LLM", "Sales DB", "", ""], strict=True):
        cell["data"]["name"] = name
    model = read(raw)
    assert [named(model)[kind] for kind in ("external_actors", "data_flows", "trust_boundaries")] == [
        [""]
    ] * 3
    assert model.inventory.raw["llm_components"] == []
    assert not model.inventory.ids & {"llm", "sales-db"}


def test_threats_of_every_diagram_are_on_the_merged_elements():
    raw = copy.deepcopy(DRAGON)
    raw["detail"]["diagrams"] *= 2
    model = read(raw)
    assert linked(model) == ["Gate", "payment"] * 2
    assert (named(model)["components"], named(model)["data_flows"]) == (["Gate"], ["payment"])


def test_a_threat_outlives_its_dropped_flow_and_loses_the_editors_prompts():
    raw = copy.deepcopy(DRAGON)
    threat = {"title": "Jam", "description": "Provide a description for this threat", "type": "Availability"}
    cells(raw)[3] |= {
        "target": {},
        "data": {"name": "payment", "threats": [threat, threat | {"status": "NotApplicable"}]},
    }
    model = read(raw)
    _, jam = model.threats
    assert (jam.says, jam.element, jam.referent, jam.cia, jam.stride) == ("Jam", "payment", "", "A", "")
    assert "not applicable" in remarked(model, "left")
    assert "on no node" in remarked(model, "left")


def test_threats_outlive_an_inventory_that_is_too_large():
    model = read(OTM | {"trustZones": [{"id": n} for n in range(201)]})
    assert (len(model.threats), model.inventory.ids) == (2, set())
    assert "more than 200 trust boundaries" in remarked(model, "left")


def test_otm_nests_by_parents_and_survives_a_ring_of_them():
    raw = copy.deepcopy(OTM)
    raw["components"][0]["parent"] = {"component": "a"}
    raw["components"][1]["parent"] = {"component": "c"}
    inventory = read(raw).inventory
    names = {entry.id: entry.name for each in inventory.entries.values() for entry in each}
    held = {
        zone.name: [*map(names.get, zone.texts("contains"))] for zone in inventory.entries["trust_boundaries"]
    }
    assert held == {"Station": ["Back room"], "Back room": ["Gate", "Sales DB"]}


def test_an_otm_threat_on_two_components_is_one_threat_and_an_undeclared_one_is_unread():
    raw = copy.deepcopy(OTM)
    raw["components"][2]["threats"] = [{"threat": "copy"}, {"threat": "lost"}]
    model = read(raw)
    assert [threat.element for threat in model.threats] == ["Gate, Sales DB", "payment"]
    assert "'lost'" in remarked(model, "unread")


def test_threat_designers_api_reply_reads_as_its_export():
    assert [threat.text for threat in read({"job_id": "1", "item": DESIGNER}).threats] == [FORGED, SNIFFED]


def test_a_composer_statement_is_made_from_its_parts():
    parts = {"threatSource": "A thief", "threatAction": "copy a ticket", "impactedAssets": ["fares", "seats"]}
    (threat,) = read(COMPOSER | {"threats": [parts]}).threats
    assert threat.text == "A thief can copy a ticket, negatively impacting fares and seats"
    assert read(COMPOSER).threats[0].cia == "I"


@pytest.mark.parametrize(
    ("result", "text"),
    [
        ({"ruleId": "own", "message": {"id": "m", "arguments": ["Gate"]}}, "Gate {is} open {1}"),
        ({"ruleId": "own/sub", "message": {"id": "shared"}}, "Shared"),
        ({"rule": {"index": 0, "toolComponent": {"index": 0}}}, "From a plugin"),
        ({"ruleId": "plugin", "ruleIndex": 0, "message": {}}, "From a plugin"),
        ({"message": {"markdown": "Only *this*"}}, "Only *this*"),
        ({"message": {"text": "Sends {{token}}", "markdown": "Fix it"}}, "Sends {{token}}"),
        ({"ruleIndex": -1}, ""),
    ],
)
def test_a_sarif_message_is_found_wherever_it_stands(result, text):
    own = {"id": "own", "messageStrings": {"m": {"text": "{0} {{is}} open {1}"}}}
    driver = {"rules": [own], "globalMessageStrings": {"shared": {"text": "Shared"}}}
    plugin = {"rules": [{"id": "plugin", "fullDescription": {"text": "From a plugin"}}]}
    assert results(result, driver=driver, extensions=[plugin]).threats[0].text == text


def test_sarif_severity_is_the_most_specific_that_is_stated():
    listed = [{"properties": {"risk_level": "Critical"}, "level": "note"}, {"level": "note"}, {}]
    rule = {"id": "r", "defaultConfiguration": {"level": "warning"}}
    model = results(*(each | {"ruleId": "r"} for each in listed), {}, driver={"rules": [rule]})
    assert [threat.severity for threat in model.threats] == ["critical", "low", "medium", "medium"]


def test_sarif_results_that_report_no_problem_are_left_and_a_failed_run_is_unread():
    model = results(
        {"kind": "pass"}, {"kind": "notApplicable"}, {"baselineState": "absent"}, {"kind": "open"}
    )
    assert len(model.threats) == 1
    assert "3 results" in remarked(model, "left")
    assert "/runs/1" in remarked(read(SARIF | {"runs": [*SARIF["runs"], {"tool": {}}]}), "unread")


def test_a_rules_security_severity_outranks_a_results_level():
    rule = {"id": "r", "properties": {"security-severity": "9.5"}}
    assert (
        results({"ruleId": "r", "level": "note"}, driver={"rules": [rule]}).threats[0].severity == "critical"
    )


@pytest.mark.parametrize(
    ("status", "count"), [(None, 0), ("accepted", 0), ("underReview", 1), ("rejected", 1)]
)
def test_a_sarif_result_is_left_only_if_its_suppression_stands(status, count):
    assert len(results({"suppressions": [{"kind": "external", "status": status}]}).threats) == count


def test_a_sarif_run_that_did_not_succeed_is_refused():
    with pytest.raises(UnreadableDocumentError, match="did not succeed"):
        read(SARIF | {"runs": [SARIF["runs"][0] | {"invocations": [{"executionSuccessful": False}]}]})


def test_a_threat_that_its_tool_dismisses_is_left_and_named():
    composer, otm = copy.deepcopy(COMPOSER), copy.deepcopy(OTM)
    composer["threats"][0]["status"] = "threatResolvedNotUseful"
    for use in (use for owner in otm["components"] for use in owner.get("threats", ())):
        use["state"] = "not-applicable"
    for model in map(read, (composer, otm)):
        assert [threat.says for threat in model.threats] == [SNIFFED]
        assert "/threats/0" in remarked(model, "left")
    otm["components"][2]["threats"] = [{"threat": "copy", "state": "exposed"}]
    assert read(otm).threats[0].element == "Sales DB"


def test_a_text_that_many_threats_refer_to_is_bounded():
    model = read(BOM | {"controls": [{"title": f"{n}" * 100_000, "threats": ["copy"]} for n in range(9)]})
    assert 1000 < len(model.threats[0].mitigation) < 10_000


def test_what_is_no_threat_is_unread():
    model = read(BOM | {"threats": [*BOM["threats"], 7]})
    assert (len(model.threats), len(model.remarks)) == (2, 1)
    assert "/threats/2 is not an object" in remarked(model, "unread")
    assert "/threats is not a list" in remarked(read(BOM | {"threats": {"a": 1}}), "unread")


@pytest.mark.parametrize("tool", FILES)
def test_any_value_anywhere_is_read_and_links_stay_whole(tool):
    raw = json.loads(json.dumps(FILES[tool]))
    (dialect,) = [each for each in TOOLS if each.recognises(JsonRoot(raw))]
    for holder, key in list(places(raw)):
        sound = holder[key]
        for holder[key] in (None, "", "b", -1e300, 10**400, True, [7], [{}], {}):
            model = dialect.read(JsonRoot(raw))
            assert {threat.referent for threat in model.threats} <= model.inventory.ids | {""}
        holder[key] = sound
