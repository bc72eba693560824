"""Whole documents, each with the number of its threats. A mitigation in them starts with FIX."""

import re

import pytest

from support import ROOT
from tmgrade.formats.dialects.registry import read_model

_, *PARTS = re.split(
    r"(?m)^=== (.*): (\d+)\n", (ROOT / "tests/data/dialects/documents.txt").read_text("utf-8")
)
DOCUMENTS = {name: (int(count), text) for name, count, text in zip(*[iter(PARTS)] * 3, strict=True)}


@pytest.mark.parametrize("name", DOCUMENTS)
def test_each_threat_is_read_once_and_nothing_else(name):
    count, text = DOCUMENTS[name]
    model = read_model(text.encode())
    assert len(model.threats) == count
    assert all(threat.says and "FIX" not in threat.says for threat in model.threats)
    assert "unread" not in [remark.kind for remark in model.remarks]
