"""A bound on spending. A call starts only if the most that it could cost still fits."""

import asyncio
import math
from typing import NamedTuple

from tmgrade.core.text.encoding import as_bytes
from tmgrade.runner.calling.call import Call, Failure, Outcome

_BYTES_PER_TOKEN = 4
# Allowances for what is not in the prompt's text: the chat template, and an image.
_TEMPLATE_TOKENS = 200
_IMAGE_TOKENS = 5000
# What Anthropic and Bedrock add to the input price for a token that they write to their cache.
_CACHE_WRITE_SURCHARGE = 0.25
_UNBILLED = (Failure.RATE_LIMITED, Failure.UNREACHABLE)


class Price(NamedTuple):
    """US dollars for a million tokens."""

    input: float
    output: float

    def of(self, input_tokens: int, output_tokens: int, cache_writes: int = 0) -> float:
        billed_input = input_tokens + cache_writes * _CACHE_WRITE_SURCHARGE
        return (billed_input * self.input + output_tokens * self.output) / 1e6


def likely_tokens(call: Call) -> int:
    return len(as_bytes(call.prompt)) // _BYTES_PER_TOKEN + (_IMAGE_TOKENS if call.image else 0)


class Budget:
    """What has been spent, and what the requests under way could still spend."""

    def __init__(self, price: Price, max_tokens: int, most: float = math.inf) -> None:
        self.price, self.most = price, most
        self.spent = 0.0
        # Grows if a reply is billed for more, as some providers leave reasoning outside the limit.
        self._most_output = max_tokens
        self._held: list[Call] = []
        self._settled = asyncio.Event()

    def ceiling(self, call: Call) -> float:
        """The most that a request could cost. No token is shorter than a byte."""
        tokens = len(as_bytes(call.prompt)) + _TEMPLATE_TOKENS + (_IMAGE_TOKENS if call.image else 0)
        return self.price.of(tokens, self._most_output, cache_writes=tokens)

    async def hold(self, call: Call) -> bool:
        """Set a request's ceiling aside, once those under way leave room. False if they leave none."""
        while self.spent + sum(map(self.ceiling, [*self._held, call])) > self.most:
            if not self._held:
                return False
            self._settled.clear()
            await self._settled.wait()
        self._held.append(call)
        return True

    def settle(self, call: Call, outcome: Outcome | None) -> float | None:
        """Release what was held, and return the request's cost. If that is unknown, charge its ceiling."""
        cost = None
        if outcome and outcome.usage.input_tokens is not None:
            output_tokens = outcome.usage.output_tokens or 0
            cost = self.price.of(outcome.usage.input_tokens, output_tokens, outcome.cache_writes)
            self.spent += cost
            self._most_output = max(self._most_output, output_tokens)
        elif outcome and outcome.failure not in _UNBILLED:
            self.spent += self.ceiling(call)
        self._held.remove(call)
        self._settled.set()
        return cost
