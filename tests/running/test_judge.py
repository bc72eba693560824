"""`tmgrade judge` and `tmgrade score-judge`."""

import json
import re

import pytest

from known_support import FINDS_ONE, write_gold
from support import ROOT
from tmgrade.runner.judging.labelled import OWN_SET, LabelledSet
from tmgrade.runner.judging.request import PROMPT_VERSION


def reply(**stated_by):
    claims = [{"known_id": key.replace("_", "-"), "threat_ids": ids} for key, ids in stated_by.items()]
    return json.dumps({"verdicts": claims})


SOUND = reply(shared_password=["T1"], no_backup=[])


@pytest.fixture
def answered(cli, mock, where):
    assert cli("run", *where, *mock.words).status == 0
    mock.requests.clear()
    return where


def test_failures_leave_cells_unjudged_and_a_later_call_asks_only_for_those(cli, mock, answered, report_of):
    for answer, words in [
        (429, "2 rate-limited"),
        (None, "2 timed out"),
        ({"message": {"content": SOUND}, "finish_reason": "content_filter"}, "2 refused"),
        ("None of them, I think.", "2 made no sense"),
    ]:
        mock.answer = lambda prompt, answer=answer: answer
        done = cli("judge", *answered, *mock.words, "--timeout", 60 if answer else 0.3)
        assert (done.status, words in done.err, "judged 0 of 8 cells" in done.out) == (1, True, True)
    mock.answer = lambda prompt: reply(shared_password=["T1"], no_backup=["T9"])
    cli("judge", *answered, *mock.words)
    judge = report_of(answered).judges["tiny"]
    assert (judge.judged, judge.threat_recall.value) == (2, None)

    mock.answer = lambda prompt: 400 if "shared-password" in prompt else SOUND
    assert cli("judge", *answered, *mock.words).status == 0
    assert report_of(answered).judges["tiny"].threat_recall.value == 0.5
    assert "0 calls to make" in cli("judge", *answered, *mock.words).err


def test_one_name_never_mixes_two_models(cli, mock, answered, report_of):
    mock.answer = lambda prompt: SOUND
    cli("judge", *answered, *mock.words)
    mock.answer = lambda prompt: reply(shared_password=[], no_backup=[])
    other = ["judge", *answered, *mock.words, "--model", "openai-api/mock/other", "--name", "Tiny"]
    assert f"from openai-api/mock/tiny with the prompt {PROMPT_VERSION}" in cli(*other).err
    assert cli(*other, "--name", "second").status == 0
    judges = report_of(answered).judges
    assert [judges[name].threat_recall.value for name in ("tiny", "second")] == [0.5, 0]


def test_a_prediction_with_no_threats_takes_no_call(cli, mock, where):
    mock.answer = lambda prompt: '{"threats": []}'
    cli("run", *where, *mock.words)
    done = cli("judge", *where, *mock.words)
    assert (done.status, len(mock.requests), "judged 4 of 4" in done.out) == (0, 2, True)


@pytest.fixture
def labelled(tmp_path):
    """Six cells: two stated, three not, and one on which the labellings differ."""
    write_gold(tmp_path / "set/gold", "club")
    threats = [{"description": row.split("|")[1]} for row in FINDS_ONE.splitlines()[2:]]
    first = {"a": {"shared-password": {"states": [1]}}, "b": {"shared-password": {"states": [1]}}, "c": {}}
    files = {f"documents/club/{name}.json": {"threats": threats[name == "c" :]} for name in first}
    files["labels/one/club.json"] = first
    files["labels/two/club.json"] = first | {"c": {"no-backup": {"doubtful": [1]}}}
    for name, content in files.items():
        (tmp_path / "set" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "set" / name).write_text(json.dumps(content))
    return tmp_path / "set"


def test_any_judge_is_scored(cli, mock, tool, labelled, matcher):
    def figures(*words):
        return list(json.loads(cli("score-judge", labelled, "--output", "json", *words).out).values())[:6]

    assert figures() == [5, 5, 1, 1, 0, 1]
    assert figures("--command", tool(f"print({SOUND!r})")) == pytest.approx(
        [5, 5, 0.8, 1, 1 / 3, 8 / 13], abs=1e-3
    )
    mock.answer = lambda prompt: reply(shared_password=[])
    assert figures(*mock.words) == pytest.approx([5, 3, 1 / 3, 0, 0, 0], abs=1e-3)
    mock.answer = lambda prompt: "Pardon?"
    assert figures(*mock.words) == [5, 0, None, None, None, None]


def test_standings_are_scored_where_the_set_labels_them(cli, mock, labelled):
    (labelled / "standings").mkdir()
    (file := labelled / "standings/club.json").write_text('{"a": {"invented": [2]}, "b": {"doubtful": [1]}}')
    standings = [{"threat_id": "T1", "standing": "holds"}, {"threat_id": "T2", "standing": "invented"}]
    mock.answer = lambda prompt: json.dumps(json.loads(SOUND) | {"threats": standings})
    card = json.loads(cli("score-judge", labelled, *mock.words, "--output", "json").out)
    assert list(card["standings"].values())[:5] == pytest.approx([3, 3, 2 / 3, 1, 0.5], abs=1e-3)
    assert "false threats" in cli("score-judge", labelled, *mock.words).out
    file.write_text('{"a": {"invented": [3]}}')
    assert "has no threat 3" in cli("score-judge", labelled, *mock.words).err


def test_our_own_set_of_standings_fits_the_bundled_gold(cli, mock):
    assert "16 calls to make" in cli("score-judge", ROOT / "eval/soundness", *mock.words, "--dry-run").err


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        ({"a": {"no-backups": {}}}, "Did you mean 'no-backup'"),
        ({"a": {"no-backup": {"states": [3]}}}, "has no threat 3"),
        ({"a": {"no-backup": {"states": [0]}}}, "/a/no-backup/states/0"),
        ({}, "no labels for 'a'"),
    ],
)
def test_a_faulty_label_is_named(cli, labelled, labels, cause):
    (labelled / "labels/one/club.json").write_text(json.dumps(labels))
    assert cause in cli("score-judge", labelled).err


def test_the_default_set_is_the_checkouts(cli, matcher):
    assert OWN_SET.samefile(ROOT / "eval/labelled")
    done = cli("score-judge", "--systems", "camera-cloud")
    assert (done.status, "kappa" in done.out, "flatter" in done.err) == (0, True, True)


def test_the_matcher_has_its_published_accuracy_on_systems_that_it_was_not_fitted_to(cli, matcher):
    held_out = ROOT / "eval/held-out"
    assert not set(LabelledSet(held_out).systems()) & set(LabelledSet(OWN_SET).systems())
    card = json.loads(cli("score-judge", held_out, "--output", "json").out)
    page = (ROOT / "docs/trust.md").read_text(encoding="utf-8")
    cells, right = re.search(r"\| Held out \| (\d+) \| ([\d.]+)%", page).groups()
    # Another kind of processor may turn a few verdicts.
    assert (card["judged"], card["accuracy"]) == (int(cells), pytest.approx(float(right) / 100, abs=0.015))
