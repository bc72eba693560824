"""The bodies in which providers and pipelines return a model's reply, or an error in its place.

A few layouts are known by name. In any other, one key carries the reply and the rest keep books.
"""

import json
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from tmgrade.core.errors import UnreadableDocumentError
from tmgrade.core.jsonio.parsing import CutOffError
from tmgrade.core.jsonio.paths import Columns
from tmgrade.core.text.phrasing import quote, snippet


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
    "limit",
    "model_context_window_exceeded",
}
_STOPPED = {
    "content_filter", "content_filtered", "guardrail_intervened", "refusal", "safety", "recitation",
    "prohibited_content", "blocklist", "spii", "incomplete", "failed", "cancelled", "error",
    "canceled", "errored", "expired", "timeout", "error_toxic", "error_limit",
}  # fmt: skip
_TEXT_BLOCKS = (None, "text", "output_text")
_ERROR_TEXTS = ("/error/message", "/error", "/Error/Message", "/message", "/Message", "/detail")
# An error body has these keys only, so no threat model is taken for one.
_ERROR_KEYS = {
    "error", "Error", "message", "Message", "detail", "type", "__type", "object", "code", "param",
    "status", "statusCode", "request_id", "requestId", "user_id", "ResponseMetadata",
}  # fmt: skip

# These read a key as `_words` gives it, so `outputText` and `output_text` are one.
_REPLY = r"output|response|answer|completion|generation|reply|prediction|(?:generated|output|response) text"
_CARRIES = re.compile(
    rf"(?:(?:final|raw|full|model|llm|ai|assistant|generated|structured) )??(?:(?P<only_replies>{_REPLY})"
    r"|result|content|text|message|body|data|payload|value|raw|stdout|report|markdown|choice|threat model)s?"
)
_KEEPS_BOOKS = re.compile(
    r"\b(?:id|uuid|model|version|object|type|role|index|usage|token|cost|meta|metadata|metric|stat|detail|header"
    r"|status|success|reason|created|time|timestamp|timing|duration|latency|url|log|logprob|kwarg|setting|config"
    r"|prompt|input|query|question|request|context|history|citation|source|tool|task|step"
    r"|reasoning|thinking|thought|draft|schema)s?\b"
)
_OF_THREATS = re.compile(
    r"(?:\w+ )?(?:threat|risk|finding|scenario|mitigation|severity|stride|inventory|vulnerabilit(?:y|ies))s?"
)
_OF_AN_ITEM = re.compile(r"title|name|description|summary|category|component|impact")
_STOP = re.compile(r"(?:finish|stop|done|completion) (?:reason|type)|status")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_JSON = re.compile(r'\A\s*+(?:```\w*+\s*+)?(?:\{\s*"|\[\s*[{"\]])')
# No one threat's words are JSON, reasoning or a table, and they seldom have a fence or a heading.
_DATA = re.compile(rf"{_JSON.pattern}|\A\s*+<think|^ {{0,3}}\|? ?:?--++:? ?\|", re.MULTILINE)
_DOCUMENT = re.compile(rf"{_DATA.pattern}|^ {{0,3}}(?:```|#{{1,6}} )", re.MULTILINE)
_LIST_ITEM = re.compile(r"^ {0,3}(?:[-*]|\d{1,3}[.)]) ", re.MULTILINE)
_DEEPEST = 6
_MOST_KEYS = 64


class _Reply(NamedTuple):
    """`is_sure` if nothing but a model's reply comes so, whereas a threat too may stand under `text`."""

    wrapper: str
    text: str
    is_sure: bool = True


def opened(value: Any) -> tuple[str, str] | None:
    """The name of the envelope that `value` is, and the text in it. None if it is no envelope."""
    reply = _reply_in(value, 0)
    return (reply.wrapper, reply.text) if reply else None


def _reply_in(value: Any, depth: int, *, listed: bool = False) -> _Reply | None:
    if depth > _DEEPEST or not value:
        return None
    if type(value) is list:
        return _in_list(value, depth + 1)
    if type(value) is not dict:
        return None
    if depth == 0 or "error" in value:
        _refuse_error(value)
    for envelope in _ENVELOPES:
        if envelope.recognises(value):
            return _Reply(envelope.name, _text(envelope, value))
    if "threats" in value and len(value) > 1:
        is_pack = depth > 0 and not listed and value.keys() & {"chain_meta", "inventory"}
        return _Reply("", json.dumps(value, ensure_ascii=False, separators=(",", ":"))) if is_pack else None
    return _under_a_key(value, depth + 1, listed=listed) if len(value) <= _MOST_KEYS else None


def _in_list(items: list[Any], depth: int) -> _Reply | None:
    first, last = items[0], items[-1]
    if len(items) == 1 and type(first) is str and _DOCUMENT.search(first):
        return _Reply("a list of one text", first)
    if (
        all(type(each) is str for each in items)
        and 3 * sum(each[:1].isspace() for each in items) > len(items) > 9
    ):
        return _Reply("a list of tokens", "".join(items))
    if type(first) is not dict or type(last) is not dict:
        return None
    if first.get("role") in ("system", "developer", "user") and "content" in first:
        if last.get("role") != "assistant":
            raise UnreadableDocumentError("The input is a conversation that does not end with an answer.")
        return _reply_in(last, depth)
    if last.get("type") in ("text", "output_text") and (said := _spoken(items)):
        return _Reply("a list of content blocks", said)
    reply = _reply_in(first, depth, listed=True)
    if reply and reply.is_sure and len(items) > 1:
        raise UnreadableDocumentError(
            "The input holds several replies, or chunks of one. Send each whole, as its own trial."
        )
    return reply if len(items) == 1 else None


