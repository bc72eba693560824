"""Reading what Inspect AI returns or raises as an outcome, and telling whose fault a failure is."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from inspect_ai.event import ModelEvent
from inspect_ai.log import transcript
from inspect_ai.model import ContentText, ModelCall, ModelOutput, ModelUsage

from tmgrade.core.errors import ProviderFailedError, UnreadableDocumentError
from tmgrade.core.text.encoding import as_bytes
from tmgrade.core.text.escaping import one_line
from tmgrade.core.text.phrasing import snippet
from tmgrade.formats.replies.failures import check_stop_reason, is_the_models_own, stop_reasons, values_at
from tmgrade.reports.usage import Usage
from tmgrade.runner.calling.call import ConfigurationError, Failure, Outcome
from tmgrade.runner.calling.redaction import Redactor

_LONGEST_DETAIL = 400
# Failed Dependency, as Bedrock says that a model broke down. No library retries it by itself.
_MODEL_FAILED = 424
# The client errors after which the same request may succeed.
_PASSING = (408, 409, _MODEL_FAILED, 425, 429, 499)
# The codes that mean a fault of configuration, whatever status they come with.
_MISCONFIGURED = re.compile(r"insufficient_quota|api_key|authentication|permission|not_found|invalid_request")
# Inspect takes these rejections for a full context or a filter, but an option or the key is at fault.
_NOT_THE_PROMPTS_FAULT = re.compile(r"max_\w*tokens|in the completion|output tokens|\b(key|account)\b")
# The providers' libraries share no base class, and none of them need be installed.
_UNREACHABLE = re.compile(r"ConnectError|ConnectorError|EndpointConnectionError")
_NEVER_SENT = re.compile(r"Credential|NoRegion|ParamValidation|Prerequisite|(Local|Unsupported)Protocol")
_STOPS = {
    "max_tokens": (Failure.CUT_OFF, "The reply reached the limit on output tokens."),
    "model_length": (Failure.CUT_OFF, "The prompt and the reply do not fit in the model's context."),
    "content_filter": (Failure.REFUSED, "The model or its provider's filter refused."),
}


def last_exchange() -> ModelCall:
    """The latest request and response of this task as they were sent. Empty if Inspect kept none."""
    calls = [event.call for event in transcript().events if isinstance(event, ModelEvent)]
    return (calls[-1] if calls else None) or ModelCall(request={}, response={})


def outcome_of(output: ModelOutput, redactor: Redactor) -> Outcome:
    """The outcome of the request that has just returned `output`."""
    content, exchange = redactor.text(output.completion), last_exchange()
    was_rejected = exchange.error and output.choices and output.stop_reason in _STOPS
    if was_rejected and _NOT_THE_PROMPTS_FAULT.search(content.lower()):
        raise ConfigurationError(_brief(content))
    failure, detail = _failure_of(output, exchange, redactor)
    outcome = Outcome(as_bytes(content), failure, detail)
    return _with_usage(outcome, output.usage) if output.usage else outcome


def outcome_of_error(error: Exception, redactor: Redactor) -> Outcome:
    """The outcome of the request that has just raised `error`."""
    causes = list(_causes(error))
    # Inspect's own wrappers quote the whole request, so the provider's words come first.
    answered = next((each for each in reversed(causes) if _status(each)), None)
    told = answered or next(filter(str, reversed(causes)), error)
    status, kinds = _status(answered) or 0, " ".join(type(each).__name__ for each in causes)
    detail, code = _brief(redactor.text(str(told))), str(getattr(told, "code", None))
    if is_the_models_own(code):
        return Outcome(failure=Failure.UNUSABLE, detail=detail)
    rejected = 300 <= status < 500 and status not in _PASSING
    if rejected or _MISCONFIGURED.search(code) or _NEVER_SENT.search(kinds):
        raise ConfigurationError(detail) from None
    if _UNREACHABLE.search(kinds):
        return Outcome(failure=Failure.UNREACHABLE, detail=detail)
    failure = Failure.RATE_LIMITED if status == 429 else Failure.ERROR
    return Outcome(failure=failure, detail=detail, retry_after=_retry_after(told))


async def give_error_its_status(response: Any) -> None:
    """An HTTP client's hook for an error that is sent as a 200, which the libraries take for a reply."""
    if response.status_code != 200 or "event-stream" in response.headers.get("content-type", ""):
        return
    with suppress(ValueError):
        body = json.loads(await response.aread())
        if values_at(body, "/error"):
            codes = " ".join(map(str, values_at(body, "/error/code", "/error/type")))
            named = 429 if "rate_limit" in codes else 400 if _MISCONFIGURED.search(codes) else _MODEL_FAILED
            response.status_code = int(found[0]) if (found := re.match(r"[45]\d\d\b", codes)) else named


