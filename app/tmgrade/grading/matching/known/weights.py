"""What was fitted, as plain numbers. `eval/fit_matcher.py` writes them."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache

from tmgrade.grading.matching.known.builtin import WEIGHTS_FILE


@dataclass(frozen=True, eq=False)
class Logistic:
    """A logistic regression over named features. One that it does not name counts for nothing."""

    bias: float
    weights: Mapping[str, float]

    def chance(self, features: Mapping[str, float]) -> float:
        odds = self.bias + sum(self.weights.get(name, 0) * value for name, value in features.items())
        return (1 + math.tanh(odds / 2)) / 2


@dataclass(frozen=True, eq=False)
class Weights:
    # Whether a threat is about a known threat's flaw.
    same_flaw: Logistic
    # Whether a threat says that its flaw is not there.
    denial: Logistic
    # In how many of a thousand threats each common stem appears.
    per_thousand: Mapping[str, float]


@cache
def shipped_weights() -> Weights:
    raw = json.loads(WEIGHTS_FILE.read_bytes())
    return Weights(Logistic(**raw["same_flaw"]), Logistic(**raw["denial"]), raw["per_thousand"])
