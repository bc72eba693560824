"""Known threats, from the gold's file to the gate, with the real model."""

import csv
import json
import subprocess
import sys

import pytest

import tmgrade
from known_support import FINDS_ONE, KNOWN, write_gold
from matcher_files import copy_models
from servers import Server
from support import GOLD, GOLD_DIR, prediction
from tmgrade import TmgradeError
from tmgrade.gold import parse_gold
from tmgrade.grading.matching.known.pinned import EMBEDDER
from tmgrade.runs.render.outline import run_outline

pytestmark = pytest.mark.usefixtures("matcher")
LEDGER = parse_gold(GOLD["ledger"].inventory, None, KNOWN)
(_, BACKUP) = KNOWN["threats"]


def folder_run(tmp_path, gold=LEDGER, **options):
    (tmp_path / "ledger.md").write_text(FINDS_ONE)
    return tmgrade.grade_run(tmp_path, {"ledger": gold}, rubric="threats", **options).report


def test_each_known_threat_stands_beside_what_earned_it_or_came_nearest():
    report = tmgrade.grade(FINDS_ONE, LEDGER, rubric="threats")
    found, missed = report.known_threats
    assert (found.id, found.found, found.threat_id) == ("shared-password", True, "T1")
    assert "ex-treasurer" in found.threat_says
    assert (missed.found, missed.threat_id, missed.nearest_threat_id in ("T1", "T2")) == (False, None, True)
    names = ("threat_recall", "severe_threat_recall", "threat_recall_top10", "specific_fraction")
    assert [report.metrics[name].value for name in names] == [0.5, 1, 0.5, 1]


def test_the_pack_is_matched_too_and_an_unreadable_answer_finds_nothing():
    document = prediction("ledger")
    assert tmgrade.grade(document, LEDGER).metrics["threat_recall"].value == 0
    document["threats"][0]["scenario"] = (
        "A disk crash destroys the only copy of the journal, as nobody backs it up."
    )
    assert tmgrade.grade(document, LEDGER).metrics["threat_recall"].missing == ["shared-password"]
    assert tmgrade.grade(None, LEDGER).metrics["threat_recall"].value == 0


def test_known_threats_have_their_own_hash_and_fail_only_a_gate_on_content(tmp_path):
    fewer = parse_gold(GOLD["ledger"].inventory, None, {"threats": [BACKUP]})
    assert LEDGER.sha256 == fewer.sha256 == GOLD["ledger"].sha256
    run, baseline = folder_run(tmp_path), folder_run(tmp_path, fewer)
    assert tmgrade.gate(run, {"max_drop": {"valid_rate": 0}}, baseline).passed
    checks = tmgrade.gate(run, {"max_drop": {"threat_recall": 0}}, baseline).checks
    assert [each.name for each in checks if not each.passed] == ["known_threats"]
    off = folder_run(tmp_path, matcher="none")
    assert (off.metrics["threat_recall"].value, off.known_threats) == (None, [])
    assert [each.code for each in tmgrade.compare(run, off).differences] == ["matcher"]


def test_a_baseline_from_before_known_threats_has_no_difference_that_the_first_client_refuses(tmp_path):
    run, baseline = folder_run(tmp_path), folder_run(tmp_path, GOLD["ledger"])
    assert tmgrade.compare(run, baseline).differences == tmgrade.compare(baseline, run).differences == []
    assert not tmgrade.gate(run, {"max_drop": {"threat_recall": 1}}, baseline).passed


def test_a_damaged_model_nulls_the_content_metrics_until_it_is_replaced(tmp_path, matcher, monkeypatch):
    home = copy_models(tmp_path / "model")
    monkeypatch.setenv("TMGRADE_MODEL_DIR", str(home))
    EMBEDDER.path(home).write_bytes(b"cut short")
    report = tmgrade.grade(FINDS_ONE, LEDGER, rubric="threats")
    assert (report.valid, report.metrics["threat_recall"].value) == (True, None)
    assert "tmgrade model fetch" in report.metrics["threat_recall"].reason
    assert "tmgrade model fetch" in run_outline(folder_run(tmp_path)).markdown().partition("Not measured")[2]
    copy_models(home)
    assert tmgrade.grade(FINDS_ONE, LEDGER, rubric="threats").metrics["threat_recall"].value == 0.5


