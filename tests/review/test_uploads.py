"""Sheets as people send them, and what a refusal says."""

import io
import json
import zipfile

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from review_support import HEADERS, saved, sheet
from tmgrade.core.limits import Limits
from tmgrade.review.binding import bind
from tmgrade.review.model import Subject, ThreatLabels
from tmgrade.review.rows import MOST_FAULTS, MOST_ROWS, InvalidReviewError
from tmgrade.review.uploads import read_upload

THREATS = [ThreatLabels("T1", "TI", "CI"), ThreatLabels("T2", "D", "A")]
SVG, IMAGE, OLD, NEW, FIRST, SECOND = (f"p_{digit * 24}" for digit in "abcdef")
SUBJECTS = [
    Subject("desk", "svg", THREATS, prediction_id=SVG),
    Subject("desk", "image", THREATS, prediction_id=IMAGE),
    Subject("revised", "svg", THREATS, prediction_id=OLD),
    Subject("revised", "svg", THREATS, prediction_id=NEW),
    Subject("twice", "svg", THREATS, prediction_id=FIRST),
    Subject("twice", "svg", THREATS, prediction_id=SECOND, trial=2),
]
CLEAN = sheet("threats", "Zoë,desk,svg,T1,4,no,café", "Zoë,desk,svg,T2,1,yes,").decode()


def answers(data, **options):
    return [each.answer for each in bind(read_upload(data), SUBJECTS, **options)]


def refusal(data, **options):
    with pytest.raises(InvalidReviewError) as caught:
        answers(data, **options)
    return caught.value


def faults(data, **options):
    return [
        (each.get("row") or each.get("pointer"), each["column"])
        for each in refusal(data, **options).extra["errors"]
    ]


def workbook(**tabs):
    book = openpyxl.Workbook()
    for name, rows in tabs.items():
        tab = book.create_sheet(name)
        for row in rows:
            tab.append(row.split(",") if isinstance(row, str) else row)
    return saved(book)


def repacked(data, name, change):
    out = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as new:
        for part in old.namelist():
            new.writestr(part, change(old.read(part)) if part == name else old.read(part))
    return out.getvalue()


