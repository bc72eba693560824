"""Reading a judge's reply. What is unclear in it, or was not asked for, is left out."""

from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from typing import Annotated, Any, NamedTuple, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from tmgrade.core.errors import UnreadableDocumentError
from tmgrade.core.text.escaping import one_line
from tmgrade.core.text.phrasing import snippet
from tmgrade.formats.replies.answer import answer_in
from tmgrade.reports.judges import LONGEST_REASON, StandingKind
from tmgrade.runner.judging.request import JudgeRequest

_Text = Annotated[str, BeforeValidator(lambda it: snippet(one_line(str(it or "")), LONGEST_REASON))]


class _Claim(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    id: str
    reason: _Text = ""


class VerdictClaim(_Claim):
    """The threats that a judge says state one known threat, or assert one ruled-out threat."""

    id: str = Field(alias="known_id")
    threat_ids: list[str]
    # Those of them whose mitigation would close it, or one answer for them all.
    mitigated: list[str] | bool | None = None

    @model_validator(mode="before")
    @classmethod
    def _one_threat(cls, given: Any) -> Any:
        """Accept a stored verdict's `threat_id` in place of the list `threat_ids`."""
        if isinstance(given, dict) and "threat_id" in given:
            return {"threat_ids": [] if given["threat_id"] is None else [given["threat_id"]]} | given
        return given

    def closed_by(self, threat_id: str) -> bool | None:
        return threat_id in self.mitigated if isinstance(self.mitigated, list) else self.mitigated


class StandingClaim(_Claim):
    """What a judge says of one threat, before its quote is checked."""

    id: str = Field(alias="threat_id")
    standing: Annotated[StandingKind, BeforeValidator(lambda it: str(it).strip().lower())]
    quote: _Text = ""


class Reply(NamedTuple):
    """What was understood of a reply: `verdicts` by known or ruled-out id, `standings` by threat id."""

    verdicts: dict[str, VerdictClaim]
    standings: dict[str, StandingClaim]
    # Whether it has the key `threats`, which the short form of an answer lacks.
    is_full: bool


C = TypeVar("C", bound=_Claim)


def read_reply(content: bytes, request: JudgeRequest) -> Reply:
    """What the reply answers exactly once, naming only threats that the request showed."""
    try:
        value = answer_in(content).as_json(lists=True).value
    except UnreadableDocumentError:
        value = None
    said = value if isinstance(value, dict) else {"verdicts": value}
    shown = {threat.id for threat in request.threats}
    verdicts = _claims(said.get("verdicts"), VerdictClaim, {each.id for each in request.known})
    return Reply(
        {id: claim for id, claim in verdicts.items() if shown.issuperset(claim.threat_ids)},
        _claims(said.get("threats"), StandingClaim, shown if request.task else ()),
        "threats" in said,
    )


def _claims(listed: object, shape: type[C], asked: Collection[str]) -> dict[str, C]:
    claims = []
    for item in listed if isinstance(listed, list) else ():
        with suppress(ValidationError):
            claims.append(shape.model_validate(item))
    times = Counter(claim.id for claim in claims)
    return {claim.id: claim for claim in claims if claim.id in asked and times[claim.id] == 1}
