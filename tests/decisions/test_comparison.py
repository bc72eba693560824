import json

import pytest
from scipy.stats import ttest_rel

import tmgrade
from degradations.edits import misread
from run_builder import run_of, sound, sound_but, variant
from simulate_comparison import SHAPES, simulate
from support import GOLD
from tmgrade.render.decisions import comparison_outline
from tmgrade.scoring.comparison import paired_change


def copies(count, flows_kept=lambda n: 3, name="run"):
    """A run over copies of ledger, in which the nth keeps only some of its three flows."""
    gold = {f"s{n}": variant("ledger", system_id=f"s{n}") for n in range(count)}

    def write(slot):
        flows = GOLD["ledger"].inventory["data_flows"][: flows_kept(int(slot.system_id[1:]))]
        return misread(gold[slot.system_id], slot.format, data_flows=flows)

    return run_of(write, gold, name, formats=["svg"])


def differences(run, baseline):
    return {each.code: each.message for each in tmgrade.compare(run, baseline).differences}


def test_a_run_does_not_differ_from_itself():
    comparison = tmgrade.compare(run_of(), run_of())
    assert {(each.delta, each.p_value, each.verdict) for each in comparison.metrics.values()} == {
        (0, 1, "inconclusive")
    }
    assert comparison.worse_systems == comparison.worse_rules == comparison.differences == []


@pytest.mark.parametrize(
    ("systems", "p", "verdicts"), [(5, 2 / 32, ["inconclusive"] * 2), (6, 2 / 64, ["worse", "better"])]
)
def test_nothing_is_conclusive_under_six_systems(systems, p, verdicts):
    runs = copies(systems, lambda n: 0), copies(systems)
    changes = [tmgrade.compare(*order).metrics["flow_wiring_f1"] for order in (runs, runs[::-1])]
    assert [(each.delta, each.p_value) for each in changes] == [(-1, p), (1, p)]
    assert [each.verdict for each in changes] == verdicts


def test_the_interval_is_the_paired_t_interval():
    change = tmgrade.compare(copies(8, lambda n: n % 4), copies(8)).metrics["flow_wiring_f1"]
    wiring = [0, 2 / 4, 4 / 5, 1] * 2
    assert change.ci95 == pytest.approx(tuple(ttest_rel(wiring, [1] * 8).confidence_interval()))
    assert (change.value, change.baseline_value, change.delta) == pytest.approx((0.575, 1, -0.425))


def test_a_small_p_is_not_enough_while_the_interval_holds_zero():
    change = paired_change([(0.01, 0)] * 7 + [(0.9, 0)])
    assert change.p_value < 0.05
    assert (change.ci95[0] < 0, change.verdict) == (True, "inconclusive")


def test_rounding_noise_is_no_change():
    change = paired_change([(0.1 + 0.2, 0.3)] * 10)
    assert (change.delta, change.p_value, change.verdict) == (0, 1, "inconclusive")


def test_only_shared_systems_are_paired():
    baseline = run_of(sound_but({"helpdesk/svg": b""}))
    comparison = tmgrade.compare(run_of(systems=["ledger", "brochure"]), baseline)
    assert comparison.systems == ["brochure", "ledger"]
    assert (comparison.metrics["valid_rate"].delta, comparison.metrics["valid_rate"].ci95) == (0, None)
    assert comparison.metrics["phantom_b_fraction"].reason == "No system has a value in both runs."


def test_runs_with_nothing_in_common_have_no_deltas():
    comparison = tmgrade.compare(run_of(systems=["ledger"]), run_of(systems=["helpdesk"]))
    assert {(each.delta, each.reason) for each in comparison.metrics.values()} == {
        (None, "The runs have no system in common.")
    }


def test_the_systems_that_fell_furthest_come_first():
    worse = tmgrade.compare(
        copies(3, lambda n: (2, 3, 0)[n]), copies(3, lambda n: (3, 1, 3)[n])
    ).worse_systems
    assert [each.system_id for each in worse] == ["s2", "s0"]
    assert worse[1].deltas["flow_wiring_f1"] == pytest.approx(-0.2)


def test_a_rule_is_worse_by_its_share_of_documents_not_their_number():
    def unreadable_svg(slot):
        return b"" if slot.format == "svg" else sound(slot)

    assert tmgrade.compare(run_of(unreadable_svg, trials=2), run_of(unreadable_svg)).worse_rules == []
    [rule] = tmgrade.compare(run_of(unreadable_svg), run_of(sound_but({"ledger/svg": b""}))).worse_rules
    assert (rule.rule, rule.documents, rule.baseline_documents, rule.received) == (
        "unreadable-document",
        3,
        1,
        9,
    )


def test_differences_in_slots_are_named_in_both_directions():
    small, large = run_of(systems=["ledger"], formats=["svg"]), run_of(trials=2)
    what = "systems brochure, helpdesk; formats image, mermaid; trial 2."
    assert differences(small, large) == {"slots": f"The run omits what the baseline expects: {what}"}
    assert differences(large, small) == {"extra_slots": f"The run expects more than the baseline: {what}"}


def test_other_gold_matters_only_for_shared_systems():
    changed = GOLD | {"ledger": variant("ledger", perspective="An auditor.")}
    assert differences(run_of(gold=changed), run_of()) == {"gold": "The runs have different gold for ledger."}
    assert "gold" not in differences(run_of(gold=changed), run_of(systems=["helpdesk"]))


def test_closure_needs_both_runs_and_says_whose_gap_it_is():
    closed = run_of().model_copy(update={"closure": True, "closure_missing": []})
    assert tmgrade.compare(closed, closed).closure
    for runs, side in [((closed, run_of()), "Baseline"), ((run_of(), closed), "Run")]:
        comparison = tmgrade.compare(*runs)
        assert not comparison.closure
        assert {gap.message.split(":")[0] for gap in comparison.closure_missing} == {side}


def test_json_is_rounded_and_markdown_keeps_names_as_text():
    comparison = tmgrade.compare(copies(6, lambda n: 2, name="<b>new</b>"), copies(6))
    assert json.loads(comparison.model_dump_json())["metrics"]["flow_wiring_f1"]["p_value"] == 0.0312
    markdown = comparison_outline(comparison).markdown()
    assert markdown.startswith(r"# \<b\>new\</b\> against run")
    assert (
        "| flow_wiring_f1 | 1.0000 | 0.8000 | -0.2000 | -0.2000 to -0.2000 | 0.0312 | 6 | worse |" in markdown
    )


def test_simulated_intervals_cover_about_95_percent():
    rates = simulate(SHAPES[0], systems=10, repeats=1500)
    assert (rates.value_covered, rates.delta_covered) == pytest.approx((0.95, 0.95), abs=0.015)
    assert rates.drop_found > 5 * rates.false_alarms


@pytest.mark.parametrize("shape", SHAPES, ids=lambda shape: shape.name)
def test_simulated_equal_runs_are_seldom_called_different(shape):
    assert simulate(shape, systems=10, repeats=800).false_alarms <= 0.05
