import pytest

import tmgrade
from run_builder import run_of
from support import GOLD, write_run


@pytest.fixture
def folder(tmp_path):
    return write_run(tmp_path / "run")


def test_a_folder_gives_the_report_of_its_documents(folder):
    graded = tmgrade.grade_run(folder, GOLD)
    assert (graded.report, graded.folder.ignored) == (run_of(), [])


def test_what_is_present_never_changes_what_is_expected(tmp_path):
    slots = tmgrade.grade_run(write_run(tmp_path, ["ledger"], ["svg"]), GOLD).report.slots
    assert (slots.expected, slots.missing) == (9, 8)


def test_strays_are_named_and_hidden_files_are_not(folder):
    (folder / "ledger").rename(folder / "leger")
    for name in (".DS_Store", "helpdesk/png.json", "helpdesk/svg.2.json", "helpdesk/svg.0.json"):
        (folder / name).write_text("{}")
    ignored = tmgrade.grade_run(folder, GOLD).folder.ignored
    assert [line.split()[0].rsplit("/", 1)[1] for line in ignored] == [
        "png.json",
        "svg.0.json",
        "svg.2.json",
        "leger",
    ]
    assert ignored[-1].endswith("Did you mean 'ledger'?")


def test_trials_and_upper_case_names_are_found(folder):
    (folder / "ledger/SVG.2.JSON").write_bytes((folder / "ledger/svg.json").read_bytes())
    assert tmgrade.grade_run(folder, GOLD, systems=["ledger"], formats=["svg"], trials=2).report.complete


def test_two_files_for_one_slot_are_refused(folder):
    (folder / "ledger/svg.1.json").write_text("{}")
    with pytest.raises(tmgrade.TmgradeError, match="both the slot ledger/svg"):
        tmgrade.grade_run(folder, GOLD)


def test_one_bad_file_does_not_stop_the_run(folder):
    (folder / "ledger/svg.json").write_text('{"cut": ')
    (folder / "ledger/image.json").unlink()
    (folder / "ledger/image.json").mkdir()
    graded = tmgrade.grade_run(folder, GOLD)
    assert (graded.report.slots.graded, graded.report.slots.unreadable, graded.report.slots.missing) == (
        7,
        1,
        1,
    )
    assert "cannot be opened" in graded.folder.ignored[0]
