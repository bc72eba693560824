"""Putting one prediction to a judge, and reading its reply. What is unclear in a reply is no verdict."""

import json
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError

from tmgrade.core.errors import UnreadableDocumentError
from tmgrade.core.text.encoding import as_bytes
from tmgrade.core.text.escaping import one_line
from tmgrade.core.text.phrasing import snippet
from tmgrade.formats.replies.answer import answer_in
from tmgrade.reports.judges import LONGEST_REASON, PinnedThreat, Verdict
from tmgrade.reports.resources import ThreatAsRead
from tmgrade.runner.answering.tasks import prompt_version
from tmgrade.runner.calling.call import Call

PLACEHOLDERS = ("task",)
_PROMPT = files(__package__).joinpath("prompt.md").read_text(encoding="utf-8")
PROMPT_VERSION = prompt_version(_PROMPT)


class _Claim(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    known_id: str
    threat_ids: list[str]
    reason: str | None = None


@dataclass(frozen=True)
class JudgeRequest:
    """`known` are the known threats to judge. `taken` are the threats that have already earned another."""

    system_name: str
    known: Sequence[PinnedThreat]
    threats: Sequence[ThreatAsRead]
    taken: Collection[str] = ()

    @property
    def call(self) -> Call:
        shown = {
            "system": self.system_name,
            "known_threats": [_fields(each, "id", "title", "description", "examples") for each in self.known],
            "threats": [_fields(each, "id", "element", "title", "text") for each in self.threats],
        }
        # With no angle bracket left, nothing in the data can close its fence.
        data = json.dumps(shown, indent=1, ensure_ascii=False).replace("<", "\\u003c")
        return Call(_PROMPT.replace("{data}", data), files={"task": ("task.json", as_bytes(data))})

    def verdicts(self, reply: bytes, model: str) -> list[Verdict]:
        """One for each known threat that the reply answers once, with real threats or with none."""
        real = {threat.id for threat in self.threats}
        claims = _claims(reply)
        times = Counter(claim.known_id for claim in claims)
        clear = {it.known_id: it for it in claims if times[it.known_id] == 1 and real >= set(it.threat_ids)}
        answered = [known for known in self.known if known.id in clear]
        earned = _one_each({known.id: clear[known.id].threat_ids for known in answered}, self.taken)
        return [
            _verdict(known, earned.get(known.id), _reason(clear[known.id], known.id in earned), model)
            for known in answered
        ]

    def verdicts_unasked(self, model: str) -> list[Verdict]:
        """For a prediction with no threats, which takes no judge."""
        return [_verdict(known, None, "The prediction has no threats.", model) for known in self.known]


def _fields(item: BaseModel, *names: str) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(item, name))}


def _claims(reply: bytes) -> list[_Claim]:
    try:
        value = answer_in(reply).as_json(lists=True).value
    except UnreadableDocumentError:
        return []
    listed = value.get("verdicts") if isinstance(value, dict) else value
    claims = []
    for item in listed if isinstance(listed, list) else ():
        try:
            claims.append(_Claim.model_validate(item))
        except ValidationError:
            continue
    return claims


def _one_each(stated_by: Mapping[str, Sequence[str]], taken: Collection[str]) -> dict[str, str]:
    """A threat earns at most one known threat. As many as can be are earned, by the clearest threats."""
    threats = sorted({threat for listed in stated_by.values() for threat in listed} - set(taken))
    if not threats:
        return {}
    from scipy.optimize import linear_sum_assignment

    # One more known threat outweighs every preference.
    worth = [
        [len(stated_by) + 1 / (1 + listed.index(threat)) if threat in listed else 0 for threat in threats]
        for listed in stated_by.values()
    ]
    known, pairs = list(stated_by), zip(*linear_sum_assignment(worth, maximize=True), strict=True)
    return {known[row]: threats[column] for row, column in pairs if worth[row][column]}


def _reason(claim: _Claim, earned: bool) -> str:
    lost = (
        "Each threat that states it earns another known threat. " if claim.threat_ids and not earned else ""
    )
    return snippet(one_line(lost + (claim.reason or "")), LONGEST_REASON)


def _verdict(known: PinnedThreat, threat_id: str | None, reason: str, model: str) -> Verdict:
    return Verdict(
        known_id=known.id,
        threat_id=threat_id,
        reason=reason,
        model=model,
        prompt_version=PROMPT_VERSION,
        wording=known.wording,
    )
