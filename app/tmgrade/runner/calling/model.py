"""Calling a model through Inspect AI, which the extra `models` installs."""

import asyncio
import base64
import contextvars
import re
from collections.abc import Mapping
from typing import Any

from inspect_ai.model import ChatMessageUser, ContentImage, ContentText, GenerateConfig, Model, get_model
from pydantic import ValidationError

from tmgrade.core.errors import TmgradeError
from tmgrade.core.text.escaping import one_line
from tmgrade.core.text.phrasing import did_you_mean, listing, quote
from tmgrade.runner.calling.call import Call, ConfigurationError, Outcome
from tmgrade.runner.calling.options import RESERVED, dropped_options
from tmgrade.runner.calling.outcomes import give_error_its_status, last_exchange, outcome_of, outcome_of_error
from tmgrade.runner.calling.redaction import Redactor


class ModelCallee:
    def __init__(self, name: str, model: Model) -> None:
        self.name, self._model, self._redactor = name, model, redactor_of(model)

    async def answer(self, call: Call) -> Outcome:
        # Inspect keeps one transcript for each context, and this request must find its own.
        return await asyncio.create_task(self._answer(call), context=contextvars.Context())

    async def close(self) -> None:
        await self._model.api.aclose()

    async def _answer(self, call: Call) -> Outcome:
        try:
            output = await self._model.generate([message_of(call)], cache=False)
        except Exception as error:
            return outcome_of_error(error, self._redactor)
        options, request = self._model.config.model_dump(), last_exchange().request
        if request and (dropped := dropped_options(options, request)):
            raise ConfigurationError(
                f"Inspect AI does not send {listing(dropped)} to this model. Leave out that --model-option."
            )
        return outcome_of(output, self._redactor)


def open_model(
    name: str, base_url: str | None, options: Mapping[str, Any], *, max_tokens: int, at_once: int
) -> ModelCallee:
    """A model to call, by its Inspect name. `options` are fields of Inspect's `GenerateConfig`."""
    allowed = sorted(GenerateConfig.model_fields.keys() - RESERVED)
    for key in options.keys() - allowed:
        raise TmgradeError(f"{quote(key)} is not a model option that can be set.{did_you_mean(key, allowed)}")
    # Else Inspect makes a request of its own to OpenAI, to learn whether the account gets summaries.
    defaults: dict[str, Any] = {"reasoning_summary": "none"} if name.startswith("openai/") else {}
    try:
        config = GenerateConfig(
            **{**defaults, **options}, max_tokens=max_tokens, max_retries=0, max_connections=at_once
        )
    except ValidationError as error:
        first = error.errors()[0]
        raise TmgradeError(f"The model option {first['loc'][0]}: {first['msg']}.") from None
    try:
        model = get_model(name, config=config, base_url=base_url, memoize=False)
    except Exception as error:
        # Inspect names the missing package or variable, in Rich's markup.
        cause = one_line(re.sub(r"\[/?(?:bold|blue)\]|ERROR\S*:", "", Redactor().text(str(error))))
        raise ConfigurationError(f"{name} cannot be used: {cause}") from None
    _turn_off_retries(model.api)
    notice_errors_sent_as_replies(model)
    return ModelCallee(name, model)


def message_of(call: Call) -> ChatMessageUser:
    if call.image is None:
        return ChatMessageUser(content=call.prompt)
    image = ContentImage(image=f"data:image/png;base64,{base64.b64encode(call.image).decode()}")
    return ChatMessageUser(content=[ContentText(text=call.prompt), image])


def redactor_of(model: Model) -> Redactor:
    return Redactor.for_model(model.api.api_key, model.api.base_url, model.config.extra_headers or {})


def notice_errors_sent_as_replies(model: Model) -> None:
    """Make an error that is sent with the status 200 raise, as other errors do.

    This reaches the providers that use OpenAI's or Anthropic's library, whose HTTP client has no public name.
    """
    http = getattr(getattr(model.api, "client", None), "_client", None)
    hooks = getattr(http, "event_hooks", {}).get("response", [])
    if give_error_its_status not in hooks:
        hooks.append(give_error_its_status)


def _turn_off_retries(api: Any) -> None:
    """Stop a provider's library from retrying unseen, as each try may be billed. `Batch` retries."""
    if hasattr(getattr(api, "client", None), "max_retries"):
        api.client.max_retries = 0
    if hasattr(getattr(api, "session", None), "set_config_variable"):  # botocore's
        api.session.set_config_variable("max_attempts", 1)
