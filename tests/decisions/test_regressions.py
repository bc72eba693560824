"""No default lets a worse run pass: small runs, lost threats, failed calls and costs."""

import pytest

import tmgrade
from decided_runs import RATE_LIMITED, REFUSED, as_released, failures, using
from run_builder import report_of, run_of, score, sound, sound_but, variant
from support import GOLD, prediction
from tmgrade.runs.plan import make_plan
from tmgrade.runs.render.decisions import comparison_outline

NOT_WORSE = {"not_worse": ["valid_rate"]}
NO_LOST = {"require": ["no_lost_threats"]}


def valid_run(systems, trials=1, fails=lambda system, trial: False):
    """A run over copies of ledger, numbered from 0, in which some answers are refusals."""
    gold = {str(n): variant("ledger", system_id=str(n)) for n in range(systems)}
    plan = make_plan(gold, formats=["svg"], trials=trials)
    good, bad = (score(each, GOLD["ledger"], "svg") for each in (prediction("ledger", "svg"), REFUSED))
    return report_of(plan, {slot: bad if fails(int(slot.system_id), slot.trial) else good for slot in plan})


@pytest.mark.parametrize(
    ("systems", "trials", "fallen", "advice"),
    [
        (5, 1, 5, "Give both 2 trials or at least 6 systems"),
        (5, 1, 1, "Give both 4 trials or at least 6 systems"),
        (14, 1, 5, "Give both 2 trials or more systems"),
        (1, 3, 1, "Give both 4 trials"),
        (3, 3, 1, "Give both 4 trials"),
    ],
)
def test_a_fall_that_the_runs_are_too_small_to_prove_fails_and_says_what_to_add(
    systems, trials, fallen, advice
):
    poor, good = valid_run(systems, trials, lambda n, _: n < fallen), valid_run(systems, trials)
    assert advice in failures(poor, NOT_WORSE, good)["not_worse valid_rate"]
    assert failures(good, NOT_WORSE, poor) == failures(poor, NOT_WORSE, poor) == {}
    enough = int(advice.split()[2])
    proved = tmgrade.compare(valid_run(systems, enough, lambda n, _: n < fallen), valid_run(systems, enough))
    assert proved.metrics["valid_rate"].on_these_systems.verdict == "worse"


@pytest.mark.parametrize(("systems", "trials"), [(14, 1), (3, 3), (1, 10)])
def test_one_slip_passes_in_runs_that_could_prove_a_fall(systems, trials):
    slipped = valid_run(systems, trials, lambda *slot: slot == (0, 1))
    assert failures(slipped, NOT_WORSE, valid_run(systems, trials)) == {}


def test_one_failure_in_two_trials_against_none_in_ten_has_the_exact_p():
    comparison = tmgrade.compare(valid_run(1, 2, lambda _, trial: trial == 1), valid_run(1, 10))
    trials = comparison.metrics["valid_rate"].on_these_systems
    assert (trials.p_value, trials.verdict) == (pytest.approx(1 / 6), "inconclusive")


def test_trials_whose_scores_were_not_kept_let_no_fall_pass():
    fallen, saved = valid_run(8, 4, lambda n, _: n == 0), as_released(valid_run(8, 4))
    assert "Regrade" in failures(fallen, NOT_WORSE, saved)["not_worse valid_rate"]
    assert failures(valid_run(8, 4), NOT_WORSE, saved) == {}


def test_a_missing_trial_scores_0_and_more_trials_take_no_more_room():
    run = run_of(lambda slot: None if (slot.trial, slot.format) == (2, "svg") else sound(slot), trials=3)
    scores = run.systems[0].trial_scores
    assert (scores["valid_rate"], scores["inventory_jaccard"]) == ([(2 / 3, 1), (1, 2)], [(1 / 3, 1), (1, 2)])
    many = valid_run(1, 500, lambda _, trial: trial % 5 == 0)
    assert many.systems[0].trial_scores["valid_rate"] == [(0, 100), (1, 400)]


@pytest.mark.parametrize("rubric", ["full", "inventory"])
def test_one_failed_call_in_a_baseline_fails_and_is_named_before_the_verdict(rubric):
    plan = {"rubric": rubric, "formats": ["image", "mermaid", "svg"]}
    run, gate = run_of(**plan), {"max_drop": {"inventory_macro_f1": 0}}
    limited = run_of(sound_but({"ledger/svg": RATE_LIMITED}), name="limited", **plan)
    assert "1 failed call in ledger" in failures(run, gate, limited)["baseline baseline_missing"]
    assert tmgrade.compare(run, limited).summary.startswith("limited has 1 failed call in 9 slots")
    refused = run_of(sound_but({"ledger/svg": REFUSED}), **plan)
    assert failures(run, gate, refused) == {}
    assert list(failures(run, gate, as_released(refused))) == ["baseline baseline_missing"]


def test_a_recorded_failure_is_a_failed_call_until_it_is_replaced(server, run):
    with tmgrade.Client(server.url) as client:
        slot = {"system_id": "ledger", "format": "svg"}
        client.submit(run, RATE_LIMITED, record_failure=True, **slot)
        assert client.report(run).slots.failed_calls == 1
        client.submit(run, prediction("ledger", "svg"), **slot)
        assert client.report(run).slots.failed_calls == 0