def _failure_of(output: ModelOutput, exchange: ModelCall, redactor: Redactor) -> tuple[Failure | None, str]:
    if not output.choices:
        said = _brief(redactor.text(output.error or "The provider sent no reply."))
        return (None, "") if output.completion else (Failure.ERROR, said)
    if output.stop_reason in _STOPS:
        return _STOPS[output.stop_reason]
    if _is_refusal(output, exchange):
        return _STOPS["content_filter"]
    try:
        check_stop_reason(redactor.text(_providers_stop_reason(output, exchange)))
    except UnreadableDocumentError as error:
        failure = Failure.ERROR if isinstance(error, ProviderFailedError) else Failure.UNUSABLE
        return failure, error.detail.replace("The input is", "The provider sent")
    return None, ""


def _providers_stop_reason(output: ModelOutput, exchange: ModelCall) -> str:
    """The provider's own word for why it stopped, where Inspect has lost it.

    Inspect says `unknown` for a word that it does not know, and overlooks a response's status.
    """
    response = exchange.response or {}
    choices = values_at(response, "/choices/*", "/candidates/*")
    if response.get("object") == "response":  # OpenAI's Responses API
        return str(response.get("status") or "")
    if output.stop_reason != "unknown":
        return ""
    # Some servers never give a reason. A stream always ends with one, unless it broke off.
    unstated = "" if choices and not exchange.request.get("stream") else "no stop reason"
    return next(iter(stop_reasons(choices[0] if choices else response)), unstated)


def _is_refusal(output: ModelOutput, exchange: ModelCall) -> bool:
    """Whether the model refused. Inspect also marks an answer that has an empty `refusal` beside it."""
    marked = [part for part in output.message.content if isinstance(part, ContentText) and part.refusal]
    is_empty = any(each.get("refusal") == "" for each in values_at(exchange.response, "/choices/*/message"))
    return any(part.text for part in marked) and not is_empty


def _with_usage(outcome: Outcome, used: ModelUsage) -> Outcome:
    written = used.input_tokens_cache_write or 0
    tokens_in = used.input_tokens + (used.input_tokens_cache_read or 0) + written
    # Some providers bill reasoning as output, but count it only in the total or only beside the output.
    reasoning = used.reasoning_tokens or 0
    beside = reasoning if reasoning > used.output_tokens else 0
    tokens_out = max(used.output_tokens + beside, used.total_tokens - tokens_in)
    if min(tokens_in, tokens_out) < 0 or not tokens_in + tokens_out:
        return outcome
    return replace(
        outcome, usage=Usage(input_tokens=tokens_in, output_tokens=tokens_out), cache_writes=written
    )


def _brief(said: str) -> str:
    return snippet(one_line(said), _LONGEST_DETAIL)


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__ or error.__context__


def _status(error: BaseException | None) -> int | None:
    response = getattr(error, "response", None)
    if isinstance(response, dict):  # as botocore has it
        status: int | None = response.get("ResponseMetadata", {}).get("HTTPStatusCode")
        return status
    return getattr(error, "status_code", None)


def _retry_after(error: BaseException) -> float | None:
    headers: Mapping[str, str] = getattr(getattr(error, "response", None), "headers", {})
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if re.fullmatch(r"\d+(\.\d+)?", headers.get(name, "")):
            return float(headers[name]) * unit
    return None
