"""The bundled gold can be answered, and gives nothing away."""

import html
import json
import re

import pytest

import tmgrade
from support import ROOT
from synthetic import sound_prediction
from tmgrade.core import bundled
from tmgrade.formats.diagrams.picture import Picture
from tmgrade.gold import authoring

CORPUS = tmgrade.load_gold_set()
each_system = pytest.mark.parametrize("gold", CORPUS.values(), ids=CORPUS)


def diagram(gold, kind):
    return (bundled.GOLD_DIR / gold.system_id / f"diagram.{kind}").read_bytes()


@each_system
def test_it_passes_the_check_without_a_note(gold):
    source = authoring.Source(bundled.GOLD_DIR / gold.system_id / "inventory.json")
    assert authoring.check(source) == authoring.GoldCheck([], [])
    assert gold.inventory["provenance"].startswith("Model-labelled")
    assert gold.contract["required_threats"]


@each_system
def test_a_sound_prediction_is_valid_and_meets_the_contract(gold):
    report = tmgrade.grade(sound_prediction(gold), gold)
    assert (report.findings, report.contract.met) == ([], True)
    assert report.metrics["inventory_macro_f1"].value == 1


@each_system
def test_the_text_diagrams_hold_every_name_and_no_diagram_an_id(gold):
    svg = html.unescape(" ".join(re.findall(r">([^<>]+)</text>", diagram(gold, "svg").decode())))
    mermaid = diagram(gold, "mmd").decode()
    everything = b"".join(diagram(gold, kind) for kind in ("mmd", "svg", "png"))
    for element in gold.by_key.values():
        assert element.name in svg
        assert f'"{element.name}' in mermaid
        assert element.id.encode() not in everything
    assert all(re.fullmatch("flow-[0-9a-f]{6}", flow.id) for flow in gold.flows)


@each_system
def test_the_context_names_no_component_store_or_flow(gold):
    told = json.dumps({**gold.context, "system_name": ""}, ensure_ascii=False)
    hidden = [*gold.elements["components"], *gold.elements["data_stores"], *gold.flows]
    assert [each.name for each in hidden if " " in each.name and each.name.lower() in told.lower()] == []


@pytest.mark.parametrize(
    "has",
    {
        "no AI": lambda gold: gold.workflow["ai_status"] == "not_applicable" and not gold.artifact_only,
        "mixed": lambda gold: gold.workflow["composition_status"] == "complete",
        "bounded": lambda gold: gold.inventory["review_profile_hint"] == "bounded-subsystem",
        "artifact only": lambda gold: gold.artifact_only,
        "unknown version": lambda gold: '"unknown"' in json.dumps(gold.inventory.get("component_versions")),
        "no boundaries": lambda gold: gold.inventory["missing_trust_boundaries"],
        "nested": lambda gold: any(zone.zones for zone in Picture(gold.inventory).page.zones),
        "replicas": lambda gold: any(node.replica_of for node in gold.nodes.values()),
        "safety": lambda gold: "continuity_safety_constraints" in gold.context,
        "vertical": lambda gold: gold.workflow.get("vertical_join") == "required",
        "not English": lambda gold: not any(node.name.isascii() for node in gold.nodes.values()),
        "large": lambda gold: len(gold.nodes) >= 40,
    }.items(),
    ids=lambda has: has[0],
)
def test_the_corpus_covers_each_kind_of_system(has):
    assert any(map(has[1], CORPUS.values()))


@each_system
def test_the_docs_list_it(gold):
    assert f"| `{gold.system_id}` |" in (ROOT / "docs/gold.md").read_text(encoding="utf-8")


def test_a_ruled_out_threat_cites_the_diagram():
    ruled_out = [(gold, threat) for gold in CORPUS.values() for threat in gold.ruled_out]
    assert ruled_out
    for gold, threat in ruled_out:
        assert threat.rests_on
        assert all(f'"{label}"' in diagram(gold, "mmd").decode() for label in threat.rests_on)
