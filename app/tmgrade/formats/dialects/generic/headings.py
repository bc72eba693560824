"""What a heading says of all that stands below it. Only a heading as a whole counts, never a word in it."""

import re
from functools import lru_cache
from typing import Literal

from tmgrade.formats.model.values import beside_stride, stride_letters, words_of

Topic = Literal[
    "excluded",  # what the author says is no threat
    "remedies",
    "parts",  # a kind of element, which under "Threats" is a group of them
    "system",  # a description of the system
    "attackers",  # an aside, unless the document has nothing else
    "aside",
    "doubtful",  # as a rule an aside, but among threats the name of a component, such as "Monitoring"
    "summary",  # it retells the threats, if there are others
    "derived",  # it retells them, if others have ids or labelled values
    "threats",
    "some threats",  # such as "Kiosk threats" or "Supply chain attacks"
    "rating",  # such as "High severity"
    "model",  # a whole threat model, which holds more than threats
    "title",  # of the page, whatever its words
]
ANNOUNCING: tuple[Topic, ...] = ("threats", "some threats")
NOT_THREATS: tuple[Topic, ...] = ("excluded", "remedies", "system", "attackers", "aside")

_LONGEST = 200
_BEFORE = (
    r"key|main|primary|core|major|security|system|general|known|identified|potential|possible|recommended"
    r"|proposed|suggested|existing|current|additional|other|further|open|final|high level|detailed|overall"
    r"|our|the|project|document|application|technical|protected|sensitive|trust|explicit|explicitly|list of"
    r"|implemented|planned|future|required|operational|deployment|base|data flow|stride|in scope|specific"
    r"|threat|risk|example|realistic|plausible|likely|common"
)
_AFTER = (
    r"summary|overview|tables?|list|matrix|plan|strateg\w+|inventory|analysis|details?|descriptions?"
    r"|information|diagrams?|model|mapping|checklist|in place|implemented|identification|identified"
    r"|catalog\w*|definitions|roadmap|profiles?|status|register|enumeration|breakdown|at risk"
    r"|in scope|considered|required|to protect|backlog|classes|types|models|mechanisms"
    r"|by .*|per .*"
)
_KINDS = r"(?:threats?|risks?|findings|attacks|vulnerabilities|scenarios|items|issues)"


def _whole(names: str) -> re.Pattern[str]:
    return re.compile(rf"(?:(?:{_BEFORE}) ){{0,3}}(?:{names})(?: (?:{_AFTER})){{0,2}}")


