"""Our own sheets, out and back."""

import io
import json
import shutil
import subprocess

import openpyxl
import pytest

from review_support import filled_csv, filled_workbook, rows_of
from support import prediction
from tmgrade.core.errors import NotFoundError, TmgradeError
from tmgrade.formats.dialects.pack import read_document
from tmgrade.formats.dialects.pack.model import model_of
from tmgrade.reports.answers import ThreatAnswer
from tmgrade.review.binding import bind
from tmgrade.review.blank import SheetEntry, blank_csv, choose
from tmgrade.review.model import Reviewed, Subject, ThreatLabels, threat_labels
from tmgrade.review.rows import SHEETS, InvalidReviewError
from tmgrade.review.uploads import read_upload
from tmgrade.review.workbook import blank_workbook

# Ids that a spreadsheet would run, retype or merge, and ids that do not tell threats apart.
IDS = [
    "T1",
    "t1",
    None,
    "=1+2",
    "-T5",
    "1.10",
    "1.1",
    "007",
    "7",
    "MAR-1",
    "TRUE",
    "#9",
    "a;b",
    "脅威",
    "x" * 200,
]
SCENARIOS = ['=HYPERLINK("x")', 'He said "no",\r\n# then left;', "bell\x07 \ufffe", "long " * 9000, "Zoë"]


@pytest.fixture(scope="module")
def entry():
    document = prediction()
    document["threats"] = [
        document["threats"][0] | {"id": name, "scenario": SCENARIOS[n % len(SCENARIOS)]}
        for n, name in enumerate(IDS)
    ]
    view = read_document(json.dumps(document).encode())
    return SheetEntry(
        Subject("helpdesk", "svg", threat_labels(view), prediction_id="p_" + "1e" * 12), model_of(view)
    )


@pytest.fixture(scope="module")
def libreoffice(tmp_path_factory):
    if not shutil.which("soffice"):
        pytest.skip("LibreOffice (soffice) is not installed.")
    folder = tmp_path_factory.mktemp("libreoffice")

    def save_again(data, name, *options):
        (folder / name).write_bytes(data)
        profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
        command = ["soffice", profile, "--headless", *options, "--outdir", "out", name]
        subprocess.run(command, cwd=folder, check=True, capture_output=True, timeout=180)
        return (folder / "out" / name).read_bytes()

    return save_again


def reviewed(entry, *files):
    bound = [each for data in files for each in bind(read_upload(data), [entry.subject])]
    return Reviewed(entry.subject, [each.answer for each in bound])


def test_filled_sheets_are_a_complete_review(entry):
    files = [filled_csv(blank_csv(sheet, [entry], "@ann")) for sheet in SHEETS]
    review = reviewed(entry, *files).reviews["@ann"]
    assert (review.outstanding(entry.subject), len(review.ratings)) == (0, len(IDS))


def test_an_untouched_sheet_says_nothing(entry):
    for data in (blank_workbook([entry], "R1"), *(blank_csv(sheet, [entry], "R1") for sheet in SHEETS)):
        with pytest.raises(InvalidReviewError, match="no answered row"):
            reviewed(entry, data)


def test_a_sheet_shows_the_threat_as_text(entry):
    row = rows_of(blank_csv("labels", [entry]))[0]
    assert (row["scenario"], row["model_stride"], row["model_cia"]) == ("'" + SCENARIOS[0], "T", "I")
    assert row["element"]
    mitigation = rows_of(blank_csv("threats", [entry]))[0]["mitigation"]
    assert mitigation == prediction()["threats"][0]["action"]["detail"]


def test_the_workbook_is_laid_out_for_a_person_and_holds_no_formula(entry):
    book = openpyxl.load_workbook(io.BytesIO(blank_workbook([entry], "=R1")))
    assert book.sheetnames == ["guide", *SHEETS]
    assert not [cell for tab in book for row in tab.rows for cell in row if cell.data_type == "f"]
    tab = book["threats"]
    assert (tab.freeze_panes, tab["F2"].value, tab["F2"].alignment.wrap_text) == ("A2", SCENARIOS[0], True)
    lists = {str(each.sqref): each.formula1 for each in tab.data_validations.dataValidation if each.type}
    assert lists["K2:K16"] == '"yes,no"'
    assert "4 - Agree" in lists["J2:J16"]


def test_a_workbook_survives_libreoffice(entry, libreoffice):
    filled = filled_workbook(blank_workbook([entry], "007"), cia_add="A", false_positive=True, realistic=2)
    back = libreoffice(filled, "review.xlsx", "--convert-to", "xlsx:Calc MS Excel 2007 XML")
    assert back != filled
    assert reviewed(entry, back).reviews == reviewed(entry, filled).reviews
    assert reviewed(entry, back).complete_reviews == 1
    tab = openpyxl.load_workbook(io.BytesIO(back))["threats"]
    assert any(each.type == "list" for each in tab.data_validations.dataValidation)


def test_a_csv_sheet_survives_libreoffice(entry, libreoffice):
    filled = filled_csv(blank_csv("threats", [entry], "007"))
    # In as UTF-8 with commas, detecting numbers and dates. Out as UTF-16 with semicolons.
    options = [
        "--infilter=CSV:44,34,76,1,,1033,false,true",
        "--convert-to",
        "csv:Text - txt - csv (StarCalc):59,34,65535",
    ]
    back = libreoffice(filled, "threats.csv", *options)
    assert back != filled
    assert reviewed(entry, back).reviews == reviewed(entry, filled).reviews


def test_a_sheet_is_not_made_for_a_reviewer_who_could_not_send_it_back(entry):
    with pytest.raises(TmgradeError, match="cannot start with #"):
        blank_csv("overall", [entry], "#1")


def test_sheets_hold_one_prediction_of_each_system():
    threats = [ThreatLabels("T1", "S", "C")]
    rating = ThreatAnswer(reviewer_id="R1", threat_id="T1", realistic=3, false_positive=False)
    current = [
        Reviewed(Subject("b", "image", threats)),
        Reviewed(Subject("b", "svg", threats), [rating]),
        Reviewed(Subject("a", "image", [], readable=False)),
        Reviewed(Subject("a", "svg", threats)),
        Reviewed(Subject("a", "mermaid", threats)),
        Reviewed(Subject("c", "svg", [])),
    ]

    def chosen(**options):
        return [f"{each.system_id}/{each.format}" for each in choose(current, **options)]

    assert chosen() == ["a/svg", "b/svg"]
    assert chosen(format="image") == ["b/image"]
    assert chosen(systems=["a"], format="mermaid") == ["a/mermaid"]
    with pytest.raises(NotFoundError, match="no prediction of c to review"):
        chosen(systems=["a", "c"])
