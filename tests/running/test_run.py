"""`tmgrade run`, against a mock model: what it asks, stores and remembers."""

import asyncio
import base64
import json
import os
import shutil
import sys
import threading
import time
from contextlib import closing

import pytest

import tmgrade
from known_support import FINDS_ONE
from scripted_judge import ANSWER, JUDGE_COMMAND, TASK
from servers import Server
from tmgrade.runner.answering.recipe import folder_recipe
from tmgrade.runner.calling.call import Call
from tmgrade.server.service.access import create_token
from tmgrade.server.store.opening import open_database


def test_a_run_is_graded_with_its_usage_and_resumes(cli, mock, where, report_of):
    first = cli("run", *where, *mock.words, "--trials", 2, "--price", "2,10", "--max-calls", 3)
    assert (first.status, len(mock.requests)) == (1, 3)
    assert cli("run", *where, *mock.words, "--price", "2,10").status == 0
    assert len(mock.requests) == 4, "each trial is asked once, and none comes from a cache"
    report = report_of(where, trials=2)
    assert (report.rubric, report.metrics["threat_recall"].value) == ("threats", 0.5)
    assert (report.usage["input_tokens"].total, report.usage["cost_usd"].total) == (
        2000,
        pytest.approx(0.008),
    )
    assert "The choir's books." in "".join(each["messages"][-1]["content"] for each in mock.requests)
    assert "treasurers share" not in str(mock.requests)
    other = cli("run", *where, *mock.words, "--model", "openai-api/mock/other")
    assert (other.status, "began with the model" in other.err) == (2, True)


def test_a_poor_answer_is_not_retried(cli, mock, where, report_of):
    mock.answer = lambda prompt: "" if "choir" in prompt else "Security matters."
    assert cli("run", *where, *mock.words).status == 1
    assert "0 calls to make" in cli("run", *where, *mock.words, "--retry-failed").err
    assert report_of(where).slots.unreadable == 2


def test_calls_run_together_up_to_the_bound(cli, mock, gold, tmp_path):
    pair, room = threading.Barrier(2, timeout=30), threading.Semaphore(2)

    def answer(prompt):
        if not room.acquire(blocking=False):
            return 400
        pair.wait()
        room.release()
        return FINDS_ONE

    mock.answer = answer
    assert cli("run", tmp_path, "--gold", gold, *mock.words, "--trials", 3, "--concurrency", 2).status == 0


def test_an_image_goes_as_an_image_with_the_users_prompt(cli, mock, tmp_path):
    (tmp_path / "prompt.txt").write_text("Trouvez les menaces, déjà.", encoding="utf-16")
    words = ["--systems", "parcel-lockers", "--formats", "image", "--prompt", tmp_path / "prompt.txt"]
    cli("run", tmp_path / "run", *mock.words, *words)
    text, image = mock.requests[0]["messages"][-1]["content"]
    assert text["text"].startswith("Trouvez les menaces, déjà.\n")
    drawn = (tmgrade.load_gold_set()["parcel-lockers"].folder / "diagram.png").read_bytes()
    assert base64.b64decode(image["image_url"]["url"].partition(",")[2]) == drawn


def test_a_suite_without_descriptions_is_shown_as_mermaid(cli, mock, where):
    assert "plain/mermaid: answered" in cli("run", *where, "--suite", "undescribed", *mock.words).err
    assert "flowchart" in str(mock.requests)


def test_inspects_own_mock_model_answers():
    from inspect_ai.model import ModelOutput, ModelUsage, get_model

    from tmgrade.runner.calling.model import ModelCallee

    output = ModelOutput.from_content("mockllm", "Hello")
    output.usage = ModelUsage(input_tokens=5, input_tokens_cache_read=2, output_tokens=1, total_tokens=8)
    callee = ModelCallee("mock", get_model("mockllm/model", custom_outputs=[output]))
    outcome = asyncio.run(callee.answer(Call("Hi")))
    assert (outcome.content, outcome.failure, outcome.usage.input_tokens) == (b"Hello", None, 7)


