"""Telling from a stop reason or an error body that a reply is not whole, and whose fault that is.

The model's own failure is an `UnreadableDocumentError`. Any other is a `ProviderFailedError`.
"""

import json
import re
from typing import Any

from tmgrade.core.errors import ProviderFailedError, UnreadableDocumentError
from tmgrade.core.jsonio.paths import Columns
from tmgrade.core.text.phrasing import snippet

_SUCCESS = {
    "stop", "stop_sequence", "stop_criteria_met", "end_turn", "eos", "eos_token", "endoftext",
    "complete", "completed", "finish", "finished", "success",
    "tool_use", "tool_call", "tool_calls", "function_call",
}  # fmt: skip
_TOKEN_LIMIT = {
    "length", "limit", "max_tokens", "max_output_tokens",
    "model_length", "model_context_window_exceeded", "context_length_exceeded",
}  # fmt: skip
_BLOCKED = {
    "refusal", "content_filter", "content_filtered", "guardrail_intervened", "error_toxic", "sensitive",
    "safety", "recitation", "prohibited_content", "blocklist", "spii", "language", "image_safety",
    "content_policy_violation", "invalid_prompt", "bio_policy", "cyber_policy",
}  # fmt: skip
_MALFORMED = {
    "malformed_model_output", "malformed_tool_use", "malformed_function_call", "schema_enforcement_failed",
    "unexpected_tool_call", "too_many_tool_calls", "tool_use_failed", "json_validate_failed",
}  # fmt: skip
_MODELS_OWN = {
    **dict.fromkeys(_TOKEN_LIMIT, "was cut off by its token limit ({}). Raise the limit."),
    **dict.fromkeys(_BLOCKED, "was refused, or stopped by a filter ({})."),
    **dict.fromkeys(_MALFORMED, "the model did not write in the form asked for ({})."),
}
# A pipeline's `status` may be any word, such as "draft", so here the failures are listed.
_FAILED_STATUS = {
    "failed", "error", "errored", "cancelled", "canceled", "aborted", "expired", "timeout", "timed_out",
    "incomplete", "queued", "pending", "starting", "running", "processing", "in_progress",
}  # fmt: skip
_STOP_KEYS = ("finishreason", "stopreason", "donereason", "completionreason")

_ERROR_TEXTS = ("/error/message", "/error/errorMessage", "/Error/Message", "/errors/*/message", "/errors/*")
# An error body has these keys only, so no threat model is taken for one.
_ERROR_KEYS = {
    "error", "Error", "message", "Message", "detail", "type", "__type", "object", "code", "param",
    "status", "statusCode", "request_id", "requestId", "user_id", "ResponseMetadata",
}  # fmt: skip
_BATCH_IDS = {"custom_id", "recordId", "processed_time"}
_BATCH_ENDS = {"expired": "expired", "batch_expired": "expired", "errored": "failed"} | dict.fromkeys(
    ("canceled", "batch_cancelled"), "was cancelled"
)
# What an SDK's exception, `curl -i` and a gateway's page start with.
_ERROR_LINE = re.compile(
    r"\s*+(?:(?:[\w.]{1,60}: )?Error code: |HTTP/[\d.]{1,3} |<html>\s*+<head>\s*+<title>)([45]\d\d\b[^<]*)"
)
_STATUS_WORDS = (
    "Bad Request|Unauthorized|Payment Required|Forbidden|Not Found|Request Timeout|Too Many Requests"
    "|Internal Server Error|Bad Gateway|Service Unavailable|Gateway Time-?out"
)
# All that a script saved in place of an answer: a traceback, or one line from an exception, curl or a proxy.
_ERROR_TEXT = re.compile(
    r"Traceback \(most recent call last\):\r?\n  File (?s:.*)\n(?P<last>.+)"
    r"|(?:[\w.]{1,60}(?:Error|Exception|Timeout): |Error: [45]\d\d ).*"
    r"|(?:curl: \(\d+\) |upstream (?:connect|request) ).*"
    rf"|(?i:(?:[45]\d\d )?(?:{_STATUS_WORDS})|Request timed out|Connection error|Rate limit exceeded)\.?"
)
_LONGEST_ERROR = 20_000
_LONGEST_QUOTE = 240


