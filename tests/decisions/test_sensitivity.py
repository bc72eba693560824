"""The grader, graded."""

import pytest

import tmgrade
from degradations import CHANGES, scripted
from sensitivity import measure, measure_all, measure_writers, misjudged, tables
from synthetic import sound_prediction
from trust_page import PAGE, page_with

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
    text = PAGE.read_text(encoding="utf-8")
    assert EVERY[0].title in text
    assert text == page_with("sensitivity", tables(measure_all(GOLD))), (
        "Run: python eval/sensitivity.py --write"
    )


def test_boilerplate_raises_the_rubrics_figures_and_not_threat_recall(matcher):
    means = measure_writers([GOLD["water-dosing"], GOLD["support-copilot"]])
    honest, loop, repeats = (means[each] for each in (scripted.honest, scripted.wordy_loop, scripted.repeats))
    assert misjudged(means) == []
    assert honest["threat_recall"] >= loop["threat_recall"] + 0.3
    assert loop["contract_recall"] > honest["contract_recall"]
    assert (honest["specific_fraction"], loop["specific_fraction"]) == (1, 0)
    assert repeats["specific_fraction"] <= 0.3
    assert misjudged(means | {scripted.wordy_loop: honest}) == [scripted.wordy_loop]
