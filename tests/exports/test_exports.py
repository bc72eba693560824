"""The four exports, and the check of a pipeline's own."""

import csv
import io
import json

import pytest

from mutation import DROP, ODD_VALUES, edited, pointers, value_at
from rule_cases import FULL
from tmgrade.core.errors import TmgradeError
from tmgrade.formats.diagrams.readers.flowchart import Flowchart
from tmgrade.formats.diagrams.readers.labels import label_text
from tmgrade.formats.dialects.pack import Document, read_document
from tmgrade.formats.exports import MEDIA_TYPES, export
from tmgrade.formats.exports.table import COLUMNS
from tmgrade.grading.rules import check_export, describe_rules

AWKWARD = 'Desk "A"] --> x[(B)] | <b>#1</b>\nend; 受付 T99'


def written(kind, changes=None):
    return export(Document(edited(FULL, changes or {})), kind)


def rows(text):
    return list(csv.DictReader(io.StringIO(text, newline="")))


def checked(kind, text, changes=None):
    data = text.encode() if isinstance(text, str) else text
    doc = edited(FULL, changes or {})
    result = check_export(Document(doc), kind, data)
    for finding in result.findings:
        value_at(doc, finding.pointer)
    assert result.valid == all(finding.severity == "warning" for finding in result.findings)
    return [finding.rule for finding in result.findings]


def csv_with(change, **dialect):
    table = list(csv.reader(io.StringIO(written("csv"), newline="")))
    out = io.StringIO()
    csv.writer(out, **dialect).writerows(change(table))
    return out.getvalue()


def cell(column, value):
    return csv_with(lambda table: edited(table, {f"/1/{COLUMNS.index(column)}": value}))


def test_markdown_is_the_stored_string():
    assert written("md", {"/report/markdown": "\ufeff# Ünï\r\n\n  "}) == "\ufeff# Ünï\r\n\n  "
    with pytest.raises(TmgradeError, match=r"no report\.markdown"):
        written("md", {"/report": DROP})


def test_json_is_the_document_even_with_a_number_out_of_range():
    assert json.loads(written("json")) == FULL
    doc = read_document(b'{"Infinity": "a \\" Infinity", "n": -1e999}')
    assert export(doc, "json") == '{"Infinity": "a \\" Infinity", "n": -1e999}\n'


def test_csv_has_one_row_for_each_threat():
    table = rows(
        written("csv", {"/threats/0/external_refs": lambda refs: refs * 2, "/threats/0/cia": ["C", "A"]})
    )
    assert [row["threat_id"] for row in table] == [threat["id"] for threat in FULL["threats"]]
    assert (len(COLUMNS), COLUMNS[0], COLUMNS[17], COLUMNS[-1]) == (
        52,
        "system_name",
        "threat_id",
        "acceptance_authority",
    )
    expected = {
        "cia": "C|A",
        "stride_complete": "true",
        "preconditions": "",
        "external_refs": "||".join(["cve:CVE-2026-1111:1:exact:ticket-desk:claim-operator:0.8:affected"] * 2),
        "external_ref_applicability_evidence": "||".join(
            ["Deskware:Desk:4.1:ticket-desk:claim-operator"] * 2
        ),
        "srf_persona": "application-developer",
        "vertical_obligations": "duty-1",
    }
    assert {column: table[0][column] for column in expected} == expected


def test_track_a_leaves_the_track_cells_empty_and_is_checked_for_it():
    track_a = {"/chain_meta/track_b_applied": False, "/chain_meta/track_c_applied": False}
    columns = [*COLUMNS[-7:], "layer_coverage_status", "vertical_context_status"]
    assert {row[column] for row in rows(written("csv", track_a)) for column in columns} == {""}
    assert set(checked("csv", written("csv"), track_a)) == {"export-csv-cell"}


@pytest.mark.parametrize("start", ["=", "+", "-", "@", "\t", " ="])
def test_a_scenario_is_no_formula(start):
    changes = {"/threats/0/scenario": f'{start}HYPERLINK("x"),\nand more'}
    assert rows(written("csv", changes))[0]["scenario"] == f"'{changes['/threats/0/scenario']}"
    assert checked("csv", written("csv", changes), changes) == []


def test_a_small_document_cannot_ask_for_a_vast_csv():
    with pytest.raises(TmgradeError, match="every row repeats"):
        export(Document({"system_name": "x" * 100_000, "threats": [{}] * 1_000}), "csv")


def test_the_diagram_has_each_threat_on_its_referent_and_names_stay_text():
    names = {
        f"/inventory/{at}": AWKWARD
        for at in ("components/1/name", "data_flows/0/label", "trust_boundaries/0/name")
    }
    chart = Flowchart(written("mmd", names))
    shown = " ".join(AWKWARD.split())
    assert label_text(chart.vertices["n2"].label).startswith(f"{shown} T4, T5")
    assert label_text(chart.links[0].label) == f"{shown} T1"
    assert label_text(chart.subgraphs["b1"].title) == shown
    assert (len(chart.vertices), len(chart.links), chart.around("n2")) == (7, 6, ["b2"])
    assert checked("mmd", written("mmd", names), names) == []