def test_without_the_extra_a_command_works_and_a_model_says_what_to_install(cli, tool, where, monkeypatch):
    monkeypatch.setitem(sys.modules, "inspect_ai", None)
    monkeypatch.setitem(sys.modules, "tmgrade.runner.calling.model", None)
    assert "'.[models]'" in cli("run", *where, "--model", "mockllm/model").err
    assert cli("run", *where, "--command", tool(f"print({FINDS_ONE!r})")).status == 0


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([], "either --model"),
        (["--command", "cat"], "no input"),
        (["--command", "cat {task} | sort"], "No shell"),
        (["--command", "no-such-tool {task}"], "no program"),
        (["--command", "cat {task}", "--max-cost", 1], "needs --price"),
        (["--command", "cat {prompt}", "--rubric", "full"], "cannot meet the rubric full"),
        (["--command", "cat {task}", "--systems", "plain", "--formats", "text"], "no description.md"),
        (["--command", "cat {task}", "--systems", "clubb"], "Did you mean club"),
        (["--command", "cat {task}", "--systems", "plain", "--formats", "text"], "Choose --systems"),
        (["--command", "cat {task}", "--prompt", __file__], "never see --prompt"),
        (["--model", "nobody/nothing"], "not recognized"),
        (["--model", "mockllm/model", "--price", "3"], "two amounts"),
        (["--model", "mockllm/model", "--model-option", "cache=true"], "not a model option"),
    ],
)
def test_a_mistake_is_named_before_anything_is_stored(cli, gold, tmp_path, words, cause):
    assert cause in cli("run", tmp_path / "run", "--gold", gold, *words).err
    assert not (tmp_path / "run").exists()


def test_a_folder_that_was_run_needs_no_options_again(cli, mock, gold, tmp_path):
    folder, both = tmp_path / "r", ["--gold", gold, "--gold", "bundled", "--systems", "club,parcel-lockers"]
    mock.answer = lambda prompt: 402
    assert cli("run", folder, *both, *mock.words).status == 2
    mock.answer = lambda prompt: FINDS_ONE
    assert cli("run", folder, *mock.words).status == 0
    assert "Run r: complete" in cli("grade", folder).out
    assert cli("compare", folder, folder).status == 0


def test_a_folder_follows_the_gold_that_it_was_last_run_with(cli, mock, gold, tmp_path):
    cli("run", tmp_path / "r", "--gold", shutil.copytree(gold, tmp_path / "old"), *mock.words)
    cli("run", tmp_path / "r", "--gold", (tmp_path / "old").rename(tmp_path / "new"), *mock.words)
    assert "Run r: complete" in cli("grade", tmp_path / "r").out


def test_a_finished_run_says_how_old_its_answers_are(cli, mock, where):
    assert "earlier answer" not in cli("run", *where, *mock.words).err
    assert "Keeping 2 earlier answers, the oldest from 20" in cli("run", *where, *mock.words).err


def test_a_folders_age_is_that_of_its_oldest_answer_even_once_it_is_copied(cli, mock, gold, tmp_path):
    cli("run", tmp_path, "--gold", gold, *mock.words)
    os.utime(tmp_path / "club/text.txt", (time.time() - 3.5 * 86400,) * 2)
    assert "3 days ago" in cli("run", tmp_path, *mock.words).err
    recipe = json.loads((tmp_path / ".run.json").read_text())
    assert recipe["begun_at"]
    (tmp_path / ".run.json").write_text(json.dumps(recipe | {"begun_at": "2020-01-02T03:04:05Z"}))
    assert "the oldest from 2020-01-02 03:04 UTC" in cli("run", tmp_path, *mock.words).err


def test_a_token_that_may_only_submit_resumes_and_sees_no_answer_or_score(cli, mock, gold, tmp_path):
    with Server(tmp_path, gold=gold) as server:
        with closing(open_database(server.db, create=False)) as db:
            token = create_token(db, "ci", ["submit"])
        words = ["run", "nightly", "--url", server.url, "--token", token, "--trials", 2, *mock.words]
        replies = iter([FINDS_ONE, "Security matters.", {"message": {"refusal": "No."}}, 429])
        mock.answer = lambda prompt: next(replies, FINDS_ONE)
        assert cli(*words, "--concurrency", 1).status == 1
        slots = server.http.get("/v1/runs/nightly/slots", headers={"Authorization": f"Bearer {token}"}).json()
        assert [each["failed_call"] for each in slots["items"]] == [True, False, False]
        assert slots["items"][0].keys() == {"system_id", "format", "trial", "failed_call", "created_at"}
        assert (cli(*words).status, len(mock.requests)) == (1, 5)
        assert (cli(*words, "--retry-failed").status, len(mock.requests)) == (0, 6)


