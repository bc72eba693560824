"""What is taken from a provider's body, and whose failure it is when nothing can be."""

import json

import pytest

from known_support import FINDS_ONE, write_gold
from tmgrade.core.errors import UnreadableDocumentError
from tmgrade.core.limits import DEFAULT_LIMITS
from tmgrade.core.text.encoding import as_bytes
from tmgrade.formats.replies.answer import answer_in
from tmgrade.formats.replies.fragments import Fragments
from tmgrade.integrations.promptfoo import get_assert

SAID = "## Threats\n\n1. A token is forged.\n2. A log is erased."
DRAFT = "1. A draft that was dropped.\n2. Another."
LONG = {"query": "lockers " * 50}
LISTED = [{"threat": "A token is forged."}]


def chat(stop, **message):
    return {"choices": [{"message": {"content": SAID, **message}, "finish_reason": stop}]}


def anthropic(*blocks, stop="end_turn"):
    content = [{"type": "text", "text": each} if type(each) is str else each for each in blocks]
    return {"role": "assistant", "content": content, "stop_reason": stop}


def response(*items, status="completed", **more):
    return {"object": "response", "status": status, "error": None, "output": list(items), **more}


def message(text, phase=None):
    return {"type": "message", "phase": phase, "content": [{"type": "output_text", "text": text}]}


def gemini(*parts, stop="STOP"):
    return {"candidates": [{"content": {"parts": list(parts)}, "finishReason": stop}]}


def bedrock(*blocks, stop="end_turn"):
    return {"output": {"message": {"role": "assistant", "content": list(blocks)}}, "stopReason": stop}


def refusal(reply):
    with pytest.raises(UnreadableDocumentError) as caught:
        answer_in(as_bytes(reply))
    return caught.value


WITH_STOP = [
    chat,
    lambda stop: anthropic(SAID, stop=stop),
    lambda stop: response(message(SAID), status=stop),
    lambda stop: gemini({"text": SAID}, stop=stop),
    lambda stop: bedrock({"text": SAID}, stop=stop),
    lambda stop: {"response": SAID, "done": True, "done_reason": stop},
    lambda stop: {"id": "1", "text": SAID, "finish_reason": stop},
    lambda stop: {"content": SAID, "response_metadata": {"stopReason": stop, "padding": "x" * 999}},
    lambda stop: {"custom_id": "1", "result": {"type": "succeeded", "message": anthropic(SAID, stop=stop)}},
]


@pytest.mark.parametrize("body", WITH_STOP)
def test_a_reply_is_whole_only_if_its_stop_reason_means_success(body):
    for stop in (None, "", "stop", "STOP", "end_turn", "COMPLETE", "eos_token", "FinishReason.STOP"):
        assert answer_in(as_bytes(body(stop))).text == SAID
    for stop in ("length", "MAX_TOKENS", "refusal", "SAFETY", "malformed_model_output"):
        assert (refusal(body(stop)).code, stop in refusal(body(stop)).detail) == ("unreadable-document", True)
    for stop in ("abort", "error", "pause_turn", "OTHER", "in_progress", "a_reason_of_next_year"):
        assert (refusal(body(stop)).code, stop in refusal(body(stop)).detail) == ("provider-failed", True)


@pytest.mark.parametrize(
    "body",
    [
        anthropic({"type": "server_tool_use", "input": LONG}, SAID),
        anthropic(
            {"type": "mcp_tool_use", "input": LONG}, {"type": "mcp_tool_result", "content": DRAFT}, SAID
        ),
        anthropic(SAID[:20], {"type": "text", "text": SAID[20:], "citations": [{"cited_text": DRAFT}]}),
        response({"type": "mcp_call", "arguments": json.dumps(LONG), "output": DRAFT}, message(SAID)),
        response(message(DRAFT * 9, "commentary"), message(SAID, "final_answer")),
        response({"type": "custom_tool_call", "input": SAID}),
        bedrock({"text": SAID[:20]}, {"citationsContent": {"content": [{"text": SAID[20:]}]}}),
        bedrock({"toolUse": {"type": "server_tool_use", "input": LONG}}, {"text": SAID}),
        gemini({"executableCode": {"code": DRAFT * 9}}, {"text": SAID}, stop=1),
        chat("stop", refusal=""),
        {"text": SAID, "finish_reason": "stop", "stop_reason": "</s>"},
        {"output": SAID, "status": "draft"},
    ],
)
def test_the_answer_is_what_the_model_said_and_all_of_it(body):
    assert answer_in(as_bytes(body)).text == SAID


