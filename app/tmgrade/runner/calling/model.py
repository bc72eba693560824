"""Calling a model through Inspect AI, which the extra `models` installs."""

import base64
import re
from collections.abc import Iterator, Mapping
from typing import Any

from inspect_ai.model import (
    ChatMessageUser,
    ContentImage,
    ContentText,
    GenerateConfig,
    Model,
    ModelOutput,
    get_model,
)
from pydantic import ValidationError

from tmgrade.core.errors import TmgradeError
from tmgrade.core.text.encoding import as_bytes
from tmgrade.core.text.escaping import one_line
from tmgrade.core.text.phrasing import did_you_mean, quote, snippet
from tmgrade.reports.usage import Usage
from tmgrade.runner.calling.call import Call, Failure, Outcome

_LONGEST_DETAIL = 400
# A wrong key, a missing permission, an unknown model.
_HOPELESS = (401, 403, 404)
# The providers' libraries share no base class, and none of them need be installed.
_UNREACHABLE = re.compile(r"ConnectError|ConnectorError|EndpointConnectionError|NoCredentialsError")
_STOPS = {
    "max_tokens": (Failure.CUT_OFF, "The reply reached the limit on output tokens."),
    "model_length": (Failure.CUT_OFF, "The prompt and the reply do not fit in the model's context."),
    "content_filter": (Failure.REFUSED, "The model or its provider's filter refused."),
}
# Each would get round a bound, or serve a trial from a cache.
_RESERVED = {"cache", "batch", "num_choices", "best_of", "max_tokens", "max_retries", "max_connections"}


class ModelCallee:
    def __init__(self, name: str, model: Model) -> None:
        self.name, self._model = name, model

    async def answer(self, call: Call) -> Outcome:
        try:
            return outcome_of(await self._model.generate([message_of(call)], cache=False))
        except Exception as error:
            return self._failed(list(_causes(error)))

    async def close(self) -> None:
        await self._model.api.aclose()

    def _failed(self, causes: list[BaseException]) -> Outcome:
        # Inspect's own wrappers quote the whole request, so the provider's words come first.
        answered = next((each for each in causes if _status(each)), None)
        status, told = _status(answered), answered or next(filter(str, reversed(causes)), causes[-1])
        detail = snippet(one_line(getattr(told, "provider_message", None) or str(told)), _LONGEST_DETAIL)
        if status in _HOPELESS or any(_UNREACHABLE.search(type(each).__name__) for each in causes):
            raise TmgradeError(f"{self.name} cannot be called: {detail}", code="model-unavailable")
        return Outcome(failure=Failure.RATE_LIMITED if status == 429 else Failure.ERROR, detail=detail)


def open_model(
    name: str,
    base_url: str | None,
    options: Mapping[str, Any],
    *,
    max_tokens: int,
    retries: int,
    at_once: int,
) -> ModelCallee:
    """`options` are fields of Inspect's `GenerateConfig`."""
    allowed = sorted(GenerateConfig.model_fields.keys() - _RESERVED)
    for key in options.keys() - allowed:
        raise TmgradeError(f"{quote(key)} is not a model option that can be set.{did_you_mean(key, allowed)}")
    try:
        config = GenerateConfig(
            **options, max_tokens=max_tokens, max_retries=retries, max_connections=at_once
        )
    except ValidationError as error:
        first = error.errors()[0]
        raise TmgradeError(f"The model option {first['loc'][0]}: {first['msg']}.") from None
    try:
        return ModelCallee(name, get_model(name, config=config, base_url=base_url, memoize=False))
    except Exception as error:
        # Inspect names the missing package or variable, in Rich's markup.
        cause = one_line(re.sub(r"\[/?(?:bold|blue)\]|ERROR\S*:", "", str(error)))
        raise TmgradeError(f"{name} cannot be used: {cause}", code="model-unavailable") from None


def message_of(call: Call) -> ChatMessageUser:
    if call.image is None:
        return ChatMessageUser(content=call.prompt)
    image = ContentImage(image=f"data:image/png;base64,{base64.b64encode(call.image).decode()}")
    return ChatMessageUser(content=[ContentText(text=call.prompt), image])


def outcome_of(output: ModelOutput) -> Outcome:
    usage = Usage()
    if (used := output.usage) and used.total_tokens:
        cached = (used.input_tokens_cache_read or 0) + (used.input_tokens_cache_write or 0)
        usage = Usage(input_tokens=used.input_tokens + cached, output_tokens=used.output_tokens)
    if not output.choices:
        return Outcome(b"", Failure.ERROR, output.error or "The provider sent no reply.", usage)
    failure, detail = _STOPS.get(output.stop_reason, (None, ""))
    if any(getattr(part, "refusal", False) for part in output.message.content):
        failure, detail = _STOPS["content_filter"]
    return Outcome(as_bytes(output.completion), failure, detail, usage)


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