# The first that fits a heading is its topic.
_TOPICS: dict[Topic, re.Pattern[str]] = {
    "excluded": _whole(
        rf"(?:{_KINDS} |what (?:is |s )?)?(?:explicitly )?(?:out of scope|not in scope|outside (?:the )?scope"
        r"|deprioriti[sz]ed|excluded|rejected|dismissed|discarded|ruled out|retired|resolved|not applicable"
        rf"|not (?:covered|addressed|considered|modell?ed))(?: {_KINDS})?|exclusions|false positives"
        r"|(?:examples of )?non (?:goals|threats|vulnerabilities|capabilities)|(?:model )?change ?log"
        rf"|(?:what|{_KINDS}|things) (?:\w+ ){{0,5}}(?:not|n t|cannot|don t|doesn t) (?:\w+ to )?"
        r"(?:protect|defend|address|cover|consider|model|do|claim)\w*(?: \w+){0,2}"
    ),
    "threats": _whole(
        r"threats|in scope attacks|(?:threat|stride) (?:analysis|enumeration|list|register|catalog\w*"
        r"|scenarios|identification|details|tables?|inventory|log|breakdown|assessment|matrix|vectors"
        r"|statements|categories)|findings|threat model table|what (?:can|could) go wrong"
        r"|(?:what )?(?:\w+ ){0,3}(?:protect|defend)\w* against|stride (?:per|by) \w+|children|sub attacks"
        r"|threats (?:we .*|(?:\w+ )?(?:addressed|mitigated|covered|handled))"
    ),
    "summary": _whole(
        r"(?:\w+ ){0,2}summary(?: of .*)?|conclusions?|takeaways|tl dr|bottom line|overall"
        rf"|(?:top|highest|biggest|prioriti[sz]ed|correlated|most \w+)(?: \w+){{0,3}} {_KINDS}(?: \w+){{0,2}}"
        rf"|key {_KINDS}(?: to \w+)?|{_KINDS} (?:summary|overview|ranking)|vulnerability (?:summary|overview)"
        r"|(?:risk|threat) (?:assessment|evaluation|prioriti[sz]ation|scoring|scores|ratings?|(?:\w+ )?matrix"
        r"|heat ?map)|prioriti[sz]ation|priorities|dread(?: \w+){0,2}|(?:final|closing) (?:thoughts"
        r"|remarks)|at a glance"
    ),
    "derived": _whole(
        r"(?:top |business )?(?:risks|risk (?:register|log|analysis)|vulnerabilities|attacks|scenarios"
        r"|(?:attack|abuse|misuse|kill|attacker) (?:paths|chains|trees?|cases|scenarios|vectors|stories))"
        r"|issues|concerns|weaknesses|failure modes|vulnerability analysis|security considerations"
    ),
    "remedies": _whole(
        r"(?:preventive |detective |compensating |mitigating |priority |prioriti[sz]ed "
        r"|immediate )?(?:mitigations?|countermeasures|controls?|recommendations?|remediations?|actions"
        r"|action (?:items|plan)|defen[cs]es|safeguards|measures|hardening|next steps"
        r"|backlog|follow ups?(?: \w+)?|improvements?"
        r"|improvement suggestions|treatment|best practices|protections|what are we going to do about it)"
    ),
    "parts": _whole(
        r"components|elements|processes|data ?flows?|flows|data ?stores|external entities|entry points"
        r"|attack surfaces?|boundaries|boundary|zones|interfaces"
    ),
    "system": _whole(
        r"assets?|data assets|overview|description|context|background|architecture|system model|scope"
        r"|assumptions|external dependencies|data classification|technologies|what are we \w+(?: on)?"
    ),
    "attackers": _whole(r"threat (?:actors?|agents|sources)|attackers?|adversar(?:y|ies)"),
    "aside": _whole(
        r"(?:attacker |adversary )?capabilities|(?:attacker |adversary )?(?:goals|objectives)|introduction"
        r"|purpose|(?:target )?audience|methodology|legend|glossary|terminology|definitions"
        r"|(?:cross )?references|questions|requirements|invariants|guarantees|(?:table of )?contents"
        r"|notes?(?: on .*)?|(?:revision|version|change|review) history|gaps"
        r"|(?:(?:residual|accepted|remaining) ){1,2}risks?|considerations|future work|roadmap|roles|actors?"
        r"|limitations|acceptance(?: criteria)?|(?:\w+ )?calibration"
        r"|(?:\w+ )?scales?|test (?:cases|plan)|(?:review|update) (?:schedule|cadence|triggers|process)"
        r"|sign off|reporting (?:a |security )?(?:vulnerabilit\w+|issues?)|(?:how to|what is|why) .*"
        r"|see also|stride (?:framework|overview|categories)|positive (?:findings|observations)|did we do .*"
        r"|document (?:control|information)|incident response|strengths"
    ),
    "doubtful": _whole(
        r"method|approach|reference|sources|properties|coverage|metadata|history|revisions|levels"
        r"|dependencies|compliance(?: \w+)?|test(?:s|ing)?|verification|validation|monitoring|detection"
        r"|review|maintenance|approvals?|contact|reporting|instructions|related(?: \w+){0,2}|information"
        r"|(?:\w+ ){0,3}mapping(?: to .*)?|\w+ overview"
    ),
    "rating": re.compile(r"(?:critical|high|medium|moderate|low)(?: (?:severity|priority|risk)){0,2}"),
    "model": re.compile(r"(?:.* )?(?:threat ?model\w*|stride)(?: .*)?"),
    "some threats": re.compile(
        rf"(?:.* )?(?:threats|risks|attacks|vulnerabilities|findings|(?:abuse|misuse) cases|threat analysis)"
        rf"(?: (?:{_AFTER}|(?:to|for|on|in|against|from|that|i|we) .*))?"
        r"|(?:\w+ ){1,2}threat (?:classes|scenarios|vectors|areas)"
    ),
}
# The commonest chapters in other languages, by the start of a short heading.
_FOREIGN: dict[Topic, str] = {
    "excluded": "fuera de|fora d[eo]|hors (?:du )?p[ée]rim|ausserhalb|nicht im|исключ[её]нн|範囲外|不在范围",
    "threats": r"(?:amenazas|ameaças|bedrohungen|menaces|minacce|угрозы)\b|анализ угроз|威胁(?:分析|列表)",
    "remedies": "mitiga[cç]|recomenda|contramedidas|controles|(?:gegen)?massnahmen|empfehlung|mesures"
    "|рекомендации|меры|缓解措施|対策",
    "attackers": "atacantes|ac?tores|angreifer|attaquants|нарушители|атакующие|攻击者$|攻撃者$",
    "system": "ac?tivos|actifs|schutzgüter|alcance|escopo|supuestos|premissas|annahmen|hypothèses|активы"
    "|предположения|допущения|границы доверия|资产$|信任边界$|資産$|前提$",
}
_SHORT = r"(?!(?:\w+ ){3})(?:%s).*"
_PATTERNS = [*_TOPICS.items(), *((topic, re.compile(_SHORT % start)) for topic, start in _FOREIGN.items())]
_NUMBERING = re.compile(
    r"^\W*(?:(?:\d{1,3}[a-z]?|[A-Z]|[IVX]{1,4})[.)]\s+|\d{1,3}(?:\.\d{1,3})*[.\ufe0f\u20e3]*\s+"
    r"|(?i:step|part|phase|stage|section|layer|appendix|flow|(?:trust )?boundary|component) \w{1,3}"
    r"\s*[:.\u2013\u2014-]\s+|Appendix: )"
    r"|^[\u2022\u2300-\u2bff\U0001f000-\U0001faff\ufe0f\u200d ]+"  # an emoji
)
_THREATS = re.compile(r"(?i)\b(?:threats|risks|vulnerabilities|attacks|findings|abuse (?:paths|cases))\b")
_GLOSS = re.compile(r"\([^()]*\)|(?::| [\u2013\u2014-]) .*")
_AND = re.compile(r" and |[&/,+]", re.IGNORECASE)
_AROUND_CATEGORY = re.compile(
    r"\b(?:\d+|[stride]|threats?|risks?|attacks?|stride|category|identity|of|with|data|and|user|analysis"
    r"|critical|high|medium|low|authenti\w+|integrity|non|confidentiality|availability|authori[sz]ation)\b"
)