@pytest.mark.parametrize(
    "body",
    [
        anthropic("I will look.", {"type": "server_tool_use", "input": {}}, SAID),
        response(message("I will look."), {"type": "web_search_call"}, message(SAID)),
        gemini({"text": "I will look."}, {"codeExecutionResult": {"output": "1"}}, {"text": SAID}),
        bedrock({"text": "I will look."}, {"toolResult": {}}, {"text": SAID}),
    ],
)
def test_texts_around_a_tool_call_stay_apart(body):
    assert answer_in(as_bytes(body)).text == f"I will look.\n\n{SAID}"


def test_a_threat_with_a_response_that_is_not_done_is_no_failed_call():
    threats = [
        {"threat": "A token is forged.", "response": "Sign it.", "done": False, "title": "Forgery"}
    ] * 2
    assert answer_in(as_bytes(threats)).value == threats


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ({"error": {"message": "Slow down", "code": 429}}, "Slow down"),
        ({"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}, "Overloaded"),
        (response(status="failed", error={"code": "server_error", "message": "Oops"}), "Oops"),
        ({"choices": [{"message": {"content": SAID}, "error": {"message": "Upstream"}}]}, "Upstream"),
        ({"object": "chat.completion", "choices": []}, "no reply"),
        ({"message": {"content": SAID}, "done": False}, "done is false"),
        ({"output": SAID, "status": "timed_out"}, "timed_out"),
        ({"statusCode": 504, "body": "Gateway"}, "Gateway"),
        (json.dumps(json.dumps({"error": "Timed out"})), "Timed out"),
        ("Error code: 429 - {'error': {'message': 'Later'}}", "Later"),
        ("<html>\r\n<head><title>502 Bad Gateway</title></head></html>", "502 Bad Gateway"),
        ("429 Too Many Requests\n", "429"),
        ("Request timed out.", "timed out"),
        ("openai.RateLimitError: Slow down", "Slow down"),
        ("curl: (28) Operation timed out", "(28)"),
        (
            'Traceback (most recent call last):\n  File "a.py", line 1\nTimeoutError: late',
            "answer: TimeoutError",
        ),
        ({"custom_id": "1", "result": {"type": "expired"}}, "batch that expired"),
        ({"custom_id": "1", "result": {"type": "canceled"}}, "batch that was cancelled"),
        ({"custom_id": "1", "error": {"code": "batch_expired", "message": "Late"}}, "batch that expired"),
        (
            {"custom_id": "1", "result": {"type": "errored", "error": {"error": {"message": "Bad"}}}},
            "batch that failed, not a model's answer: Bad",
        ),
        ({"custom_id": "1", "response": {"body": {"error": {"message": "Bad"}}}}, "batch that failed"),
        ({"recordId": "1", "modelInput": {}, "error": {"errorMessage": "Bad"}}, "batch that failed"),
        ({"status": "Quota", "processed_time": "2026", "request": {}, "response": {}}, "batch that failed"),
    ],
)
def test_a_failed_call_is_not_the_models_failure(reply, cause):
    assert (refusal(reply).code, cause in refusal(reply).detail) == ("provider-failed", True)


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ({"promptFeedback": {"blockReason": "OTHER"}}, "prompt was blocked"),
        ({"candidates": None, "prompt_feedback": {"block_reason": "SAFETY"}}, "prompt was blocked"),
        ({"error": {"code": "content_filter", "message": "Filtered"}}, "was blocked"),
        (chat("stop", refusal="I decline."), "I decline."),
        (response(message(SAID, "commentary")), "holds no answer"),
        (response(status="incomplete", incomplete_details={"reason": "max_output_tokens"}), "token limit"),
        (gemini({"text": SAID}, stop=2), "token limit"),
        ({"text": None, "finish_reason": "length"}, "token limit"),
    ],
)
def test_a_refusal_a_filter_and_a_token_limit_are_the_models(reply, cause):
    assert (refusal(reply).code, cause in refusal(reply).detail) == ("unreadable-document", True)