SAVED_AS = {
    "semicolons": CLEAN.replace(",", ";").encode(),
    "excel's separator line": ("sep=;\r\n" + CLEAN.replace(",", ";")).encode(),
    "unicode text": CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "utf-16 with no mark": CLEAN.encode("utf-16-be"),
    "byte order mark": CLEAN.encode("utf-8-sig"),
    "windows-1252": CLEAN.encode("cp1252"),
    "old mac lines": CLEAN.replace("\n", "\r").encode(),
    "title and blank rows": (
        "[Draft] Review; of, desk,,\n,,,\n" + CLEAN.replace("\n", "\n\n,,,,\n")
    ).encode(),
    "comments": CLEAN.replace(
        "\n", '\n# a note,"unclosed\n"# quoted, by Excel",,\n#R1,desk,svg,T1,1,no,\n'
    ).encode(),
    "header in words": CLEAN.replace("false_positive", "False Positive (Y/N)").replace("_id", " ID").encode(),
    "letter case": CLEAN.replace("desk,svg,T", "DESK,Svg,t").replace("no,", "No,").encode(),
    "spaces": CLEAN.replace(",", " , ").encode(),
    "spare commas": CLEAN.replace("café", "café,,").encode(),
    "all quoted": "\n".join('"' + line.replace(",", '","') + '"' for line in CLEAN.splitlines()).encode(),
    "columns reversed": "\n".join(",".join(line.split(",")[::-1]) for line in CLEAN.splitlines()).encode(),
    "pasted twice": (CLEAN + CLEAN).encode(),
    "workbook": workbook(
        Sheet1=[
            ["Title"],
            HEADERS["threats"],
            ["Zoë", "desk", "svg", "T1", 4.0, False, "café"],
            [],
            "Zoë,desk,svg,T2,1,Y",
        ]
    ),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_sheet_reads_the_same_however_it_was_saved(form):
    read = [
        (a.reviewer_id, a.threat_id, a.realistic, a.false_positive, a.notes) for a in answers(SAVED_AS[form])
    ]
    assert read == [("Zoë", "T1", 4, False, "café"), ("Zoë", "T2", 1, True, "")]


@pytest.mark.parametrize(
    "cell", ["4", "4.0", "4,00", "4 - Agree", "4 \u2013 agree", "4 (Agree)", "'4", "\uff14"]
)
def test_ways_to_write_a_rating(cell):
    assert answers(sheet("threats", f'R1,desk,svg,T1,"{cell}",no,'))[0].realistic == 4


@pytest.mark.parametrize(
    "cell", ["0", "6", "4.5", "4,5", "45", "4-5", "4 or 5", "4/5", "-4", "4?", "NaN", ""]
)
def test_what_is_no_rating(cell):
    assert faults(sheet("threats", f'R1,desk,svg,T1,"{cell}",no,')) == [(2, "realistic")]


def test_ways_to_say_yes_and_no():
    cells = ["Y", "TRUE", "1", "1.0", "Yes", "n", "False", "0", "NO", '"Yes, but not recommend"']
    data = sheet("overall", *(f"R{n},desk,svg,4,4,{cell}," for n, cell in enumerate(cells)))
    said = [each.would_threat_model_again for each in answers(data)]
    assert said == ["yes"] * 5 + ["no"] * 4 + ["yes_but_not_recommend"]


@pytest.mark.parametrize(
    "cell", ["S;E", "S, E", "SE", "e s", "S/E", "S+E", "Spoofing and elevation of privilege"]
)
def test_ways_to_write_letters(cell):
    [answer] = answers(sheet("labels", f'R1,desk,svg,T1,"{cell}",T,none,c,'))
    assert (answer.stride, answer.cia) == ("SIE", "I")


@pytest.mark.parametrize("cell", ["X", "C", "S;X", "tested", "?", "S?", "yes", "1", "#REF!"])
def test_what_are_no_stride_letters(cell):
    assert faults(sheet("labels", f"R1,desk,svg,T1,{cell},,,,")) == [(2, "stride_add")]


@pytest.mark.parametrize("letters", ["S;E;;;", ";;;C;I"])
def test_unquoted_letters_in_a_semicolon_sheet_are_not_read_into_the_next_column(letters):
    data = f"{HEADERS['labels'].replace(',', ';')}\nR1;desk;svg;T1;{letters};"
    assert "list of letters was split" in refusal(data.encode()).detail


def test_an_unquoted_comma_stays_in_the_note():
    assert answers(sheet("labels", "R1,desk,svg,T1,S,,,,fine, mostly"))[0].notes == "fine, mostly"


def test_blanks_confirm_on_the_published_sheet_only():
    assert [(a.stride, a.cia) for a in answers(sheet("labels", "R1,desk,svg,T1,,,,,"))] == [("TI", "CI")]
    for ours in ("labels_ok", "model_stride"):
        untouched = f"{HEADERS['labels']},{ours}\nR1,desk,svg,T1,,,,,,\nR1,desk,svg,T2,-,,,,,"
        assert refusal(untouched.encode()).code == "no-answers"


def test_our_labels_sheet_counts_a_yes_or_a_correction():
    head = f"{HEADERS['labels']},labels_ok\n"
    rows = (
        "R1,desk,svg,T1,,,,,,yes\nR1,desk,svg,T2,S,,,,,no\nR2,desk,svg,T1,,,,,unsure,\nR2,desk,svg,T2,,D,,,,"
    )
    upload = read_upload((head + rows).encode())
    assert [each.answer.stride for each in bind(upload, SUBJECTS)] == ["TI", "SD", ""]
    assert (upload.skipped, upload.warnings) == (
        1,
        ["row 4: The row has a note but no answer, so it was skipped."],
    )
    assert faults(f"{head}R1,desk,svg,T1,,,,,,no".encode()) == [(2, "labels_ok")]


def test_a_refusal_names_every_bad_row_and_column():
    data = sheet(
        "threats",
        "R1,desk,svg,T1,4,no,",
        'R1,desk,svg,T9,6,maybe,"two\nlines"',
        "",
        ",deks,svg,T1,4,,",
        "R1,desk,png,T1,4,no,",
        "R1,desk,mermaid,T1,4,no,",
        " r1,desk,svg,t1,4,yes,",
    )
    assert faults(data) == [
        *[(3, column) for column in ("realistic", "false_positive", "threat_id")],
        *[(5, column) for column in ("false_positive", "reviewer_id", "system_id")],
        *[(6, "format"), (7, "format"), (8, "false_positive")],
    ]
    assert "Did you mean 'desk'?" in refusal(data).detail
    assert "different false_positive in row 2" in refusal(data).detail


def test_a_letter_cannot_be_added_and_removed():
    assert faults(sheet("labels", "R1,desk,svg,T1,S,ST,C,C,")) == [(2, "stride_remove"), (2, "cia_remove")]


def test_the_same_answer_twice_is_one_answer_with_both_notes():
    [answer] = answers(sheet("threats", "R1,desk,svg,T1,4,no,one", "r1,desk,svg,T1,4.0,N,two"))
    assert answer.notes == "one\ntwo"


@pytest.mark.parametrize(
    ("header", "column"),
    [
        (HEADERS["labels"].replace("cia_remove", "cia_remov"), "cia_remove"),
        (HEADERS["labels"] + ",cia_add", "cia_add"),
    ],
)
def test_a_doubtful_header_cannot_confirm_labels(header, column):
    assert faults(f"{header}\nR1,desk,svg,T1,,,,C,".encode()) == [(1, column)]


def test_a_stray_quotation_mark_swallows_no_rows():
    assert faults(sheet("threats", 'R1,desk,svg,T1,4,no,"oh', "R1,desk,svg,T2,4,no,")) == [(2, None)]


@pytest.mark.parametrize("who", ["\u200b", "-", "x" * 101, "a\x07"])
def test_what_is_no_reviewer(who):
    assert faults(sheet("overall", f"{who},desk,svg,4,4,yes,")) == [(2, "reviewer_id")]


def about(cells, **options):
    head = "prediction_id,system_id,format,trial,clear_scenarios,enhances_experience,would_threat_model_again"
    try:
        upload = read_upload(f"{head}\n{cells},4,4,yes".encode())
        return bind(upload, SUBJECTS, reviewer_id="R1", **options)[0].subject.prediction_id
    except InvalidReviewError as error:
        return error.extra["errors"][0]["column"]


@pytest.mark.parametrize(
    ("cells", "options", "outcome"),
    [
        (",desk,svg,", {}, SVG),
        (",desk,svg,", {"format": "image"}, SVG),
        (",desk,,", {"format": "image"}, IMAGE),
        (",desk,,", {}, "format"),
        (",revised,svg,", {}, "prediction_id"),
        (f"{OLD},revised,svg,1", {}, OLD),
        (f"{NEW.upper()},,,", {"format": "image"}, NEW),
        (f"{SVG},desk,image,", {}, "format"),
        (f"{SVG},twice,svg,", {}, "system_id"),
        (",twice,svg,", {}, "trial"),
        (",twice,svg,2.0", {}, SECOND),
        (",twice,svg,", {"trial": 1}, FIRST),
        (",twice,svg,3", {}, "trial"),
        (f"p_{'1' * 12}{SVG[-12:]},desk,svg,", {}, "prediction_id"),  # the same bytes, in another run
        (f"p_{'0' * 12}{OLD[-12:]},revised,svg,", {}, OLD),  # a sheet made from a folder
        (f"p_{'0' * 12}{OLD[-12:]},desk,svg,", {}, "prediction_id"),
    ],
)
def test_which_prediction_a_row_is_about(cells, options, outcome):
    assert about(cells, **options) == outcome


def test_corrections_give_letters_in_full():
    entry = {"id": "t1", "stride": ["E", "S"], "cia": []}
    for content, options in [([entry], {"format": "svg"}), ({"svg": [entry], "image": []}, {})]:
        data = json.dumps({"description": "Ours.", "unknown": [], "desk": content}).encode("utf-16")
        [(subject, answer, _)] = bind(read_upload(data), SUBJECTS, reviewer_id="R1", **options)
        assert (subject.prediction_id, answer.threat_id, answer.stride, answer.cia) == (SVG, "T1", "SE", "")


def test_faults_in_corrections_have_pointers():
    entries = [{"id": "T1", "stride": ["X"], "cia": ["C"]}, {"id": "T2", "stride": []}, 7]
    data = json.dumps({"reviewer_id": "R1", "desk": {"svg": entries}, "twice": "none"}).encode()
    expected = [("/desk/svg/0", "stride"), ("/desk/svg/1", "cia"), ("/desk/svg/2", None), ("/twice", None)]
    assert faults(data) == expected


def test_a_workbook_is_all_or_nothing_and_names_the_tab():
    data = workbook(
        overall=[HEADERS["overall"], "R1,desk,svg,4,4,yes"],
        ratings=[HEADERS["threats"], [], "R1,desk,svg,T1,9,no"],
        labels=["who,what", "R1,T1"],
    )
    places = [(each["sheet"], each.get("row"), each["column"]) for each in refusal(data).extra["errors"]]
    assert places == [("labels", None, None), ("ratings", 3, "realistic")]


BOOK = workbook(threats=[HEADERS["threats"], "R1,desk,svg,T1,4,no"])
TAB = "xl/worksheets/sheet2.xml"


def test_a_workbook_that_understates_its_rows_loses_none():
    assert len(answers(repacked(BOOK, TAB, lambda xml: xml.replace(b'ref="A1:G2"', b'ref="A1:A1"')))) == 1


def understated_size():
    data = bytearray(repacked(BOOK, TAB, lambda xml: xml + b" " * 20_000_000))
    entry = data.rindex(TAB.encode()) - 46
    data[entry + 24 : entry + 28] = (100).to_bytes(4, "little")
    return bytes(data)


def with_tabs_sharing_a_part(xml):
    return xml.replace(b'r:id="rId1"', b'r:id="rId2"')


UNREADABLE = {
    "empty": (lambda: b" \n", "is empty"),
    "other table": (lambda: b"name,age\nAnn,4\n", "No header"),
    "image": (lambda: b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\x81", "not a CSV sheet"),
    "xls": (lambda: b"\xd0\xcf\x11\xe0\xa1\xb1", ".xls workbook"),
    "cut-off workbook": (lambda: BOOK[:-200], "not a whole .xlsx"),
    "cut-off json": (lambda: b'{"desk": [', "line 1"),
    "json list": (lambda: b"[]", "is an object"),
    "too many rows": (lambda: sheet("overall", *["x"] * (MOST_ROWS + 1)), "at most 50,000 rows"),
    "endless row": (lambda: sheet("overall", "x" + "," * 1_000_000), "row 2: The row is too long"),
    "zip bomb": (lambda: repacked(BOOK, TAB, lambda xml: xml + b" " * 20_000_000), "when unpacked"),
    "zip bomb that lies": (understated_size, "not a whole .xlsx"),
    "style bomb": (lambda: repacked(BOOK, "xl/styles.xml", lambda xml: xml + b"<xf/>" * 100_000), "styles"),
    "range bomb": (
        lambda: repacked(BOOK, TAB, lambda x: x.replace(b'sqref="', b'sqref="' + b"A1 " * 99_999)),
        "named ranges",
    ),
    "reviewers": (
        lambda: sheet("overall", *(f"R{n},desk,svg,4,4,no," for n in range(51))),
        "at most 50 reviewers",
    ),
    "shared part": (lambda: repacked(BOOK, "xl/workbook.xml", with_tabs_sharing_a_part), "not a whole"),
    "far row": (
        lambda: repacked(BOOK, TAB, lambda x: x.replace(b'row r="2"', b'row r="99999999999"')),
        "rows",
    ),
    "entities": (lambda: repacked(BOOK, TAB, lambda x: b'<!DOCTYPE a [<!ENTITY b "c">]>' + x), "not a whole"),
}


@pytest.mark.parametrize("kind", UNREADABLE)
def test_what_cannot_be_read_is_refused_with_the_cause(kind):
    make, cause = UNREADABLE[kind]
    assert cause in refusal(make()).detail


def test_one_long_string_in_every_cell_counts_each_time():
    data = workbook(threats=[HEADERS["threats"], *[["x"]] * 10])
    shared = b'<c t="s"><v>0</v></c>'
    data = repacked(data, TAB, lambda xml: xml.replace(b"</row>", shared + b"</row>"))
    kind = b"application/vnd.openxmlformats-officedocument.spreadsheetml.sharedStrings+xml"
    listed = b'<Override PartName="/xl/one.xml" ContentType="%s"/><Override' % kind
    out = io.BytesIO(repacked(data, "[Content_Types].xml", lambda xml: xml.replace(b"<Override", listed, 1)))
    with zipfile.ZipFile(out, "a") as archive:
        space = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
        archive.writestr("xl/one.xml", f'<sst xmlns="{space}"><si><t>{"x" * 30_000}</t></si></sst>')
    [fault] = read_upload(out.getvalue(), Limits(max_body_bytes=100_000)).faults
    assert fault.message == "The file has more than 100,000 characters."


def test_a_refusal_is_bounded():
    error = refusal(sheet("overall", *[f"R1,desk,svg,{'9' * 500},4,yes,"] * (MOST_FAULTS + 5)))
    assert (len(error.extra["errors"]), error.extra["errors_omitted"]) == (MOST_FAULTS, 5)
    assert len(error.detail) < 5_000


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(
    st.sampled_from(
        [CLEAN.encode(), sheet("labels", "R1,desk,svg,T1,S,,,,"), BOOK, b'{"desk":[{"id":"T1"}]}']
    ),
    st.floats(0, 1),
    st.integers(0, 8),
    st.binary(max_size=4) | st.text(',;"\n#{}[]', max_size=4).map(str.encode),
)
def test_a_damaged_upload_is_read_or_refused_but_never_crashes(data, where, cut, inserted):
    at = int(where * len(data))
    try:
        outcome = answers(data[:at] + inserted + data[at + cut :])
    except InvalidReviewError as error:
        outcome = json.dumps([error.detail, error.extra], ensure_ascii=False).encode()
    assert outcome
