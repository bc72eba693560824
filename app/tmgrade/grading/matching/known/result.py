"""What a matcher is asked, and what it answers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from tmgrade.formats.model.threats import ThreatModel
from tmgrade.gold import Gold
from tmgrade.gold.known import KnownThreat


class Pairing(NamedTuple):
    """`threat` is the place of the threat that earned it, else of the nearest. `score` is from 0 to 1."""

    known: KnownThreat
    found: bool = False
    threat: int | None = None
    score: float | None = None


@dataclass(frozen=True)
class Matching:
    # One for each known threat, in the gold's order.
    pairings: Sequence[Pairing]
    # How many known threats the first ten threats state.
    found_early: int = 0
    # By place, the threats that are stock or near repeats, each with words that follow its id: "repeats T2".
    unspecific: Mapping[int, str] = field(default_factory=dict)
    # The places of the threats that copy a known threat's words.
    copies: Sequence[int] = ()
    # Sentences for the report: text in a language that the model does not handle; text past the limits.
    other_language: str = ""
    over_limit: str = ""


class Matcher(Protocol):
    """Cheap to make and to pickle: the model loads on the first `match`."""

    @property
    def identity(self) -> str:
        """Changes whenever a verdict can: with the model, the features or the weights."""

    def match(self, model: ThreatModel, gold: Gold) -> Matching: ...
