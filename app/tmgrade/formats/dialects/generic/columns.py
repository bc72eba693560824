"""The one vocabulary of column names, keys and labels."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Literal, NamedTuple

from tmgrade.formats.model.fields import FIELDS, check_fields, name_key
from tmgrade.formats.model.values import words_of

Role = Literal[
    "id", "title", "text", "effect", "category", "cia", "severity", "likelihood", "element", "from", "to",
    "mitigation", "status", "verdict", "other",
]  # fmt: skip
SAYING: tuple[Role, ...] = ("title", "text")
LONGEST_NAME = 60

# Names are singular. Where one column is wanted the earlier name wins, and `!` marks a name that only a
# threat has. An `other` is known, so that it is taken neither for a title nor for what a word of it suggests.
_NAMES: dict[Role, str] = {
    "id": """threat id, risk id, finding id, id, identifier, threat no, threat number, threat ref, tid, ref,
        no, nr, num, number, s no, sr no, sl no, synthetic id, scenario id, key, uuid, bom ref, rank""",
    "title": """!threat title, !threat name, !threat, !threat event, !threat summary, !risk title, !risk name,
        title, name, !attack, !attack name, !abuse case, !misuse case, !vulnerability, !finding, !risk, issue,
        weakness, concern, headline, summary, short description, !stride threat, !abuse, failure mode""",
    "text": """!threat description, !threat scenario, !threat statement, !threat action, !threat detail,
        !scenario, !attack scenario, !abuse scenario, !attack description, !risk description, !risk statement,
        !why applicable, !what can go wrong, !what could go wrong, !example threat, !example attack,
        !attacker story, description, desc, statement, detail, text, narrative, explanation, !attack vector,
        !threat vector, vector, attack path, abuse path, attack step, attack method, exploit, exploitation,
        how, how it work, what, what happen, problem, analysis, example, example instance""",
    "effect": "impact, business impact, consequence, effect, result, outcome, harm, why it matter, why",
    "category": """stride, stride category, stride type, stride class, stride classification, stride element,
        stride letter, threat type, threat category, category, type, class, classification, use case, kind,
        tag""",
    "cia": "cia, cia impact, security property, property violated, violated property, impacted goal",
    "severity": """severity, risk level, risk rating, overall risk, inherent risk, initial risk, current risk,
        threat level, priority, criticality, impact severity, rating, risk score, level, sev""",
    "likelihood": "likelihood, probability, exploitability, dread, dread score, cvss, cvss score, score",
    "element": """diagram referent, element, component, element name, component name, target, dfd element,
        interaction, data flow, dataflow, flow, technical asset, asset, asset name, entry point, surface,
        service, subsystem, module, applies to, affect, affected, location, where, resource, endpoint,
        interface, area, trust boundary, boundary, element id, component id, asset id, asset ids,
        affected system, impacted system, target system""",
    "from": "from, source",
    "to": "to, destination",
    "mitigation": """mitigation, counter measure, control, recommendation, recommended, fix, fixes, remedy,
        safeguard, defense, defence, protection, prevention, treatment, solution, response, action, hardening,
        what to do, what we do, measure, next step, what are we going to do about it, addressed by,
        handled by, actionable insight, expanded control""",
    "status": "status, state, resolution, disposition, decision",
    "verdict": "applicable, is applicable, applicability, applies",
    "other": """actor, threat agent, threat source, attacker, adversary, owner, note, comment, evidence,
        reference, assumption, precondition, prerequisite, justification, rationale, reason, residual risk,
        residual, detection, gap, cwe, capec, owasp, mitre, date, effort, element type, component type,
        asset type, data type, trust level, count, total, requirement, question, version, author, definition,
        capability, motivation, sensitivity, who, mitigation status, attack tree, verification, validation,
        test""",
}
_BEFORE = re.compile(
    "affected|impacted|targeted|target|potential|possible|identified|main|key|primary|top|most|relevant"
    "|associated|detailed|brief|short|full|overall|estimated|security|system|the|threat|risk|attack|finding"
    "|vulnerability|issue|technical|specific|existing|current|recommended|proposed|suggested|planned"
    "|additional|required|compensating|preventive|preventative|detective|implemented|our"
)
_AFTER = re.compile(r"\d+|identified|affected|impacted|implemented|applied|needed|in|place|today")
# `Mitigation today` and `How we stop it` hold mitigations. `Weak mitigations` is a threat's title.
_REMEDY = re.compile(
    r"(?!weak|insufficient|inadequate|lack|bypass|(?:no|pre|post|before|after|is) )(?!.*(?:status|risk$))"
    r"(?:\w+ ){0,3}(?:mitiga(?:tion|ting|ción|ção)|countermeasure|remediation)"
    r"(?: (?:strategy|plan|step|measure|approach|technique|guidance|advice|suggestion|summary"
    r"|description|detail|idea|note|option|action|control|recommendation|ids?|(?:in|by|for|and|at) .+))?"
    r"|(?:how (?:\w+ ){0,2})?mitigated?(?: by| how| via| it)?"
    r"|how (?!(?:\w+ )?attack)(?:\w+ ){0,3}(?:address|handle|mitigate|defend|prevent|protect|fix|stop)\w*"
    r"(?: against)?(?: it| this| them)?|what (?:stop|prevent|limit) (?:it|this|them)"
)
# A report on one product names it: `Affected Mailer component`.
_AFFECTED = re.compile(r"affected (?:\w+ ){1,3}component|(?:\w+ ){1,3}component affected")
# A column's name or an object's key is never a threat's title, so there one word is enough. The first wins.
# A few words of other languages keep a mitigation from being taken for the first column of sentences.
_BY_A_WORD = {
    "status": r"status$",
    "note": r"residual|related|linked|\b(?:ids?|refs?|post|after|count|total|actor|agent|cwe|capec|mitre)\b"
    r"|owasp|reference|evidence|^test|detection|(?:addressed|covered|mapping|threat mitigated)$",
    "measure": r"mitiga|countermeas|remediat|recommend|control|defen[cs]e|safeguard|protection|prevent|fix$"
    r"|massnahme|mesure|medida|митиг|контрол|меры|缓解|对策|対策|완화",
    "category": r"stride|categor",
    "rating": r"severity|priority|rating|level$",
    "likelihood": r"likelihood|probability|score",
    "scenario": r"scenario|(?=.*(?:threat|attack|risk)).*(?:description|statement|detail)",
    "area": r"component|asset|element|target|flow\b|boundary|surface",
    "impact": r"impact|consequence",
    "description": r"descri|detail|beschreibung|описание|描述|説明",
    "abuse": r"threat|attack\b|vulnerabilit|risk$|bedrohung|menace|amenaza|ameaça|minaccia"
    r"|angriff|ataque|attaque|risiko|riesgo|risque|угроз|威胁|脅威|위협",
}
_BRACKETS = re.compile(r"\([^()]*\)")
_EITHER = re.compile(r"/|&|,|\band\b|\bor\b")
_PLURAL = re.compile(r"(?<=[a-z]{2}[^sui ])s\b")


class Column(NamedTuple):
    """What a name holds. A lower `rank` wins, and the user's own names have a negative one."""

    role: Role
    rank: int
    of_threats: bool = False
    plural: bool = False


