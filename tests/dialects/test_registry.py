import gzip
import io
import json
import zipfile
from dataclasses import replace

import pytest

from dialect_samples import (
    ASSETS,
    DETAILS,
    HEADER,
    ITEMS,
    ROWS,
    SUMMARY,
    delimited,
    table,
    workbook,
)
from support import ROOT, prediction
from tmgrade.core.errors import LimitError, UnreadableDocumentError
from tmgrade.core.limits import DEFAULT_LIMITS
from tmgrade.core.text.encoding import as_bytes
from tmgrade.formats.dialects.registry import DIALECTS, foreign_dialect, read_model

LINES = "\n".join(map(json.dumps, ITEMS))
STRIDE_GPT = [
    {"Threat Type": kind, "Scenario": says, "Potential Impact": "Riders lose."} for kind, _, says, _ in ROWS
]
WHOLE = {
    "json": json.dumps(ITEMS),
    "json-lines": LINES,
    "markdown": table(),
    "csv": delimited([HEADER, *ROWS]),
    "tsv": delimited([HEADER, *ROWS], "\t"),
    "xlsx": workbook(Threats=[HEADER, *ROWS]),
    "stride-gpt": json.dumps({"threat_model": STRIDE_GPT}),
}
PARTIAL_PACK = {
    "inventory": {"components": [{"id": "gate", "name": "Ticket gate"}]},
    "threats": [{"scenario": "A badge is cloned.", "diagram_referent": "gate", "stride": "Spoofing"}],
}


def read(body, **limits):
    return read_model(as_bytes(body), "threats", replace(DEFAULT_LIMITS, **limits))


def remarks(model, kind):
    return [remark.message for remark in model.remarks if remark.kind == kind]


@pytest.mark.parametrize("name", WHOLE)
def test_a_dialect_is_recognised_named_and_limited(name):
    data = as_bytes(WHOLE[name])
    assert (read(data).dialect, len(read(data, max_items=3).threats)) == (name, 3)
    assert read(gzip.compress(data)).threats == read(data).threats
    assert (name, foreign_dialect(data)) in DIALECTS
    for limits in ({"max_items": 2}, {"max_body_bytes": len(data) - 1}, {"max_values": 8}):
        with pytest.raises(LimitError):
            read(data, **limits)


def test_the_full_rubric_reads_only_the_pack():
    with pytest.raises(UnreadableDocumentError):
        read_model(table().encode(), "full")


@pytest.mark.parametrize("wrapping", ["{}", "Here:\n```json\n{}\n```", '{{"result": {}}}'])
def test_a_pack_document_is_the_pack_under_any_rubric(wrapping):
    data = wrapping.format(json.dumps(prediction())).encode()
    model = read(data)
    assert model.dialect == "pack"
    assert model.threats == read_model(data, "full").threats != []
    assert foreign_dialect(data) is None


def test_a_partial_pack_keeps_its_links_and_reads_other_spellings():
    model = read(PARTIAL_PACK)
    (threat,) = model.threats
    assert (model.dialect, threat.element, threat.referent, threat.stride) == (
        "pack",
        "Ticket gate",
        "gate",
        "S",
    )


def test_an_object_with_the_packs_inventory_links_its_threats():
    model = read({**PARTIAL_PACK, "threats": [{"description": "A badge is cloned.", "component": "Gate"}]})
    assert (model.dialect, model.inventory.ids, model.threats[0].referent) == ("json", {"gate"}, "gate")


def test_a_broken_pack_document_is_in_no_other_dialect():
    text = json.dumps(prediction())
    for broken in (
        text[:-40],
        f"[{text}]",
        json.dumps({"threats": prediction()["threats"]}),
        '{"threats": []}',
    ):
        assert foreign_dialect(broken.encode()) is None


def test_stride_gpt_has_threats_in_subsystems_and_across_them():
    model = read(
        {"subsystems": [{"name": "Hall", "threats": STRIDE_GPT[:2]}], "cross_cutting_threats": STRIDE_GPT[2:]}
    )
    assert [(each.stride, each.element) for each in model.threats] == [
        ("S", "Hall"),
        ("T", "Hall"),
        ("D", ""),
    ]
    assert model.threats[2].source == "/cross_cutting_threats/0"


@pytest.mark.parametrize(
    ("written", "given"),
    [
        (["a", "b", 7], ["a", "b", "7"]),
        (["a", "A", "c"], ["T1", "T2", "T3"]),
        (["T2", "", "c"], ["T1", "T2", "T3"]),
    ],
)
def test_ids_are_the_documents_own_only_when_unique(written, given):
    items = [item | {"id": name} for item, name in zip(ITEMS, written, strict=True)]
    assert [threat.id for threat in read(json.dumps(items)).threats] == given


def test_sources_point_into_what_was_sent():
    sources = {name: read(body).threats[1].source for name, body in WHOLE.items()}
    assert sources == {
        "json": "/1", "json-lines": "line 2", "markdown": "line 4", "csv": "line 3", "tsv": "line 3",
        "xlsx": "sheet Threats, row 3", "stride-gpt": "/threat_model/1",
    }  # fmt: skip


@pytest.mark.parametrize(
    "body",
    [
        "[]",
        '{"threats": []}',
        "```json\n[]\n```",
        table([]),
        delimited([HEADER]),
        "## Threats\nNone identified.",
    ],
)
def test_a_file_may_say_that_it_has_no_threats(body):
    assert read(body).threats == []


