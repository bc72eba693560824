import json
import shutil

import pytest

from support import GOLD_DIR, prediction, write_run


@pytest.fixture
def grade(command):
    return lambda *words: command("grade", *words, gold=GOLD_DIR)


def test_a_sound_file_exits_0_with_the_services_json(grade, http, tmp_path):
    file = tmp_path / "reply.txt"
    file.write_text(json.dumps(prediction()))
    result = grade(file, "--output", "json")
    assert (result.returncode, result.stderr) == (0, "")
    assert json.loads(result.stdout) == http.post("/v1/grade", content=file.read_bytes()).json()
    assert grade(file, "--output", "csv").stdout.splitlines()[1].startswith("helpdesk,mermaid,1.0,True,")
    assert grade(file, "--output", "md").stdout.startswith("# helpdesk (mermaid): valid\n")


def test_findings_are_file_pointer_rule_message_and_text_stays_text(grade, tmp_path):
    doc = prediction()
    doc["threats"][1]["diagram_referent"] = "nowhere"
    doc["inventory"]["components"].append({"id": "x", "name": "[red]\x1b[2J:smile:"})
    file = tmp_path / "a.json"
    file.write_text(json.dumps(doc))
    result = grade(file)
    assert result.returncode == 1
    assert f"{file}:/threats/1/diagram_referent unknown-referent " in result.stdout
    assert r"[red]\x1b[2J:smile:" in result.stdout
    assert "Closure is false" in " ".join(result.stdout.split())
    assert "To do for closure" not in result.stdout
    assert "To do for closure" in grade(file, "--closure").stdout


def test_an_unmet_contract_exits_1_though_the_file_is_valid(grade, tmp_path):
    doc = prediction()
    for threat in doc["threats"]:
        threat["stride"] = ["T"]
    (tmp_path / "a.json").write_text(json.dumps(doc))
    result = grade(tmp_path / "a.json")
    assert (result.returncode, ": valid" in result.stdout, "Recall failure" in result.stdout) == (
        1,
        True,
        True,
    )


def test_one_bad_file_never_stops_a_run_and_strays_are_named(grade, tmp_path):
    folder = write_run(tmp_path / "run")
    assert grade(folder).returncode == 0
    (folder / "ledger/svg.json").write_bytes(b"\xff\x00\xfe")
    (folder / "ledger/image.json").unlink()
    (folder / "ledger/image.json").mkdir()
    for stray in ("ledger/svg.2.json", "ledger/notes.txt", "helpdsk/svg.json", ".DS_Store"):
        (folder / stray).parent.mkdir(exist_ok=True)
        (folder / stray).write_text("{}")
    result = grade(folder, "--output", "json")
    slots = json.loads(result.stdout)["slots"]
    assert (result.returncode, slots["graded"], slots["unreadable"], slots["missing"]) == (1, 7, 1, 1)
    assert len(result.stderr.splitlines()) == 4
    assert "Did you mean 'helpdesk'?" in result.stderr


def test_deleting_files_never_changes_what_is_expected(grade, tmp_path):
    folder = write_run(tmp_path / "run", ["ledger"], ["svg"])
    shutil.copy(folder / "ledger/svg.json", folder / "ledger/svg.2.json")
    assert json.loads(grade(folder, "--output", "json").stdout)["slots"]["expected"] == 9
    assert grade(folder, "--systems", "ledger", "--formats", "svg", "--trials", 2).returncode == 0


def test_expectations_that_no_check_reads_are_named_first(command, tmp_path):
    inventory = json.loads((GOLD_DIR / "ledger/inventory.json").read_text()) | {"expected_threats": 3}
    (tmp_path / "inventory.json").write_text(json.dumps(inventory))
    (tmp_path / "a.json").write_text(json.dumps(prediction("ledger")))
    result = command("grade", tmp_path / "a.json", "--gold", tmp_path)
    assert (result.returncode, "No check reads expected_threats" in result.stderr) == (0, True)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["absent.json"], "No such file"),
        ([".", "--systems", "ledgr"], "ledger"),
        ([".", "--formats", "pdf"], "mermaid"),
    ],
)
def test_a_job_that_cannot_be_done_exits_2(command, tmp_path, words, cause):
    result = command("grade", *words, gold=GOLD_DIR, cwd=tmp_path)
    assert (result.returncode, result.stdout, cause in result.stderr) == (2, "", True)
