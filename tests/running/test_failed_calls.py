"""Whose fault a failed call is, through Inspect AI and the providers' own libraries."""

import json
import os
import signal

import pytest

import tmgrade
from known_support import FINDS_ONE
from tmgrade.core.errors import ProviderFailedError, UnreadableDocumentError
from tmgrade.formats.replies.answer import answer_in

CLAUDE, BEDROCK, GPT = "anthropic/claude-sonnet-4-5", "bedrock/amazon.nova-pro-v1:0", "openai/gpt-5"
LOCAL = "openai-api/mock/tiny"
KEY = "sk-test/4f9a8b7c6d5e4f3a2b1c0d9e8f"


def error(status, message, **fields):
    return status, {"error": {"message": message, **fields}}


def stopped(reason, **message):
    return {"message": {"content": FINDS_ONE, **message}, "finish_reason": reason}


def claude(reason="end_turn", **usage):
    """Without a reason, the stream breaks off."""
    start = {"id": "1", "type": "message", "role": "assistant", "model": "claude", "content": []}
    events = [
        {
            "type": "message_start",
            "message": start | {"usage": {"input_tokens": 10, "output_tokens": 1, **usage}},
        },
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
        {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": FINDS_ONE}},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": {"output_tokens": 100}},
        {"type": "message_stop"},
    ]
    return 200, events if reason else events[:3]


def bedrock(reason="end_turn"):
    output = {"message": {"role": "assistant", "content": [{"text": FINDS_ONE}]}}
    usage = {"inputTokens": 10, "outputTokens": 100, "totalTokens": 110}
    return 200, {"output": output, "stopReason": reason, "usage": usage, "metrics": {"latencyMs": 1}}


def gpt(status="completed"):
    text = {"type": "output_text", "text": FINDS_ONE, "annotations": []}
    output = [{"type": "message", "id": "m", "role": "assistant", "status": "completed", "content": [text]}]
    return 200, {"id": "1", "object": "response", "model": "gpt-5", "status": status, "output": output}


GOOD = {LOCAL: FINDS_ONE, CLAUDE: claude(), BEDROCK: bedrock(), GPT: gpt()}


@pytest.fixture
def ask(cli, mock, gold, tmp_path):
    """Runs one system in a folder, with the mock giving `answer`."""

    def run(answer, *words, model=LOCAL):
        mock.answer = answer if callable(answer) else lambda prompt: answer
        return cli(
            "run", tmp_path, "--gold", gold, "--systems", "club", *mock.words, "--model", model, *words
        )

    return run


def answers(folder):
    return list(folder.glob("club/[!.]*"))


@pytest.mark.parametrize(
    ("model", "answer", "cause"),
    [
        (LOCAL, 429, "rate-limited"),
        (LOCAL, 500, "The mock says 500"),
        (LOCAL, 408, "The mock says 408"),
        (LOCAL, None, "timed out"),
        (LOCAL, stopped("error"), "stopped before its end (error)"),
        (LOCAL, stopped("abort"), "stopped before its end (abort)"),
        (LOCAL, error(200, "The upstream fell over."), "The upstream fell over."),
        (LOCAL, error(200, "Slow down.", code=429), "rate-limited"),
        (LOCAL, (200, {"id": "1", "model": "tiny", "choices": []}), "no reply"),
        (GPT, error(200, "The upstream fell over."), "The upstream fell over."),
        (GPT, gpt("cancelled"), "stopped before its end (cancelled)"),
        (CLAUDE, 529, "The mock says 529"),
        (CLAUDE, claude(None), "ended in an error"),
        (CLAUDE, error(200, "Overloaded"), "Overloaded"),
        (BEDROCK, (429, {"message": "Too many tokens."}), "rate-limited"),
        (BEDROCK, (503, {"message": "Try later."}), "Try later."),
    ],
)
def test_the_harness_failing_leaves_the_slot_empty_for_the_same_command(
    ask, mock, tmp_path, model, answer, cause
):
    failed = ask(answer, "--timeout", 60 if answer else 1, model=model)
    assert (failed.status, failed.out, answers(tmp_path)) == (1, "", []), failed.err
    assert cause in failed.err
    assert len(mock.requests) <= 1, "no library retries or probes by itself"
    assert ask(GOOD[model], model=model).status == 0


def test_on_a_server_too_only_the_models_own_failure_is_stored(cli, mock, where, report_of):
    mock.answer = lambda prompt: 503 if "choir" in prompt else stopped("length")
    assert cli("run", *where, *mock.words).status == 1
    assert (report_of(where).slots.missing, report_of(where).slots.unreadable) == (1, 1)
    mock.answer = lambda prompt: FINDS_ONE
    assert (cli("run", *where, *mock.words).status, len(mock.requests)) == (1, 3)
    assert (cli("run", *where, *mock.words, "--retry-failed").status, len(mock.requests)) == (0, 4)


