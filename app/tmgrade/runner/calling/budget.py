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


class Price(NamedTuple):
    """US dollars for a million tokens."""

    input: float
    output: float

    def of(self, input_tokens: int, output_tokens: int) -> float:
        return (input_tokens * self.input + output_tokens * self.output) / 1e6


def likely_tokens(call: Call) -> int:
    return len(as_bytes(call.prompt)) // _BYTES_PER_TOKEN + (_IMAGE_TOKENS if call.image else 0)


class Budget:
    def __init__(self, price: Price, max_tokens: int, most: float = math.inf) -> None:
        self.price, self.max_tokens, self.most = price, max_tokens, most
        # A call whose usage is unknown counts at its ceiling.
        self.spent = 0.0
        self._held: list[float] = []
        self._settled = asyncio.Event()

    def ceiling(self, call: Call) -> float:
        """No token is shorter than a byte."""
        beside = _TEMPLATE_TOKENS + (_IMAGE_TOKENS if call.image else 0)
        return self.price.of(len(as_bytes(call.prompt)) + beside, self.max_tokens)

    async def hold(self, call: Call) -> bool:
        """Set a call's ceiling aside, once the calls under way leave room. False if they leave none."""
        ceiling = self.ceiling(call)
        while self.spent + sum(self._held) + ceiling > self.most:
            if not self._held:
                return False
            self._settled.clear()
            await self._settled.wait()
        self._held.append(ceiling)
        return True

    def settle(self, call: Call, outcome: Outcome | None) -> float | None:
        """Release what was held. Returns the call's cost, if its usage is known."""
        ceiling, cost = self.ceiling(call), None
        if outcome and outcome.usage.input_tokens is not None:
            cost = self.price.of(outcome.usage.input_tokens, outcome.usage.output_tokens or 0)
            self.spent += cost
        elif outcome and outcome.failure is not Failure.RATE_LIMITED:
            self.spent += ceiling
        self._held.remove(ceiling)
        self._settled.set()
        return cost
