"""The regressions that turn features into chances, as plain numbers. `eval/train_matcher.py` writes them."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

from scipy.special import expit

from tmgrade.grading.matching.known.builtin import WEIGHTS_FILE


@dataclass(frozen=True, eq=False)
class Logistic:
    """A logistic regression over named features."""

    bias: float
    weights: Mapping[str, float]

    def chance(self, features: Mapping[str, Any]) -> Any:
        """From 0 to 1. Given an array for each feature, it gives an array."""
        return expit(self.bias + sum(weight * features[name] for name, weight in self.weights.items()))


@dataclass(frozen=True, eq=False)
class Weights:
    # That a threat only paraphrases the design document.
    restates: Logistic
    # That it states a known threat, by likeness alone. This picks what the cross-encoder reads.
    resembles: Logistic
    # That it states a known or ruled-out threat.
    states: Logistic


@cache
def shipped_weights() -> Weights:
    return Weights(**{name: Logistic(**each) for name, each in json.loads(WEIGHTS_FILE.read_bytes()).items()})
