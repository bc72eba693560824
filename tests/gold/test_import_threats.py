"""Known threats from `tmgrade gold import`."""

import copy
import io
import json

import openpyxl
import pytest

import tmgrade
from tmgrade import TmgradeError
from tmgrade.gold import parse_gold
from tmgrade.gold.importing import import_gold
from tool_files import COMPOSER, DRAGON, DRAWN, FILES, FORGED, OTM, SNIFFED

CHART = "flowchart LR\n  t([Traveller]) -- payment --> g[Gate] --> s[(Sales DB)]\n"
ROWS = [
    ("Threat", "Component", "Severity"),
    (FORGED, "Gate; Sales DB", "High"),
    (SNIFFED, "Traveller -> Gate", ""),
]
TABLE = "".join(f"| {' | '.join(row)} |\n" for row in [ROWS[0], ["---"] * 3, *ROWS[1:]])


@pytest.fixture
def save(tmp_path):
    def save(content, name="kiosk.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(content if isinstance(content, str) else json.dumps(content))
        return tmp_path / name

    return save


def placed(gold):
    return [(each.description, [gold.element(at).title for at in each.on]) for each in gold.known_threats]


def as_gold(draft):
    return parse_gold(draft.inventory, threats=draft.threats)


def said(draft):
    return "\n".join(map(": ".join, draft.notes))


@pytest.mark.parametrize("fence", ["{}", "Our model:\n```json\n{}\n```\nThanks."])
@pytest.mark.parametrize("tool", FILES)
def test_a_tools_file_becomes_gold_with_its_links(save, tool, fence):
    draft = import_gold(save(fence.format(json.dumps(FILES[tool]))))
    gate, payment = (["Gate"], ["payment"] * (tool != "designer")) if tool in DRAWN else ([], [])
    assert placed(as_gold(draft)) == [(FORGED, gate), (SNIFFED, payment)]
    assert as_gold(draft).has_inventory == (tool in DRAWN)
    assert "as used" not in json.dumps(draft.threats)
    assert "dropped: The mitigations of 1 threat" in said(draft)


@pytest.mark.parametrize("tool", DRAWN)
def test_a_file_graded_against_its_own_import_is_wired_right(save, tool):
    gold = parse_gold(import_gold(save(DRAWN[tool])).inventory)
    report = tmgrade.grade(DRAWN[tool], gold, rubric="inventory")
    assert report.metrics["flow_wiring_f1"].value == 1


def test_a_known_threat_keeps_what_the_file_states(save):
    assert import_gold(save(DRAGON)).threats["threats"][0] == {
        "id": "T1",
        "title": "Copied ticket",
        "description": FORGED,
        "severity": "high",
        "on": ["gate"],
        "stride": ["S"],
    }


def test_one_diagram_brings_only_its_own_threats(save):
    model = copy.deepcopy(DRAGON)
    model["detail"]["diagrams"].append({"cells": DRAGON["detail"]["diagrams"][0]["cells"][1:3]})
    assert placed(as_gold(import_gold(save(model), diagram=2))) == [(FORGED, ["Gate"])]


def test_a_threat_on_several_components_is_on_them_all(save):
    model = copy.deepcopy(OTM)
    model["components"][2]["threats"] = [{"threat": "copy"}]
    assert placed(as_gold(import_gold(save(model))))[0] == (FORGED, ["Gate", "Sales DB"])


def test_a_page_gives_its_flowchart_and_its_table(save):
    draft = import_gold(save(f"# Kiosk\n```mermaid\n{CHART}```\n## Threats\n{TABLE}"))
    assert placed(as_gold(draft)) == [(FORGED, ["Gate", "Sales DB"]), (SNIFFED, [])]
    assert "left: Threats on 'Traveller -> Gate' are on no one element" in said(draft)


@pytest.mark.parametrize(
    ("chart", "cause"), [("sequenceDiagram\n", "Only flowcharts"), (CHART + "g -->", "line 5")]
)
def test_a_diagram_that_cannot_be_read_does_not_cost_the_threats(save, chart, cause):
    draft = import_gold(save(f"# Kiosk\n```mermaid\n{chart}\n```\n## Threats\n{TABLE}"))
    assert (len(draft.threats["threats"]), as_gold(draft).has_inventory) == (2, False)
    assert "dropped: The diagram." in said(draft)
    assert cause in said(draft)


def test_a_workbook_is_gold_with_no_inventory(tmp_path):
    book = openpyxl.Workbook()
    for row in ROWS:
        book.active.append(row)
    book.save(tmp_path / "Gate review.xlsx")
    gold = as_gold(import_gold(tmp_path / "Gate review.xlsx"))
    assert (gold.system_id, placed(gold)) == ("gate-review", [(FORGED, []), (SNIFFED, [])])


def test_the_packs_inventory_comes_with_its_nesting_and_links(save):
    inventory = {
        "components": [{"id": "c1", "name": "Gate"}],
        "external_actors": [{"id": "a1", "name": "Traveller"}],
        "data_flows": [{"id": "f1", "from": "a1", "to": "c1", "label": "payment"}, {"id": "f2", "to": "c1"}],
        "trust_boundaries": [
            {"id": "b1", "name": "Station", "contains": ["b2"]},
            {"id": "b2", "name": "Hall", "contains": ["c1", "b1"]},
        ],
    }
    draft = import_gold(
        save({"inventory": inventory, "threats": [{"scenario": SNIFFED, "diagram_referent": "f1"}]})
    )
    assert placed(as_gold(draft)) == [(SNIFFED, ["payment"])]
    assert [flow["crosses_boundary"] for flow in draft.inventory["data_flows"]] == ["station"]
    assert "dropped: The flow 'f2'" in said(draft)


def test_a_second_file_links_by_name_and_never_by_its_own_ids(save):
    other = copy.deepcopy(DRAGON)
    other["detail"]["diagrams"][0]["cells"].reverse()
    del other["detail"]["diagrams"][0]["cells"][2]
    draft = import_gold(save(DRAGON), threats=save(other, "more.json"))
    assert [on for _, on in placed(as_gold(draft))] == [["Gate"], ["payment"], ["payment"], ["Gate"]]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (COMPOSER | {"threats": []}, "no nodes and no threats"),
        ([{"threat": f"{FORGED} {n}"} for n in range(501)], "501 threats, and gold holds 500"),
        ({"system_id": "kiosk", "llm_components": []}, "gold inventory already"),
    ],
    ids=["none", "too many", "gold"],
)
def test_what_cannot_be_gold_is_refused(save, content, cause):
    with pytest.raises(TmgradeError, match=f"kiosk.txt: .*{cause}"):
        import_gold(save(content))


