"""`fields` names the columns of threats, wherever an answer is read."""

import json

import pytest
from openpyxl import load_workbook

import tmgrade
from dialect_samples import delimited, table
from tmgrade.formats.dialects.registry import read_model

HEADER = ("Ort", "Abhilfe", "Vorfall")
ROWS = [("Tor", "Jeder Ausweis wird vom Amt signiert", "Ein Dieb kopiert den Ausweis am Tor")]
FIELDS = {"text": "Vorfall", "mitigation": "abhilfe", "element": "Ort"}
OPTIONS = [word for name, column in FIELDS.items() for word in ("--field", f"{name}={column}")]
SHEET = delimited([HEADER, *ROWS])
BODIES = {
    "csv": SHEET,
    "table": table(ROWS, HEADER),
    "json": json.dumps({"liste": [dict(zip(HEADER, row, strict=True)) for row in ROWS]}),
    "labels": "## Fall\n"
    + "".join(f"- {name}: {value}\n" for name, value in zip(HEADER, *ROWS, strict=True)),
}


@pytest.mark.parametrize("shape", BODIES)
def test_fields_name_columns_keys_and_labels(shape):
    [threat] = read_model(BODIES[shape].encode(), fields=FIELDS).threats
    assert (threat.element, threat.mitigation, threat.text) == ROWS[0]


def test_without_them_the_first_column_of_sentences_is_the_text_and_a_remark_says_so():
    model = read_model(SHEET.encode())
    assert [threat.says for threat in model.threats] == [ROWS[0][1]]
    assert "taken from 'Abhilfe'" in model.remarks[-1].message


def test_a_field_whose_column_is_missing_is_remarked_on():
    [remark] = read_model(table().encode(), fields={"text": "Vorfall"}).remarks
    assert "Nothing is called 'Vorfall'" in remark.message


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"txt": "A"}, "Did you mean 'text'"),
        ({"text": " "}, "needs the name"),
        ({"text": "A", "id": "a"}, "same"),
    ],
)
def test_unfit_fields_are_refused(fields, cause, http, run):
    with pytest.raises(tmgrade.TmgradeError, match=cause):
        tmgrade.grade(SHEET, rubric="threats", fields=fields)
    assert cause in http.put(f"/v1/runs/{run}", json={"fields": fields}).json()["detail"]


def test_the_commands_take_them_and_a_folder_remembers_them(command, tmp_path):
    (file := tmp_path / "run/parcel-lockers/text.csv").parent.mkdir(parents=True)
    file.write_text(SHEET)
    assert (
        json.loads(command("read", file, *OPTIONS, "--output", "json").stdout)["items"][0]["text"]
        == ROWS[0][2]
    )
    command("gold", "import", file, *OPTIONS, "--out", tmp_path / "gate")
    assert tmgrade.load_gold(tmp_path / "gate").known_threats[0].description == ROWS[0][2]
    command(
        "grade",
        tmp_path / "run",
        "--rubric",
        "threats",
        "--system",
        "parcel-lockers",
        "--matcher",
        "none",
        *OPTIONS,
    )
    command("sheets", tmp_path / "run", "--reviewer", "R1", "--out", tmp_path / "sheets")
    sheets = load_workbook(tmp_path / "sheets/r1.xlsx")
    assert any(ROWS[0][2] in str(row) for sheet in sheets for row in sheet.values)


def test_a_runs_fields_hold_for_all_that_reads_its_answers_again(http, run):
    declared = http.put(
        f"/v1/runs/{run}", json={"rubric": "threats", "matcher": "none", "fields": FIELDS}
    ).json()
    posted = http.post(
        f"/v1/runs/{run}/predictions", params={"system_id": declared["systems"][0]}, content=SHEET
    )
    prediction = f"/predictions/{posted.json()['id']}"
    assert http.get(f"/v1{prediction}/threats").json()["items"][0]["text"] == ROWS[0][2]
    for path in (f"/v1{prediction}/export.csv", prediction):
        assert ROWS[0][2] in http.get(path).text
