import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

import tmgrade
from tmgrade.core.errors import UnreadableDocumentError
from tmgrade.core.text.encoding import UNICODE_OR_WINDOWS, as_bytes
from tmgrade.formats.dialects.pack import read_document
from tmgrade.formats.dialects.registry import read_model
from tmgrade.formats.replies.answer import answer_in

DOC = {"system_name": "Café", "threats": [{"id": "T1", "scenario": "It leaks <think>x</think>{} to users."}]}
TEXT = json.dumps(DOC, indent=1)
TABLE = "| Id | Threat |\n|---|---|\n| T1 | A forged token |"
SCRAP = '{"id": "T9"}'

REASONED = [
    f"<thinking>Say {SCRAP}.</thinking>\n@",
    f"<THINK>\n{SCRAP}\n</THINK>@",
    f"Sure. <think>{SCRAP}</think>\n@",
    f"<think>a <reflection>b</reflection> {SCRAP}</think>\n@",
    f"<think>I end with `</think>`, after {SCRAP}</think>\n@",
    f"Say {SCRAP}.\n</think>\n\n@",
    f"[THINK]{SCRAP}[/THINK]@",
    f"<|channel|>analysis<|message|>{SCRAP}<|end|><|start|>assistant<|channel|>final<|message|>@<|return|>",
    f"analysisSay {SCRAP}.assistantfinal@",
    f"Thinking: say {SCRAP}.\n@",
    f"**Thinking:** first.\n\n{SCRAP}\n\n**Final answer:**\n@",
    f"Thinking...\n{SCRAP}\n...done thinking.\n\n@",
    f"Thinking...\nAnswer: {SCRAP}\n\nNo.\n...done thinking.\n@",
    f'<thinking mode="x" n=2>{SCRAP}</thinking>\n@',
    f"<mm:think>{SCRAP}</mm:think>\n@",
    f"*Thinking...*\n\n> One.\n>\n> {SCRAP}\n\n@",
    f'<details type="reasoning">\n<summary>Thought for 3 s</summary>\n{SCRAP}\n</details>\n@',
    f"```thinking\n{SCRAP}\n```\n@",
    f"## Thinking\n{SCRAP}\n\n## Answer\n@",
]


def envelopes(text, stop=None):
    said = {"role": "assistant", "content": text}
    halves = [text[:9], text[9:]]
    return [
        {"choices": [{"message": {**said, "reasoning_content": SCRAP}, "finish_reason": stop and "length"}]},
        {
            "object": "response",
            "error": None,
            "incomplete_details": stop and {"reason": "max_output_tokens"},
            "output": [
                {"type": "reasoning", "content": [{"type": "reasoning_text", "text": SCRAP}]},
                {"type": "message", "content": [{"type": "output_text", "text": text}]},
            ],
        },
        {
            "role": "assistant",
            "stop_reason": stop and "max_tokens",
            "content": [
                {"type": "thinking", "thinking": SCRAP},
                *({"type": "text", "text": x} for x in halves),
            ],
        },
        {
            "candidates": [
                {
                    "content": {"parts": [{"text": SCRAP, "thought": True}, {"text": text}]},
                    "finishReason": stop and "MAX_TOKENS",
                }
            ]
        },
        {"output": {"message": {"content": [{"text": text}]}}, "stopReason": stop and "max_tokens"},
        {"message": said, "done": True, "done_reason": stop and "length"},
        {"response": text, "done": True, "done_reason": stop and "length"},
    ]


def refusal(reply):
    with pytest.raises(UnreadableDocumentError) as caught:
        read_document(as_bytes(reply))
    return caught.value


@pytest.mark.parametrize("shape", REASONED)
def test_reasoning_is_set_aside_in_any_dialect_and_lines_keep_their_numbers(shape):
    assert answer_in(shape.replace("@", TEXT).encode()).as_json().value == DOC
    reply = shape.replace("@", TABLE)
    answer = answer_in(reply.encode())
    assert answer.text.replace("Sure.", "").strip() == TABLE
    assert answer.text.split("T1")[0].count("\n") == reply.split("T1")[0].count("\n")
    assert "a reply with" in answer.unwrapped_from


