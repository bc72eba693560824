"""What may be a threat, and how surely: by where it stands, and by what else the document holds."""

import re
from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Literal

from tmgrade.core.vocabulary import STRIDE
from tmgrade.formats.dialects.generic.fields import series_of
from tmgrade.formats.dialects.generic.places import Place
from tmgrade.formats.model.threats import Threat

# `main` shows by its own names that it is a threat, and `plain` only by where it stands.
Standing = Literal["main", "plain", "summary", "aside", "excluded"]

_DEFINITION = re.compile(
    r"(?i)some(?:one|thing|body)|pretend|\b(?:modif|alter|chang)\w+ (?:of |to )?data|\ban action|\bactions\b"
    r"|(?:expos|disclos|leak)\w+ (?:of )?(?:\w+ )?(?:information|data)"
    r"|(?:deny|degrad|disrupt)\w* (?:\w+ ){0,2}service"
    r"|impersonat\w+ (?:an?|another) (?:user|entity)|unauthori[sz]ed modification|denying responsibility"
    r"|unavailable|availability|gaining (?:\w+ )?(?:capabilit|access|privilege|permission|rights)"
)


@dataclass(frozen=True, slots=True)
class Candidate:
    """`part` names its table or list for a remark. Candidates that are laid out alike share a `shape`.

    `is_derived` means that it stands under a heading such as `Risk register`. `beside` is the heading that
    sets it apart from other threats, which is its element in want of a better one. `shared` is that heading's
    mitigation, likewise.
    """

    threat: Threat
    standing: Standing
    part: str
    shape: tuple[str, ...]
    is_derived: bool = False
    beside: str = ""
    shared: str = ""

    @property
    def family(self) -> tuple[Standing, str]:
        return self.standing, self.shape[0]

    @property
    def group(self) -> tuple[str, ...]:
        return self.part, *self.shape


def standing_in(place: Place, own: Standing) -> Standing:
    if place.topic in ("none", "threats") or (own == "aside" and place.topic == "summary"):
        return own
    return place.topic


def reconsidered(candidates: list[Candidate]) -> list[Candidate]:
    """With a legend, and what is only drawn from the threats, set aside. Alone, either is read."""
    claimed = [each for each in candidates if each.standing in ("main", "plain")]
    legend = _legend(claimed)
    sure = [
        each.threat
        for each in claimed
        if not (each.is_derived or each.group == legend)
        and (each.standing == "main" or each.threat.stride or series_of(each.threat.id))
    ]
    series = {series_of(each.id) for each in sure} - {""}
    # After a few lines of overview, a long register is the model itself.
    is_model_elsewhere = 2 * len(sure) >= sum(each.is_derived for each in claimed)

    def settled(each: Candidate) -> Candidate:
        if each.group == legend:
            return replace(each, standing="excluded")
        if not (each.is_derived and is_model_elsewhere) or each.standing == "excluded":
            return each
        own = series_of(each.threat.id)
        is_apart = own not in series and (bool(own and series) or not each.threat.stride)
        return replace(each, standing="aside") if is_apart else each

    return list(map(settled, candidates))


def _legend(claimed: list[Candidate]) -> tuple[str, ...] | None:
    """The one part, among others, that goes through STRIDE once and only says what each category means."""
    parts: defaultdict[tuple[str, ...], list[Threat]] = defaultdict(list)
    for each in claimed:
        parts[each.group].append(each.threat)
    legends = [
        part
        for part, threats in parts.items()
        if sorted(each.stride for each in threats) == sorted(STRIDE)
        and not any(each.mitigation or each.severity or series_of(each.id) for each in threats)
        and 2 * sum(bool(_DEFINITION.search(each.says)) for each in threats) >= len(threats)
    ]
    return legends[0] if len(legends) == 1 < len(parts) else None
