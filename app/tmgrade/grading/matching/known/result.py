"""What a matcher is asked, and what it answers."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Protocol

from tmgrade.formats.model.threats import ThreatModel
from tmgrade.gold import Gold
from tmgrade.gold.known import KnownThreat


class Pairing(NamedTuple):
    """The matcher's verdict on one known or ruled-out threat.

    `found` is None where the matcher could not read all that might state it. `threat` is the place of the
    threat that earned it, which is among the first ten to review if any such is; else of the nearest.
    `score` is from 0 to 1.
    """

    known: KnownThreat
    found: bool | None = False
    threat: int | None = None
    score: float | None = None
    sure: bool = True


class Unspecific(NamedTuple):
    """Why a threat says nothing of its own. A repeat has the place of the threat that it is `of`."""

    kind: Literal["stock", "repeat", "restated"]
    of: int | None = None


@dataclass(frozen=True)
class Matching:
    # One for each known threat, and one for each ruled-out threat, in the gold's order.
    pairings: Sequence[Pairing]
    ruled_out: Sequence[Pairing] = ()
    # By place, the threats that are stock, repeat another, or only restate the task.
    unspecific: Mapping[int, Unspecific] = field(default_factory=dict)
    # The places of the threats that the matcher could not read: in another language, or past its limits.
    unread: Collection[int] = ()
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
