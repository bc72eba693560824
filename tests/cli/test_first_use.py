"""What someone who gives few options is shown, and what a folder remembers."""

import json
import shutil

import pytest

import tmgrade
from club import DESIGN, SAID, STANDINGS, VERDICTS, answer, write_club
from support import GOLD_DIR, prediction, write_run
from tmgrade.reports.judges import Standing, Verdict
from tmgrade.runs.plan import Slot

LIST = (
    "# Threats\n\n- A stranger guesses a password and edits the books.\n- The journal has no backup at all.\n"
)


def said(result):
    return " ".join(result.stdout.split())


@pytest.fixture
def folder(tmp_path):
    write_club(write_club(tmp_path / "gold"), "twin")
    (tmp_path / "run").mkdir()
    for system in ("club", "twin"):
        (tmp_path / f"run/{system}.json").write_text(answer())
    return tmp_path / "run"


def report_of(command, *words):
    return json.loads(command("grade", *words, "--matcher", "none", "--output", "json").stdout)


def test_one_file_is_graded_under_the_rubric_that_suits_it(command, tmp_path):
    whole = prediction("ledger")
    files = {
        "list.md": (LIST, "threats"),
        "whole.json": (json.dumps(whole), "full"),
        "partial.json": (json.dumps({key: it for key, it in whole.items() if key != "chain_meta"}), "full"),
        "cut.json": (json.dumps(whole)[:500], "full"),
    }
    for name, (text, rubric) in files.items():
        (tmp_path / name).write_text(text)
        result = command("grade", tmp_path / name, "--system", "ledger", "--output", "json", gold=GOLD_DIR)
        assert json.loads(result.stdout)["rubric"] == rubric, name
        assert ("under the rubric threats" in result.stderr) == (rubric == "threats")


def test_the_api_does_not_guess(http):
    assert http.post("/v1/grade?system_id=ledger", content=LIST).status_code == 422


def test_a_folder_of_other_dialects_needs_a_rubric_once(command, tmp_path):
    (tmp_path / "ledger.md").write_text(LIST)
    stopped = command("grade", tmp_path, gold=GOLD_DIR)
    assert (stopped.returncode, stopped.stdout, "--rubric threats" in stopped.stderr) == (2, "", True)
    told = report_of(command, tmp_path, "--gold", GOLD_DIR, "--rubric", "threats", "--systems", "ledger")
    assert told["slots"]["graded"] == told["slots"]["expected"] == 1
    assert report_of(command, tmp_path) == told


def test_a_folder_moves_with_its_gold(command, folder, tmp_path_factory):
    told = report_of(command, folder, "--gold", folder.parent / "gold")
    moved = shutil.move(folder.parent, tmp_path_factory.mktemp("moved") / "checkout")
    assert report_of(command, f"{moved}/run") == told


def test_a_look_at_part_of_a_folder_changes_no_later_result(command, tmp_path):
    folder = write_run(tmp_path / "run")
    part = report_of(command, folder, "--gold", GOLD_DIR, "--systems", "ledger", "--formats", "svg")
    whole = report_of(command, folder, "--rubric", "full")
    assert (part["slots"]["expected"], whole["slots"]["expected"]) == (1, 9)
    assert report_of(command, folder, "--rubric", "threats")["rubric"] == "threats"
    assert report_of(command, folder) == whole


def test_a_read_only_folder_is_left_as_it_is(command, folder):
    folder.chmod(0o555)
    assert report_of(command, folder, "--gold", folder.parent / "gold")["slots"]["graded"] == 2
    assert sorted(each.name for each in folder.iterdir()) == ["club.json", "twin.json"]


def test_a_run_leads_with_its_judge_and_what_is_false(command, folder):
    run = tmgrade.grade_run(folder, tmgrade.load_gold_set(folder.parent / "gold"), matcher="none")
    for system in ("club", "twin"):
        given = [Verdict(**it) for it in VERDICTS], [Standing(**it) for it in STANDINGS]
        run.verdicts.merge(Slot(system, "text"), "llm", "model", *given)
    shown = said(
        command("grade", folder, "--gold", folder.parent / "gold", "--matcher", "none", "--judge", "llm")
    )
    lead = shown.partition("Metrics")[0]
    for words in (
        "recall is 0.67",
        "5 threats",
        "50% of the ruled-out",
        "60% of its",
        "by llm",
        "Closure is false",
    ):
        assert words in lead
    assert "Queries take parameters." in shown
    assert "authentication 0.50 (2/4)" in shown
    assert "inventory_macro_f1" not in shown


def test_a_design_document_alone_marks_repeats_and_pasted_text(command, matcher, tmp_path):
    pasted = ("Anyone who has the link can download the members' list.", None)
    threats = json.loads(answer([SAID[0], SAID[1], SAID[0], pasted]))
    (tmp_path / "answer.json").write_text(json.dumps(threats | {"system_id": "books"}))
    (tmp_path / "design.md").write_text(DESIGN)
    words = ("grade", tmp_path / "answer.json", "--task", tmp_path / "design.md")
    report = json.loads(command(*words, "--output", "json").stdout)
    assert (report["rubric"], report["valid"]) == ("threats", True)
    assert [each["mark"] for each in report["threats"]] == [None, None, "repeat", "restated"]
    assert (report["metrics"]["specific_fraction"]["value"], report["metrics"]["threat_recall"]["value"]) == (
        0.5,
        None,
    )
    shown = said(command(*words))
    assert ("Repeats T1." in shown, "--judge-model" in shown, "threat_recall" in shown) == (True, True, False)