def test_a_tool_that_takes_no_prompt_resumes_and_keeps_its_labels(cli, tool, where):
    command = ["run", *where, "--command", tool(f"print({FINDS_ONE!r})")]
    assert cli(*command, "--max-calls", 1, "--metadata", "kind=nightly").status == 1
    again = cli(*command)
    assert (again.status, "1 call to make" in again.err) == (0, True)
    if where[1] == "--url":
        with tmgrade.Client(where[2]) as client:
            assert client.run(where[0]).metadata.keys() == {"kind", "model"}
    else:
        assert folder_recipe(where[0]).metadata == {"kind": "nightly"}


def test_a_mistyped_model_does_not_claim_the_run(cli, mock, where):
    mock.answer = lambda prompt: 404
    assert cli("run", *where, *mock.words, "--model", "openai-api/mock/tinny").status == 2
    mock.answer = lambda prompt: FINDS_ONE
    assert cli("run", *where, *mock.words).status == 0


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        (["--systems", "club"], "leave out stored answers: choir/text, choir/text.2"),
        (["--trials", 1], "leave out stored answers"),
        (["--model-option", "temperature=1.5"], "model options none, not temperature=1.5"),
        (["--rubric", "inventory"], "This run began with"),
    ],
)
def test_a_run_with_answers_goes_on_only_as_it_began(cli, mock, where, other, cause):
    cli("run", *where, *mock.words, "--trials", 2)
    assert cause in cli("run", *where, *mock.words, *other).err
    assert (cli("run", *where, *mock.words).status, len(mock.requests)) == (0, 4)


def test_a_folder_that_was_run_is_submitted_as_it_was_run(cli, mock, gold, tmp_path, described_server, run):
    labels = ["--metadata", "kind=trial", "--model-option", "temperature=0"]
    cli("run", tmp_path / "r", "--gold", gold, *mock.words, "--systems", "club", "--trials", 2, *labels)
    assert cli("submit", tmp_path / "r", "--run", run, "--url", described_server.url).status == 0
    info = described_server.http.get(f"/v1/runs/{run}").json()
    assert (info["systems"], info["trials"], info["rubric"]) == (["club"], 2, "threats")
    author = {"model": "openai-api/mock/tiny", "model_options": "temperature=0", "kind": "trial"}
    assert info["metadata"].items() > author.items()


def test_gold_is_not_quietly_ignored_on_a_server(cli, mock, gold, described_server, run):
    assert "its own gold" in cli("run", run, "--url", described_server.url, "--gold", gold, *mock.words).err


def test_two_prompts_are_judged_and_gated_on_design_documents_alone(cli, mock, tmp_path):
    for name in ("club", "choir"):
        (tmp_path / "designs" / name).mkdir(parents=True)
        (tmp_path / "designs" / name / "description.md").write_text(TASK)
    sound = {"threats": ANSWER["threats"][-1:]}
    mock.answer = lambda prompt: json.dumps(sound if prompt.startswith("The old instructions.") else ANSWER)
    words = ["--gold", tmp_path / "designs", *mock.words, "--judge-command", JUDGE_COMMAND]
    for name in ("old", "new"):
        (prompt := tmp_path / f"{name}.md").write_text(f"The {name} instructions.")
        ran = cli("run", tmp_path / name, "--prompt", prompt, *words)
        assert ran.status == 0, ran.err
    assert mock.requests[-1]["messages"][-1]["content"].endswith(TASK)
    old, new, gate = tmp_path / "old", tmp_path / "new", ["--max-drop", "sound_fraction=0.1"]
    assert cli("compare", new, old).status == 0
    assert cli("gate", new, "--baseline", old, *gate).status == 1
    assert cli("gate", old, "--baseline", new, *gate).status == 0