def test_threats_join_a_diagram_at_once_or_later(command, save, tmp_path):
    chart, table = save(CHART, "kiosk.mmd"), save(TABLE, "review.md")
    together = command("gold", "import", chart, "--threats", table, "--out", tmp_path / "one")
    assert "guessed: A threat on 'Traveller -> Gate' is on 'payment'." in together.stderr
    command("gold", "import", chart, "--out", tmp_path / "two")
    before = (tmp_path / "two/inventory.json").read_bytes()
    assert command("gold", "import", table, "--out", tmp_path / "two", "--force").returncode == 0
    assert (tmp_path / "two/inventory.json").read_bytes() == before
    for system in ("one", "two"):
        gold = tmgrade.load_gold(tmp_path / system)
        assert placed(gold) == [(FORGED, ["Gate", "Sales DB"]), (SNIFFED, ["payment"])]


def test_known_threats_that_are_there_stop_both_files_from_being_written(command, save, tmp_path):
    edited = save("edited", "kiosk/threats.json")
    done = command("gold", "import", save(DRAGON), "--out", edited.parent)
    assert (done.returncode, list(edited.parent.iterdir()), edited.read_text()) == (2, [edited], "edited")


REGISTER = [
    ("Id", "Threat", "Risk", "Status", "Owner", "Component"),
    ("T1", FORGED, "P1", "Open", "Ann", "Gate"),
    ("T2", SNIFFED, "3", "Mitigated", "", "Gate"),
]


