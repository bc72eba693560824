import json

import pytest
from scipy.stats import ttest_rel

import tmgrade
from decided_runs import rated, using
from degradations.edits import misread
from run_builder import run_of, sound, sound_but, variant
from support import GOLD
from tmgrade.reports.run import KnownThreatCount
from tmgrade.runs.decisions.changes import paired_change
from tmgrade.runs.render.decisions import comparison_outline
from tmgrade.runs.render.outline import run_outline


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
    assert {
        (each.delta, each.p_value, each.verdict) for each in comparison.metrics.values() if not each.reason
    } == {(0, 1, "inconclusive")}
    assert comparison.worse_systems == comparison.worse_rules == comparison.differences == []


@pytest.mark.parametrize(
    ("systems", "p", "verdicts"), [(5, 2 / 32, ["inconclusive"] * 2), (6, 2 / 64, ["worse", "better"])]
)
def test_nothing_is_conclusive_under_six_systems(systems, p, verdicts):
    runs = copies(systems, lambda n: 0), copies(systems)
    changes = [tmgrade.compare(*order).metrics["flow_wiring_f1"] for order in (runs, runs[::-1])]
    assert [(each.delta, each.p_value) for each in changes] == [(-1, p), (1, p)]
    assert [each.verdict for each in changes] == verdicts


def test_the_interval_holds_the_paired_t_interval_and_shares_its_end_near_zero():
    change = tmgrade.compare(copies(8, lambda n: n % 4), copies(8)).metrics["flow_wiring_f1"]
    low, high = ttest_rel([0, 2 / 4, 4 / 5, 1] * 2, [1] * 8).confidence_interval()
    assert change.ci95[0] < low
    assert change.ci95[1] == pytest.approx(high)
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
        "| flow_wiring_f1 | 1.0000 | 0.8000 | -0.2000 | -0.2993 to -0.1752 | 0.0312 | 6 | worse |" in markdown
    )


@pytest.mark.parametrize(
    ("run", "baseline", "outcome", "summary"),
    [
        (
            copies(3),
            copies(3, name="old"),
            "no_change",
            "stayed at 1.00 over 3 systems, with no change in any. No other metric changed either.",
        ),
        (copies(5, lambda n: 0), copies(5), "too_few_systems", "too few systems to say"),
        (copies(9, lambda n: 3 * (n > 4)), copies(9), "too_few_systems", "only 5 moved, which is too few"),
        (copies(9, lambda n: 3 * (n > 0)), copies(9), "no_clear_change", "0 got better and 1 worse"),
        (copies(7, lambda n: n % 4), copies(7, lambda n: 2), "no_clear_change", "1 got better and 4 worse"),
        (copies(6), copies(6, lambda n: 0, "old"), "better", "run is clearly better than old."),
        (copies(6, lambda n: 0), copies(6, name="old"), "worse", "worse than old. Also worse: "),
        (copies(1), run_of(name="old"), "nothing_in_common", "nothing in common: they share no system."),
    ],
)
def test_the_outcome_and_the_summary_say_why_there_is_no_verdict(run, baseline, outcome, summary):
    comparison = tmgrade.compare(run, baseline)
    assert comparison.metrics["inventory_macro_f1"].outcome == outcome
    assert summary in comparison.summary
    assert summary in comparison_outline(comparison).summary


def test_a_clear_gain_by_much_longer_answers_is_not_simply_better():
    def finding(recall, threats):
        run = copies(6)
        for system in run.systems:
            system.metrics["threat_recall"] = system.metrics["valid_rate"].model_copy(
                update={"value": recall}
            )
            system.threats_per_answer = threats
        return run

    assert "is clearly better" in tmgrade.compare(finding(0.9, 11), finding(0.5, 10)).summary
    summary = tmgrade.compare(finding(0.9, 40), finding(0.5, 10)).summary
    assert "a clear gain, but at a price. An answer has 40 threats, against 10." in summary


def test_the_summary_says_in_words_how_else_the_runs_differ():
    summary = tmgrade.compare(run_of(systems=["ledger"], trials=2), run_of()).summary
    assert summary.endswith(
        "Take care: the run lacks answers that the baseline expects; the run covers more than the baseline."
    )


def test_a_steady_lead_hides_no_collapse_elsewhere():
    run = copies(6)
    for system in run.systems:
        system.metrics["flow_wiring_f1"] = system.metrics["flow_wiring_f1"].model_copy(update={"value": 0})
    summary = tmgrade.compare(run, copies(6)).summary
    assert "no change in any. Flow wiring F1 fell from 1.00 to 0.00 over 6 systems" in summary


def test_a_run_that_is_mostly_missing_says_so_before_any_mean():
    thin = run_of(lambda slot: sound(slot) if slot.format == "svg" else None, name="thin")
    warning = "thin is mostly missing: it lacks 6 of 9 slots"
    assert tmgrade.compare(run_of(), thin).summary.startswith(warning)
    assert run_outline(thin).summary.startswith(warning)
    assert "mostly" not in run_outline(run_of(sound_but({"ledger/svg": None}))).summary


def test_every_system_is_shown_with_both_signs():
    comparison = tmgrade.compare(copies(3, lambda n: (3, 3, 2)[n]), copies(3, lambda n: (2, 3, 3)[n]))
    wiring = [(each.system_id, round(each.deltas["flow_wiring_f1"], 4)) for each in comparison.by_system]
    assert wiring == [("s2", -0.2), ("s1", 0), ("s0", 0.2)]
    assert [each.system_id for each in comparison.better_systems] == ["s0"]
    assert min(comparison.better_systems[0].deltas.values()) > 0
    assert "| s1 | 0.0000 |" in comparison_outline(comparison).markdown()


def test_known_threats_are_gained_and_lost_by_their_share_of_answers():
    def finding(slots, **found):
        known = [
            KnownThreatCount(
                system_id="ledger", id=id, title=id, severity="high", found=n, slots=9, judged=slots
            )
            for id, n in found.items()
        ]
        return run_of().model_copy(update={"known_threats": known})

    comparison = tmgrade.compare(
        finding(4, same=2, up=3, less=1, gone=0, new=4), finding(2, same=1, up=1, less=1, gone=2)
    )
    assert [each.id for each in comparison.known_threats_gained] == ["up"]
    assert [each.id for each in comparison.known_threats_lost] == ["gone", "less"]
    assert "ledger: gone (high); found in 0 of 4, was 2 of 2" in comparison_outline(comparison).markdown()


def test_the_experts_figures_are_shown_whole_and_apart():
    run = rated()
    markdown = comparison_outline(tmgrade.compare(run, run_of())).markdown()
    assert "| would do it again | n/a | 0 | 0.7500 | 4 |" in markdown.partition("## Expert review")[2]
    report = run_outline(run).markdown()
    assert "Would do it again: 2 yes, 1 no, 1 yes but not recommend." in report
    assert "| realistic, false positives | 2 | 0 | 0 | 0 | 0 |" in report


def test_a_runs_outline_keeps_usage_and_judges_apart_from_its_metrics():
    assert (
        "## Usage\n\n| figure | mean | total | predictions |" in run_outline(using({"seconds": 2})).markdown()
    )
    assert not {"Usage", "Judges"} & {each.title for each in run_outline(run_of()).sections}
