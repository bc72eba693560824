"""The bodies in which providers return a model's reply, or an error in its place."""

import json
from collections.abc import Callable
from typing import Any, NamedTuple

from tmgrade.errors import UnreadableDocumentError
from tmgrade.jsonio.parsing import CutOffError
from tmgrade.jsonio.paths import Columns
from tmgrade.text.phrasing import snippet


class _Envelope(NamedTuple):
    """Where one provider puts things, as paths."""

    name: str
    recognises: Callable[[dict[str, Any]], bool]
    replies: str
    # The rest are relative to a reply.
    content: tuple[str, ...]
    calls: tuple[str, ...]
    stop: tuple[str, ...]
    refusal: tuple[str, ...] = ()


def _first_has(items: Any, *keys: str) -> bool:
    return type(items) is list and any(type(item) is dict and item.keys() & keys for item in items[:1])


_ENVELOPES = (
    _Envelope(
        "an OpenAI chat completion",
        lambda body: (
            _first_has(body.get("choices"), "message", "finish_reason")
            or body.get("object") == "chat.completion"
        ),
        "/choices/*",
        content=("/message/content", "/text"),
        calls=("/message/tool_calls/*/function/arguments", "/message/function_call/arguments"),
        stop=("/finish_reason",),
        refusal=("/message/refusal",),
    ),
    _Envelope(
        "an OpenAI response",
        lambda body: body.get("object") == "response",
        "",
        content=("/output/*/content",),
        calls=("/output/*/arguments",),
        stop=("/incomplete_details/reason", "/status"),
        refusal=("/output/*/content/*/refusal", "/error/message"),
    ),
    _Envelope(
        "an assistant message",  # Anthropic's body, and the message of a chat completion on its own
        lambda body: body.get("role") == "assistant" and "content" in body,
        "",
        content=("/content",),
        calls=("/content/*/input", "/tool_calls/*/function/arguments"),
        stop=("/stop_reason",),
        refusal=("/refusal",),
    ),
    _Envelope(
        "a Gemini response",
        lambda body: _first_has(body.get("candidates"), "content", "finishReason", "finish_reason"),
        "/candidates/*",
        content=("/content/parts",),
        calls=("/content/parts/*/functionCall/args", "/content/parts/*/function_call/args"),
        stop=("/finishReason", "/finish_reason"),
    ),
    _Envelope(
        "a Gemini response",
        lambda body: "promptFeedback" in body,
        "/promptFeedback",
        content=(),
        calls=(),
        stop=(),
        refusal=("/blockReason",),
    ),
    _Envelope(
        "a Bedrock response",
        lambda body: type(body.get("output")) is dict and "message" in body["output"],
        "",
        content=("/output/message/content",),
        calls=("/output/message/content/*/toolUse/input",),
        stop=("/stopReason",),
    ),
    _Envelope(
        "an Ollama response",
        lambda body: "done" in body and ("message" in body or "response" in body),
        "",
        content=("/message/content", "/response"),
        calls=("/message/tool_calls/*/function/arguments",),
        stop=("/done_reason",),
    ),
)
_OUT_OF_TOKENS = {
    "length",
    "max_tokens",
    "max_output_tokens",
    "model_length",
    "model_context_window_exceeded",
}
_STOPPED = {
    "content_filter", "content_filtered", "guardrail_intervened", "refusal", "safety", "recitation",
    "prohibited_content", "blocklist", "spii", "incomplete", "failed", "cancelled", "error",
}  # fmt: skip
_TEXT_BLOCKS = (None, "text", "output_text")
_ERROR_TEXTS = ("/error/message", "/error", "/Error/Message", "/message", "/Message", "/detail")
# An error body has these keys only, so no threat model is taken for one.
_ERROR_KEYS = {
    "error", "Error", "message", "Message", "detail", "type", "__type", "object", "code", "param",
    "status", "statusCode", "request_id", "requestId", "user_id", "ResponseMetadata",
}  # fmt: skip


def opened(value: Any) -> tuple[str, str] | None:
    """The name of the envelope that `value` is, and the text in it. None if it is no envelope."""
    if type(value) is list and len(value) == 1 and type(value[0]) is dict and "error" in value[0]:
        _refuse_error(value[0])  # as Gemini's streaming route sends it
    if type(value) is not dict:
        return None
    _refuse_error(value)
    for envelope in _ENVELOPES:
        if envelope.recognises(value):
            return envelope.name, _text(envelope, value)
    return None


def _at(value: Any, *paths: str) -> list[Any]:
    columns = Columns({"": [value]})
    return [found for path in paths for found in columns[path] if found]


def _texts_at(value: Any, *paths: str) -> list[str]:
    return [found for found in _at(value, *paths) if type(found) is str]


def _refuse_error(body: dict[str, Any]) -> None:
    if body.keys() <= _ERROR_KEYS and (said := _texts_at(body, *_ERROR_TEXTS) or _at(body, "/error")):
        raise UnreadableDocumentError(
            f"The input is a provider's error, not a model's answer: {snippet(str(said[0]), 240)}"
        )


def _text(envelope: _Envelope, body: dict[str, Any]) -> str:
    start = f"The input is {envelope.name}"
    replies = _at(body, envelope.replies)
    if len(replies) > 1:
        raise UnreadableDocumentError(f"{start} with {len(replies):,} replies. Send each as its own trial.")
    reply = replies[0] if replies else None
    if refused := _texts_at(reply, *envelope.refusal):
        raise UnreadableDocumentError(f"{start} that gives no answer: {snippet(refused[0], 240)}")
    for stop in _texts_at(reply, *envelope.stop):
        if stop.lower() in _OUT_OF_TOKENS:
            raise CutOffError(f"{start} that was cut off by its token limit ({stop}). Raise the limit.")
        if stop.lower() in _STOPPED:
            raise UnreadableDocumentError(f"{start} that was stopped before its end ({stop}).")
    # A tool call carries structured output, and the text beside it only introduces that.
    calls = [call if type(call) is str else json.dumps(call) for call in _at(reply, *envelope.calls)]
    said = "\n".join(filter(None, map(_spoken, _at(reply, *envelope.content))))
    text = max("\n".join(calls), said, key=len)
    if not text.strip():
        raise UnreadableDocumentError(f"{start} that holds no answer.")
    return text


def _spoken(content: Any) -> str:
    """A message's text, without its blocks of reasoning."""
    if type(content) is str:
        return content
    return "".join(
        block["text"]
        for block in _at(content, "/*")
        if type(block) is dict
        and type(block.get("text")) is str
        and block.get("type") in _TEXT_BLOCKS
        and not block.get("thought")
    )
