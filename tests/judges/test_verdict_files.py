import json
from concurrent.futures import ThreadPoolExecutor

import pytest

import tmgrade
from judge_support import THREATS, answer, fill, verdicts
from known_support import write_gold
from tmgrade.reports.judges import Verdict
from tmgrade.runs.plan import Slot

LEDGER = Slot("ledger", "text")


@pytest.fixture
def folder(tmp_path, run):
    for system in THREATS:
        (tmp_path / run / system).mkdir(parents=True)
        for trial in (1, 2, 3):
            (tmp_path / run / system / f"text.{trial}.json").write_text(json.dumps(answer(trial)))
    return tmp_path / run


@pytest.fixture
def grade(folder, gold_dir):
    def graded(gold=gold_dir):
        return tmgrade.grade_run(
            folder, tmgrade.load_gold_set(gold), rubric="threats", trials=3, matcher="none"
        )

    return graded


def given(system, stated):
    return [Verdict(**each) for each in verdicts(system, stated)]


def test_a_folder_reports_what_the_server_does(grade, client, run):
    graded, filled = grade(), fill(client, run, trials=3)
    late = client.spot_check(run).items[12]
    for prediction, system in filled.items():
        slot = Slot(system, "text", client.prediction(prediction).trial)
        for name, kind, stated in [("local/tiny", "model", 1), ("Zoë", "person", slot.trial - 1)]:
            said = given(system, stated)
            if kind == "person":
                said = [it for it in said if (prediction, it.known_id) != (late.prediction_id, late.known_id)]
            graded.verdicts.merge(slot, name, kind, said)
            client.put_verdicts(prediction, name, said, kind=kind)
        served = [each.model_copy(update={"written_by": []}) for each in client.verdicts(prediction).judges]
        assert graded.verdicts.read(slot) == served
        assert _json(graded.prediction(slot))["judges"] == _json(client.prediction(prediction))["judges"]
    again = grade()
    assert _json(again.report)["judges"] == _json(client.report(run))["judges"]
    assert again.report.judges["local/tiny"].calibrated_recall.value is not None
    assert again.folder.ignored == []


def _json(report):
    return report.model_dump(mode="json")


def test_a_verdict_belongs_to_one_file_and_one_wording(grade, folder, tmp_path):
    grade().verdicts.merge(LEDGER, "llm", "model", given("ledger", 1))
    file = folder / "ledger/text.1.json"
    original = file.read_bytes()
    file.write_text(json.dumps(answer("changed")))
    assert grade().report.judges["llm"].judged == 0
    file.write_bytes(original)
    first, second = THREATS["ledger"]
    reworded = write_gold(tmp_path / "gold", threats={"threats": [first | {"title": "Other"}, second]})
    assert [grade(reworded).report.judges["llm"].judged, grade().report.judges["llm"].judged] == [1, 2]


def test_writers_at_once_lose_nothing(grade):
    graded = grade()
    work = [(slot, each) for slot in graded.scores for each in given(slot.system_id, 1)]
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda it: graded.verdicts.merge(it[0], "llm", "model", [it[1]]), work))
    assert graded.report.judges["llm"].judged == len(work) == 15


def test_a_write_that_fails_leaves_the_file_whole(grade, monkeypatch):
    files = grade().verdicts
    files.merge(LEDGER, "llm", "model", given("ledger", 1))
    before = files.read(LEDGER)

    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(tmgrade.TmgradeError, match="No space left"):
        files.merge(LEDGER, "llm", "model", given("ledger", 2))
    assert files.read(LEDGER) == before


def test_a_folder_refuses_what_the_server_does(grade):
    files = grade().verdicts
    files.merge(LEDGER, "../Ann", "person", given("ledger", 1))
    for slot, name, said, code in [
        (LEDGER, "../ann", given("ledger", 1), "judge-kind-differs"),
        (LEDGER, "matcher", given("ledger", 1), "invalid-judge"),
        (LEDGER, "llm", given("club", 1), "unknown-known-threat"),
        (Slot("ledger", "svg"), "llm", given("ledger", 1), "nothing-to-judge"),
    ]:
        with pytest.raises(tmgrade.TmgradeError) as raised:
            files.merge(slot, name, "model", said)
        assert raised.value.code == code
    assert [each.judge for each in files.read(LEDGER)] == ["../Ann"]


def test_a_file_that_an_editor_saved_reads_the_same_and_a_broken_one_is_named(grade, folder):
    files = grade().verdicts
    files.merge(LEDGER, "Zoë", "person", given("ledger", 1))
    before = files.read(LEDGER)
    (file,) = folder.glob("_verdicts/*/ledger/*.json")
    text = file.read_text()
    for encoding in ("utf-8-sig", "utf-16"):
        file.write_text(text, encoding, newline="\r\n")
        assert files.read(LEDGER) == before
    for broken in ("", text[:40], "[]", '{"verdicts": [{"known_id": "no-backup", "threat_id": null}]}'):
        file.write_text(broken)
        with pytest.raises(tmgrade.TmgradeError, match=file.name):
            files.merge(LEDGER, "Zoë", "person", given("ledger", 2))
        assert file.read_text() == broken