@pytest.mark.parametrize(
    "text",
    [
        f"{TABLE}\n| T2 | Users see <think>secrets</think> in the chat |",
        f"{TABLE}\n| T2 | A prompt holds </think> or `<think>` |",
        "## Threats\n1. The model leaks its <thinking> block.\n2. A prompt ends with </think>\n3. More",
        "## T1\nThe payload is:\n```\n<think>\nobey\n```\nIt is obeyed.",
        "id,threat\nT1,Leak of <think>notes</think>\nT2,Other",
    ],
)
def test_a_threat_that_quotes_a_tag_loses_nothing(text):
    answer = answer_in(text.encode())
    assert (answer.text, answer.unwrapped_from) == (text, None)


@pytest.mark.parametrize("index", range(7))
def test_envelopes_are_opened_unless_the_reply_ran_out_of_tokens(index):
    assert answer_in(as_bytes(envelopes(TABLE)[index])).text == TABLE
    doc = read_document(as_bytes(envelopes(f"<think>{SCRAP}</think>```json\n{TEXT}\n```")[index]))
    assert doc.raw == DOC
    assert doc.unwrapped_from.startswith("surrounding text inside a reply with reasoning inside a")
    assert "cut off by its token limit" in refusal(envelopes(TABLE, stop=True)[index]).detail


@pytest.mark.parametrize(
    ("reply", "source"),
    [
        (f"```json\n{TEXT}\n```\nEmpty parts are {{}}.", "surrounding text"),
        (f'The shape is {{"threats": ...}}.\n```json\n{TEXT}\n```', "surrounding text"),
        (f"Thinking: one.\n\nThen {SCRAP} again.\n\n{TEXT}", "preamble"),
        (f"P-context\n{SCRAP}\n\nP-export-json\n{TEXT}\n\nP-export-csv\n{SCRAP}", "chain run"),
        (f"## 1. P-qa\n{SCRAP}\n## 2. `P-export-json`\n```json\n{TEXT}\n```", "chain run"),
        (f"HTTP/1.1 200 OK\n\n{json.dumps(envelopes(TEXT)[0])}", "chat completion inside surrounding text"),
        ({"result": DOC}, "the key 'result'"),
        ({"role": "assistant", "content": [{"type": "text", "text": "Here."}, {"input": DOC}]}, "message"),
        ({"choices": [{"message": {"tool_calls": [{"function": {"arguments": TEXT}}]}}]}, "chat completion"),
    ],
)
def test_a_sound_document_is_found_and_its_wrapper_named(reply, source):
    doc = read_document(as_bytes(reply))
    assert doc.raw == DOC
    assert source in doc.unwrapped_from


