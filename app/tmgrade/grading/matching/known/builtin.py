"""The built-in matcher as callers hold it: where its models are, with nothing loaded."""

from dataclasses import dataclass
from functools import cache
from hashlib import sha256
from pathlib import Path

from tmgrade.formats.model.threats import ThreatModel
from tmgrade.gold import Gold
from tmgrade.grading.matching.known.pinned import FILES
from tmgrade.grading.matching.known.result import Matching

ADAPTER_FILE = Path(__file__).with_name("adapter.safetensors")
LAYER_FILE = Path(__file__).with_name("layer.onnxtxt")
WEIGHTS_FILE = Path(__file__).with_name("weights.json")
# Raise this with any change to the code that can change a verdict and leaves the weights as they are.
_METHOD = 3


@dataclass(frozen=True)
class BuiltinMatcher:
    # None stands for the Hugging Face cache.
    folder: Path | None

    @property
    def identity(self) -> str:
        return _identity()

    def match(self, model: ThreatModel, gold: Gold) -> Matching:
        if not gold.needs_matcher:
            return Matching([])
        from tmgrade.grading.matching.known.engine import match

        return match(self.folder, model, gold)


@cache
def _identity() -> str:
    # Without white space, which a checkout may change.
    parts = [*(file.sha256 for file in FILES), *WEIGHTS_FILE.read_text(encoding="utf-8").split()]
    digest = sha256("".join(parts).encode() + ADAPTER_FILE.read_bytes())
    return f"built-in-v{_METHOD}-{digest.hexdigest()[:12]}"
