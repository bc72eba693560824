"""Findings are for a person fixing a prompt: the cause first, a useful hint, and never a crash."""

import gc
import json

import pytest

import tmgrade
from mutation import DROP, ODD_VALUES, edited, pointers, value_at
from rule_cases import ADMITTED, FULL, UNFINISHED, graded
from support import GOLD
from tmgrade.formats.dialects.pack.schema import MOST_VIOLATIONS
from tmgrade.grading.rules.registry import RULES


def test_an_older_pack_is_the_one_cause_of_all_that_is_absent():
    kept = {key: FULL[key] for key in ("system_name", "inventory", "threats")}
    changes = {"/chain_meta": {"prompt_pack_version": "1.0"}, "/threats/0/diagram_referent": "ghost"}
    changes["/threats"] = lambda threats: [
        {key: threats[0][key] for key in ("id", "scenario", "diagram_referent")}
    ]
    first, second = graded(changes, kept).findings
    assert (first.rule, second.rule) == ("prompt-pack-version", "unknown-referent")
    assert "'1.0'" in first.message
    assert "review_context" in first.message


def test_an_empty_object_gets_a_short_list_that_starts_with_the_pack():
    report = tmgrade.grade("{}", GOLD["helpdesk"])
    assert [each.rule for each in report.findings[:2]] == ["prompt-pack-version", "schema-missing-key"]
    assert len(report.findings) <= 6


def test_a_node_left_out_of_the_inventory_is_one_finding():
    (finding,) = graded({"/inventory/data_stores/0": DROP}).findings
    assert finding.pointer == "/inventory/data_flows/1/to"
    assert "other places" in finding.message


def test_a_malformed_inventory_skips_references_and_other_rules_still_run():
    report = graded({"/inventory/components": "none", "/claim_boundary/box": ""})
    assert [each.rule for each in report.findings] == ["schema-wrong-type", "missing-claim-boundary"]
    assert report.checks.skipped > 10
    assert sum(report.checks.model_dump().values()) == len(RULES)


def test_one_malformed_threat_does_not_hide_another_threat_s_fault():
    report = graded({"/threats/0": 7, "/threats/1/diagram_referent": "ghost"})
    assert [each.pointer for each in report.findings] == ["/threats/0", "/threats/1/diagram_referent"]


def test_errors_come_before_warnings():
    report = graded({"/representation/kind": "svg", "/report": DROP})
    assert [each.severity for each in report.findings] == ["error", "warning"]


@pytest.mark.parametrize(
    ("changes", "hint"),
    [
        ({"/threats/0/diagram_referent": "tiket-desk"}, "Did you mean 'ticket-desk'?"),
        ({"/threats/0/diagram_referent": "Spare"}, "Use the id 'spare-desk'"),
        ({"/threats/0/action/control_point": "shopper"}, "external_actors"),
        ({"/threats/0/action/type": "Mitigate"}, "Did you mean 'mitigate'?"),
        ({"/threats/1/srf/persona": "model-provder"}, "Did you mean 'model-provider'?"),
        ({"/threats/0/diagram_referent": "zzz"}, "Set `diagram_referent`"),
    ],
)
def test_hints(changes, hint):
    assert hint in graded(changes).findings[0].hint


def test_beyond_the_limit_findings_are_counted_and_every_failed_rule_still_shows():
    lost = {"/threats": lambda threats: [each | {"diagram_referent": "ghost"} for each in threats]}
    doc = edited(FULL, lost | {"/report/reviewer": "Someone"})
    report = tmgrade.grade(doc, GOLD["helpdesk"], limits=tmgrade.Limits(max_findings=3))
    assert [each.rule for each in report.findings] == ["unknown-referent", "unknown-referent", "self-signed"]
    assert report.findings_omitted == len(doc["threats"]) - 2


def test_a_flood_of_wrong_values_is_one_finding_and_hides_no_later_fault():
    report = graded({"/key_features": [0] * (MOST_VIOLATIONS * 10), "/review_order/1/position": "second"})
    assert [each.pointer for each in report.findings] == ["/key_features/0", "/review_order/1/position"]
    assert "over 1,000 other places" in report.findings[0].message


def test_no_value_anywhere_crashes_a_rule_or_gets_a_pointer_that_is_not_there():
    values = (*ODD_VALUES, "\0" + "long " * 200, "INFINITE")
    for n, pointer in enumerate(pointers(FULL)):
        for value in values[n % 6 :: 6]:
            text = json.dumps(edited(FULL, {pointer: value})).replace('"INFINITE"', "1e999")
            report = tmgrade.grade(text, GOLD["helpdesk"])
            doc = json.loads(text)
            for finding in report.findings:
                value_at(doc, finding.pointer)
                assert len(finding.message) < 600, finding
            json.loads(report.model_dump_json(), parse_constant=pytest.fail)


def test_a_graded_document_is_freed_at_once():
    text = json.dumps(edited(FULL, {"/inventory/data_stores/0": DROP, "/threats/0/cia": 1}))
    tmgrade.grade(text, GOLD["helpdesk"])
    gc.collect()
    gc.disable()
    try:
        tmgrade.grade(text, GOLD["helpdesk"])
        assert gc.collect() == 0
    finally:
        gc.enable()


def test_coverage_shows_what_is_declared_beside_what_the_rows_cover():
    full = graded({}).coverage
    assert all(each.covered == each.expected > 0 for name, each in full.items() if name != "layers")
    assert (full["layers"].declared, full["layers"].missing) == ("complete", ["L1", "L2", "L4", "L5"])

    less = graded(
        UNFINISHED | ADMITTED | {"/phantom_considerations/0": DROP, "/abuse_considerations": []}
    ).coverage
    assert (less["stride"].declared, less["stride"].missing) == ("incomplete", ["suggested-reply: TID"])
    assert less["stride"].covered == full["stride"].covered - 3
    assert less["traditional"].missing == ["suggested-reply"]
    assert (less["phantom_b"].declared, less["phantom_b"].missing) == ("complete", ["reply-drafter: P"])
    assert (less["abuse"].declared, less["abuse"].rows, less["abuse"].covered) == ("complete", 0, 0)
