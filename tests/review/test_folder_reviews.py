"""Review with no server."""

import json

import pytest

from review_support import filled_csv, filled_workbook, sheet
from support import GOLD, GOLD_DIR, prediction, write_run
from tmgrade import Client, TmgradeError, grade_run
from tmgrade.review.blank import blank_csv
from tmgrade.runs.folder_reviews import attach_reviews, entries_of

RATING = "ann,helpdesk,svg,T1,{},no,"


@pytest.fixture
def folder(tmp_path):
    return write_run(tmp_path / "run", formats=["svg"])


@pytest.fixture
def inbox(tmp_path):
    (tmp_path / "inbox").mkdir()
    return tmp_path / "inbox"


def attached(folder, *paths):
    return attach_reviews(grade_run(folder, GOLD, formats=["svg"]), paths)


def test_sheets_close_a_folder_and_say_the_same_on_a_server(command, server, run, folder, inbox):
    options = ("--formats", "svg", "--gold", GOLD_DIR)
    assert command("sheets", folder, "--out", inbox, "--reviewer", "Ann", *options).returncode == 0
    assert command("sheets", folder, "--out", inbox, "--reviewer", "bo", "--csv", *options).returncode == 0
    (inbox / "ann.xlsx").write_bytes(filled_workbook((inbox / "ann.xlsx").read_bytes(), cia_add="C"))
    for file in inbox.glob("bo-*.csv"):
        file.write_bytes(filled_csv(file.read_bytes(), false_positive="yes"))

    again = command("sheets", folder, "--out", inbox, "--reviewer", "cy,Ann", *options)
    assert (again.returncode, "ann.xlsx" in again.stderr, (inbox / "cy.xlsx").exists()) == (2, True, False)

    offline = json.loads(command("grade", folder, "--reviews", inbox, "--output", "json", *options).stdout)
    assert (offline["closure"], offline["sme"]["false_positive_rate"]["value"]) == (True, 0.5)
    with Client(server.url) as client:
        client.declare(run, formats=["svg"])
        for system in GOLD:
            client.submit(run, (folder / system / "svg.json").read_bytes(), system_id=system)
        for file in sorted(inbox.iterdir()):
            client.upload_review(run, file.read_bytes())
        assert client.report(run).model_dump(mode="json") == offline | {"run": run}


def test_the_terminal_lists_what_is_left_to_do(command, folder, inbox):
    (inbox / "threats.csv").write_bytes(sheet("threats", RATING.format(4)))
    shown = command("grade", folder / "helpdesk/svg.json", "--reviews", inbox, gold=GOLD_DIR).stdout
    assert "ann has not rated T2, T3" in shown
    assert "A second reviewer is needed" in shown


def test_a_servers_sheet_counts_only_for_the_bytes_that_were_read(server, run, folder, inbox):
    file = folder / "helpdesk/svg.json"
    with Client(server.url) as client:
        client.submit(run, file.read_bytes(), system_id="helpdesk")
        (inbox / "ann.csv").write_bytes(filled_csv(client.sheets(run, "overall", reviewer_id="ann")))
    assert attached(folder, inbox).report.sme.reviewers == ["ann"]
    file.write_text(json.dumps(prediction("helpdesk", "svg") | {"perspective": "Ours."}))
    with pytest.raises(TmgradeError, match=r"row 2, prediction_id: p_\w+ is a different document"):
        attached(folder, inbox)


def test_the_same_bytes_in_two_slots_are_two_predictions(folder, inbox):
    (folder / "helpdesk/image.json").write_bytes((folder / "helpdesk/svg.json").read_bytes())
    run = grade_run(folder, GOLD, systems=["helpdesk"])
    (inbox / "ann.csv").write_bytes(filled_csv(blank_csv("overall", entries_of(run), "ann")))
    assert [slot.format for slot in attach_reviews(run, [inbox]).answers] == ["image"]


def test_templates_and_other_files_do_not_stop_a_folder(folder, inbox):
    (inbox / "overall.csv").write_bytes(sheet("overall", "# Example:", "# R1,helpdesk,svg,4,4,yes,"))
    (inbox / "expert-corrections.json").write_text('{"description": "Empty.", "helpdesk": []}')
    (inbox / "README.txt").write_text("Thank you all.")
    (inbox / "~$ann.xlsx").write_bytes(b"\0lock")
    with pytest.raises(TmgradeError, match="no answered row"):
        attached(folder, inbox)

    (inbox / "ann").mkdir()
    (inbox / "ann/threats.txt").write_bytes(sheet("threats", RATING.format(4)).decode().encode("utf-16"))
    run = attached(folder, inbox)
    assert run.report.sme.likert["realistic"].value == 4
    assert run.folder.ignored == [f"{inbox / 'README.txt'} is not a review sheet."]


def test_files_of_one_folder_must_agree_but_a_later_path_wins(folder, inbox):
    first, second = inbox / "threats.csv", inbox / "threats-final.csv"
    first.write_bytes(sheet("threats", RATING.format(1)))
    second.write_bytes(sheet("threats", RATING.format(5)))
    with pytest.raises(TmgradeError, match=r"different realistic in \S+threats-final.csv, row 2"):
        attached(folder, inbox)
    assert attached(folder, first, second).report.sme.likert["realistic"].value == 5


def test_a_missing_file_is_named(folder, inbox):
    with pytest.raises(TmgradeError, match=r"nowhere\.csv: No such file"):
        attached(folder, inbox / "nowhere.csv")
