"""The built-in matcher as callers hold it: a folder's name, with nothing loaded."""

from dataclasses import dataclass
from functools import cache
from hashlib import sha256
from pathlib import Path

from tmgrade.formats.model.threats import ThreatModel
from tmgrade.gold import Gold
from tmgrade.grading.matching.known.pinned import FILES
from tmgrade.grading.matching.known.result import Matching

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
# Raise this with any change to the code that can change a verdict and leaves the weights as they are.
_METHOD = 1


@dataclass(frozen=True)
class BuiltinMatcher:
    home: Path

    @property
    def identity(self) -> str:
        return _identity()

    def match(self, model: ThreatModel, gold: Gold) -> Matching:
        if not gold.needs_matcher:
            return Matching([])
        from tmgrade.grading.matching.known.engine import match_with

        return match_with(self.home, model, gold)


@cache
def _identity() -> str:
    # Without white space, which a checkout may change.
    parts = [*(file.sha256 for file in FILES), *WEIGHTS_FILE.read_text(encoding="utf-8").split()]
    return f"minilm-l6-v{_METHOD}-{sha256(''.join(parts).encode()).hexdigest()[:12]}"