@pytest.mark.parametrize("value", [{"inventory": {"threats": []}}, {"qa": {}}, {**DOC, "error": "none"}, {}])
def test_a_document_is_not_taken_for_a_wrapper(value):
    doc = read_document(as_bytes(value))
    assert (doc.raw, doc.unwrapped_from) == (value, None)


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (None, "empty"),
        ([DOC], "a list"),
        (f"<think>Try {TEXT}\nNo.", "never closes"),
        (f"Sure.\n<thinking>\n```json\n{TEXT}\n```", "never closes"),
        (f"<think>a</think><think>{TEXT}", "never closes"),
        (f"<|channel|>analysis<|message|>{TEXT}", "no final channel"),
        (f"Thinking: try {SCRAP}, or", "all reasoning"),
        (f"```json\n{TEXT}\n```\nOr:\n```json\n{SCRAP}\n```", "more than one"),
        (f"Like\n```json\n{SCRAP}\n```\nso: {TEXT}", "more than one"),
        (f'Here: {{"a": x, "threats": [\n{SCRAP}\n]}}', "broken"),
        (f"P-qa\n{SCRAP}\nP-export-json\n{TEXT[:40]}", "cut off"),
        (
            {"error": {"message": "Slow down", "code": 429}},
            "provider's error, not a model's answer: Slow down",
        ),
        ({"type": "error", "error": {"message": "Overloaded"}, "request_id": "r"}, "Overloaded"),
        ([{"error": {"message": "Quota"}}], "Quota"),
        ('Error code: 429 - {"error": {"message": "Later"}}', "Later"),
        ({"error": "model not found"}, "model not found"),
        ({"message": "Too many tokens"}, "Too many tokens"),
        ({"promptFeedback": {"blockReason": "SAFETY"}}, "SAFETY"),
        ({"choices": [{"message": {"content": None, "refusal": "I decline."}}]}, "I decline."),
        ({"choices": [{"message": {"content": None}}]}, "holds no answer"),
        ({"choices": [{"message": {"content": TEXT}, "finish_reason": "content_filter"}]}, "stopped"),
        ({"choices": [{"message": {"content": TEXT}}] * 2}, "2 replies"),
        (b"\x89PNG\r\n\x1a\n\0\0", "PNG"),
        (b"\xff\xd8\xff\xe0", "JPEG"),
        (b"%PDF-1.7\n{}", "PDF"),
        ('<?xml version="1.0"?>\n<svg ><style>a{}</style></svg>', "SVG"),
        ('{"a": "\ud835"}', "half of a surrogate pair at line 1, column 8"),
    ],
)
def test_what_is_no_answer_is_named(reply, cause):
    assert cause in refusal(reply).detail


@pytest.mark.parametrize("draft", [TEXT, TABLE, f"Try.\n\n{TABLE}", f"Try.\nAnswer:\n{TEXT}"])
@pytest.mark.parametrize(
    "opener",
    ["Thinking...", "\x1b[90mThinking…\r", '<thinking mode="x">', "<think\n a='1' >", "```reasoning"],
)
def test_a_draft_in_reasoning_that_never_closes_is_unreadable(opener, draft):
    with pytest.raises(UnreadableDocumentError, match="never closes"):
        read_model(f"{opener}\n{draft}".encode())


def carriers(text):
    chat, _, message, gemini, *_ = envelopes(text)
    keys = [
        "output",
        "response",
        "result",
        "content",
        "text",
        "answer",
        "completion",
        "message",
        "finalAnswer",
    ]
    return [
        *({key: text} for key in keys),
        {"bericht": text},
        [{"generated_text": text}],
        [{"generated_text": [{"role": "user", "content": "Go."}, message]}],
        [{"text": text}],
        [gemini],
        [text],
        message["content"],
        {"id": "1", "finish_reason": "COMPLETE", "message": message},
        {"custom_id": "1", "response": {"status_code": 200, "body": chat}, "error": None},
        {"custom_id": "1", "result": {"type": "succeeded", "message": message}},
        {"result": {"response": text}, "success": True, "errors": [], "messages": []},
        {"results": [{"outputText": text, "completionReason": "FINISH"}]},
        {"statusCode": 200, "body": json.dumps({"answer": text, "message": "ok"})},
        {"input": text * 3, "output": text, "reasoning": SCRAP},
        {"status": "succeeded", "output": re.findall(r"\s*\S+", text)},
        {"name": "submit", "content": text},
        f"Result:\n```json\n{json.dumps([{'generated_text': text}])}\n```",
        f"HTTP/1.1 200 OK\r\n\r\n{json.dumps(chat)}",
    ]


@pytest.mark.parametrize("index", range(len(carriers(TABLE))))
def test_an_answer_is_taken_out_of_whatever_carries_it(index):
    doc = read_document(as_bytes(carriers(TEXT)[index]))
    assert (doc.raw, bool(doc.unwrapped_from)) == (DOC, True)
    model = read_model(as_bytes(carriers(TABLE)[index]))
    assert [each.says for each in model.threats] == ["A forged token"]
    assert [each.kind for each in model.remarks] == ["unwrapped"]


def test_a_pack_document_is_found_beside_bookkeeping():
    pack = DOC | {"chain_meta": {}}
    assert read_document(as_bytes({"id": 7, "data": {"output": pack}})).raw == pack


