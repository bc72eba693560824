import re
from xml.etree import ElementTree

import pytest

import tmgrade
from decided_runs import failures, rated, using
from run_builder import run_of, sound_but, threat, variant
from support import GOLD, prediction
from tmgrade.runs.decisions.gate_reader import read_gate
from tmgrade.runs.render.decisions import gate_junit, gate_outline

SOUND = run_of(name="base")
# One slot of nine is unreadable, so valid_rate is 8/9.
DENTED = run_of(sound_but({"ledger/svg": b""}), name="head")
ANY_DROP = {"max_drop": {"valid_rate": 1}}


@pytest.mark.parametrize(
    ("kind", "met", "unmet", "message"),
    [
        ("min", 8 / 9, 0.9, "0.8889 is below the floor of 0.9."),
        ("min", 0.8888, 0.8889, "0.888888889 is below the floor of 0.8889."),
        ("max", 8 / 9, 0.5, "0.8889 is above the ceiling of 0.5."),
        ("max_drop", 1 / 9, 0.1, "Fell by 0.1111 over 3 systems; it may fall by 0.1."),
    ],
)
def test_a_limit_is_met_at_the_limit_and_not_beyond(kind, met, unmet, message):
    assert failures(DENTED, {kind: {"valid_rate": met}}, SOUND) == {}
    assert failures(DENTED, {kind: {"valid_rate": unmet}}, SOUND) == {f"{kind} valid_rate": message}


def test_a_rise_is_no_drop_and_a_negative_limit_demands_one():
    assert failures(SOUND, {"max_drop": {"valid_rate": -0.1}}, DENTED) == {}
    assert list(failures(SOUND, {"max_drop": {"valid_rate": -0.1}}, SOUND)) == ["max_drop valid_rate"]


@pytest.mark.parametrize(
    "gate",
    [
        {"min": {"contract_recall": 0}},
        {"max": {"contract_recall": 1}},
        {"max": {"false_positive_rate": 1}},
        {"max_drop": {"contract_recall": 1}},
        {"require": ["contracts"]},
        {"not_worse": ["contract_recall"]},
        {"max": {"cost_usd": 1}},
        {"min": {"realistic": 1}},
        {"min": {"would_threat_model_again": 0}},
        {"min": {"threat_recall@llm": 0}},
        {"not_worse": ["threat_recall@llm"]},
        {"require": ["no_lost_threats"]},
    ],
)
def test_nothing_to_check_is_not_a_pass(gate):
    run = run_of(systems=["ledger"])
    [message] = failures(run, gate, run).values()
    assert message.endswith("Nothing to check is not a pass.")


def test_an_empty_run_is_not_free_of_evidence_warnings():
    assert failures(run_of(lambda slot: None), {"require": ["no_evidence_warnings"]})


def test_each_figure_of_expert_review_takes_a_ceiling():
    run = run_of()
    run.sme.false_positive_rate.value = 0.3
    run.sme.hamming_loss.stride.value, run.sme.hamming_loss.cia.value = 0.2, 0.1
    ceilings = dict.fromkeys(["false_positive_rate", "hamming_loss_stride", "hamming_loss_cia"], 0.2)
    checks = tmgrade.gate(run, {"max": ceilings}).checks
    assert [(check.value, check.passed) for check in checks] == [(0.3, False), (0.2, True), (0.1, True)]


@pytest.mark.parametrize(
    ("name", "changes", "message"),
    [
        ("complete", {"ledger/svg": None}, "The run lacks 1 of 9 slots, in ledger."),
        ("contracts", {"helpdesk/svg": None}, "A system with a contract has a missing or unreadable slot."),
        (
            "contracts",
            {"brochure/svg": prediction("brochure") | {"threats": [threat("buyer")]}},
            "Precision failures: brochure expect_zero_threats.",
        ),
        (
            "no_evidence_warnings",
            {"ledger/svg": prediction("ledger", "image")},
            "Evidence warnings: same-bytes in ledger.",
        ),
    ],
)
def test_requirements(name, changes, message):
    assert failures(SOUND, {"require": [name]}) == {}
    assert failures(run_of(sound_but(changes)), {"require": [name]}) == {f"require {name}": message}


