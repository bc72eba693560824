"""The grader, graded."""

import pytest

import tmgrade
from degradations import CHANGES
from sensitivity import DOC, documented, measure, measure_all
from support import ROOT
from synthetic import sound_prediction
from tmgrade.decisions.gate_reader import read_gate
from two_nights import write_nights

GOLD = tmgrade.load_gold_set()
EVERY = [change for changes in CHANGES.values() for change in changes]


@pytest.mark.parametrize("change", EVERY, ids=lambda change: change.write.__name__)
def test_a_change_moves_what_it_should(change):
    outcome = measure(change, GOLD)
    assert outcome.as_intended, outcome


@pytest.mark.parametrize(
    "change", [each for each in EVERY if not each.figure], ids=lambda each: each.write.__name__
)
def test_a_change_that_moves_nothing_did_change_the_document(change):
    gold = next(filter(change.applies, GOLD.values()))
    assert change.write(gold, "svg") != sound_prediction(gold, "svg")


def test_the_measurement_can_fail():
    caught, harmless = EVERY[0], EVERY[-1]
    assert not measure(caught._replace(figure=None), GOLD).as_intended
    assert not measure(harmless._replace(figure=caught.figure), GOLD).as_intended


def test_the_documented_tables_are_current():
    text = DOC.read_text(encoding="utf-8")
    assert EVERY[0].title in text
    assert text == documented(measure_all(GOLD)), "Run: python eval/sensitivity.py --write"


def test_the_documented_release_gate_fails_as_documented(tmp_path):
    write_nights(tmp_path)
    tuesday, monday = (tmgrade.grade_run(tmp_path / night).report for night in ("tuesday", "monday"))
    file, page = ROOT / "eval/release-gate.toml", (ROOT / "docs/decisions.md").read_text(encoding="utf-8")
    failed = [check for check in tmgrade.gate(tuesday, read_gate(file), monday).checks if not check.passed]
    assert [check.name for check in failed] == ["contracts", "flow_wiring_f1"]
    assert [
        text for text in (file.read_text(), *(check.message for check in failed)) if text not in page
    ] == []
    assert tmgrade.gate(monday, read_gate(file), tuesday).passed
