"""Each rule fires on its own fault, alone, and on nothing that is sound."""

import json

import pytest

import tmgrade
from mutation import edited, value_at
from rule_cases import BREAKS, CVE, FULL, SOUND, divergence_row, graded, without
from support import GOLD, prediction
from tmgrade.grading.rules.registry import ALL_RULES, RULES

SEVERITY = {rule.id: rule.severity for rule in RULES}


def fired(report):
    return [finding.rule for finding in report.findings]


def with_gold(system, **changes):
    return tmgrade.Gold(GOLD[system].inventory | changes)


def cve_on_ledger(component):
    reference = edited(
        CVE, {"/affected_referents": [component], "/applicability_evidence/component_referent": component}
    )
    changes = {"/threats/0/external_refs/-": reference, "/source_manifest/entries/0/source_id": "cve"}
    return graded(changes, prediction("ledger"), "ledger")


# The rules that an edit of the full document cannot reach.
OTHER_BREAKS = {
    "unreadable-document": lambda: tmgrade.grade('{"threats": [', GOLD["helpdesk"]),
    "unwrapped-document": lambda: tmgrade.grade(f"```json\n{json.dumps(FULL)}\n```", GOLD["helpdesk"]),
    "no-gold": lambda: tmgrade.grade(FULL),
    "ai-phase-without-ai": lambda: tmgrade.grade(FULL, with_gold("helpdesk", llm_components=[])),
    "cve-on-unknown-version": lambda: cve_on_ledger("bookkeeping-app"),
    "vertical-join-skipped": lambda: tmgrade.grade(
        prediction(), with_gold("helpdesk", workflow_expectations={"vertical_join": "required"})
    ),
}


def test_every_rule_applies_to_the_full_document_and_passes():
    report = graded({})
    assert report.findings == []
    assert report.checks.passed == len(RULES)


def test_every_rule_has_a_case_that_breaks_it():
    assert BREAKS.keys() | OTHER_BREAKS.keys() == SEVERITY.keys()


@pytest.mark.parametrize(
    ("rule", "changes"),
    [
        pytest.param(rule, each, id=f"{rule}-{n}")
        for rule, cases in BREAKS.items()
        for n, each in enumerate(cases)
    ],
)
def test_one_defect_gives_one_finding(rule, changes):
    report = graded(changes)
    assert fired(report) == [rule]
    assert report.valid == (SEVERITY[rule] == "warning")
    assert report.findings[0].hint
    value_at(edited(FULL, changes), report.findings[0].pointer)


@pytest.mark.parametrize("rule", OTHER_BREAKS)
def test_rules_about_the_input_and_the_gold(rule):
    report = OTHER_BREAKS[rule]()
    assert fired(report) == [rule]
    assert report.valid == (SEVERITY[rule] == "warning")


@pytest.mark.parametrize("changes", SOUND)
def test_a_sound_edit_gives_no_finding(changes):
    assert graded(changes).findings == []


@pytest.mark.parametrize("tracks", [False, True])
@pytest.mark.parametrize("system", GOLD)
def test_a_sound_prediction_of_each_kind_of_system_gives_no_finding(system, tracks):
    assert graded({}, prediction(system, tracks=tracks), system).findings == []


def test_a_cve_may_affect_a_component_that_the_gold_does_not_rule_out():
    assert cve_on_ledger("journal").findings == []


def test_an_artifact_only_review_needs_no_stride():
    nothing = {
        "/stride_considerations": [],
        "/stride_coverage": lambda coverage: {key: type(value)() for key, value in coverage.items()},
        "/stride_coverage/budget_rows": 1,
    }
    assert graded(nothing, prediction("brochure"), "brochure").findings == []


def test_only_a_replica_may_declare_a_few_letters():
    assert "stride-letters" in fired(graded(divergence_row() | {"/replica_coverage": []}))
    short = {"/stride_coverage/expected_considerations/0/letters": ["T"]}
    back = {"representative_id": "spare-desk", "replica_id": "ticket-desk"}
    mutual = divergence_row() | short | {"/replica_coverage/0/inherited_element_pairs/-": back}
    assert "stride-letters" in fired(graded(mutual))


def test_replicas_cannot_inherit_from_each_other():
    back = {"representative_id": "spare-desk", "replica_id": "ticket-desk"}
    report = graded(without("ticket-desk") | {"/replica_coverage/0/inherited_element_pairs/-": back})
    assert fired(report) == ["stride-silent-remainder"]


@pytest.mark.parametrize("rule", ALL_RULES, ids=lambda rule: rule.id)
def test_a_rule_explains_itself_and_waits_only_for_earlier_errors(rule):
    info = rule.info()
    assert all(text.endswith((".", '".')) for text in (info.summary, info.why, info.fix))
    earlier = {each.id: each.severity for each in ALL_RULES[: ALL_RULES.index(rule)]}
    assert rule.id not in earlier
    assert all(earlier[other] == "error" for other in rule.after)