def test_half_of_a_baseline_unreadable_is_a_broken_harness(judged):
    broken = judged(lambda system, _: b"" if system == "club" else 1)
    assert "baseline baseline_missing" in failures(judged(1), {"max_drop": {"threat_recall": 0}}, broken)


@pytest.mark.parametrize(
    ("now", "then", "message"),
    [
        ((0, 0), (1, 1), "The run never finds 1 high or critical known threat that the baseline always"),
        ((0, REFUSED), (1, REFUSED), "The run never finds"),
        ((0, 1), (1, 1), None),
        ((0, 0), (1, 0), None),
        ((1, 1), (2, 2), None),
        ((RATE_LIMITED, None), (1, 1), "Answers or verdicts are missing in club"),
        ((0, "unjudged"), (1, 1), "Answers or verdicts are missing in club"),
        ((0, 0), ("unjudged", "unjudged"), "Answers or verdicts are missing in club"),
    ],
)
def test_a_severe_threat_that_was_always_found_may_not_be_lost(judged, now, then, message):
    run, baseline = (
        judged(lambda system, trial, found=found: found[trial - 1] if system == "club" else 1, trials=2)
        for found in (now, then)
    )
    failure = failures(run, NO_LOST, baseline).get("require no_lost_threats")
    assert failure is None if message is None else failure.startswith(message)


@pytest.mark.parametrize("absent", [None, RATE_LIMITED, REFUSED, "unjudged"])
def test_a_slot_with_no_judged_answer_loses_and_gains_no_known_threat(judged, absent):
    holed = judged(lambda system, trial: 2 if (system, trial) == ("club", 1) else absent, trials=2)
    whole = judged(2, trials=2)
    for comparison in (tmgrade.compare(holed, whole), tmgrade.compare(whole, holed)):
        assert comparison.known_threats_lost == comparison.known_threats_gained == []
    markdown = comparison_outline(tmgrade.compare(holed, judged(1, trials=2))).markdown()
    assert "- club: The journal has no backup (medium); found in 1 of 1, was 0 of 2" in markdown


def test_threats_lost_under_other_known_threats_come_with_a_notice(judged):
    run, baseline = judged(0), judged(1)
    baseline.provenance.threats_sha256["club"] = "another"
    markdown = comparison_outline(tmgrade.compare(run, baseline)).markdown()
    assert "## Known threats lost\n\n- The runs have different known threats for club.\n" in markdown
    assert "baseline known_threats" in failures(run, NO_LOST, baseline)


def test_cost_is_compared_over_the_shared_systems():
    wide = using(lambda slot: {"cost_usd": 0.05 if slot.system_id == "ledger" else 2})
    narrow = using({"cost_usd": 0.1}, systems=["ledger"])
    assert "An answer cost $0.10, against $0.05 (2.0 times as much)." in tmgrade.compare(narrow, wide).summary
    assert tmgrade.compare(narrow, as_released(wide)).usage["cost_usd"].delta is None
    assert tmgrade.compare(using({"cost_usd": 1}), as_released(wide)).usage["cost_usd"].n_systems == 3


def test_failed_calls_make_no_run_look_cheap():
    def write(slot):
        return sound(slot) if slot.format == "svg" else RATE_LIMITED

    limited = using(
        lambda slot: {"cost_usd": 0.3 * (slot.format == "svg"), "seconds": 60 * (slot.format != "svg")}, write
    )
    assert tmgrade.compare(limited, using({"cost_usd": 0.2})).usage["cost_usd"].ratio == pytest.approx(1.5)
    assert failures(limited, {"max": {"cost_usd": 0.2, "seconds": 30}}) == {
        "max cost_usd": "The mean over 3 readable answers, 0.3, is above the ceiling of 0.2.",
        "max seconds": "The mean over 9 of 9 predictions, 40, is above the ceiling of 30.",
    }


def test_a_cost_that_few_answers_gave_is_paired_and_says_so():
    cheap = using(lambda slot: {"cost_usd": 0.00005} if str(slot) == "ledger/svg" else {})
    dear = using(lambda slot: {"cost_usd": 0.02 if slot.system_id == "ledger" else 5})
    summary = tmgrade.compare(cheap, dear).summary
    assert summary.endswith("$0.00005, against $0.02 (over 99% less). run gave that for only 1 of 9.")


@pytest.mark.parametrize(
    ("now", "then", "sentence"),
    [
        ({"cost_usd": 0.5}, {"cost_usd": 0.1}, "cost $0.50, against $0.10 (5.0 times as much)."),
        ({"cost_usd": 0.00003}, {"cost_usd": 0.00012}, "cost $0.00003, against $0.00012 (75% less)."),
        ({"cost_usd": 0.1241}, {"cost_usd": 0.116}, "cost $0.1241, against $0.1160 (7% more)."),
        ({"cost_usd": 0.1201}, {"cost_usd": 0.12}, "cost $0.12 in both."),
        ({"cost_usd": 0.5}, {"cost_usd": 0}, "cost $0.50, against $0.00."),
        ({"cost_usd": 1, "seconds": 9}, {"seconds": 9}, "took 9.00 seconds in both."),
    ],
)
def test_two_costs_are_shown_with_the_digits_that_set_them_apart(now, then, sentence):
    plan = {"systems": ["ledger"], "formats": ["svg"]}
    assert tmgrade.compare(using(now, **plan), using(then, **plan)).summary.endswith(f"An answer {sentence}")
