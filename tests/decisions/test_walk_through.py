"""The example gate, and the manual's walk through it."""

import re

import pytest

import tmgrade
from decided_runs import failures
from support import ROOT
from tmgrade.runs.decisions.gate_reader import read_gate
from two_nights import template_loop, write_night, write_nights

GATE = ROOT / "eval/release-gate.toml"
DECIMAL = re.compile(r"(\d+\.\d+)")


@pytest.fixture(scope="module")
def runs(tmp_path_factory, matcher):
    folder = tmp_path_factory.mktemp("nights")
    write_nights(folder)
    write_night(folder / "loop", template_loop, cost_usd=0)
    return {each.name: tmgrade.grade_run(each, rubric="threats").report for each in folder.iterdir()}


def failed(run, baseline):
    return [check for check in tmgrade.gate(run, read_gate(GATE), baseline).checks if not check.passed]


def test_a_careful_analyst_passes_and_a_template_loop_fails_even_against_itself(runs):
    assert failed(runs["monday"], runs["monday"]) == failed(runs["monday"], runs["tuesday"]) == []
    looped = {each.name for each in failed(runs["loop"], runs["loop"])}
    assert looped >= {"threat_recall", "specific_fraction", "threats_per_answer"}
    assert {"severe_threat_recall", "no_lost_threats"} <= {
        it.name for it in failed(runs["tuesday"], runs["monday"])
    }


def test_the_lines_for_a_judge_hold_false_threats(judged, tmp_path):
    lines = re.sub(r"# (.* = )", r"\1", GATE.read_text()).replace("my-llm", "llm")
    (tmp_path / "gate.toml").write_text(lines)
    gate, honest = read_gate(tmp_path / "gate.toml"), judged(2)
    added = failures(judged(2, false=1), gate, honest).keys() - failures(honest, gate, honest).keys()
    assert added == {"min sound_fraction", "min ruled_out_avoided"}


def test_the_manual_shows_what_really_happens(runs):
    page = " ".join((ROOT / "docs/decisions.md").read_text(encoding="utf-8").split())
    assert GATE.read_text() in (ROOT / "docs/decisions.md").read_text(encoding="utf-8")
    lead = tmgrade.compare(runs["tuesday"], runs["monday"]).summary.partition(" It avoids")[0]
    # The model's 8-bit arithmetic differs a little between processors, which can turn a close verdict.
    found = re.search(DECIMAL.pattern.join(map(re.escape, DECIMAL.split(lead)[::2])), page)
    assert found, lead
    assert [*map(float, found.groups())] == pytest.approx([*map(float, DECIMAL.findall(lead))], abs=0.15)
