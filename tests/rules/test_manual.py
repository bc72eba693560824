"""The page, the command and the route all come from the rules, and the rubric is all accounted for."""

import pytest

import tmgrade
from rubric import RUBRIC, UNCHECKABLE
from rule_cases import graded
from rules_page import PAGE, page
from support import GOLD, write_run
from tmgrade.grading.rules import describe_rule, describe_rules

ITEMS = [item for items in RUBRIC.values() for item in items]
RULE_IDS = [rule.id for rule in describe_rules()]


def test_the_page_is_current():
    assert PAGE.read_text(encoding="utf-8") == page(), "Run scripts/docs."


def test_each_item_of_the_rubric_has_a_rule_or_a_metric_that_exists(tmp_path):
    report = graded({}).model_dump()
    fields = {*report, *(f"sme.{key}" for key in report["sme"])}
    fields |= {f"inventory.{key}" for key in report["inventory"]["components"]}
    metrics = tmgrade.grade_run(write_run(tmp_path, ["ledger"], ["svg"]), GOLD).report.metrics
    assert [item.asks for item in ITEMS if not item.checks] == [UNCHECKABLE]
    assert {name for item in ITEMS for name in item.checks} - {*RULE_IDS, *metrics, *fields} == set()


def test_each_rule_of_the_pack_serves_an_item_of_the_rubric():
    of_the_pack = {rule.id for rule in describe_rules() if rule.family not in ("reading", "content")}
    assert of_the_pack - {name for item in ITEMS for name in item.checks} == set()


def test_the_command_lists_and_explains(command):
    assert [line.split()[0] for line in command("rules").stdout.splitlines()] == RULE_IDS
    assert describe_rule("unknown-referent").why in command("rules", "unknown-referent").stdout
    mistyped = command("rules", "unknown-referant")
    assert (mistyped.returncode, "'unknown-referent'" in mistyped.stderr) == (2, True)


@pytest.mark.parametrize("rule", ["unknown-referent", "export-csv-cell"])
def test_the_routes_list_and_explain(http, rule):
    explained = http.get(f"/v1/rules/{rule}").json()
    assert explained == describe_rule(rule).model_dump()
    assert explained in http.get("/v1/rules").json()["items"]
    assert http.get(f"/v1/rules/{rule}s").json()["code"] == "unknown-rule"