def _under_a_key(body: dict[str, Any], depth: int, *, listed: bool) -> _Reply | None:
    words = {key: _words(key) for key in body}
    carriers = [key for key in body if _may_carry(words[key], body[key], is_alone=len(body) == 1)]
    if not carriers or any(_OF_THREATS.fullmatch(words[key]) for key in body if key not in carriers):
        return None
    is_titled = any(body[key] and _OF_AN_ITEM.fullmatch(name) for key, name in words.items())
    found = {
        key: reply
        for key in carriers
        if (reply := _carried(key, body[key], depth, listed=listed, is_titled=is_titled))
    }
    if not found:
        if not any(body[key] for key in carriers):
            _refuse_failure(body)
        return None
    key = max(found, key=lambda each: len(found[each].text))
    reply = found[key]
    others = [body[each] for each in body if each not in found and not _KEEPS_BOOKS.search(words[each])]
    if any(map(_lists_items, others)) or sum(len(str(each)) for each in others if each) > len(reply.text):
        return None  # a document that has such a key among its own
    _refuse_failure(body)
    if any(each.text not in reply.text and _is_whole_answer(each.text) for each in found.values()):
        raise UnreadableDocumentError(f"The input holds answers under {' and '.join(map(quote, found))}.")
    if not reply.text.strip():
        raise UnreadableDocumentError(f"The input holds no answer: its key {quote(key)} is empty.")
    return reply._replace(wrapper=" inside ".join(filter(None, (reply.wrapper, f"the key {quote(key)}"))))


def _may_carry(name: str, value: Any, *, is_alone: bool) -> bool:
    """By its name, or under any name by what it holds."""
    if _CARRIES.fullmatch(name):
        return True
    names_one = _OF_AN_ITEM.fullmatch(name) or (_OF_THREATS.fullmatch(name) and not name.endswith("s"))
    if type(value) is not str or names_one or _KEEPS_BOOKS.search(name):
        return False
    return (_DOCUMENT.search(value) if is_alone else _JSON.match(value)) is not None


def _carried(key: str, value: Any, depth: int, *, listed: bool, is_titled: bool) -> _Reply | None:
    """In a list or beside a title, a text is one threat's unless its key or its form says otherwise."""
    if type(value) is not str:
        return _reply_in(value, depth)
    carries = _CARRIES.fullmatch(_words(key))
    is_sure = bool((carries and carries["only_replies"]) or _DATA.search(value)) and not is_titled
    if is_titled:
        is_reply = not listed and _DOCUMENT.search(value) is not None
    else:
        is_reply = is_sure or not listed or _is_whole_answer(value)
    return _Reply("", value, is_sure) if is_reply else None


def _words(key: str) -> str:
    return " ".join(_WORD.findall(key[:60])).lower()


def _is_whole_answer(text: str) -> bool:
    return _DOCUMENT.search(text) is not None or len(_LIST_ITEM.findall(text)) > 1


def _lists_items(value: Any) -> bool:
    """Whether a value is a list of things with titles or ratings, as threats have."""
    names = map(_words, value[0]) if value and type(value) is list and type(value[0]) is dict else ()
    return any(_OF_THREATS.fullmatch(name) or _OF_AN_ITEM.fullmatch(name) for name in names)


def _refuse_failure(body: dict[str, Any]) -> None:
    """What stands beside a reply, or one step further in, may say that it failed or is not whole."""
    if said := _texts_at(body, "/error/message", "/error", "/errors/*/message", "/errors/*"):
        raise _provider_error(said[0])
    codes = [code for code in _at(body, "/status", "/status_code", "/statusCode") if type(code) is int]
    if _at(body, "/is_error", "/isError") or body.get("success") is False or max(codes, default=0) >= 400:
        raise _provider_error(json.dumps(body, ensure_ascii=False))
    for holder in (body, *(each for each in body.values() if type(each) is dict)):
        for key, stop in holder.items():
            if type(stop) is str and _STOP.fullmatch(_words(key)):
                _refuse_stop("The input is a reply", stop)


def _at(value: Any, *paths: str) -> list[Any]:
    columns = Columns({"": [value]})
    return [found for path in paths for found in columns[path] if found]


def _texts_at(value: Any, *paths: str) -> list[str]:
    return [found for found in _at(value, *paths) if type(found) is str]


def _refuse_error(body: dict[str, Any]) -> None:
    if body.keys() <= _ERROR_KEYS and (said := _texts_at(body, *_ERROR_TEXTS) or _at(body, "/error")):
        is_answer = "error" not in body and said[0] == body.get("message") and _DOCUMENT.search(said[0])
        if not is_answer:
            raise _provider_error(str(said[0]))


def _provider_error(said: str) -> UnreadableDocumentError:
    return UnreadableDocumentError(
        f"The input is a provider's error, not a model's answer: {snippet(said, 240)}"
    )


def _refuse_stop(start: str, stop: str) -> None:
    if stop.lower() in _OUT_OF_TOKENS:
        raise CutOffError(f"{start} that was cut off by its token limit ({stop}). Raise the limit.")
    if stop.lower() in _STOPPED:
        raise UnreadableDocumentError(f"{start} that was stopped before its end ({stop}).")


def _text(envelope: _Envelope, body: dict[str, Any]) -> str:
    start = f"The input is {envelope.name}"
    replies = _at(body, envelope.replies)
    if len(replies) > 1:
        raise UnreadableDocumentError(f"{start} with {len(replies):,} replies. Send each as its own trial.")
    reply = replies[0] if replies else None
    if refused := _texts_at(reply, *envelope.refusal):
        raise UnreadableDocumentError(f"{start} that gives no answer: {snippet(refused[0], 240)}")
    for stop in _texts_at(reply, *envelope.stop):
        _refuse_stop(start, stop)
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
