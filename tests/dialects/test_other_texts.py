"""What is no threat is not read as one, and what is passed over is named."""

import json

import pytest

from tmgrade.core.errors import UnreadableDocumentError
from tmgrade.formats.dialects.registry import read_model

OTHER_TEXTS = {
    "a request for more": "For a threat model, please send:\n\n1. The parts\n2. The flows between them\n",
    "a manual": "# Turnstile\n## Install\nUse pip.\n## Why\nQueues are slow.\n## How\nIt can count.\n",
    "a changelog": "# Changelog\n## 2.0\n### Vulnerabilities\n- Update the parser\n",
    "assets": "Asset,Description\nLedger,All the fares that were ever paid\n",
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
    assert "under 'Story' was not read" in remark.message