def names_threats(text: str) -> bool:
    """Whether a heading or a lead-in so much as mentions threats."""
    return _THREATS.search(text[-_LONGEST:]) is not None


def unnumbered(heading: str) -> str:
    return _NUMBERING.sub("", heading).strip(" :")


def category_of(name: str) -> str:
    """The letters of a name that is only a category, as `3.2 Tampering (T)` is and `DNS spoofing` is not."""
    return _category_of(name) if len(name) <= _LONGEST else ""


def topic_of(heading: str) -> Topic | None:
    return _topic_of(heading) if len(heading) <= _LONGEST else None


@lru_cache(maxsize=4096)
def _category_of(name: str) -> str:
    letters = stride_letters(name)
    return letters if letters and not _AROUND_CATEGORY.sub("", beside_stride(name)).strip() else ""


def glossed_category(heading: str) -> str:
    """As `category_of`, and also of `Tampering (changing fares)`."""
    return category_of(heading) or category_of(_GLOSS.sub("", heading[:_LONGEST]))


@lru_cache(maxsize=4096)
def _topic_of(heading: str) -> Topic | None:
    """Of `Threats and mitigations` the threats count. `Assets and their owners` is all about assets."""
    if names_threats(heading) and "excluded" in map(_fitting, map(words_of, _GLOSS.findall(heading))):
        return "excluded"
    name = _GLOSS.sub("", unnumbered(heading))
    first, *others = parts = [_fitting(words_of(part)) for part in _AND.split(name)]
    whole = _fitting(words_of(name))
    if whole == "excluded" or not others:
        return whole
    if all(parts) and (found := next((each for each in parts if each in ANNOUNCING), None)):
        return found
    if first in ("parts", "doubtful", *NOT_THREATS) and all(others) and first != others[-1]:
        return "system" if "system" in parts else first
    return first if first in ("parts", "derived", "system", *ANNOUNCING) or all(parts) else whole


def _fitting(words: str) -> Topic | None:
    return next((topic for topic, pattern in _PATTERNS if pattern.fullmatch(words)), None)
