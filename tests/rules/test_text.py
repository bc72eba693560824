"""Reading reports and prose."""

import pytest
from markdown_it import MarkdownIt

from tmgrade.core.text.words import lacking
from tmgrade.formats.dialects.pack.markdown import Markdown
from tmgrade.grading.rules.prose import claims_deployed_absence

TABLE = "| A | B |\n|:--|--:|\n| 1 | 2 |\n| 3 | 4 |\n"


@pytest.mark.parametrize("others", [0, 100], ids=["searched", "split"])
@pytest.mark.parametrize(
    ("text", "phrase", "found"),
    [
        ("see T1.", "T1", True),
        ("see T10 and AT1", "T1", False),
        ("see T10, then T1", "T1", True),
        ("**T1**: x", "T1", True),
        ("a _T1_ b", "T1", True),
        ("威胁T1很严重", "T1", True),
        ("at POS\\_APP", "pos-app", True),
        ("at pos\u2011app", "pos-app", True),
        ("at pos-app--the console", "pos-app", True),
        ("at pos-app-admin", "pos-app", False),
        ("at pos.app today", "pos.app", True),
        ("at pos today, app", "pos.app", False),
        ("| 网关 |", "网关", True),
        ("| 数据库 |", "网关", False),
        ("at poste-côté", "poste-côté", True),
        ("a ★ b", "★", True),
        ("a b", "★", False),
    ],
)
def test_whole_words(text, phrase, found, others):
    assert (phrase not in lacking(text, [phrase, *map("other{}".format, range(others))])) == found


def test_a_phrase_is_found_across_the_pieces_of_a_long_text():
    for filler in range(99_985, 100_005):
        assert lacking(f"{'x' * filler} DATA officer, POS-APP", ["data officer", "pos-app", "pos"]) == {"pos"}


@pytest.mark.parametrize(
    "text",
    [
        TABLE,
        f"Intro with a | pipe.\n\n{TABLE}\nAfter | it.\n",
        f"{TABLE}\n| 5 | 6 |\n",
        f"{TABLE}## A | heading\n",
        f"```\n{TABLE}```\n{TABLE}",
        f"~~~~\n~~~\n{TABLE}",
        f"<!--\n{TABLE}\n{TABLE}-->\n\n{TABLE}",
        f"A <!-- that never closes.\n\n{TABLE}\na --> b",
        "A | B\n--|--\n1 | 2\n",
        "| A | B |\n| 1 | 2 |\n",
        "".join(f"> {line}\n" for line in TABLE.splitlines()),
    ],
)
def test_table_rows_are_those_that_a_markdown_parser_finds(text):
    tokens = MarkdownIt().enable("table").parse(text)
    heads = {token.map[0] for token in tokens if token.type == "thead_open"}
    lines = [token.map[0] + 1 for token in tokens if token.type == "tr_open" and token.map[0] not in heads]
    assert list(Markdown(text).rows) == lines


@pytest.mark.parametrize(
    "observation",
    [
        "Production has no rate limit.",
        "There is no rate limit.",
        "Production has no rate limit and none is shown.",
        "The diagram shows no rate limit, and production has none.",
        "No rate limit exists.",
        "No rate limit.",
        "The gateway lacks a rate limit.",
        "The service does not validate input.",
        "Traffic is unencrypted.",
        "A rate limit is not shown and is absent in production.",
        "Not shown; the deployed system has no rate limit.",
        "The diagram does not show a rate limit, so none is implemented.",
        "The diagram shows that the deployed system lacks a rate limit.",
        "A rate limit is not shown because it is not deployed.",
        "Not shown in the diagram, and the system has no rate limit.",
        "The control is missing from the running system (not shown).",
    ],
)
def test_an_observation_about_the_deployed_system(observation):
    assert claims_deployed_absence(observation)


@pytest.mark.parametrize(
    "observation",
    [
        "The diagram does not show a rate limit.",
        "No rate limit is drawn.",
        "There is no rate limit in the diagram.",
        "A rate limit is absent from the drawing.",
        "The diagram has a gateway and has no rate limit.",
        "The diagram shows a gateway, but no rate limit.",
        "No rate limit, quota or queue is visible.",
        "In the diagram, the gateway has no rate limit.",
        "The diagram does not show approval before deployment to production.",
        "No approval step is shown in the production zone.",
        "Not shown. This does not mean that the deployed system lacks one.",
        "Not shown; whether production has none is unknown.",
        "The diagram does not show what happens when the model does not answer.",
    ],
)
def test_an_observation_about_the_diagram(observation):
    assert not claims_deployed_absence(observation)
