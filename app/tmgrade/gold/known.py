"""A system's known threats: what is wrong with it."""

from dataclasses import dataclass
from typing import Any

from tmgrade.core.text.phrasing import snippet
from tmgrade.core.vocabulary import ThreatSeverity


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
        )

    @property
    def heading(self) -> str:
        """Its title, or for want of one the start of its description."""
        return self.title or snippet(self.description, 120)

    @property
    def is_severe(self) -> bool:
        return self.severity in ("high", "critical")