def layouts():
    header, *rows = REGISTER
    records = [dict(zip(header, row, strict=True)) for row in rows]
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for row in REGISTER:
        book.active.append(row)
    book.save(saved)
    texts = {
        "table": "".join(f"| {' | '.join(row)} |\n" for row in [header, ["---"] * 6, *rows]),
        "tsv": "".join("\t".join(row) + "\r\n" for row in REGISTER),
        "json": json.dumps({"threats": records}),
        "long key": json.dumps({"Gate/turnstile " * 9: {"threats": records}}),
        "fenced": f"Ours:\n```json\n{json.dumps(records)}\n```",
        "lines": "\n".join(map(json.dumps, records)),
        "sections": "## Threats\n"
        + "".join(
            f"### {row[0]}: {row[1]}\n" + "".join(f"- **{header[at]}:** {row[at]}\n" for at in range(2, 6))
            for row in rows
        ),
    }
    return {name: text.encode() for name, text in texts.items()} | {"xlsx": saved.getvalue()}


@pytest.mark.parametrize("layout", layouts())
def test_whatever_a_threat_loses_is_noted(tmp_path, layout):
    (tmp_path / "tm").write_bytes(layouts()[layout])
    notes = said(import_gold(tmp_path / "tm"))
    assert "dropped: These severities: 'P1' (of 'T1'), '3' (of 'T2')." in notes
    assert "despite their status: 'Mitigated' (of 'T2')." in notes
    assert "dropped: What threats have under 'Owner'." in notes
    assert "dropped: The elements of 2 threats" in notes
    assert "does not name the system, so it is 'tm'" in notes


@pytest.mark.parametrize(
    ("start", "name"),
    [
        ("# Threat model: Clinic booking", "Clinic booking"),
        ("# 🔒 **Clinic booking** - STRIDE threat model", "Clinic booking"),
        ("Threat model for the Clinic booking\n===", "Clinic booking"),
        ('---\ntitle: "Clinic booking"\n---\n# Threats', "Clinic booking"),
        ("# Risk engine", "Risk engine"),
        ("# Threat model", "tm"),
        ("# 1. Overview", "tm"),
        ("```\n# a comment\n```", "tm"),
    ],
)
def test_a_pages_heading_names_the_system(save, start, name):
    draft = import_gold(save(f"{start}\n\n## Threats\n{TABLE}", "tm.md"))
    assert draft.inventory["system_name"] == name


def test_what_a_page_says_of_the_system_becomes_its_description(command, save, tmp_path):
    about = (
        "## Overview\nSells tickets.\n## Assets\n| Asset | Risk |\n|-|-|\n| Fares | A clerk edits them |\n"
    )
    page = save(f"# Kiosk\n{about}## Summary\nCopies are the worst.\n## Threats\n{TABLE}", "tm.md")
    command("gold", "import", page, "--out", tmp_path / "kiosk")
    description = tmp_path / "kiosk/description.md"
    assert "Sells tickets." in description.read_text()
    assert not any(secret in description.read_text() for secret in (FORGED, "Copies", "clerk"))
    description.write_text("Ours.")
    assert command("gold", "import", page, "--out", tmp_path / "kiosk", "--force").returncode == 0
    assert description.read_text() == "Ours."


def test_the_prose_around_a_flowchart_is_no_list_of_threats(save):
    draft = import_gold(
        save(f"# Kiosk\n```mermaid\n{CHART}```\n## Setup\n- Plug the kiosk into the wall socket.\n")
    )
    assert (draft.threats, as_gold(draft).has_inventory) == (None, True)
