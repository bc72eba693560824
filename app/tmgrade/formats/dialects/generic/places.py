"""What a heading, a key or the name of a sheet says of the things below it."""

import re
from dataclasses import dataclass, replace
from typing import Literal

from tmgrade.core.vocabulary import ThreatSeverity
from tmgrade.formats.dialects.generic.columns import role
from tmgrade.formats.model.values import beside_stride, severity_of, stride_letters, words_of

# `summary` repeats threats, `aside` is about something else, and `excluded` names what is not claimed.
Topic = Literal["none", "threats", "summary", "aside", "excluded"]

_EXCLUDED = re.compile(
    r"out of scope|not in scope|outside (?:the |of )?scope|deprioriti[sz]ed|\bnon (?:goals|threats|vuln)"
    r"|not (?:applicable|considered|covered|modell?ed|protect|defend)|false positives|ruled out"
    r"|(?:n t|do(?:es)? not|cannot) (?:\w+ to )?(?:protect|defend|address|cover|consider|model)"
    r"|beyond (?:the )?scope|^(?:change ?log|release notes)$"
    r"|\bpositive (?:findings|observations)|\bstrengths$"
    r"|^(?:excluded|rejected|dismissed|discarded|retired|resolved)(?: threats| risks| findings| items)?$"
)
_THREATS = re.compile(
    r"\b(?:threats|risks|findings|vulnerabilities|(?:abuse|misuse) cases|attacks|(?:attack|risk) scenarios"
    r"|(?:threat|risk|stride) (?:analysis|enumeration|list|register|catalog\w*|scenarios|identification"
    r"|details|tables?|inventory|log|breakdown)|threat (?:assessment|matrix)|stride per \w+"
    r"|attacker stories|what can go wrong|(?:protect|defend)\w* against)\b"
    r"|^(?:stride|scenarios|attack vectors|security (?:issues|concerns))$"
)
_MODEL = re.compile(r"\bthreat ?model|\bstride\b(?! (?:legend|methodology|definitions|references?)\b)")
_SUMMARY = re.compile(
    r"\b(?:summary|top|highest|prioriti\w+|ranking|at a glance|conclusions?|takeaways|correlated|index"
    r"|biggest|greatest|most (?:critical|important|serious|significant|urgent)|recap|tl dr|bottom line"
    r"|^overall$|(?:final|closing) (?:thoughts|remarks)"
    r"|dread|scores?|scoring|mappings?|cross references|risk (?:assessment|evaluation))\b"
)
_DERIVED = re.compile(
    r"^(?!.*threat).*\b(?:risk (?:register|log)|(?:attack|abuse|kill) (?:paths|chains|trees)"
    r"|vulnerabilit(?:ies|y analysis))\b|^(?:business |key )?risks$"
)
_OTHER_THINGS = (
    r"(?:threat )?(?:actors?|agents|sources)|attackers?|adversar\w+|assets|entry points|attack surfaces?"
    r"|(?:trust )?boundaries|trust (?:zones|levels)|data flows|components|assumptions|scope|overview"
    r"|introduction|background|context|architecture|diagram|methodology|method|approach|legend|glossary"
    r"|definitions|references?|questions|mitigations?|countermeasures|controls|recommendations?|remediations?"
    r"|actions|next steps|roadmap|requirements|objectives|history|changelog|contents|notes|coverage"
    r"|(?:residual|accepted) risks?|risk (?:matrix|ratings?|levels)|calibration|scales?"
    r"|improvement suggestions|what is stride|metadata|examples|test cases|instructions|how to use"
)
_PARTS = re.compile(
    r"\b(?:assets|entry points|attack surfaces?|boundaries|data flows|components|architecture)\b"
)
_RATED = re.compile(
    r"(?:critical|high|medium|moderate|low)(?: (?:severity|priority|risks?|threats|findings))*"
)
_FILLER = (
    r"and|of|the|key|main|security|system|recommended|existing|general|open|table|plan|strategies|further"
    "|revision|document|version|change|final|trust|additional"
)
_ASIDE = re.compile(rf"\b(?:{_OTHER_THINGS})\b")
_ONLY_ASIDE = re.compile(rf"\b(?:{_OTHER_THINGS}|{_FILLER}|{_SUMMARY.pattern}|executive|risk|threat)\b")
_NUMBERING = re.compile(
    r"^\W*(?:(?:\d{1,3}[a-z]?|[A-Z]|[IVX]{1,4})[.)]\s+|\d{1,3}(?:\.\d{1,3})*[.\ufe0f\u20e3]*\s+"
    r"|(?i:step|part|phase|stage|section|layer|appendix) \w{1,3}\s*[:.\u2013\u2014-]\s+)"
    r"|^[\u2300-\u2bff\U0001f000-\U0001faff\ufe0f\u200d ]+"  # an emoji
)
_AROUND_CATEGORY = re.compile(
    r"\b(?:\d+|[stride]|threats?|risks?|attacks?|stride|category|identity|of|with|data|and|user|analysis"
    r"|critical|high|medium|low|authenti\w+|integrity|non|confidentiality|availability|authori[sz]ation)\b"
)
_NAMED_ELEMENT = re.compile(
    r"(?i)^(?:(?:component|element|asset|data ?flow|flow|interaction|process|data ?store"
    r"|external entity|service|(?:trust )?boundary)"
    r"(?: \w{1,4})?\s*:|(?:threats|stride analysis|stride) (?:to|for|on|against)(?: the)?\b)\s*(.+)"
)
_LONGEST = 200


