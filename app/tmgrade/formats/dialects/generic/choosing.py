"""Which of the things that look like threats are the document's threats, each counted once."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace

from tmgrade.core.errors import LimitError
from tmgrade.core.limits import Limits
from tmgrade.core.text.keys import normalise
from tmgrade.core.text.phrasing import listing, plural, quote
from tmgrade.core.vocabulary import ThreatSeverity
from tmgrade.formats.dialects.generic.candidates import Candidate, Standing, reconsidered
from tmgrade.formats.dialects.generic.columns import role
from tmgrade.formats.dialects.generic.fields import Field, id_key, series_of
from tmgrade.formats.dialects.generic.remedies import Remedies
from tmgrade.formats.model.dialect import Dialect
from tmgrade.formats.model.prose import is_harmful
from tmgrade.formats.model.threats import Remark, Threat, ThreatModel
from tmgrade.formats.tools.fields import borrowed

_PREFERENCE: tuple[tuple[Standing, ...], ...] = (("main",), ("plain", "summary"), ("aside",))
_DISMISSED = re.compile(r"(?i)\W*(?:(?:no|n|n/a|na|false|not applicable)\b(?!\s+\w).*)|[\u274c\u2717\u2718]")
_TAGS = re.compile(r"[(\[][^()\[\]]*[)\]]")
_COMPARED_LENGTH = 2_000
_MOST_COMPARED = 8
_ONE_IN = 4


@dataclass
class Harvest:
    """What a reader has found so far.

    `says_none` is set by an empty list or table of threats, and `is_announced` by a heading, key or column
    that calls something a threat, or by a list that is the whole answer.
    """

    limits: Limits
    candidates: list[Candidate] = field(default_factory=list)
    remarks: list[Remark] = field(default_factory=list)
    says_none: bool = False
    is_announced: bool = False
    has_dismissed: bool = False
    remedies: Remedies = field(default_factory=Remedies)
    severities: dict[str, ThreatSeverity | None] = field(default_factory=dict)
    titles: set[str] = field(default_factory=set)

    def add(self, candidate: Candidate) -> None:
        self.candidates.append(candidate)
        self.titles.add(_bare(candidate.threat.title))
        # A summary and a closing table may each repeat every threat.
        if len(self.candidates) > 3 * self.limits.max_items:
            raise too_many_threats(self.limits)

    def has_title(self, title: str) -> bool:
        return bool(_bare(title)) and _bare(title) in self.titles

    def model(self, dialect: Dialect) -> ThreatModel | None:
        """None when nothing is a threat and nothing says that there are none."""
        chosen, remarks = _choose(reconsidered(self.candidates), self.says_none)
        if not (self.is_announced or _read_as_threats([each.threat for each in chosen])):
            chosen = []
        if not (chosen or self.says_none or self.has_dismissed):
            return None
        threats = list(map(self._completed, chosen))
        return ThreatModel(dialect.name, threats, remarks=list(dict.fromkeys(self.remarks + remarks)))

    def _completed(self, chosen: Candidate) -> Threat:
        """With what it lacks, and the document says of it elsewhere."""
        threat = chosen.threat
        return replace(
            threat,
            mitigation=self.remedies.of(threat) or chosen.shared,
            element=threat.element or chosen.beside,
            severity=threat.severity or (self.severities.get(id_key(threat.id)) if self.severities else None),
        )

    def dismisses(self, fields: list[Field], source: str) -> bool:
        """Whether a threat is marked as one that does not apply, which is then remarked on."""
        is_dismissed = any(role(name) == "verdict" and _DISMISSED.fullmatch(value) for name, value in fields)
        if is_dismissed:
            self.has_dismissed = True
            self.remarks.append(Remark("left", f"What stands at {source} is marked not applicable."))
        return is_dismissed

    def note_unknown(self, part: str, names: list[str]) -> None:
        if names:
            left = listing(map(quote, names), 4)
            self.remarks.append(Remark("left", f"{part} has text under {left}, which was not read."))

    def share_remedies(self, start: int, texts: list[str]) -> None:
        """Give a category's mitigations to those of its threats, from `start` on, that have none."""
        if shared := borrowed(texts):
            self.candidates[start:] = [
                replace(each, threat=replace(each.threat, mitigation=self.remedies.of(each.threat) or shared))
                for each in self.candidates[start:]
            ]


def _read_as_threats(threats: list[Threat]) -> bool:
    """Assets, tickets and steps have names and descriptions too, but seldom tell of harm."""
    signs = sum(bool(each.stride or each.mitigation or is_harmful(each.says)) for each in threats)
    return _ONE_IN * signs >= len(threats)


def too_many_threats(limits: Limits) -> LimitError:
    return LimitError(f"The document has more than {limits.max_items:,} threats.", limit=limits.max_items)


class _Chosen:
    """Threats by their place in the document, with the ids and titles under which they may come again."""

    def __init__(self) -> None:
        self.at: dict[int, Candidate] = {}
        self._known: dict[tuple[str, str], list[int]] = {}

    def add(self, index: int, candidate: Candidate) -> None:
        self.at[index] = candidate
        for key in _keys(candidate.threat):
            self._known.setdefault(key, []).append(index)

    def absorbs(self, later: Candidate) -> bool:
        """Whether this repeats a threat, which then gains what it lacked."""
        for key in _keys(later.threat):
            for index in self._known.get(key, [])[:_MOST_COMPARED]:
                if _repeats(first := self.at[index], later):
                    self.at[index] = replace(first, threat=_joined(first.threat, later))
                    return True
        return False


