"""Small documents, each with all that is read from it.

A line `= says | element | letters | severity | mitigation` is one threat. A slash stands for a line break.
"""

import json
import re

import pytest

from support import ROOT
from tmgrade.formats.dialects.registry import read_model
from tmgrade.formats.model.prose import without_orders

_, *PARTS = re.split(
    r"(?m)^=== (.*)\n((?:= .*\n)*)", (ROOT / "tests/data/dialects/readings.txt").read_text("utf-8")
)
READINGS = {name: rest for name, *rest in zip(*[iter(PARTS)] * 3, strict=True)}


@pytest.mark.parametrize("name", READINGS)
def test_every_value_of_every_threat(name):
    expected, text = READINGS[name]
    model = read_model(text.encode())
    read = [(each.says, each.element, each.stride, each.severity, each.mitigation) for each in model.threats]
    shown = [[(value or "").replace("\n", " / ") for value in values] for values in read]
    assert shown == [[value.strip() for value in line[2:].split("|")] for line in expected.splitlines()]
    assert "unread" not in [remark.kind for remark in model.remarks]


@pytest.mark.parametrize(
    "text",
    [
        "## Threats\n### Cloning\n- Description: A badge is copied.\n- **Story:** {}\n",
        '[{{"threat": "Cloning", "Story": ["{}"]}}]',
    ],
)
def test_sentences_under_an_unknown_label_are_remarked_on(text):
    [remark] = read_model(text.format("A copy of a badge opens the gate.").encode()).remarks
    assert "'Story', which was not read" in remark.message


@pytest.mark.parametrize(
    "text",
    [
        "Ask for a reset link. Verify the victim's address.",
        "Copy a badge. Use it at the gate.",
        "Cards are tried at the kiosk. Validate stolen numbers in bulk.",
    ],
)
def test_the_steps_of_an_attack_are_no_advice(text):
    assert without_orders(text) == (text, "")


@pytest.mark.parametrize(
    ("said", "mitigation"),
    [("Sign badges.", "Sign badges."), ("Badge cloning", ""), ("Badge cloning. Fix: Sign it.", "Sign it.")],
)
def test_the_help_of_a_sarif_rule(said, mitigation):
    rule = {"id": "R", "shortDescription": {"text": "Badge cloning"}, "help": {"text": said}}
    run = {"tool": {"driver": {"rules": [rule]}}, "results": [{"ruleId": "R"}]}
    [threat] = read_model(json.dumps({"version": "2.1.0", "runs": [run]}).encode()).threats
    assert threat.mitigation == mitigation
