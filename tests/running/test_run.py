"""`tmgrade run`, against a mock model and real tools."""

import asyncio
import base64
import os
import subprocess
import sys
import threading

import pytest

import tmgrade
from known_support import FINDS_ONE
from servers import COMMAND, environment, wait_until
from tmgrade.runner.answering.recipe import folder_recipe
from tmgrade.runner.calling.call import Call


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


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (429, "2 rate-limited"),
        (500, "2 ended in an error"),
        (400, "The mock says 400"),
        (None, "2 timed out"),
        ({"message": {"content": None, "refusal": "I cannot help."}}, "2 refused"),
        ({"message": {"content": FINDS_ONE}, "finish_reason": "length"}, "2 cut off"),
    ],
)
def test_a_failed_call_is_unreadable_until_it_is_retried(cli, mock, where, report_of, answer, words):
    mock.answer = lambda prompt: answer
    failed = cli("run", *where, *mock.words, "--timeout", 60 if answer else 0.3)
    assert (failed.status, report_of(where).slots.unreadable) == (1, 2)
    assert words in failed.err
    mock.answer = lambda prompt: FINDS_ONE
    assert "0 calls to make" in cli("run", *where, *mock.words).err
    assert cli("run", *where, *mock.words, "--retry-failed").status == 0


def test_a_poor_answer_is_not_retried(cli, mock, where, report_of):
    mock.answer = lambda prompt: "" if "choir" in prompt else "Security matters."
    assert cli("run", *where, *mock.words).status == 1
    assert "0 calls to make" in cli("run", *where, *mock.words, "--retry-failed").err
    assert report_of(where).slots.unreadable == 2


def test_a_passing_rate_limit_is_waited_out(cli, mock, gold, tmp_path):
    mock.answer = lambda prompt: 429 if len(mock.requests) <= 3 else FINDS_ONE
    assert cli("run", tmp_path, "--gold", gold, "--systems", "club", *mock.words, "--retries", 1).status == 0


def test_a_wrong_key_or_a_stopped_server_ends_the_run_and_fills_no_slot(cli, mock, gold, tmp_path):
    mock.answer = lambda prompt: 401
    words = ["run", tmp_path, "--gold", gold, *mock.words, "--concurrency", 1]
    assert "cannot be called" in cli(*words).err
    assert len(mock.requests) == 1
    mock.shutdown()
    mock.server_close()
    assert "cannot be called" in cli(*words).err
    assert not list(tmp_path.glob("*/*"))


def test_spending_stays_under_its_bound_however_many_calls_run_at_once(cli, mock, gold, tmp_path):
    # A call may cost $1.50, and does cost $1.
    bounds = ["--price", "0,10000", "--max-tokens", 150, "--max-cost", 4, "--concurrency", 8]
    words = ["run", tmp_path / "run", "--gold", gold, "--trials", 5, *mock.words, *bounds]
    assert "at most $4.00 in all" in cli(*words, "--dry-run").err
    assert (mock.requests, list(tmp_path.iterdir())) == ([], [])
    assert "Spent at most $3.00. Another call could have passed --max-cost" in cli(*words).err
    assert len(mock.requests) == 3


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


def test_a_command_gets_a_copy_of_its_task_and_no_token(cli, tool, gold, where, monkeypatch):
    monkeypatch.setenv("TMGRADE_TOKEN", "")
    code = f"""
task = Path(sys.argv[1].removeprefix("--in="))
assert task.read_text().endswith("$(exit 1) `false` {{output}}") and "TMGRADE_TOKEN" not in os.environ
assert not task.with_name("threats.json").exists()
print("Some chatter")
Path(sys.argv[2]).write_text({FINDS_ONE!r})
"""
    assert cli("run", *where, "--command", tool(code, "--in={task} {output}")).status == 0


@pytest.mark.parametrize(
    ("code", "arguments", "words"),
    [
        ("sys.exit('No licence.')", "{task}", "exited with 1. No licence."),
        ("pass", "{task} {output}", "wrote no file"),
        ("print('x' * 17_000_000)", "{task}", "wrote more than"),
    ],
)
def test_a_commands_failure_is_named_in_its_report(cli, tool, gold, tmp_path, code, arguments, words):
    cli("run", tmp_path / "run", "--gold", gold, "--systems", "club", "--command", tool(code, arguments))
    report = tmgrade.grade((tmp_path / "run/club/text.txt").read_bytes(), rubric="threats")
    assert report.status == "unreadable"
    assert words in report.findings[0].message


def test_ending_the_run_ends_its_tool(tool, gold, tmp_path):
    noted = tmp_path / "pid"
    command = tool(f"Path({str(noted)!r}).write_text(str(os.getpid())); time.sleep(60)")
    words = [COMMAND, "run", tmp_path / "run", "--systems", "club", "--command", command]
    with subprocess.Popen(words, env=environment(gold=gold)) as process:
        pid = int(wait_until(lambda: noted.exists() and noted.read_text()))
        process.terminate()
    assert process.returncode == 130
    with pytest.raises(ProcessLookupError):
        os.kill(pid, 0)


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
    cli("run", tmp_path / "r", "--gold", gold, *mock.words, "--systems", "club", "--trials", 2)
    graded = cli("grade", tmp_path / "r", "--gold", gold)
    assert (graded.status, "2 slots: 2 graded" in graded.out) == (0, True)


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
