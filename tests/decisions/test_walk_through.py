"""The example gate, and the manual's walk through it."""

import re

import pytest

import tmgrade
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
    assert [each.name for each in failed(runs["loop"], runs["loop"])] == [
        "threat_recall",
        "specific_fraction",
    ]


def test_the_manual_shows_what_really_happens(runs):
    page = " ".join((ROOT / "docs/decisions.md").read_text(encoding="utf-8").split())
    checks = failed(runs["tuesday"], runs["monday"])
    shown = [
        GATE.read_text(),
        tmgrade.compare(runs["tuesday"], runs["monday"]).summary,
        f"{len(checks)} of 15 checks failed",
        *(f"FAIL {check.title} {check.message}" for check in checks),
    ]
    for text in (" ".join(each.split()) for each in shown):
        # The model's 8-bit arithmetic differs a little between processors, which can turn a close verdict.
        found = re.search(DECIMAL.pattern.join(map(re.escape, DECIMAL.split(text)[::2])), page)
        assert found, text
        assert list(map(float, found.groups())) == pytest.approx(
            list(map(float, DECIMAL.findall(text))), abs=0.05
        )
