"""The bodies in which OpenAI, Anthropic, Gemini, Bedrock and Ollama return a model's reply."""

import json
from collections.abc import Callable
from itertools import groupby
from typing import Any, NamedTuple

from tmgrade.core.errors import ProviderFailedError, UnreadableDocumentError
from tmgrade.core.text.phrasing import snippet
from tmgrade.formats.replies.failures import check_error, check_stop_reason, texts_at, values_at

_TEXT_BLOCKS = (None, "text", "output_text")
# The caller's own tools, which carry structured output. The provider's tools and MCP have other types.
_CALL_BLOCKS = (None, "tool_use", "function_call", "custom_tool_call", "function", "custom")
_ARGUMENTS = ("/input", "/arguments", "/args", "/function/arguments", "/custom/input")
# A threat too may have a "response" that is "done".
_THREAT_KEYS = {"threat", "title", "description"}
# Google's older SDK writes the reason's number.
_GEMINI_REASONS = {1: "STOP", 2: "MAX_TOKENS", 3: "SAFETY", 4: "RECITATION"}


class _Layout(NamedTuple):
    """Where one provider puts things, as paths. All but `replies` are relative to one reply."""

    name: str
    recognises: Callable[[dict[str, Any]], object]
    replies: str
    messages: str
    calls: tuple[str, ...]
    stop: tuple[str, ...]
    refusal: tuple[str, ...] = ()
    text: tuple[str, ...] = ()  # where there is no message


def _first_has(items: Any, *keys: str) -> bool:
    return type(items) is list and any(type(item) is dict and item.keys() & keys for item in items[:1])


_LAYOUTS = (
    _Layout(
        "an OpenAI chat completion",
        lambda body: (
            _first_has(body.get("choices"), "message", "finish_reason")
            or body.get("object") == "chat.completion"
        ),
        replies="/choices/*",
        messages="/message",
        calls=("/message/tool_calls/*", "/message/function_call"),
        stop=("/finish_reason",),
        refusal=("/message/refusal",),
        text=("/text",),
    ),
    _Layout(
        "an OpenAI response",
        lambda body: body.get("object") == "response" or "message" in texts_at(body, "/output/*/type"),
        replies="",
        messages="/output/*",
        calls=("/output/*",),
        stop=("/incomplete_details/reason", "/status"),
        refusal=("/output/*/content/*/refusal",),
    ),
    _Layout(
        "an assistant message",  # Anthropic's body, and the message of a chat completion on its own
        lambda body: body.get("role") == "assistant" and body.keys() & {"content", "tool_calls"},
        replies="",
        messages="",
        calls=("/content/*", "/tool_calls/*"),
        stop=("/stop_reason", "/finish_reason"),
        refusal=("/refusal", "/content/*/refusal"),
    ),
    _Layout(
        "a Gemini response",
        lambda body: (
            _first_has(body.get("candidates"), "content", "finishReason", "finish_reason")
            or body.keys() & {"promptFeedback", "prompt_feedback"}
        ),
        replies="/candidates/*",
        messages="/content",
        calls=("/content/parts/*/functionCall", "/content/parts/*/function_call"),
        stop=("/finishReason", "/finish_reason"),
    ),
    _Layout(
        "a Bedrock response",
        lambda body: type(body.get("output")) is dict and "message" in body["output"],
        replies="",
        messages="/output/message",
        calls=("/output/message/content/*/toolUse",),
        stop=("/stopReason",),
    ),
    _Layout(
        "an Ollama response",
        lambda body: (
            "done" in body and body.keys() & {"message", "response"} and not body.keys() & _THREAT_KEYS
        ),
        replies="",
        messages="/message",
        calls=("/message/tool_calls/*",),
        stop=("/done_reason",),
        text=("/response",),
    ),
)


def provider_reply(body: dict[str, Any]) -> tuple[str, str] | None:
    """The name of the provider's body that this is, and the answer in it. None for any other object."""
    layout = next((each for each in _LAYOUTS if each.recognises(body)), None)
    if layout is None:
        return None
    reply = _whole_reply(layout, body)
    messages = [
        each
        for each in values_at(reply, layout.messages)
        if type(each) is dict and each.get("phase") != "commentary"
    ]
    texts = [text_of(content) for each in messages for content in values_at(each, "/content", "/parts")]
    said = "\n\n".join(filter(None, [*texts, *texts_at(reply, *layout.text)]))
    # A call carries structured output, and shorter text beside it only introduces that.
    answer = max("\n".join(_arguments(values_at(reply, *layout.calls))), said, key=len)
    if not answer.strip():
        raise UnreadableDocumentError(f"The input is {layout.name} that holds no answer.")
    return layout.name, answer


def text_of(content: Any) -> str:
    """A message's text. Blocks that touch are one passage, split by citations; any other block ends it."""
    if type(content) is str:
        return content
    texts = [_block_text(block) for block in values_at(content, "/*")]
    runs = groupby(texts, lambda text: text is not None)
    return "\n\n".join("".join(filter(None, run)) for is_text, run in runs if is_text)


def _block_text(block: Any) -> str | None:
    if type(block) is not dict or block.get("type") not in _TEXT_BLOCKS or block.get("thought"):
        return None
    if type(block.get("text")) is str:
        return str(block["text"])
    return "".join(texts_at(block, "/citationsContent/content/*/text")) or None


def _whole_reply(layout: _Layout, body: dict[str, Any]) -> Any:
    """The body's one reply, unless the provider says that it failed, was refused or is not whole."""
    start = f"The input is {layout.name}"
    check_error(body)
    if blocked := values_at(body, "/promptFeedback/blockReason", "/prompt_feedback/block_reason"):
        raise UnreadableDocumentError(f"{start} whose prompt was blocked ({snippet(str(blocked[0]))}).")
    replies = values_at(body, layout.replies)
    if len(replies) > 1:
        raise UnreadableDocumentError(f"{start} with {len(replies):,} replies. Send each as its own trial.")
    if not replies:
        raise ProviderFailedError(f"{start} with no reply in it.")
    (reply,) = replies
    check_error(reply)
    if refused := texts_at(reply, *layout.refusal):
        raise UnreadableDocumentError(f"{start} that gives no answer: {snippet(refused[0], 240)}")
    for reason in values_at(reply, *layout.stop):
        name = _GEMINI_REASONS.get(reason, reason) if type(reason) is int else reason
        check_stop_reason(str(name), layout.name)
    if body.get("done") is False:
        check_stop_reason("done is false", layout.name)
    return reply


def _arguments(calls: list[Any]) -> list[str]:
    own = [each for each in calls if type(each) is dict and each.get("type") in _CALL_BLOCKS]
    given = [arguments for each in own for arguments in values_at(each, *_ARGUMENTS)]
    return [each if type(each) is str else json.dumps(each, ensure_ascii=False) for each in given]
