"""A model's options, which are fields of Inspect AI's `GenerateConfig`."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

# Each would get round a bound, or serve a trial from a cache.
RESERVED = {"cache", "batch", "num_choices", "best_of", "max_tokens", "max_retries", "max_connections"}

_ANSWER_TOKENS = 16_000
# The budgets that Inspect gives a model which takes a number in place of an effort.
_REASONING_TOKENS = {
    "minimal": 2048,
    "low": 4096,
    "medium": 10_000,
    "high": 16_000,
    "xhigh": 32_000,
    "max": 32_000,
}

_SENT_BY_NAME = (
    *("temperature", "top_p", "top_k", "seed", "frequency_penalty", "presence_penalty"),
    *("logit_bias", "logprobs", "top_logprobs", "verbosity", "effort"),
)
# A pattern for the key that carries each option in any provider's request, without underscores.
_SENT_AS = {name: name.replace("_", "") for name in _SENT_BY_NAME} | {
    "stop_seqs": "stop",
    "reasoning_effort": "effort|thinking|budget|reasoningconfig",
    "reasoning_tokens": "budget|reasoningmaxtokens",
    "response_schema": "format|schema",
    "fallback_models": "fallback",
}


def default_max_tokens(options: Mapping[str, Any]) -> int:
    """Room for an answer, beside the reasoning that the options ask for."""
    effort = options.get("reasoning_effort") or options.get("effort")
    tokens = options.get("reasoning_tokens")
    return _ANSWER_TOKENS + (tokens if isinstance(tokens, int) else _REASONING_TOKENS.get(str(effort), 0))


def dropped_options(options: Mapping[str, Any], request: Mapping[str, Any]) -> list[str]:
    """The options that left no trace in a request. Inspect omits those that it thinks a model lacks."""
    keys = " ".join(_key_paths(request))
    wanted = {name: _SENT_AS[name] for name, value in options.items() if name in _SENT_AS and _is_on(value)}
    wanted |= {
        f"extra_body.{name}": re.escape(_plain(name))
        for name, value in (options.get("extra_body") or {}).items()
        if value is not None
    }
    return sorted(name for name, pattern in wanted.items() if not re.search(pattern, keys))


def _is_on(value: Any) -> bool:
    """Whether an option asks for anything. One that is off may rightly be left out of a request."""
    return value is not False and value not in (None, "none", [], {})


def _key_paths(value: Any, path: str = "") -> Iterator[str]:
    if isinstance(value, Mapping):
        for key, inner in value.items():
            yield from _key_paths(inner, path + _plain(key))
    if value is not None:
        yield path


def _plain(key: str) -> str:
    return key.replace("_", "").lower()
