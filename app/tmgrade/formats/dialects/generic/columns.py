"""The one vocabulary of column names, keys and labels."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

from tmgrade.formats.model.values import words_of

Role = Literal[
    "id", "title", "text", "effect", "category", "cia", "severity", "likelihood", "element", "from", "to",
    "mitigation", "verdict", "other",
]  # fmt: skip
SAYING: tuple[Role, ...] = ("title", "text")

# Names are singular. Where one column is wanted the earlier name wins, and `!` marks a name that only a
# threat has. An `other` is known so that it is not taken for what its last word suggests.
_NAMES: dict[Role, str] = {
    "id": """threat id, risk id, finding id, id, identifier, threat no, threat number, threat ref, tid, ref,
        ref no, no, nr, num, number, s no, sr no, sl no, synthetic id, scenario id, key, uuid, sid""",
    "title": """!threat title, !threat name, !threat, !identified threat, !potential threat, !specific threat,
        !threat event, !threat summary, !risk title, !risk name, !identified risk, title, name, !attack,
        !attack name, !abuse case, !misuse case, !vulnerability, !finding, !risk, issue, weakness, concern,
        headline, summary, short description, !stride threat, !threat identified, !risk identified,
        !abuse, failure mode, attack technique, attack pattern""",
    "text": """!threat description, !threat scenario, !threat statement, !threat action, !threat detail,
        !threat text, !scenario, !attack scenario, !abuse scenario, !risk scenario, !attack description,
        !risk description, !risk statement, !why applicable, !what can go wrong, !what could go wrong,
        !example threat, !example attack, !attack example, !threat example, !scenario description,
        !attacker story, !threat narrative,
        description, desc, statement, detail, text, narrative, explanation,
        attack vector, threat vector, vector, attack path, abuse path, attack step, attack method, exploit,
        exploitation, how, how it work, how it happen, what, what happen, what can happen,
        what could happen, problem, analysis, example, example instance""",
    "effect": """potential impact, impact, threat impact, business impact, impact description, consequence,
        effect, result, outcome, harm, why it matter, why""",
    "category": """stride, stride category, stride type, stride class, stride classification,
        stride element, stride letter, threat type, threat category, threat class, category, type, class,
        classification, risk category, attack type, use case, kind, tag""",
    "cia": "cia, cia impact, security property, property violated, violated property, impacted goal",
    "severity": """severity, risk level, risk rating, overall risk, inherent risk, initial risk, current risk,
        threat level, priority, criticality, impact severity, rating, risk score, level, sev""",
    "likelihood": "likelihood, probability, exploitability, dread, dread score, cvss, cvss score, score",
    "element": """diagram referent, element, component, element name, component name, affected component,
        affected element, target, dfd element, interaction, data flow, dataflow, flow, technical asset, asset,
        asset name, entry point, surface, attack surface, service, subsystem, module, applies to, affect,
        affected, location, where, resource, endpoint, interface, area, trust boundary, boundary,
        element id, component id, asset id, element ids, component ids, asset ids, asset ref, resource name,
        affected system, impacted system, target system""",
    "from": "from, source",
    "to": "to, destination",
    "mitigation": """mitigation, countermeasure, counter measure, control, remediation, recommendation, fix,
        remedy, safeguard, defense, defence, protection, prevention, treatment, solution, response, action,
        mitigated by, what to do, what we do, security measure, measure, next step,
        what are we going to do about it, mitigated how, addressed by, handled by, fixes, mitigated,
        actionable insight, expanded control""",
    "verdict": "applicable, is applicable, applicability, applies",
    "other": """threat actor, threat agent, threat source, actor, attacker, adversary, status, state,
        owner, note, comment, evidence, reference, assumption, precondition, prerequisite, justification,
        rationale, reason, residual risk, residual, detection, gap, cwe, capec, owasp, mitre, date, effort,
        element type, component type, asset type, data type, category name, trust level, count, total,
        requirement, question, version, author, definition, capability, motivation, sensitivity, who,
        mitigation status, threat control, attacker capability""",
}
_AROUND_REMEDY = (
    "existing|current|recommended|proposed|suggested|planned|possible|potential|additional|required|key|primary"
    "|security|technical|compensating|preventive|implemented|built|in|place|to|the|our|risk|threat|high|level"
    "|strategy|plan|step|measure|approach|technique|guidance|advice|suggestion|summary|description|detail|idea"
    "|note|applied|needed|name|text|option|design|recommend|mitigating|corrective|ids?|ref"
)
_REMEDY = (
    r"mitigation|countermeasure|remediation|recommendation|safeguard|control|defen[cs]e|fix|treatment|action"
)
# `Existing controls in place` holds mitigations. `Broken access controls` and `Mitigation status` do not.
_REMEDIES = re.compile(
    rf"(?=.*\b(?:{_REMEDY})\b)(?:(?:{_REMEDY}|{_AROUND_REMEDY})\b ?)+"
    r"|(?!missing|weak|insufficient|(?:no|pre|post|before|after) )"
    r"(?:\w+ )?(?:mitigation|countermeasure)(?: (?:in|by|for) .+)?"
    r"|how (?!(?:\w+ )?attack)(?:\w+ ){1,3}(?:address|handle|mitigate|defend|prevent|protect|fix)\w*"
    r"(?: against)?(?: it| this| them)?"
)
# A report on one product names it: `Affected Mailer component`.
_AFFECTED = re.compile(
    r"(?:affected|impacted) (?:\w+ ){1,3}component|(?:\w+ ){0,3}component (?:affected|impacted)"
)
_QUALIFIER = re.compile(
    "affected|impacted|targeted|target|potential|possible|identified|main|key|primary|top|most|relevant"
    "|related|associated|detailed|brief|short|full|overall|estimated|exploitation|security|system|the|of"
    "|threat|risk|attack|finding|vulnerability|issue|technical|specific"
)
_ASIDE = re.compile(r"\([^()]*\)")
_EITHER = re.compile(r"/|&|,|\band\b|\bor\b")
_PLURAL = re.compile(r"(?<=[a-z]{2}[^sui ])s\b")
LONGEST_NAME = 60


class Column(NamedTuple):
    role: Role
    rank: int
    of_threats: bool = False
    plural: bool = False


def _singular(words: str) -> str:
    return _PLURAL.sub("", re.sub(r"(?<=[^aeiou])ies\b", "y", words))


_COLUMNS = {
    _singular(words_of(name)): Column(role, rank, "!" in name)
    for role, names in _NAMES.items()
    for rank, name in enumerate(names.split(","))
}


def column(name: str) -> Column | None:
    """What a column, key or label holds. `Affected component(s)` and `affectedComponents` are one."""
    return _column(name) if len(name) <= LONGEST_NAME else None


def role(name: str) -> Role | None:
    found = column(name)
    return found.role if found else None


def is_known(name: str) -> bool:
    """Whether a name is in the vocabulary as it stands, which a cell of data seldom is."""
    return len(name) <= LONGEST_NAME and (name == "#" or _singular(words_of(name)) in _COLUMNS)


@lru_cache(maxsize=4096)
def _column(name: str) -> Column | None:
    bare = _ASIDE.sub("", name).strip()
    if bare.casefold() in ("#", "threat #", "risk #"):
        return _COLUMNS["no"]
    first, *others = _EITHER.split(bare)
    # In `Threat / attack path` the first name says what the column is, and in `API / component` the last.
    parts = [first, *others[-1:] * ("/" in bare)] if all(len(each.split()) <= 2 for each in others) else []
    for part in (bare, *parts):
        words = words_of(part)
        if found := _named(single := _singular(words)):
            return found._replace(plural=single != words)
    return None


def _named(words: str) -> Column | None:
    if words in _COLUMNS:
        return _COLUMNS[words]
    if _REMEDIES.fullmatch(words):
        return _COLUMNS["remedy"]
    if _AFFECTED.fullmatch(words):
        return _COLUMNS["affected component"]
    if words.startswith("description of"):
        return _COLUMNS["threat description" if re.search("threat|risk|attack", words) else "description"]
    rest = words.split()
    if "stride" in rest[:1] and len(rest) == 2 and rest[1] not in ("analysis", "summary", "coverage"):
        return _COLUMNS["stride"]
    while rest and _QUALIFIER.fullmatch(rest[0]):
        del rest[0]
        if found := _COLUMNS.get(" ".join(rest)):
            return found
    return None