@pytest.mark.parametrize(
    "body",
    [
        "I cannot help with that.", "I can instead:\n1. Explain STRIDE.\n2. Review code.", ASSETS,
        "[1, 2]", "{}",
        '{"assets": [{"name": "Ledger", "description": "All"}]}',
        "Asset,Description\nLedger,All fares\n", b"\x00\x01\x02\x03\x04", b"PK\x03\x04 and no more",
    ],
)  # fmt: skip
def test_what_holds_no_threats_is_refused(body):
    with pytest.raises(UnreadableDocumentError):
        read(body)
    assert foreign_dialect(as_bytes(body)) is None


@pytest.mark.parametrize(
    ("body", "line"),
    [
        (json.dumps(ITEMS)[:-30], 1), (LINES[:-30], 3),
        (f"Here:\n```json\n{json.dumps(ITEMS)[:-1]}", 3),
        (delimited([HEADER, ROWS[0]]) + 'S,Gate,"A badge, once', 3),
    ],
)  # fmt: skip
def test_cut_off_data_is_refused_with_its_line(body, line):
    with pytest.raises(UnreadableDocumentError, match="cut off") as caught:
        read(body)
    assert caught.value.extra["line"] == line


@pytest.mark.parametrize("body", [table()[:-8], f"Here:\n```markdown\n{table()}", DETAILS + "It jams and"])
def test_text_that_seems_cut_off_is_read_and_flagged(body):
    model = read(body)
    assert len(model.threats) == 3
    assert "seems cut off" in remarks(model, "left")[-1]


@pytest.mark.parametrize("damage", [('", "component', '" "component'), ('{"category', '"category')])
def test_one_broken_line_of_json_lines_is_not_skipped(damage):
    first, second, third = LINES.split("\n")
    with pytest.raises(UnreadableDocumentError) as caught:
        read("\n".join([first, second.replace(*damage), third]))
    assert caught.value.extra["line"] == 2


def test_what_is_left_is_said():
    model = read(f"## Assets\n{ASSETS}\n## Threats\n{DETAILS}\n## Summary\n{SUMMARY}")
    assert remarks(model, "left") == ["Not read as threats: 'Assets' (line 1)."]


def test_what_could_not_be_read_is_said():
    assert remarks(read(json.dumps([*ITEMS, 7])), "unread") == ["The item at /3 is not a threat."]
    (shifted,) = remarks(read(table([("S", "Gate", "Either a | or b", "Sign")])), "left")
    assert "under 'no name'" in shifted


def test_text_that_looks_like_markup_stays():
    says = "A <script> in user_name or *.example runs `a | b`"
    assert read(table([("T", "Kiosk", says, "Escape")])).threats[0].says == says.replace("`", "")


def test_merged_cells_hold_for_the_rows_below():
    rows = [
        ("Component", "Threat", "Fix"),
        ("Gate", "A badge is cloned", "Sign"),
        (None, None, "Audit"),
        (None, "It jams", None),
    ]
    threats = read(workbook(Sheet1=rows)).threats
    assert [(each.element, each.mitigation) for each in threats] == [("Gate", "Sign\nAudit"), ("Gate", "")]


def test_small_files_that_unpack_to_vast_ones_are_refused():
    saved = io.BytesIO(WHOLE["xlsx"])
    with zipfile.ZipFile(saved, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/padding.xml", b" " * 2_000_000)
    for data in (saved.getvalue(), gzip.compress(b" " * 2_000_000)):
        with pytest.raises(LimitError):
            read(data, max_body_bytes=100_000)


@pytest.mark.parametrize(
    "body",
    [
        '{"threats": ' * 70 + "[]" + "}" * 70,
        "Here:\n" + '{"threats": ' * 70 + "[]" + "}" * 70,
        "## Threats\n" + "".join(f"{'  ' * depth}- deeper\n" for depth in range(70)),
        table([["x"] * 300], ["Threat"] * 300),
    ],
    ids=["json", "json in prose", "markdown", "columns"],
)
def test_depth_and_width_are_limited(body):
    with pytest.raises(LimitError):
        read(body)


def long_lists(count):
    says = [f"A rider forges ticket {n} and passes the gate." for n in range(1, count + 1)]
    rows = [[each, "Sign them"] for each in says]
    entries = {
        "bullets": "- {1}",
        "labelled bullets": "- **Threat:** {1}\n- **Severity:** High\n- **Mitigation:** Sign them",
        "titled bullets": "- **Forgery {0}**: {1}\n  - Mitigation: Sign them",
        "numbers": "{0}. {1}\n   - Mitigation: Sign them",
        "headings": "## T{0}: Forgery {0}\n\n{1}\n\n### Mitigation\n\nSign them\n",
    }
    return {
        **{
            name: "# Threats\n\n" + "\n".join(entry.format(*each) for each in enumerate(says, 1))
            for name, entry in entries.items()
        },
        "table": table(rows, ["Threat", "Mitigation"]),
        "csv": delimited([["Threat", "Mitigation"], *rows]),
        "json": json.dumps({"threats": [{"description": each} for each in says]}),
    }


@pytest.mark.parametrize("shape", long_lists(1))
def test_a_list_well_past_the_limit_is_refused_unread_and_one_at_the_limit_is_read(shape):
    assert len(read(long_lists(150)[shape], max_items=150).threats) == 150
    with pytest.raises(LimitError, match="more than 150 threats or other entries in one list"):
        read(long_lists(251)[shape], max_items=150)


def test_the_manual_lists_every_dialect():
    page = (ROOT / "docs/inputs.md").read_text("utf-8")
    assert [each.name for each in DIALECTS if f"`{each.name}`" not in page] == []


def test_colours_from_a_terminal_are_not_text():
    assert read(f"\x1b[32m## Threats\x1b[0m\n{DETAILS}").threats == read(f"## Threats\n{DETAILS}").threats
