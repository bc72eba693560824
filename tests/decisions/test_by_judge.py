"""Comparing and gating by any judge's figures."""

import json

import pytest

import tmgrade
from decided_runs import as_released, failures, said, write_judged_gold
from judge_support import SAID, THREATS, fill
from servers import Server
from tmgrade.grading.metrics.registry import CONTENT_METRICS
from tmgrade.runs.render.decisions import comparison_outline
from tmgrade.runs.render.outline import run_outline

BY_MATCHER = {"judge": "matcher", "matcher": "built-in"}


def test_every_metric_of_content_is_compared_by_each_judge_with_its_trials(judged, matcher):
    run, baseline = (judged(found, trials=4, **BY_MATCHER) for found in (0, 2))
    metrics = tmgrade.compare(run, baseline).metrics
    assert all(metrics[f"{name}@llm"].delta is not None for name in CONTENT_METRICS)
    assert metrics["threat_recall"].delta == metrics["threat_recall@matcher"].delta == 0
    change = metrics["mitigated_recall@llm"]
    assert (change.delta, change.on_these_systems.verdict) == (pytest.approx(-5 / 6), "worse")
    gate = {"not_worse": ["threat_recall", "mitigated_recall@LLM"], "min": {"sound_fraction@llm": 1}}
    assert list(failures(run, gate, baseline)) == ["not_worse mitigated_recall@LLM"]
    assert "| llm | model | 20/20 | 0.0000 |" in run_outline(run).markdown().partition("## Judges")[2]


def test_a_gates_own_judge_holds_whatever_the_runs_name(judged, matcher):
    run, baseline = judged(0, **BY_MATCHER), judged(2, matcher="built-in")
    gate = {"min": {"threat_recall": 0.3}, "max_drop": {"threat_recall": 0}, "require": ["no_lost_threats"]}
    assert failures(run, gate | {"judge": "matcher"}, baseline) == {}
    held = ["min threat_recall", "require no_lost_threats", "max_drop threat_recall"]
    assert list(failures(run, gate | {"judge": "llm"}, baseline)) == held
    assert all(
        "no verdicts from 'lm'" in it for it in failures(run, gate | {"judge": "lm"}, baseline).values()
    )
    comparison = tmgrade.compare(run, baseline, judge="llm")
    assert (comparison.judge, comparison.differences, len(comparison.known_threats_lost)) == ("llm", [], 4)


def test_one_unjudged_system_makes_the_delta_null_and_is_said_first(judged):
    run, baseline = judged(lambda system, _: 2 if system == "ledger" else "unjudged"), judged(1)
    comparison = tmgrade.compare(run, baseline)
    for name in ("threat_recall", "sound_fraction@llm"):
        change = comparison.metrics[name]
        assert (change.delta, change.unjudged) == (None, 1)
        assert change.reason.startswith("run1 has 1 unjudged prediction. The judge 'llm' has not")
        assert not any(name in each.deltas for each in comparison.by_system)
        assert failures(run, {"not_worse": [name]}, baseline)
        assert failures(baseline, {"max_drop": {name: 1}}, run)
    assert comparison.summary.startswith("Threat recall cannot be compared yet: run1 has 1 unjudged")


@pytest.mark.parametrize(
    ("name", "bearing"),
    [
        ("valid_rate", []),
        ("threat_recall", ["known_threats", "matcher", "judge", "description"]),
        ("threat_recall@matcher", ["known_threats", "matcher", "description"]),
        ("threat_recall@llm", ["known_threats", "description"]),
        ("sound_fraction@llm", ["known_threats", "matcher", "description"]),
        ("specific_fraction", ["known_threats", "matcher", "description"]),
    ],
)
def test_a_difference_bears_only_on_the_figures_that_rest_on_it(judged, matcher, tmp_path, name, bearing):
    other = write_judged_gold(tmp_path / "gold", design="The club keeps its books on paper.")
    run, baseline = judged(1, other, matcher="built-in"), judged(1, **BY_MATCHER)
    baseline.provenance.matcher = baseline.provenance.threats_sha256["club"] = "another"
    gate = {"max_drop": {name: 1}}
    assert list(failures(run, gate, baseline)) == [f"baseline {each}" for each in bearing]
    assert failures(run, gate | {"allow": bearing}, baseline) == {}


def test_a_saved_report_keeps_its_judges_recall_and_differs_in_no_description(judged, matcher):
    run, saved = judged(2, **BY_MATCHER), as_released(judged(1, **BY_MATCHER))
    comparison = tmgrade.compare(run, saved)
    assert comparison.differences == []
    assert comparison.metrics["threat_recall@llm"].delta == pytest.approx(5 / 12, abs=1e-4)
    assert "Regrade" in comparison.metrics["sound_fraction@llm"].reason
    unfinished = as_released(judged(lambda system, _: 0 if system == "club" else "unjudged", **BY_MATCHER))
    assert tmgrade.compare(run, unfinished).metrics["threat_recall@llm"].delta is None


def test_the_lead_gives_length_and_falsehood_beside_recall(judged):
    padded = judged(2, says=(*SAID, *(f"Textbook threat {n}." for n in range(7))), false=5)
    comparison = tmgrade.compare(padded, judged(1))
    assert (
        "An answer has 10 threats, against 3. It avoids 0% of the ruled-out threats, against 100%. "
        "50% of its specific threats are true to the design, against 100%. Judged by llm."
    ) in comparison.summary
    assert "@llm" not in comparison_outline(comparison).markdown()
    assert failures(padded, {"max": {"threats_per_answer": 10}}) == {}
    assert list(failures(padded, {"max": {"threats_per_answer": 9}})) == ["max threats_per_answer"]


def test_runs_with_different_judges_say_so_before_any_figure(judged, matcher):
    comparison = tmgrade.compare(judged(2, matcher="built-in"), judged(2, **BY_MATCHER))
    notice = "The run is judged by llm, the baseline by the built-in matcher."
    assert comparison.summary.startswith(notice)
    assert comparison.known_threats_notice == notice


def test_the_commands_take_a_judge_on_folders_and_on_a_server(judged, judged_gold, command, tmp_path):
    judged(0), judged(2)
    with Server(tmp_path, gold=judged_gold) as server, tmgrade.Client(server.url) as client:
        for run, found in (("run1", 0), ("run2", 2)):
            for id, system in fill(client, run).items():
                known, standings = said(system, found)
                client.put_verdicts(id, "llm", known, kind="model", threats=standings)
        places = (["--url", server.url], ["--gold", judged_gold, "--rubric", "threats", "--matcher", "none"])
        gate = ["gate", "run1", "--baseline", "run2", "--require", "no_lost_threats"]
        for words, status in ((["compare", "run1", "run2"], 0), (gate, 1)):
            words = [*words, "--judge", "LLM", "--output", "json"]
            served, local = (command(*words, *place, cwd=tmp_path) for place in places)
            assert (served.returncode, local.returncode, served.stdout) == (status, status, local.stdout)
            assert json.loads(served.stdout)["judge"] == "llm"
            assert THREATS["club"][0]["title"] in served.stdout
