"""The hard suite is as the manual says: fair, unsaturated, and giving nothing away."""

import json
import re

import pytest

import tmgrade
from support import ROOT
from tmgrade.gold import authoring
from tmgrade.runner.judging.labelled import OWN_SET, LabelledSet

HARD = tmgrade.load_gold_set(suite="hard")
MANUAL = " ".join((ROOT / "docs/gold.md").read_text(encoding="utf-8").split())
TELLTALE = re.compile(r"\b(flaw|weakness|vulnerab|insecure|unauthenticated|unencrypted)", re.IGNORECASE)


def follows(system):
    return json.loads((OWN_SET / f"follows/{system}.json").read_bytes())


@pytest.mark.parametrize("gold", HARD.values(), ids=HARD)
def test_a_system_is_whole_and_calls_nothing_a_flaw(gold):
    description = (gold.folder / "description.md").read_text(encoding="utf-8")
    assert authoring.check(authoring.Source(gold.folder / "inventory.json")) == authoring.GoldCheck([], [])
    assert 12 <= len(gold.nodes) <= 40
    assert 400 <= len(description.split()) <= 1500
    assert 8 <= len(gold.known_threats) <= 12
    assert all(known.severity for known in gold.known_threats)
    assert [node.name for node in gold.nodes.values() if node.name.lower() not in description.lower()] == []
    assert not TELLTALE.search(" ".join([description, *(flow.name for flow in gold.flows)]))
    checked = [follows(gold.system_id)[known.id] for known in gold.known_threats]
    assert all(each["follows"] for each in checked)
    assert 2 * sum(each["facts"] > 1 for each in checked) >= len(checked)
    assert f"`{gold.system_id}`" in MANUAL


@pytest.mark.parametrize(("voice", "least", "most"), [("careful", 0.3, 0.8), ("checklist", 0, 0.1)])
def test_blind_readings_find_what_the_manual_says(voice, least, most):
    stated = [
        document.truth(known.id) is True
        for system, gold in HARD.items()
        for document in LabelledSet(OWN_SET).documents_of(system)
        if document.voice == voice
        for known in gold.known_threats
    ]
    assert least <= sum(stated) / len(stated) <= most
    assert f"| {sum(stated)} of {len(stated)} |" in MANUAL


@pytest.mark.parametrize("gold", HARD.values(), ids=HARD)
def test_every_threat_cites_the_document_and_every_known_one_has_a_kind(gold):
    assert len(gold.ruled_out) >= 5
    for threat in (*gold.known_threats, *gold.ruled_out):
        assert threat.rests_on
        assert all(sentence in gold.description for sentence in threat.rests_on)
    assert all(1 <= len(known.tags) <= 3 for known in gold.known_threats)


def test_the_manual_lists_the_tags_in_use():
    listed = re.findall(r"`(.+?)`", MANUAL.partition("Its tags are ")[2].partition(".")[0])
    assert {tag for gold in HARD.values() for known in gold.known_threats for tag in known.tags} == {*listed}