@dataclass(frozen=True, slots=True)
class Place:
    """`lists` is whether a plain entry here is a threat. `of_parts` marks an aside on the system's parts.

    `is_derived` marks what is as a rule drawn from the threats, such as a risk register or attack chains.
    """

    topic: Topic = "none"
    lists: bool = False
    stride: str = ""
    element: str = ""
    severity: ThreatSeverity | None = None
    of_parts: bool = False
    of_remedies: bool = False
    is_derived: bool = False

    def on_a_part(self) -> "Place":
        """The place of something that is plainly a threat. It may well stand under the part that it is on."""
        return replace(self, topic="threats", of_parts=False) if self.of_parts else self

    def under(self, heading: str) -> "Place":
        name = unnumbered(heading[:_LONGEST])
        within = self._under(name)
        return replace(within, is_derived=True) if _DERIVED.search(words_of(name)) else within

    def _under(self, name: str) -> "Place":
        words = words_of(name)
        if self.topic == "excluded" or not words or (self.lists and words == "in scope"):
            return self
        if letters := category_of(name):
            topic = "threats" if self.topic == "none" or self.of_parts else self.topic
            return replace(self, topic=topic, lists=topic != "aside", stride=letters, of_parts=False)
        if _RATED.fullmatch(words):
            return replace(self, severity=severity_of(words), lists=self.lists or names_threats(name))
        if named := _NAMED_ELEMENT.match(name):
            return replace(self, element=named[1].strip(), lists=self.lists or names_threats(name))
        if found := self._topic(words):
            of_parts = found == "aside" and _PARTS.search(words) is not None
            lists, of_remedies = found != "aside" and names_threats(name), role(name) == "mitigation"
            return replace(self, topic=found, lists=lists, of_parts=of_parts, of_remedies=of_remedies)
        return replace(self, element=name) if (self.lists or self.of_parts) and not self.element else self

    def _topic(self, words: str) -> Topic | None:
        if _EXCLUDED.search(words):
            return "excluded"
        # Among threats, `Broken access controls` is one more, and only `Security controls` is another matter.
        may_turn = not self.lists or not _ONLY_ASIDE.sub("", words).strip()
        if _announces(words) and not re.search(r"(?:residual|accepted) risk", words):
            return "summary" if _SUMMARY.search(words) else "threats"
        if may_turn and _SUMMARY.search(words):
            return "summary"
        return "aside" if may_turn and _ASIDE.search(words) and not _MODEL.search(words) else None


def unnumbered(heading: str) -> str:
    return _NUMBERING.sub("", heading).strip(" :")


def category_of(name: str) -> str:
    """The letters of a name that is only a category, as `3.2 Tampering (T)` is and `DNS spoofing` is not."""
    letters = stride_letters(name) if len(name) <= _LONGEST else ""
    return letters if letters and not _AROUND_CATEGORY.sub("", beside_stride(name)).strip() else ""


def names_threats(name: str) -> bool:
    return _announces(words_of(unnumbered(name[:_LONGEST])))


def _announces(words: str) -> bool:
    """`To report vulnerabilities, take the following steps` announces steps."""
    return _THREATS.search(words.rpartition("the following ")[2]) is not None


def names_a_part(name: str, place: Place) -> bool:
    """Whether a heading says nothing of what stands below it, unless it is what that is on."""
    is_silent = replace(place.under(name), element=place.element) == place
    is_of_threats = names_a_model(name) or names_threats(name) or words_of(name) == "in scope"
    return is_silent and len(name) <= _LONGEST and not is_of_threats


def names_a_model(name: str) -> bool:
    """Whether a name is that of a whole threat model, which holds more than threats."""
    return _MODEL.search(words_of(name)) is not None