@pytest.mark.parametrize(
    ("threats", "cause"),
    [
        ([{"id": "a"}], "'description' is a required"),
        ([{"id": "a", "description": " "}], "needs some text"),
        ([BACKUP, BACKUP], "used twice"),
        ([BACKUP | {"on": ["jurnal"]}], "Did you mean 'journal'"),
        ([BACKUP | {"severity": "dire"}], "/threats/0/severity"),
        ([BACKUP | {"example": ["x"]}], "'example' was unexpected"),
    ],
)
def test_faulty_known_threats_are_refused_with_their_place(tmp_path, threats, cause):
    with pytest.raises(TmgradeError, match=cause) as refusal:
        tmgrade.load_gold_set(write_gold(tmp_path, threats={"threats": threats}))
    assert "threats.json" in refusal.value.detail


def test_a_run_counts_what_it_keeps_missing_and_flags_copied_answers(tmp_path):
    gold = write_gold(tmp_path / "gold")
    with Server(tmp_path, gold=gold) as server, tmgrade.Client(server.url) as client:
        client.declare("r", rubric="threats", trials=3)
        client.submit("r", FINDS_ONE, system_id="ledger")
        assert not client.report("r").evidence.warnings
        client.submit("r", KNOWN, system_id="ledger", trial=2)
        report = client.report("r")
        assert [(each.found, each.slots) for each in report.known_threats] == [(2, 3), (1, 3)]
        assert [each.code for each in report.evidence.warnings] == ["gold-echo"]
        assert next(client.runs()).metrics["threat_recall"] == 0.5
        rows = csv.DictReader(server.http.get("/v1/runs/r/report.csv").text.splitlines())
        assert [row["threat_recall"] for row in rows] == ["0.5", "1.0", "0.0"]
        assert "The journal has no backup" in server.http.get("/v1/runs/r/report.md").text


def test_without_the_model_recall_is_null_until_a_regrade_fills_it_in(tmp_path):
    models = tmp_path / "models"
    with (
        Server(tmp_path, gold=GOLD_DIR, model_dir=models, graders=0) as server,
        tmgrade.Client(server.url) as client,
    ):
        client.upload_gold(LEDGER)
        client.declare("off", rubric="threats", systems=["ledger"], matcher="none")
        client.declare("r", rubric="threats", systems=["ledger"], trials=2)
        for run in ("off", "r"):
            assert client.submit(run, FINDS_ONE, system_id="ledger").valid
        recall = client.report("r").metrics["threat_recall"]
        assert (recall.value, recall.zeroed, "tmgrade model fetch" in recall.reason) == (None, 0, True)
        assert not models.exists(), "no request downloads"
        copy_models(models)
        assert client.regrade("r").metrics["threat_recall"].value == 0.25
        assert client.regrade("off").metrics["threat_recall"].value is None


def test_the_terminal_shows_what_was_found_and_missed(tmp_path, command):
    (tmp_path / "answer.md").write_text(FINDS_ONE)
    words = "grade", tmp_path / "answer.md", "--system", "ledger", "--rubric", "threats"
    lines = command(*words, gold=write_gold(tmp_path / "gold")).stdout.splitlines()
    assert any("found" in line and "T1: An ex-treasurer" in line for line in lines)
    assert any("MISSED" in line and "no backup" in line for line in lines)


def test_no_model_loads_where_the_gold_has_no_known_threats():
    code = (
        "import sys, tmgrade; tmgrade.grade(sys.argv[1], tmgrade.load_gold_set(sys.argv[2])); "
        "print({'onnxruntime', 'tokenizers', 'huggingface_hub'} & set(sys.modules))"
    )
    words = [sys.executable, "-c", code, json.dumps(prediction("brochure")), GOLD_DIR]
    assert subprocess.check_output(words, text=True) == "set()\n"


def test_a_pack_is_not_charged_for_the_severities_that_it_cannot_give(matcher):
    agreements = [
        tmgrade.grade(prediction("ledger"), LEDGER, rubric=it).metrics["severity_agreement"]
        for it in ("full", "threats")
    ]
    assert [each.value for each in agreements] == [None, 0]