def _singular(words: str) -> str:
    return _PLURAL.sub("", re.sub(r"(?<=[^aeiou])ies\b", "y", words))


COLUMNS = {
    _singular(words_of(name)): Column(role, rank, "!" in name)
    for role, names in _NAMES.items()
    for rank, name in enumerate(names.split(","))
}


class Vocabulary:
    """The known names, and those that the user's `fields` give."""

    def __init__(self, fields: Mapping[str, str]) -> None:
        check_fields(fields)
        self.fields = fields
        self._own = {
            name_key(fields[role]): Column(role, -1, role in SAYING) for role in FIELDS if role in fields
        }

    def label(self, name: str) -> Column | None:
        """What a label holds, which may as well be a title. `Affected component(s)` is `component`."""
        own = self._own.get(name_key(name)) if self._own else None
        return own or (known_label(name) if len(name) <= LONGEST_NAME else None)

    def header(self, name: str) -> Column | None:
        """What a table's column or an object's key holds."""
        return self.label(name) or (_by_a_word(name) if len(name) <= LONGEST_NAME else None)


@lru_cache(maxsize=4096)
def known_label(name: str) -> Column | None:
    bare = _BRACKETS.sub("", name).strip()
    if bare.casefold() in ("#", "threat #", "risk #"):
        return COLUMNS["no"]
    first, *others = map(_named, _EITHER.split(bare))
    return first if first and all(others) else None if others and not first else _named(bare)


def _named(name: str) -> Column | None:
    words = words_of(name)
    single = _singular(words)
    rest = single.split()
    while rest and " ".join(rest) not in COLUMNS:
        if _AFTER.fullmatch(rest[-1]):
            rest.pop()
        elif _BEFORE.fullmatch(rest[0]):
            del rest[0]
        else:
            if _AFFECTED.fullmatch(single):
                return COLUMNS["component"]
            return COLUMNS["measure"] if _REMEDY.fullmatch(single) else None
    return COLUMNS[" ".join(rest)]._replace(plural=single != words) if rest else None


@lru_cache(maxsize=4096)
def _by_a_word(name: str) -> Column | None:
    bare = _BRACKETS.sub("", name)
    # In `Threat / attack path` the first name says what the column is.
    if found := _named(_EITHER.split(bare)[0]):
        return found
    words = _singular(words_of(bare))
    return next((COLUMNS[like] for like, pattern in _BY_A_WORD.items() if re.search(pattern, words)), None)
