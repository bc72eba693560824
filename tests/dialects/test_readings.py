"""Small documents, each with all that is read from it.

A line `= says | element | letters | severity | mitigation` is one threat. A slash stands for a line break.
"""

import re

import pytest

from support import ROOT
from tmgrade.formats.dialects.registry import read_model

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