def _choose(candidates: list[Candidate], says_none: bool) -> tuple[list[Candidate], list[Remark]]:
    sizes = Counter(each.family for each in candidates)
    tiers = (
        [family for family in sizes if family[0] in tier] for tier in _PREFERENCE[: 2 if says_none else 3]
    )
    lead = max(
        next(filter(None, tiers), []), key=lambda each: (sizes[each], each[1] == "table"), default=None
    )
    leading = [each for each in candidates if each.family == lead]
    kin = _Kin(leading)
    chosen, repeated, left = _Chosen(), Counter[str](), Counter[str]()
    strays = []
    for index, each in sorted(enumerate(candidates), key=lambda pair: pair[1].family != lead):
        if each.standing != "excluded" and chosen.absorbs(each):
            repeated[each.part] += 1
        elif each.family == lead or kin.admits(each):
            chosen.add(index, each)
        else:
            strays.append((index, each))
    for index, each in strays:
        # A summary that has every threat that was set out in full, and more, is the complete list.
        if each.standing in ("main", "summary") and repeated[each.part] >= len(leading) > 0:
            chosen.add(index, each)
        else:
            left[each.part] += 1
    remarks = [
        Remark("left", f"{part} repeats {plural(count, 'threat')}, counted once.")
        for part, count in repeated.items()
    ] + [
        Remark("left", f"{part} has {plural(count, 'item')} not taken for the document's threats.")
        for part, count in left.items()
    ]
    return [chosen.at[index] for index in sorted(chosen.at)], remarks


class _Kin:
    """What the leading family has in common, by which a stray threat elsewhere is known."""

    def __init__(self, leading: list[Candidate]) -> None:
        self.shapes = {each.shape for each in leading}
        self.series = {series_of(each.threat.id) for each in leading} - {""}
        self.letters = {letter for each in leading for letter in each.threat.stride}

    def admits(self, other: Candidate) -> bool:
        series = series_of(other.threat.id)
        if other.standing in ("excluded", "summary"):
            return other.standing == "summary" and series in self.series
        if other.standing == "aside":
            return other.shape in self.shapes and other.shape[0] == "table"
        if other.shape in self.shapes:
            return True
        if series and self.series and (other.standing == "main" or series in self.series):
            return True
        return bool(self.letters and other.threat.stride) and self.letters.isdisjoint(other.threat.stride)


def _bare(title: str) -> str:
    """`Forged badge (Spoofing)` and `forged badge` are one title."""
    return _TAGS.sub("", title).strip().casefold()


def _keys(threat: Threat) -> list[tuple[str, str]]:
    # One table may follow the statement with its impact, and the next not.
    said = (_bare(threat.title), threat.text.partition("\n")[0])
    keys = [("id", id_key(threat.id)), *(("says", normalise(each)) for each in said)]
    return [key for key in keys if key[1]]


def _repeats(first: Candidate, later: Candidate) -> bool:
    one, other = first.threat, later.threat
    same_id = id_key(one.id) == id_key(other.id)
    same_element = normalise(one.element) == normalise(other.element)
    if first.part == later.part:
        return False
    if first.shape == later.shape and first.standing == later.standing:
        return same_id and same_element and (one.says, one.stride) == (other.says, other.stride)
    if series_of(one.id) and series_of(other.id):
        return same_id and (
            first.family != later.family or _shared(one, other) >= 1 / 2 or not _differ(one, other)
        )
    is_alike = _shared(one, other) >= (3 / 4 if first.family == later.family else 1 / 2)
    return is_alike and (same_element or not (one.element and other.element))


def _differ(one: Threat, other: Threat) -> bool:
    """Whether two threats of one id disagree, as they do when two tables each count from T1."""
    pairs = ((one.element, other.element), (one.stride, other.stride), (one.mitigation, other.mitigation))
    return any(mine and theirs and mine != theirs for mine, theirs in pairs)


def _shared(one: Threat, other: Threat) -> float:
    """The share of the shorter threat's words that the other has."""
    first, second = (_words(each.says[:_COMPARED_LENGTH]) for each in (one, other))
    return len(first & second) / max(min(len(first), len(second)), 1)


def _words(text: str) -> set[str]:
    words = set(normalise(text).split("-"))
    return {word for word in words if len(word) > 3} - {"attacker"} or words


def _joined(first: Threat, later: Candidate) -> Threat:
    other = later.threat
    title, text = first.title, first.text
    if later.standing in ("main", "plain") and len(other.says) > len(first.says):
        title, text = (first.title or other.title, other.text) if other.text else (other.title, text)
    return replace(
        first,
        id=first.id or other.id,
        title=title,
        text=text,
        mitigation=first.mitigation or other.mitigation,
        severity=first.severity or other.severity,
        stride=first.stride or other.stride,
        cia=first.cia or other.cia,
        element=first.element or other.element,
    )