def values_at(value: Any, *paths: str) -> list[Any]:
    """The values at these paths that are not empty."""
    columns = Columns({"": [value]})
    return [found for path in paths for found in columns[path] if found]


def texts_at(value: Any, *paths: str) -> list[str]:
    return [found for found in values_at(value, *paths) if type(found) is str]


def is_the_models_own(code: str) -> bool:
    """Whether a provider's error code means a token limit, a refusal or malformed output."""
    return code.lower() in _MODELS_OWN


def check_stop_reason(reason: str, what: str = "a reply") -> None:
    """Refuse a reply unless its stop reason means success. An empty one is no reason."""
    name = reason.rpartition(".")[2].lower()  # an SDK's enum prints as FinishReason.STOP
    if name in _MODELS_OWN:
        raise UnreadableDocumentError(f"The input is {what} that {_MODELS_OWN[name].format(snippet(reason))}")
    if reason and name not in _SUCCESS:
        raise ProviderFailedError(f"The input is {what} that was stopped before its end ({snippet(reason)}).")


def stop_reasons(body: dict[str, Any]) -> list[str]:
    """The stop reasons in an object of no known layout, or one step further in."""
    reasons = []
    for holder in (body, *(each for each in body.values() if type(each) is dict)):
        named = {key.replace("_", "").lower(): each for key, each in holder.items() if type(each) is str}
        # Only the first, since vLLM's stop_reason beside a finish_reason is the stop string.
        reasons += [named[key] for key in _STOP_KEYS if key in named][:1]
    return reasons


def check_outcome(body: dict[str, Any]) -> None:
    """Refuse a reply if the keys beside it say that the call failed or the reply is not whole."""
    check_error(body)
    codes = [code for code in values_at(body, "/status", "/status_code", "/statusCode") if type(code) is int]
    flagged = values_at(body, "/is_error", "/isError") or body.get("success") is False
    if flagged or max(codes, default=0) >= 400:
        raise _error(json.dumps(body, ensure_ascii=False))
    for reason in stop_reasons(body):
        check_stop_reason(reason)
    for status in texts_at(body, "/status"):
        if status.lower() in _FAILED_STATUS:
            check_stop_reason(status)


def check_error(body: Any, what: str = "a provider's error") -> None:
    """Refuse a body that has an error in it."""
    if said := texts_at(body, *_ERROR_TEXTS) or values_at(body, "/error"):
        raise _error(str(said[0]), what, texts_at(body, "/error/code"))


def check_error_body(body: dict[str, Any]) -> None:
    """Refuse an object that is nothing but an error."""
    if body.keys() <= _ERROR_KEYS:
        check_error(body)
        if said := texts_at(body, "/message", "/Message", "/detail"):
            raise _error(said[0])


def check_error_text(text: str) -> None:
    """Refuse a text that is an error as a tool prints it."""
    if found := _ERROR_LINE.match(text):
        raise _error(" ".join(found[1][:1000].split()))
    if len(text) <= _LONGEST_ERROR and (found := _ERROR_TEXT.fullmatch(text.strip())):
        raise _error(found["last"] or found[0])


def check_batch_line(line: dict[str, Any]) -> None:
    """Refuse a line of a batch's results that has no reply: OpenAI's, Anthropic's, Bedrock's or Google's."""
    if not (line.keys() & _BATCH_IDS or line.keys() == {"key", "error"}):
        return
    ends = [_BATCH_ENDS.get(each) for each in texts_at(line, "/result/type", "/error/code")]
    what = f"a line of a batch that {next(filter(None, ends), 'failed')}"
    for holder in (*values_at(line, "/result/error", "/response/body"), line):
        check_error(holder, what)
    if "processed_time" in line and (said := texts_at(line, "/status")):
        raise _error(said[0], what)
    if any(ends):
        raise ProviderFailedError(f"The input is {what}, not a model's answer.")


def _error(said: str, what: str = "a provider's error", codes: list[str] | None = None) -> Exception:
    quoted = snippet(said, _LONGEST_QUOTE)
    code = codes[0].lower() if codes else ""
    if code in _BLOCKED:
        return UnreadableDocumentError(f"The prompt or its reply was blocked ({code}): {quoted}")
    kind = UnreadableDocumentError if is_the_models_own(code) else ProviderFailedError
    return kind(f"The input is {what}, not a model's answer: {quoted}")