@pytest.mark.parametrize(
    ("model", "answer", "cause"),
    [
        (LOCAL, {"message": {"content": None, "refusal": "I cannot help."}}, "1 refused"),
        (LOCAL, stopped("length"), "1 cut off"),
        (LOCAL, stopped("safety"), "stopped by a filter"),
        (LOCAL, error(400, "The prompt was filtered.", code="content_filter"), "1 refused"),
        (LOCAL, error(400, "The prompt is too long.", code="context_length_exceeded"), "1 cut off"),
        (LOCAL, error(400, "It wrote no JSON.", code="json_validate_failed"), "no usable answer"),
        (CLAUDE, claude("refusal"), "1 refused"),
        (BEDROCK, bedrock("max_tokens"), "1 cut off"),
    ],
)
def test_a_refusal_or_a_token_limit_stays_the_models(ask, mock, tmp_path, model, answer, cause):
    assert cause in ask(answer, "--retries", 2, model=model).err
    assert (ask(GOOD[model], model=model).status, len(mock.requests)) == (1, 1)
    with pytest.raises(UnreadableDocumentError) as refusal:
        answer_in(answers(tmp_path)[0].read_bytes())
    assert not isinstance(refusal.value, ProviderFailedError)


@pytest.mark.parametrize("answer", [stopped("stop", refusal=""), stopped("eos_token"), stopped(None)])
def test_a_whole_answer_is_taken_however_its_server_marks_it(ask, answer):
    assert ask(answer).status == 0


def test_a_passing_failure_is_tried_again(ask, mock):
    replies = iter([429, 503])
    assert ask(lambda prompt: next(replies, FINDS_ONE), "--retries", 2).status == 0
    assert len(mock.requests) == 3


@pytest.mark.parametrize(
    ("model", "answer"),
    [
        (LOCAL, error(400, "Wrong: stop is not supported.")),
        (LOCAL, error(401, "Wrong key.")),
        (LOCAL, error(402, "Wrong: no credit.")),
        (LOCAL, error(422, "Wrong field.")),
        (LOCAL, error(429, "Wrong: no quota.", code="insufficient_quota")),
        (LOCAL, error(200, "Wrong model.", code="model_not_found")),
        (LOCAL, error(403, "Wrong: this key is blocked.", type="invalid_request_error")),
        (CLAUDE, error(400, "Wrong: input length and `max_tokens` exceed context limit")),
        (BEDROCK, (400, {"__type": "ValidationException", "message": "Wrong model identifier."})),
    ],
)
def test_a_fault_of_configuration_stops_the_run_until_it_is_corrected(ask, mock, tmp_path, model, answer):
    words = ["--trials", 3, "--retries", 2]
    wrong = ask(answer, *words, "--model-option", 'stop_seqs=["END"]', model=model)
    assert (wrong.status, len(mock.requests), answers(tmp_path)) == (2, 1, []), wrong.err
    assert "cannot be called for club/text" in wrong.err
    assert "wrong" in wrong.err.lower()
    assert ask(FINDS_ONE, *words).status == 0


def test_a_server_that_is_not_there_stops_the_run(ask, mock):
    mock.shutdown()
    mock.server_close()
    assert "cannot be called" in ask(FINDS_ONE, "--retries", 3).err


def test_a_key_that_cannot_be_sent_stops_the_run_and_is_not_shown(ask, monkeypatch):
    monkeypatch.setenv("MOCK_API_KEY", f"{KEY}\n")
    done = ask(FINDS_ONE)
    assert (done.status, "4f9a" in done.err) == (2, False)


def test_a_run_of_nothing_but_failed_calls_can_be_retried_with_other_options(ask):
    ask(stopped("length"), "--model-option", "reasoning_effort=high")
    assert ask(FINDS_ONE, "--model-option", "reasoning_effort=low", "--retry-failed").status == 0