@pytest.mark.parametrize(
    ("run", "kind", "name", "met", "unmet"),
    [
        (rated(), "min", "realistic", 3.5, 4),
        (rated(), "min", "would_threat_model_again", 0.75, 0.8),
        (using({"cost_usd": 0.00002}), "max", "cost_usd", 0.00002, 0.000019999),
        (using({"output_tokens": 800}), "max", "output_tokens", 800, 799),
    ],
)
def test_experts_and_usage_take_limits(run, kind, name, met, unmet):
    assert failures(run, {kind: {name: met}}) == {}
    assert list(failures(run, {kind: {name: unmet}})) == [f"{kind} {name}"]


def test_not_worse_heeds_the_trials_where_the_systems_are_too_few():
    def valid_in(count):
        def write(slot):
            return prediction(slot.system_id) if slot.trial <= count else b""

        return run_of(write, systems=["ledger", "helpdesk"], formats=["svg"], trials=30)

    gate, poor, good = {"not_worse": ["valid_rate"]}, valid_in(16), valid_in(29)
    assert failures(poor, gate, good) == {
        "not_worse valid_rate": "Fell by 0.4333 over 2 systems: too few systems to say. "
        "By the trials, on these systems only: worse."
    }
    assert failures(good, gate, poor) == failures(valid_in(28), gate, good) == {}
    assert "better in this. This holds for these systems only" in tmgrade.compare(good, poor).summary


def test_closure_is_required_only_when_the_gate_says_so():
    result = tmgrade.gate(SOUND, {"require": ["complete"]})
    assert (result.passed, result.closure) == (True, False)
    assert "reviewers-missing in" in failures(SOUND, {"require": ["closure"]})["require closure"]
    assert failures(SOUND.model_copy(update={"closure": True}), {"require": ["closure"]}) == {}


def with_provenance(**changes):
    return SOUND.model_copy(update={"provenance": SOUND.provenance.model_copy(update=changes)})


@pytest.mark.parametrize(
    ("name", "run", "baseline"),
    [
        ("slots", run_of(systems=["ledger", "helpdesk"]), SOUND),
        ("slots", run_of(formats=["svg"]), SOUND),
        ("slots", SOUND, run_of(trials=2)),
        ("slots", run_of(sound_but({"ledger/svg": None})), SOUND),
        ("baseline_missing", SOUND, run_of(sound_but({"ledger/svg": None}))),
        ("gold", run_of(gold=GOLD | {"ledger": variant("ledger", {"clean_elements": ["journal"]})}), SOUND),
        ("catalog", with_provenance(catalog_sha256="0" * 64), SOUND),
        ("scoring_version", SOUND, with_provenance(scoring_version=0)),
    ],
)
def test_a_difference_from_the_baseline_fails_unless_it_is_allowed(name, run, baseline):
    others = {"slots", "baseline_missing", "gold", "catalog", "scoring_version"} - {name}
    assert list(failures(run, ANY_DROP | {"allow": sorted(others)}, baseline)) == [f"baseline {name}"]
    assert failures(run, ANY_DROP | {"allow": [name]}, baseline) == {}


def test_a_run_may_expect_more_than_its_baseline():
    assert failures(SOUND, ANY_DROP, run_of(systems=["ledger"])) == {}


