"""Signs that a threat raises a flaw only to deny it. Embeddings barely tell the two apart."""

import math
import re

from tmgrade.grading.matching.known.wording import Wording

_NOT = r"(?:not|never|cannot|' t|no longer|unable to|incapable of)"
_BE = r"(?:is|are|was|were|been|be|' s|' re|stays?|remains?)"
_SOON = r"(?: \w+){0,2}"
_DANGER = (
    r"(?:concerns?|issues?|risks?|threats?|problems?|danger|worry|worries|weakness|vulnerability|gap|effect"
    r"|impact|harm)"
)
_ATTACK = (
    r"(?:forg|spoof|impersonat|tamper|inject|exploit|abus|bypass|leak|steal|stole|guess|brute|intercept"
    r"|replay|escap|escalat|hijack|manipulat|influenc|affect|alter|reach|happen|occur|arise|compromis|expos"
    r"|disclos)\w*"
)
_SIGNS = {
    "no danger": rf"(?:no|{_NOT} an?|non -|without){_SOON} {_DANGER}",
    "not real": rf"{_NOT}{_SOON} (?:possible|applicable|apply|credible|realistic|feasible|exploitable"
    r"|vulnerable|affected|relevant|matter)|n / a|false positive|out of scope",
    "dismissed": r"ruled(?: \w+)? out|dismissed|harmless|negligible|infeasible|impractical|irrelevant"
    r"|unnecessary|no need|solved|dealt with|under control|by design|no further action",
    "all is well": rf"{_BE}(?: \w+ly| already| all)? (?:fine|ok|okay|safe|secure|sound|acceptable|sufficient"
    r"|adequate|good|trustworthy|immune)",
    "handled": rf"{_BE}(?: \w+ly| already| all)? (?:mitigated|prevented|covered|handled|addressed|blocked"
    r"|closed|contained|protected|stopped|eliminated|enforced|verified|checked|validated|authenticated"
    r"|encrypted|signed)",
    "attack fails": rf"(?:{_NOT}|nobody can|no one can|nothing can|no way|no means)"
    rf"{_SOON}(?: \w+)? {_ATTACK}",
    "impossible": r"impossible",
    "cannot": r"cannot|can ' t|unable|incapable|(?:would|will|could) (?:not|never)|won ' t|nobody can",
    "negation": r"no|not|never|cannot|' t|nothing|nobody|none",
    "reason after": rf"(?:no|nothing|nobody|{_NOT}) .* (?:because|since|given that|thanks to|[,;] as|:)",
    "reassurance": r"already|always|correctly|properly|fully|strict|strictly|robust",
    "safeguard": r"verifies|validates|enforces|checks (?:every|each)|confirms|prevents|ensures"
    r"|rejects|refuses",
    "might": r"(?<!nobody )(?<!no one )(?:could|can|may|might)(?! not| ' t| never)",
    "but": r"but|yet|however|although",
    "lack": r"without|with no|lacks?|missing|absent|anyone|any"
    r"|un(?!less|der|til|i|able|necessary)\w+ed",
    "consequence": r"so|lets?|allows?|allowing|leading|leaves?|leaving|causing|exposing|resulting",
    "advice": r"should|must|needs?|recommend\w*|\?",
    "attacker": r"attackers?|malicious|insider|someone|stolen|compromised",
}
_PATTERNS = {name: re.compile(rf"(?<!\w)(?:{pattern})(?!\w)") for name, pattern in _SIGNS.items()}


def signs_of_denial(wording: Wording) -> dict[str, float]:
    text = " ".join(wording.words)
    found = {name: math.sqrt(len(pattern.findall(text))) for name, pattern in _PATTERNS.items()}
    # One sign counts for less in a long text.
    return found | {"length": math.log(max(1, len(wording.words) / 25))}
