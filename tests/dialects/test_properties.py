"""What holds of every document: wording never changes the count, nothing vanishes, and nothing crashes."""

import json
import random
import re
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dialect_samples import HTML_SHAPES, JSON_SHAPES, MARKDOWN_SHAPES, SHEET_SHAPES, YAML_SHAPES, table
from tmgrade.core.errors import UnreadableDocumentError
from tmgrade.formats.dialects.registry import read_model
from tool_files import TM7

# Words that headings and columns are known by, and words of advice, to make names and threats of.
WORDS = """index summary scoring context notes asset control reference total risk attack threat out scope
    mitigation use enforce validate limit no not overview history test badge gate clerk floods""".split()  # noqa: SIM905
KINDS_OF_PART = ("service", "engine", "builder", "plane", "worker")
sentences = st.lists(st.sampled_from(WORDS), min_size=4, max_size=9).map(lambda words: " ".join(words))
components = (
    st.tuples(st.sampled_from(WORDS), st.sampled_from(KINDS_OF_PART)).map(" ".join).map(str.capitalize)
)
groups = st.dictionaries(components, st.lists(sentences, min_size=1, max_size=3), min_size=2, max_size=4).map(
    lambda found: {
        name: [f"Case {at}x{n} has {text}." for n, text in enumerate(texts)]
        for at, (name, texts) in enumerate(found.items())
    }
)


def under_headings(found, write, heading="{}"):
    return "".join(f"## {heading.format(name)}\n\n{write(texts)}\n" for name, texts in found.items())


def bullets(texts):
    return "".join(f"- {text}\n" for text in texts)


def rows(texts):
    return table([(text, "High") for text in texts], ("Threat", "Severity"))


def records(texts):
    return "".join(f"### {text[:8]}\n{text}\n\n**Mitigation:** Sign it.\n" for text in texts)


LAYOUTS = {
    "bullets": lambda found: f"# Threats\n{under_headings(found, bullets)}",
    "tables": lambda found: f"# Station\n{under_headings(found, rows)}",
    "named tables": lambda found: under_headings(found, rows, "{} threats"),
    "named lists": lambda found: under_headings(found, bullets, "{} threats"),
    "sections": lambda found: f"# Threat model\n{under_headings(found, records)}",
    "html": lambda found: (
        "<html><h1>Threats</h1>"
        + "".join(f"<h2>{name}</h2><ul><li>{'<li>'.join(texts)}</ul>" for name, texts in found.items())
    ),
    "json": lambda found: json.dumps({"threats": found}),
    "csv": lambda found: (
        "Component,Threat\n" + "".join(f"{name},{text}\n" for name in found for text in found[name])
    ),
}
QUICKLY = settings(max_examples=40, derandomize=True, deadline=None, database=None)


@pytest.mark.parametrize("layout", LAYOUTS)
@QUICKLY
@given(groups)
def test_no_wording_of_a_threat_or_name_of_a_component_changes_what_is_read(layout, found):
    threats = read_model(LAYOUTS[layout](found).encode()).threats
    assert [threat.says.splitlines()[-1] for threat in threats] == [
        text for texts in found.values() for text in texts
    ]


HEADINGS = ("Threats", "Assets", "Spoofing", "Out of scope", "Summary", "Mitigations", "Kiosk", "Abuse cases")
BODIES = (
    "Word{n} stands in a paragraph of its own.\n",
    "- Word{n} stands in a list of one.\n",
    "1. **A title {n}**: word{n} follows it.\n",
    "| Threat | Owner |\n|-|-|\n| Word{n} stands in a cell | Ann |\n",
    "| Asset | Description |\n|-|-|\n| Ledger | Word{n} stands in a cell |\n",
    "**Description:** Word{n} has a label.\n",
    "```sh\nword{n} --is code\n```\n",
)


@QUICKLY
@given(st.lists(st.tuples(st.sampled_from(HEADINGS), st.sampled_from(BODIES)), min_size=1, max_size=7))
def test_each_part_is_in_a_threat_or_named_in_a_remark(sections):
    text, lines = "## Findings\n- A badge is cloned at the gate.\n", {}
    for n, (heading, body) in enumerate(sections):
        first = text.count("\n") + 1
        text += f"## {heading}\n{body.format(n=n)}\n"
        lines[f"word{n}"] = set(range(first, text.count("\n")))
    model = read_model(text.encode())
    read = " ".join(f"{threat.says} {threat.mitigation}" for threat in model.threats).lower()
    named = {int(line) for remark in model.remarks for line in re.findall(r"\(line (\d+)\)", remark.message)}
    assert [word for word, span in lines.items() if word not in read and not span & named] == []


def test_damaged_answers_are_read_or_refused_and_never_crash():
    chance = random.Random(7)
    sheets = [body for _, body in SHEET_SHAPES.values() if isinstance(body, str)]
    shapes = (JSON_SHAPES, MARKDOWN_SHAPES, YAML_SHAPES, HTML_SHAPES)
    bodies = [*(body for each in shapes for body in each.values()), *sheets, TM7]
    pieces = [
        "",
        "\n",
        "\n\n",
        "|",
        ",",
        '"',
        "**",
        "# ",
        "- ",
        "```",
        "[]",
        "null",
        "<tr>",
        "<td>",
        ":",
        "1. ",
    ]
    pieces += ["</table>", "<![x", "&a ", "*a", "\n> ", "\t", "┌──┬──┐", "<td rowspan=3>", "\u00a0", "\x0c"]
    read = 0
    for _ in range(800):
        text = chance.choice(bodies)
        for _ in range(chance.randint(1, 5)):
            at = chance.randrange(len(text) + 1)
            text = text[:at] + chance.choice(pieces) + text[at + chance.choice([0, 1, 20]) :]
        with suppress(UnreadableDocumentError):
            threats = read_model(text.encode()).threats
            read += 1
            assert len({threat.id.casefold() for threat in threats}) == len(threats)
    assert read > 400
