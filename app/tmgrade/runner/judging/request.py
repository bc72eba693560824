"""What one call puts to a judge, and how a long answer is split over several."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from importlib.resources import files
from typing import Any

from pydantic import BaseModel

from tmgrade.core.text.encoding import as_bytes
from tmgrade.reports.judges import PinnedRuledOut, PinnedThreat
from tmgrade.reports.resources import ThreatAsRead
from tmgrade.runner.answering.tasks import prompt_version
from tmgrade.runner.calling.call import Call

PLACEHOLDERS = ("task",)
_PROMPT = files(__package__).joinpath("prompt.md").read_text(encoding="utf-8")
PROMPT_VERSION = prompt_version(_PROMPT)

# A verdict or a standing takes up to about 65 tokens, so the longest reply fits the default --max-tokens.
MOST_THREATS = 80
MOST_KNOWN = 40
_MOST_CHARACTERS = 80_000


@dataclass(frozen=True)
class JudgeRequest:
    """Asks which `threats` state each of `known`, or assert it if it is ruled out, and for their standings.

    `threats` are in the order of review. `rejected_quotes` are by threat id, for one that is asked again.
    """

    system_name: str
    task: str | None
    known: Sequence[PinnedThreat | PinnedRuledOut]
    threats: Sequence[ThreatAsRead]
    rejected_quotes: Mapping[str, str] = field(default_factory=dict)

    @property
    def call(self) -> Call:
        known = [
            (each, _fields(each, "id", "title", "description", "examples", "because")) for each in self.known
        ]
        shown = {
            "system": self.system_name,
            "task": self.task,
            "known_threats": [fields for each, fields in known if isinstance(each, PinnedThreat)],
            "ruled_out": [fields for each, fields in known if isinstance(each, PinnedRuledOut)],
            "threats": list(map(self._shown, self.threats)),
        }
        # With no angle bracket left, nothing in the data can close its fence.
        data = json.dumps(shown, indent=1, ensure_ascii=False).replace("<", "\\u003c")
        return Call(_PROMPT.replace("{data}", data), files={"task": ("task.json", as_bytes(data))})

    def split(self) -> list["JudgeRequest"]:
        """Requests that each fit a call, and between them show every threat beside every known threat."""
        groups = [self.known[start : start + MOST_KNOWN] for start in range(0, len(self.known), MOST_KNOWN)]
        return [
            replace(self, known=known, threats=part) for part in self._parts() for known in groups or [[]]
        ]

    def _parts(self) -> Iterator[list[ThreatAsRead]]:
        part: list[ThreatAsRead] = []
        size = 0
        for threat in self.threats:
            length = sum(map(len, self._shown(threat).values()))
            if part and (len(part) == MOST_THREATS or size + length > _MOST_CHARACTERS):
                yield part
                part, size = [], 0
            part.append(threat)
            size += length
        if part:
            yield part

    def _shown(self, threat: ThreatAsRead) -> dict[str, str]:
        shown = _fields(threat, "id", "element", "title", "text", "mitigation")
        if threat.id in self.rejected_quotes:
            shown["rejected_quote"] = self.rejected_quotes[threat.id]
        return shown


def _fields(item: BaseModel, *names: str) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(item, name, None))}
