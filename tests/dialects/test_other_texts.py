"""What is no threat is not read as one, and what is passed over is named."""

import json

import pytest

from dialect_samples import MARKDOWN_SHAPES
from tmgrade.core.errors import LimitError, UnreadableDocumentError
from tmgrade.core.limits import Limits
from tmgrade.formats.dialects.registry import read_model

OTHER_TEXTS = {
    "a request for more": "For a threat model, please send:\n\n1. The parts\n2. The flows between them\n",
    "a manual": "# Turnstile\n## Install\nUse pip.\n## Why\nQueues are slow.\n## How\nIt can count.\n",
    "a changelog": "# Changelog\n## 2.0\n### Vulnerabilities\n- Update the parser\n",
    "assets": "ID,Name,Description\nA1,Ledger,All fares paid\nA2,Kiosk,Sells tickets\n",
    "assets as JSON": json.dumps([{"name": "Ledger", "description": "All fares paid", "type": "store"}]),
    "tickets": "Key,Summary,Priority\nP-1,Add a dark theme,High\nP-2,Rename the menu,Low\n",
}


@pytest.mark.parametrize("name", OTHER_TEXTS)
def test_a_list_of_other_things_is_refused(name):
    with pytest.raises(UnreadableDocumentError, match="No threats were found"):
        read_model(OTHER_TEXTS[name].encode())


@pytest.mark.parametrize(
    "item", [{"threat": "The roll runs out."}, {"description": "A thief takes the roll."}]
)
def test_either_its_key_or_its_words_show_a_threat(item):
    assert len(read_model(json.dumps([item]).encode()).threats) == 1


@pytest.mark.parametrize(
    "body", ['[{"threat": "Cloning", "Story": "%s"}]', "| Threat | Story |\n|-|-|\n| Cloning | %s |\n"]
)
def test_sentences_under_an_unknown_name_are_remarked_on(body):
    [remark] = read_model((body % "A copy of a badge opens the gate.").encode()).remarks
    assert "'Story', which was not read" in remark.message


def test_a_box_that_never_closes_was_cut_off():
    with pytest.raises(UnreadableDocumentError, match="cut off"):
        read_model(MARKDOWN_SHAPES["box"].rpartition("\n")[0].encode())


def test_html_on_one_line_keeps_its_line_number_and_its_limit():
    with pytest.raises(UnreadableDocumentError, match="table at line 2 is cut off"):
        read_model(b"Report\n<h1>Station</h1><h2>Threats</h2><table><tr><th>Threat")
    with pytest.raises(LimitError):
        read_model(b"<h1>Gate</h1>" * 50, limits=Limits(max_items=2))
