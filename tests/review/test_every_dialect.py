"""Review of threat models that are not the prompt pack's."""

import json

import pytest

from review_support import filled_csv, filled_workbook, rows_of
from servers import Server
from support import GOLD, GOLD_DIR, prediction

STORE = GOLD["helpdesk"].elements["data_stores"][0].name
THREATS = [
    {
        "title": "Planted reply",
        "description": "An insider rewrites a stored reply so that it asks for passwords.",
        "component": STORE,
        "stride": "Tampering",
        "mitigation": "Sign each reply.",
    },
    {
        "title": "Flood",
        "description": "A bot opens tickets until nobody else is served.",
        "component": "Fax machine",
        "stride": "Denial of service",
        "mitigation": "Limit the rate.",
    },
]
ROWS = [list(THREATS[0]), *(list(each.values()) for each in THREATS)]
FILES = {
    "json": json.dumps(THREATS),
    "csv": "\n".join(map(",".join, ROWS)),
    "md": "\n".join(f"| {' | '.join(row)} |" for row in [ROWS[0], ["---"] * 5, *ROWS[1:]]),
}


def post(http, run, text, system="helpdesk"):
    http.put(f"/v1/runs/{run}", json={"systems": [system], "rubric": "threats"}).raise_for_status()
    reply = http.post(f"/v1/runs/{run}/predictions", params={"system_id": system}, content=text)
    return reply.raise_for_status().json()["id"]


def close(http, run):
    sheets = f"/v1/runs/{run}/sheets"
    files = [filled_workbook(http.get(f"{sheets}.xlsx?reviewer_id=ann").content)]
    for name in ("overall", "threats", "labels"):
        files.append(filled_csv(http.get(f"{sheets}/{name}.csv?reviewer_id=bo").content))
    for file in files:
        assert not http.get(f"/v1/runs/{run}/report").json()["closure"]
        http.post(f"/v1/runs/{run}/reviews", content=file).raise_for_status()
    assert http.get(f"/v1/runs/{run}/report").json()["closure"]


@pytest.mark.parametrize("kind", FILES)
def test_sheets_and_pages_show_the_threats_as_read_and_close_the_run(http, run, kind):
    stored = post(http, run, FILES[kind])
    rows = rows_of(http.get(f"/v1/runs/{run}/sheets/threats.csv").content)
    assert [(row["element"], row["scenario"], row["mitigation"]) for row in rows] == [
        (each["component"], f"{each['title']}\n{each['description']}", each["mitigation"]) for each in THREATS
    ]
    assert [(row["format"], row["model_stride"]) for row in rows] == [("text", "T"), ("text", "D")]
    first, second = (http.get(f"/review/predictions/{stored}/{n}?reviewer=ann").text for n in (1, 2))
    assert all(text in first for text in THREATS[0].values())
    assert f"with {STORE} highlighted" in first
    assert "the diagram does not use this name" in second
    close(http, run)


def test_a_pack_document_keeps_its_details_under_any_rubric(http, run):
    document = prediction()
    stored = post(http, run, json.dumps(document))
    assert "<dt>Attacker</dt>" in http.get(f"/review/predictions/{stored}/1?reviewer=ann").text
    close(http, run)


def test_gold_with_no_inventory_is_reviewed_without_a_diagram(tmp_path, run):
    with Server(tmp_path, gold=GOLD_DIR, graders=0) as server:
        http = server.http
        http.put("/v1/gold/bare", json={"system_id": "bare", "system_name": "Bare"}).raise_for_status()
        stored = post(http, run, FILES["md"], "bare")
        page = http.get(f"/review/predictions/{stored}/2?reviewer=ann").text
        assert ("Fax machine" in page, "diagram" in page) == (True, False)
        close(http, run)


def test_a_run_folder_of_tables_closes_with_no_server(tmp_path, command):
    folder, out = tmp_path / "run", tmp_path / "reviews"
    (folder / "helpdesk").mkdir(parents=True)
    (folder / "helpdesk" / "text.md").write_text(FILES["md"])
    terms = ["--systems", "helpdesk", "--rubric", "threats"]
    made = command("sheets", folder, "--out", out, "--reviewer", "ann,bo", *terms, gold=GOLD_DIR)
    assert made.returncode == 0, made.stderr
    for file in out.iterdir():
        file.write_bytes(filled_workbook(file.read_bytes()))
    graded = command("grade", folder, "--reviews", out, "--output", "json", *terms, gold=GOLD_DIR)
    assert json.loads(graded.stdout)["closure"], graded.stderr