def test_a_threat_with_no_place_is_still_shown():
    changes = {"/threats/1/diagram_referent": "ghost", "/inventory/data_flows/0/to": "ghost"}
    assert "Not on the diagram<br/>T1, T2" in written("mmd", changes)


def test_any_document_can_be_exported_and_agrees_with_its_own_exports():
    short = edited(FULL, {"/threats": lambda threats: threats[:2], "/stride_considerations": []})
    read = ("/threats", "/inventory", "/review_context", "/source_manifest", "/chain_meta", "/system_name")
    for n, pointer in enumerate(each for each in pointers(short) if each.startswith(read)):
        for value in ODD_VALUES[n % 5 :: 5]:
            doc = Document(edited(short, {pointer: value}))
            for kind in ("csv", "mmd"):
                assert check_export(doc, kind, export(doc, kind).encode()).findings == [], (pointer, value)


@pytest.mark.parametrize("kind", MEDIA_TYPES)
@pytest.mark.parametrize(
    "save",
    [
        str.encode,
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("\r", "").replace("\n", "\r\n").encode("utf-8-sig"),
    ],
    ids=["utf-8", "utf-16", "bom-crlf"],
)
def test_a_right_export_passes_however_it_was_saved(kind, save):
    assert checked(kind, save(written(kind))) == []


def test_a_count_may_be_written_with_a_point():
    assert checked("csv", cell("review_position", "1.0")) == []


def test_a_blank_value_agrees_with_an_empty_cell():
    changes = {"/threats/0/vertical/obligations": [" "]}
    assert checked("csv", cell("vertical_obligations", ""), changes) == []


def test_a_csv_may_have_been_through_a_spreadsheet():
    saved = csv_with(lambda table: [["Threats"], [], *table, [""] * 52], delimiter=";").replace(
        ";true;", ";TRUE;"
    )
    assert checked("csv", saved.encode("cp1252")) == []


def test_a_diagram_may_be_drawn_another_way():
    lines = ["```mermaid", "graph TD"]
    for boundary in FULL["inventory"]["trust_boundaries"]:
        lines += [
            f"subgraph {boundary['name']}",
            *(each.replace("-", "_") for each in boundary["contains"]),
            "end",
        ]
    lines.append("x[Spare]")
    ends = {}
    for flow in FULL["inventory"]["data_flows"]:
        ends[flow["id"]] = flow["to"]
        lines.append(f"{flow['from']} --> {flow['to']}".replace("-", "_").replace("__>", "-->"))
    for threat in FULL["threats"]:
        place = ends.get(threat["diagram_referent"], threat["diagram_referent"])
        lines.append(f"{threat['id']} -.-> {place.replace('-', '_')}")
    assert checked("mmd", "\n".join([*lines, "```"])) == []


WRONG = {
    "export-unreadable": [
        ("json", '{"threats": ['),
        ("csv", ""),
        ("mmd", "sequenceDiagram"),
        ("mmd", "graph TD\na[b"),
        ("md", b"\x81\xff"),
    ],
    "export-md-differs": [
        ("md", written("md").replace("intruder", "attacker")),
        ("md", written("md") + "Thanks!"),
        ("md", ""),
    ],
    "export-json-differs": [
        ("json", written("json", changes))
        for changes in (
            {"/threats/0": DROP},
            {"/qa/gaps": DROP},
            {"/a~b": 1},
            {"/none_drawn": 0},
            {"/threats/0/id": "T0"},
        )
    ],
    "export-csv-header": [
        ("csv", csv_with(lambda table: [row[:-1] for row in table])),
        ("csv", csv_with(lambda table: [row[::-1] for row in table])),
    ],
    "export-csv-rows": [
        ("csv", csv_with(lambda table: table[:-1])),
        ("csv", csv_with(lambda table: [*table, table[1]])),
        ("csv", csv_with(lambda table: [*table[:-1], table[-1][:30]])),
    ],
    "export-csv-cell": [
        ("csv", cell("scenario", "Reworded.")),
        ("csv", cell("vertical_obligations", "")),
        ("csv", cell("stride_expected_considerations", "1")),
    ],
    "export-csv-formula": [("csv", cell("vertical_obligations", "=1+1"))],
    "export-diagram-inventory": [
        ("mmd", written("mmd", {"/inventory/data_stores/1": DROP})),
        ("mmd", written("mmd", {"/inventory/data_flows/1": DROP})),
        ("mmd", written("mmd", {"/inventory/trust_boundaries/0": DROP})),
        ("mmd", written("mmd") + "n1 --> n4\n"),
    ],
    "export-diagram-threats": [
        ("mmd", written("mmd", {"/threats/0": DROP})),
        ("mmd", written("mmd", {"/threats/0/diagram_referent": "shopper"})),
        ("mmd", written("mmd") + "T99 --- n1\n"),
    ],
}


def test_every_export_rule_has_a_case():
    assert WRONG.keys() == {rule.id for rule in describe_rules() if rule.family == "exports"}


@pytest.mark.parametrize(
    ("rule", "kind", "text"),
    [
        pytest.param(rule, *case, id=f"{rule}-{n}")
        for rule, cases in WRONG.items()
        for n, case in enumerate(cases)
    ],
)
def test_one_disagreement_gives_one_finding(rule, kind, text):
    assert checked(kind, text) == [rule]
