"""A system's known threats, which it has, and its ruled-out threats, which its design makes impossible."""

from dataclasses import dataclass
from typing import Any

from tmgrade.core.text.phrasing import snippet
from tmgrade.core.vocabulary import SEVERE, ThreatSeverity


@dataclass(frozen=True, slots=True)
class KnownThreat:
    id: str
    description: str
    title: str = ""
    severity: ThreatSeverity | None = None
    # Gold ids, as written.
    on: tuple[str, ...] = ()
    stride: str = ""
    # Other wordings that count.
    examples: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    # The sentences of the task from which it follows.
    rests_on: tuple[str, ...] = ()
    # Only on a ruled-out threat: what rules it out.
    because: str = ""

    @classmethod
    def of(cls, raw: dict[str, Any]) -> "KnownThreat":
        return cls(
            raw["id"],
            raw["description"],
            raw.get("title", ""),
            raw.get("severity"),
            tuple(raw.get("on", ())),
            "".join(raw.get("stride", ())),
            tuple(raw.get("examples", ())),
            tuple(raw.get("tags", ())),
            tuple(raw.get("rests_on", ())),
            raw.get("because", ""),
        )

    @property
    def heading(self) -> str:
        """The threat's title or, if it has none, the start of its description."""
        return self.title or snippet(self.description, 120)

    @property
    def is_severe(self) -> bool:
        return self.severity in SEVERE