@pytest.mark.parametrize(
    ("gate", "message"),
    [
        ({}, "The gate is empty"),
        ({"min": {}, "baseline": "base", "allow": ["gold"]}, "The gate is empty"),
        ([], "A gate is an object"),
        ({"min": {"inventory_f1": 0}}, "Did you mean 'inventory_macro_f1'?"),
        ({"min": {"zzz": 0}}, "The choices are threat_recall, "),
        ({"max-drop": {"valid_rate": 0}}, "Did you mean 'max_drop'?"),
        ({"require": ["completed"]}, "Did you mean 'complete'?"),
        ({"require": ["complete"], "allow": ["slot"]}, "Did you mean 'slots'?"),
        ({"require": "complete"}, "'require': Input should be a valid list"),
        ({"min": {"false_positive_rate": 0.1}}, "goes under max"),
        ({"min": {"valid_rate": True}}, "'min.valid_rate': Input should be a valid number"),
        ({"min": {"valid_rate": float("nan")}}, "finite"),
        ({"max_drop": {"valid_rate": 5}}, "cannot fail"),
        ({"min": {"valid_rate": -1}}, "cannot fail"),
        ({"not_worse": ["valid_rate"]}, "not_worse needs a baseline"),
        ({"not_worse": ["threat_recal"]}, "Did you mean 'threat_recall'?"),
        ({"not_worse": ["cost_usd"]}, "goes under max, not not_worse"),
        ({"max": {"realistic": 4}}, "goes under min"),
        ({"min": {"realistic": 0.8}}, "runs from 1 to 5"),
        ({"min": {"threat_recall@": 0.5}}, "is no metric"),
        ({"min": {"valid_rate@llm": 0.5}}, "the same whoever judges"),
        ({"min": {"sound_fracton@llm": 0.5}}, "Did you mean 'sound_fraction@llm'?"),
        ({"min": {"threats_per_answer": 5}}, "goes under max"),
        ({"require": ["no_lost_threats"]}, "no_lost_threats needs a baseline"),
        ({"require": ["complete"], "judge": ""}, "'judge'"),
        (ANY_DROP, "max_drop needs a baseline"),
        ({"require": ["complete"], "baseline": "base"}, "pass its report too"),
    ],
)
def test_a_gate_that_cannot_mean_what_it_says_is_refused(gate, message):
    with pytest.raises(tmgrade.TmgradeError, match=re.escape(message)) as refusal:
        tmgrade.gate(SOUND, gate)
    assert refusal.value.code == "invalid-gate"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        'require = ["complete"]\r\n[min]\r\nvalid_rate = 1',
        '\n{"require": ["complete"], "min": {"valid_rate": 1}}',
    ],
)
def test_a_gate_file_is_toml_or_json_as_any_editor_saves_it(tmp_path, text, encoding):
    (tmp_path / "gate").write_bytes(text.encode(encoding))
    gate = read_gate(tmp_path / "gate")
    assert (gate.min, gate.require) == ({"valid_rate": 1}, ["complete"])


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"[min]\nvalid_rate: 1", "line 2"),
        (b'{"min": {}, "min": {}}', "min"),
        (b"[min]\nvalid = 1", "Did you mean 'valid_rate'?"),
        (b"# caf\xe9", "Save it as UTF-8"),
        (b"\n", "empty"),
        (None, "No such file"),
    ],
)
def test_a_bad_gate_file_is_refused_by_name(tmp_path, data, message):
    if data:
        (tmp_path / "gate.toml").write_bytes(data)
    with pytest.raises(tmgrade.TmgradeError, match=rf"gate\.toml: .*{re.escape(message)}"):
        read_gate(tmp_path / "gate.toml")


def test_junit_has_a_case_for_each_check_and_is_xml_whatever_the_run_is_called():
    run = DENTED.model_copy(update={"run": '<a href="x">\x00\udc80'})
    result = tmgrade.gate(run, {"min": {"valid_rate": 1}, "require": ["complete"]})
    [suite] = ElementTree.fromstring(gate_junit(result).encode())
    assert (suite.get("tests"), suite.get("failures")) == ("2", "1")
    assert [(case.get("name"), case.findtext("failure")) for case in suite] == [
        ("min valid_rate", "0.8889 is below the floor of 1."),
        ("require complete", None),
    ]


def test_the_summary_leads_with_what_failed():
    result = tmgrade.gate(DENTED, {"require": ["complete"], "max_drop": {"valid_rate": 0}}, SOUND)
    lines = [line for line in gate_outline(result).markdown().splitlines() if line]
    assert lines[:2] == [
        "# FAIL: head against base",
        "1 of 2 checks failed: max_drop valid_rate. Expert review is not complete.",
    ]
    assert lines[5].startswith("| FAIL | max_drop valid_rate |")
    assert "- unreadable-document (error): 1 of 9 documents, up from 0 of 9" in lines


def test_the_output_leaves_out_what_is_alike_and_what_nobody_asked_for():
    def markdown(**gate):
        result = tmgrade.gate(SOUND, ANY_DROP | {"allow": ["slots"]} | gate, run_of(trials=2))
        return gate_outline(result).markdown()

    assert re.findall(r"\| (baseline \w+) \|", markdown()) == ["baseline slots"]
    assert "To do for closure" not in markdown()
    assert "To do for closure" in markdown(require=["closure"])