@pytest.mark.parametrize(
    ("model", "option", "is_sent"),
    [
        (LOCAL, "top_k=5", False),
        (LOCAL, "reasoning_tokens=2000", False),
        (LOCAL, 'stop_seqs=["END"]', True),
        (LOCAL, 'extra_body={"top_k": 5}', True),
        (GPT, "temperature=0", False),
        (GPT, "reasoning_effort=low", True),
        (CLAUDE, "seed=1", False),
        (CLAUDE, 'extra_body={"top_k": 5}', False),
        (CLAUDE, "reasoning_effort=none", True),
        (CLAUDE, "reasoning_tokens=2000", True),
        (BEDROCK, "top_p=0.5", True),
    ],
)
def test_no_answer_is_stored_under_an_option_that_was_not_sent(ask, tmp_path, model, option, is_sent):
    done = ask(GOOD[model], "--model-option", option, model=model)
    assert (done.status, len(answers(tmp_path))) == ((0, 1) if is_sent else (2, 0)), done.err
    assert is_sent or f"does not send {option.partition('=')[0]}" in done.err


@pytest.mark.parametrize("effort", ["medium", "high"])
def test_the_default_token_limit_leaves_room_beside_the_reasoning(ask, mock, effort):
    assert ask(claude(), "--model-option", f"reasoning_effort={effort}", model=CLAUDE).status == 0
    assert mock.requests[0]["max_tokens"] - mock.requests[0]["thinking"]["budget_tokens"] == 16_000


@pytest.mark.parametrize(
    "answer",
    [
        error(401, f"Incorrect API key provided: {KEY}."),
        error(500, f"{'x' * 360} Bearer {KEY}"),
        error(500, f"GET /?key={KEY.replace('/', '%2F')} and {KEY[:24]}..."),
        error(400, f"Filtered for {KEY}.", code="content_filter"),
        stopped(KEY),
        f"{FINDS_ONE}\nSent with {KEY}.",
    ],
)
def test_a_key_that_is_echoed_is_neither_printed_nor_stored(ask, tmp_path, monkeypatch, answer):
    monkeypatch.setenv("MOCK_API_KEY", KEY)
    done = ask(answer)
    everything = done.out + done.err + "".join(it.read_text() for it in tmp_path.rglob("*") if it.is_file())
    assert "[redacted]" in everything
    assert "4f9a" not in everything


def test_a_key_that_is_a_plain_word_stays_in_the_answer(ask, tmp_path, monkeypatch):
    monkeypatch.setenv("MOCK_API_KEY", "password")
    ask(FINDS_ONE)
    assert answers(tmp_path)[0].read_text() == FINDS_ONE


def test_spending_stays_under_its_bound_however_many_calls_run_at_once(ask, mock, tmp_path):
    # A call may cost $1.50, and does cost $1.
    words = ["--trials", 9, "--price", "0,10000", "--max-tokens", 150, "--max-cost", 4, "--concurrency", 8]
    assert "at most $4.00 in all" in ask(FINDS_ONE, *words, "--dry-run").err
    assert (mock.requests, list(tmp_path.iterdir())) == ([], [])
    assert "Spent at most $3.00. Another call could have passed --max-cost" in ask(FINDS_ONE, *words).err
    assert len(mock.requests) == 3


@pytest.mark.parametrize(
    "usage", [{"total_tokens": 1500}, {"completion_tokens_details": {"reasoning_tokens": 900}}]
)
def test_reasoning_outside_the_output_and_its_limit_is_paid_for(ask, mock, gold, tmp_path, usage):
    mock.usage |= usage  # $1 a call, where --max-tokens would allow $0.10
    words = ["--trials", 9, "--price", "0,1000", "--max-tokens", 100, "--concurrency", 8]
    assert "Spent at most $2.00" in ask(FINDS_ONE, *words, "--max-cost", 2.5).err
    assert len(mock.requests) == 2
    report = tmgrade.grade_run(tmp_path, tmgrade.load_gold_set(gold), rubric="threats", trials=2).report
    assert (report.usage["output_tokens"].total, report.usage["cost_usd"].total) == (2000, 2)
    assert "That is past --max-cost" in ask(FINDS_ONE, *words, "--max-cost", 0.5).err


def test_a_cache_write_costs_more_than_other_input(ask, tmp_path):
    ask(claude(cache_creation_input_tokens=1000), "--price", "1000,0", model=CLAUDE)
    usage = json.loads((tmp_path / "club/.text.usage.json").read_text())
    assert (usage["input_tokens"], usage["cost_usd"]) == (1010, pytest.approx(1.26))


def test_every_try_is_paid_for_within_the_bound(ask, mock):
    words = ["--price", "0,10000", "--max-tokens", 100, "--max-cost", 2.5, "--retries", 9]
    assert "Spent at most $2.00" in ask(504, *words).err
    assert len(mock.requests) == 2


def test_a_call_that_is_interrupted_counts_as_spent(ask):
    done = ask(lambda prompt: os.kill(os.getpid(), signal.SIGINT), "--price", "0,10000", "--max-tokens", 100)
    assert (done.status, "Spent at most $1.00" in done.err) == (130, True)
