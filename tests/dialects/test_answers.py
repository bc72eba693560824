"""Whole answers, each with a letter or a dot for every threat. The first says ONE, and a mitigation FIX."""

import json
import re

import pytest

from support import ROOT
from tmgrade.core.errors import UnreadableDocumentError
from tmgrade.formats.dialects.registry import read_model

_, *PARTS = re.split(
    r"(?m)^=== (.*): (\S+)( mitigated)?\n", (ROOT / "tests/data/dialects/answers.txt").read_text("utf-8")
)
ANSWERS = {name: rest for name, *rest in zip(*[iter(PARTS)] * 4, strict=True)}
TABLE = "## Threats\n| ID | Threat | Mitigated |\n|-|-|-|\n| T-1 | A badge is cloned | %s |\n"


@pytest.mark.parametrize("name", ANSWERS)
def test_threats_letters_and_mitigations(name):
    letters, is_mitigated, text = ANSWERS[name]
    threats = read_model(text.encode()).threats
    assert "".join(threat.stride or "." for threat in threats) == letters
    assert "ONE" in threats[0].says
    assert not any("FIX" in threat.says for threat in threats)
    assert all(("FIX" in threat.mitigation) == bool(is_mitigated) for threat in threats)


def test_a_sentence_below_a_category_is_no_part_of_it():
    first, _ = read_model(ANSWERS["the label Mitigated"][2].encode()).threats
    assert first.text == "An attacker copies a badge."


@pytest.mark.parametrize(
    "text",
    [
        "A clerk is phished → use stolen keys to open the gate",
        "The kiosk has no throttle. Rate limit headers are trusted from the client.",
        "Cards are tried at the kiosk. Validate stolen numbers in bulk.",
    ],
)
def test_no_sentence_is_guessed_to_be_advice(text):
    assert [threat.says for threat in read_model(f"## Threats\n- {text}\n".encode()).threats] == [text]


def test_a_flag_is_no_mitigation():
    assert read_model((TABLE % "Yes").encode()).threats[0].mitigation == ""


def test_resolved_findings_are_left():
    resolved = "## Resolved findings\n| ID | Threat | Component |\n|-|-|-|\n| T-2 | Old queue | Broker |\n"
    assert [threat.id for threat in read_model((TABLE % "No" + resolved).encode()).threats] == ["T-1"]


@pytest.mark.parametrize(
    ("tool", "message", "mitigation"),
    [
        ("Tachi", {"text": "A badge is cloned.", "markdown": "Sign it."}, "Sign it."),
        ("Tachi", {"text": "A badge is cloned.", "markdown": "A **badge** is cloned."}, ""),
        ("Other", {"text": "A badge is cloned.", "markdown": "Cloning of a badge"}, ""),
        ("Other", {"text": "A badge is cloned.", "markdown": "Cloning\n\n**Fix**: Sign it."}, "Sign it."),
        ("Other", {"text": "A badge is cloned. Mitigation: Sign it."}, "Sign it."),
    ],
)
def test_a_mitigation_in_a_sarif_message(tool, message, mitigation):
    run = {"tool": {"driver": {"name": tool}}, "results": [{"message": message}]}
    [threat] = read_model(json.dumps({"version": "2.1.0", "runs": [run]}).encode()).threats
    assert (threat.says, threat.mitigation) == ("A badge is cloned.", mitigation)


@pytest.mark.parametrize("before", ["</textarea>", "<p>Here you are</p> ", "Here you are "])
@pytest.mark.parametrize("fault", ['{"threat": "An insider ed', '{"threat" "An insider edits fares"}]'])
def test_broken_json_is_refused_whatever_starts_its_line(before, fault):
    with pytest.raises(UnreadableDocumentError, match="JSON"):
        read_model(f'{before}[{{"threat": "A stranger clones a badge and rides free."}},\n{fault}'.encode())


def test_yaml_may_be_indented_with_tabs():
    model = read_model(b"threats:\n\t- title: Cloned badge\n\t  mitigation: Sign it\n")
    assert (model.dialect, model.threats[0].mitigation) == ("yaml", "Sign it")


def test_a_lone_object_is_one_threat_unless_it_is_a_document():
    lone = {"name": "Cloned badge", "description": "A stranger clones a badge."}
    assert "Not read" not in str(read_model(json.dumps(lone).encode()).remarks)
    with pytest.raises(UnreadableDocumentError, match="No threats"):
        read_model(json.dumps({"version": "2", "summary": lone, "detail": {}}).encode())