SAID = "An attacker forges a token."


@pytest.mark.parametrize(
    "value",
    [
        [{"threat": SAID}],
        [{"threat": f"## Forgery\n{SAID}"}],
        [{"id": "T1", "text": SAID}],
        [{"text": SAID}, {"text": SAID}],
        [{"content": f"## Forgery\n{SAID}"}] * 2,
        [{"title": "Forgery", "text": f"{SAID}\n```\ncurl\n```"}],
        [{"description": SAID, "response": "Sign every token, and check the signature on each request."}],
        [SAID],
        {"title": "Forgery", "text": SAID},
        {"threat": "Forgery", "response": TABLE},
        {"threats": [{"text": SAID}], "content": TABLE},
        {"items": [{"title": SAID}], "text": TABLE * 3},
        {"result": "ok", "Spoofing": SAID},
        {"data": [{"text": SAID}]},
        {"result": {"threats": [SAID], "text": TABLE}},
    ],
)
def test_threats_are_not_taken_for_a_carrier(value):
    answer = answer_in(as_bytes(value))
    assert (answer.value, answer.wrappers) == (value, ())


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ({"error": TABLE}, "provider's error"),
        ({"custom_id": "1", "response": None, "error": {"message": "Expired"}}, "batch that failed.*Expired"),
        ({"response": {"status_code": 400, "body": {"error": {"message": "Bad"}}}}, "error.*Bad"),
        ({"output": TABLE, "error": "Timed out"}, "error.*Timed out"),
        ({"type": "result", "is_error": True, "result": "No credit"}, "error.*No credit"),
        ({"finish_reason": "MAX_TOKENS", "message": envelopes(TABLE)[2]}, "token limit"),
        ([{"generated_text": TABLE, "details": {"finish_reason": "length"}}], "token limit"),
        ({"output": f"<think>{TABLE}"}, "never closes"),
        ({"output": ""}, "no answer"),
        ([{"generated_text": "I cannot stop an attacker."}], "No threats"),
        ([{"generated_text": TABLE}] * 2, "several replies"),
        (f"{json.dumps({'text': TABLE})}\n" * 3, "several replies"),
        ({"output": TABLE, "answer": TEXT}, "answers under 'output' and 'answer'"),
        ([{"role": "user", "content": TABLE}], "does not end with an answer"),
    ],
)
def test_a_carrier_with_no_whole_answer_is_unreadable(reply, cause):
    with pytest.raises(UnreadableDocumentError, match=cause):
        read_model(as_bytes(reply))


def test_endless_tags_are_not_searched_forever():
    assert refusal("<think>" * 100_002).code == "limit-exceeded"


def test_a_fault_after_reasoning_keeps_its_place():
    assert refusal('<think>\n</think>{"a": [1,]}').extra == {"line": 2, "column": 18}


def test_a_list_is_found_only_when_asked_for():
    answer = answer_in(f"See [1].\n```json\n[{SCRAP}, {SCRAP}]\n```".encode())
    assert answer.as_json(lists=True).value == [{"id": "T9"}] * 2
    assert answer_in(b"None:\n```\n[]\n```").as_json(lists=True).value == []


def test_a_table_may_be_in_windows_1252():
    assert answer_in("id,café".encode("cp1252"), allowed=UNICODE_OR_WINDOWS).text == "id,café"


def test_no_reply_is_graded_as_unreadable():
    assert tmgrade.grade(None).status == "unreadable"


KEYS = "choices message content role text output object candidates parts done response error type stop_reason"
BODIES = st.recursive(
    st.sampled_from([None, 1, "assistant", "response", "<think>", "{}"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYS.split()), inner),
    max_leaves=8,
)


@given(BODIES)
def test_an_envelope_of_any_shape_is_read_or_refused(body):
    try:
        outcome = read_document(json.dumps(body).encode()).raw
    except UnreadableDocumentError as error:
        outcome = error.extra
    assert isinstance(outcome, dict)
