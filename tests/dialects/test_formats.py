"""YAML, Word documents, workbooks and the files of pytm, Threagile and Microsoft's tool."""

import io
import json
import zipfile

import pytest
import yaml
from openpyxl import Workbook, load_workbook

from dialect_samples import HEADER, ROWS, workbook
from tmgrade.core.errors import LimitError, UnreadableDocumentError
from tmgrade.core.limits import Limits
from tmgrade.formats.dialects.registry import read_model
from tool_files import FORGED, OTM, PYTM, SNIFFED, THREAGILE, TM7

TOOLS = {"tm7": TM7, "pytm": json.dumps(PYTM), "threagile": THREAGILE}
WORD = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"


def archive(parts):
    saved = io.BytesIO()
    with zipfile.ZipFile(saved, "w", zipfile.ZIP_DEFLATED) as zipped:
        for name, content in parts.items():
            zipped.writestr(name, content)
    return saved.getvalue()


def paragraph(text, style="Normal"):
    return f'<w:p><w:pPr><w:pStyle w:val="{style}"/></w:pPr><w:r><w:t>{text}</w:t></w:r></w:p>'


def docx(body):
    return archive(
        {"word/document.xml": f'<w:document xmlns:w="{WORD}"><w:body>{body}</w:body></w:document>'}
    )


def saved(book):
    book.save(stream := io.BytesIO())
    return stream.getvalue()


def register():
    return load_workbook(io.BytesIO(workbook(Register=[HEADER, *ROWS])))


def remarked(model):
    return " ".join(remark.message for remark in model.remarks)


@pytest.mark.parametrize("tool", TOOLS)
def test_a_tools_threats_and_description(tool):
    model = read_model(TOOLS[tool].encode())
    forged, sniffed = sorted(model.threats, key=lambda threat: SNIFFED in threat.says)
    assert (model.dialect, model.description) == (tool, "Sells tickets.")
    assert (forged.title, forged.text, forged.element, forged.severity) == ("Copy", FORGED, "Gate", "high")
    assert (forged.mitigation, SNIFFED in sniffed.says) == ("Mark tickets as used", True)
    assert ("The hall floods" in remarked(model)) == (tool != "pytm")


@pytest.mark.parametrize("tool", ["pytm", "threagile"])
def test_a_tools_inventory(tool):
    entries = read_model(TOOLS[tool].encode()).inventory.entries
    names = {entry.id: entry.name for each in entries.values() for entry in each}
    held = {zone.name: [*map(names.get, zone.texts("contains"))] for zone in entries["trust_boundaries"]}
    assert [
        each.name for kind in ("external_actors", "components", "data_flows") for each in entries[kind]
    ] == ["Traveller", "Gate", "payment"]
    assert held == {"Station": ["Hall"], "Hall": ["Gate"]}


def test_otm_reads_the_same_as_yaml():
    assert read_model(yaml.dump(OTM).encode()).threats == read_model(json.dumps(OTM).encode()).threats != []


def test_yaml_that_does_not_parse_is_read_as_text_and_the_fault_is_named():
    model = read_model(b"threats:\n  - threat: Cloning: a badge is copied\n    fix: Sign it\n")
    assert [threat.mitigation for threat in model.threats] == ["Sign it"]
    assert "The YAML is broken" in remarked(model)


def test_a_word_document():
    cells = ("".join(f"<w:tc>{paragraph(cell)}</w:tc>" for cell in row) for row in [HEADER, *ROWS])
    grid = f"<w:tbl>{''.join(f'<w:tr>{row}</w:tr>' for row in cells)}</w:tbl>"
    headings = [paragraph(text, "Heading1") for text in ("Threats", "Out of scope")]
    model = read_model(docx(headings[0] + grid + headings[1] + paragraph("The hall floods in spring.")))
    assert [(threat.element, threat.says, threat.mitigation) for threat in model.threats] == [
        row[1:] for row in ROWS
    ]
    assert (model.dialect, "Out of scope" in remarked(model)) == ("docx", True)


@pytest.mark.parametrize(
    ("body", "name"),
    [
        (archive({"META-INF/manifest.xml": ""}), "an OpenDocument file"),
        (archive({"ppt/presentation.xml": ""}), "a PowerPoint presentation"),
        (archive({"threats.md": "# Threats"}), "a zip archive"),
        (archive({"word/document.xml": "<w:"}), "not a whole .docx"),
        (archive({"xl/workbook.xml": "http://purl.oclc.org/ooxml/spreadsheetml/main"}), "Strict Open XML"),
        (rb"{\rtf1 Threats}", "an RTF document"),
        (b"<mxfile><diagram/></mxfile>", r"XML \('mxfile'\)"),
        (b'threatmodel "Kiosk" {\n}', "a threatcl model"),
        (TM7[:-9].encode(), "broken.*line 4"),
        (b'<!DOCTYPE x [<!ENTITY a "b"]>' + TM7.encode(), "declares a document type"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_any_other_format_is_refused_by_its_name(body, name):
    with pytest.raises(UnreadableDocumentError, match=name):
        read_model(body)


ALIASES = "a0: &a0 {x: y, z: y}\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9}]\n" for n in range(1, 12))


@pytest.mark.parametrize(
    "body",
    [
        ALIASES.encode(),
        b"threats: " + b"[" * 70 + b"]" * 70,
        b"a0: &a0 []\n" + b"".join(b"a%d: &a%d [*a%d]\n" % (n + 1, n + 1, n) for n in range(70)),
        b"<html>" + b"<ul><li>deeper" * 70,
        b"<html><table><tr><td colspan=900>wide</table>",
        b"<ThreatModel>" + b"<a>" * 70 + b"</a>" * 70 + b"</ThreatModel>",
        docx(" " * 200_000),
    ],
    ids=["aliases", "yaml depth", "depth by aliases", "html depth", "html width", "xml depth", "unpacked"],
)
def test_the_limits_hold_for_each_format(body):
    with pytest.raises(LimitError):
        read_model(body, limits=Limits(max_body_bytes=100_000))


def test_a_hidden_sheet_is_left_and_named():
    book = register()
    book.copy_worksheet(book.active).sheet_state = "hidden"
    book.worksheets[1]["C2"] = "An old threat"
    model = read_model(saved(book))
    assert (len(model.threats), "is hidden" in remarked(model)) == (3, True)


def test_a_merged_cell_fills_each_row_that_it_spans():
    book = register()
    book.active.merge_cells("D2:D3")
    assert [threat.mitigation for threat in read_model(saved(book)).threats] == [
        ROWS[at][3] for at in (0, 0, 2)
    ]


def test_a_formula_with_no_stored_value_is_named():
    book = Workbook()
    for row in [("Threat", "Fix"), ("=Other!A1", "Sign it")]:
        book.active.append(row)
    with pytest.raises(UnreadableDocumentError, match="No value is stored for the formulas in A2"):
        read_model(saved(book))


def test_a_201st_column_is_named():
    book = register()
    book.active.cell(2, 201, "far")
    with pytest.raises(LimitError, match="200 columns"):
        read_model(saved(book))