def test_the_service_refuses_a_failed_call_under_its_own_code(http):
    for rubric in ("full", "threats"):
        refused = http.post(f"/v1/grade?system_id=ledger&rubric={rubric}", json=chat("abort"))
        assert (refused.status_code, refused.json()["code"]) == (422, "provider-failed")


@pytest.mark.parametrize(
    "reasoning",
    [
        f"Thinking: Go.\n\n## Threats\n\n{DRAFT}\nSignature: RXFRQkNnSQ==",
        f"Thinking: {DRAFT}\nSignature: RXFRQkNnSQ==\n\nRedacted Thinking: RXFRQkNnSQ==\n\n"
        f"Thinking: {DRAFT}\nSignature: undefined",
        f"<thinking>\n{DRAFT}\n</thinking>\n\nSignature: RXFRQkNnSQ==",
        f"Thinking: Go.\n\n{DRAFT}\n\nNo.",
        f"Reasoning: **Listing**\n\n{json.dumps(LONG)}\n\nNo.",
    ],
)
def test_a_draft_in_the_reasoning_that_promptfoo_prints_is_not_the_answer(reasoning):
    signed = f"{SAID}\nSignature: HMAC-SHA256\n3. A key leaks."
    assert answer_in(f"{reasoning}\n\n{signed}".encode()).text.strip() == signed
    for final in (json.dumps(LISTED), f"```json\n{json.dumps(LISTED, indent=1)}\n```\n"):
        assert answer_in(f"{reasoning}\n\n{final}".encode()).as_json(lists=True).value == LISTED


def test_a_cut_off_answer_is_not_replaced_by_its_draft():
    reply = f"Thinking: Go.\n\n{json.dumps(LISTED)}\n\nBetter:\n\n{json.dumps(LISTED)[:-9]}"
    with pytest.raises(UnreadableDocumentError, match="cut off"):
        answer_in(reply.encode()).as_json(lists=True)


@pytest.fixture
def asserted(tmp_path, matcher):
    context = {"vars": {"system_id": "ledger"}, "config": {"gold": write_gold(tmp_path)}}
    return lambda output, **sent: get_assert(output, context | {"providerResponse": sent})


def test_the_assertion_heeds_the_providers_response(asserted):
    assert asserted(FINDS_ONE, finishReason="stop")["pass"]
    for sent in ({"finishReason": "length"}, {"raw": response(message(FINDS_ONE), status="incomplete")}):
        assert asserted(FINDS_ONE, **sent)["reason"].startswith("Not graded")
    searched = f"Reasoning: a\n{FINDS_ONE}\nWeb Search: b\n{SAID}"
    assert asserted(searched, raw=response(message(SAID)))["score"] == 0
    assert asserted(FINDS_ONE, raw=response(message(SAID)))["pass"], "the output of a transform is graded"


def test_the_assertion_never_guesses_between_a_draft_and_the_answer(asserted):
    assert asserted(f"Thinking: One.\n\nTwo.\n\n{FINDS_ONE}")["pass"]
    result = asserted(f"Thinking: One.\n\n## Threats\n\n{FINDS_ONE}\n\nNo, drop that.\n\n{SAID}")
    assert (result["pass"], "showThinking: false" in result["reason"]) == (False, True)


def test_the_scanner_finds_each_outermost_value_and_places_a_fault():
    fragments = Fragments('See [1] and {x}.\n{"a": {"b": 1}}\n```json\n[{"c": 1,}]\n```\n')
    whole, broken = fragments.scan()
    assert (fragments.value(whole, DEFAULT_LIMITS), fragments.position(whole.start)) == (
        {"a": {"b": 1}},
        (2, 1),
    )
    with pytest.raises(UnreadableDocumentError, match="line 4, column 10"):
        fragments.value(broken, DEFAULT_LIMITS)
