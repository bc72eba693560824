"""What the pages are made from."""

import random

import pytest

import tmgrade
from support import GOLD, prediction
from synthetic import sound_prediction
from tmgrade.formats.dialects.pack import Document
from tmgrade.grading.matching.alignment import Alignment
from tmgrade.grading.metrics import grids
from tmgrade.server.web.diagrams import highlighting
from tmgrade.server.web.excerpts import excerpt
from tmgrade.server.web.markdown import render_markdown
from tmgrade.server.web.marks import marked_diagram
from tmgrade.server.web.wording import number, signed


def aligned(raw, gold):
    doc = Document(raw)
    return doc, Alignment(doc.inventory, gold)


def texts(diagram, state):
    parts = [each for each in diagram.drawing.parts if diagram.states.get(each.key) == state]
    return {" ".join(shape.text for shape in each.shapes if shape.text) for each in parts} - {""}


@pytest.mark.usefixtures("graphviz")
def test_the_diagram_marks_each_kind_of_slip_in_words():
    raw = prediction()
    inventory = raw["inventory"]
    inventory["components"].append(inventory["external_actors"].pop())
    inventory["data_stores"].append({"id": "cache", "name": "Cache"})
    inventory["trust_boundaries"][0] = {"id": "dmz", "name": "DMZ"}
    flows = inventory["data_flows"]
    flows[0]["from"], flows[0]["to"] = flows[0]["to"], flows[0]["from"]
    flows[1] |= {"id": "other", "label": "something else"}
    flows[2] |= {"id": "warm", "label": "warm", "to": "cache"}
    flows.append({"id": "loose", "label": "loose", "from": "cache", "to": "nowhere"})
    diagram = marked_diagram(aligned(raw, GOLD["helpdesk"])[1])
    assert texts(diagram, "missed") == {"Public web [missed]", "ticket text [missed]"}
    assert texts(diagram, "invented") == {"Cache [invented]", "warm [invented]", "DMZ [invented]"}
    assert texts(diagram, "misclassified") == {
        "Hosted model [filed as component]",
        "new ticket [reversed]",
        "saved ticket [relabelled]",
    }
    assert {"Ticket desk", "Support office", "drafting prompt"} < texts(diagram, "matched")
    assert diagram.undrawn == 1
    assert len(GOLD["helpdesk"].inventory["data_stores"]) == 2


@pytest.mark.usefixtures("graphviz")
def test_any_element_can_be_lit_without_drawing_again():
    gold = GOLD["helpdesk"]
    for element in gold.by_key.values():
        diagram = highlighting(gold, element)
        assert texts(diagram, "lit") == {element.name}
        assert diagram.drawing is highlighting(gold, None).drawing


@pytest.mark.parametrize("gold", tmgrade.load_gold_set().values(), ids=lambda gold: gold.system_id)
def test_the_grids_agree_with_the_metrics(gold):
    raw, chance = sound_prediction(gold), random.Random(gold.system_id)
    for name in ("stride_considerations", "threats"):
        raw[name] = [row for row in raw[name] if chance.random() < 0.8]
    metrics = tmgrade.grade(raw, gold).metrics
    due = [row.state(letter) for row in grids.stride_grid(*aligned(raw, gold)) for letter in row.due]
    stride = metrics["typed_stride_fraction"]
    assert (len(due) - due.count("missing"), len(due)) == (stride.numerator or 0, stride.denominator or 0)
    whole = ["missing" not in map(row.state, row.due) for row in grids.phantom_b_grid(*aligned(raw, gold))]
    phantom = metrics["phantom_b_fraction"]
    assert (sum(whole), len(whole)) == (phantom.numerator or 0, phantom.denominator or 0)


def test_an_excerpt_marks_its_value_among_its_neighbours():
    root = {"rows": [dict.fromkeys("abcd", 0) | {"e/~": "here", "f": {"deep": 1}}]}
    lines = excerpt(root, "/rows/0/e~1~0")
    assert [each.text.strip() for each in lines] == [
        "{",
        "…",
        '"c": 0',
        '"d": 0',
        '"e/~": "here"',
        '"f": {…}',
        "}",
    ]
    assert [each.text.strip() for each in lines if each.pointed_at] == ['"e/~": "here"']


@pytest.mark.parametrize("pointer", ["", "/none", "/rows/x", "/rows/9", "/rows/0/0"])
def test_a_pointer_to_no_part_has_no_excerpt(pointer):
    assert excerpt({"rows": [1]}, pointer) == []


def test_markdown_keeps_its_structure_and_only_web_links():
    html = render_markdown(
        "# T\n\n[a](https://a.test) [b](/sign-out) [c](data:text/html,x) ![d](https://a.test/d)"
    ).html
    assert html.startswith("<h3>T</h3>")
    assert html.count("<a ") == html.count('<a href="https://a.test') == html.count("noreferrer") == 2
    assert "<img" not in html


@pytest.mark.parametrize(
    "text",
    [
        f"[a]: https://a.test/{'x' * 20_000}\n\n" + "[a] " * 5000,
        ("|a" * 250 + "|\n" + "|-" * 250 + "|\n" + "x\n" * 250 + "\n") * 20,
        ("|a" * 250 + "|\r" + "|-" * 250 + "|\r" + "x\r" * 250 + "\r") * 20,
        "> " * 20_000 + "x",
    ],
    ids=["references", "sparse-tables", "old-line-ends", "nesting"],
)
def test_a_little_markdown_cannot_make_a_huge_page(text):
    assert len(render_markdown(text).html) < 2 * len(text)


def test_rounding_makes_no_perfect_score_and_no_zero():
    assert list(map(number, [1, 0.9999, 0.5, 0.0001, 0, -0.0])) == [
        "1.000",
        "0.999",
        "0.500",
        "0.001",
        "0.000",
        "0.000",
    ]
    assert list(map(signed, [0.25, 0, -0.0001])) == ["+0.250", "0.000", "\N{MINUS SIGN}0.001"]
