"""What English prose shows: that it tells of harm, and where it turns to the remedy."""

import re

_HOSTILE = re.compile(
    r"(?i)attack|adversar|malicious|unauthori[sz]ed|compromis|exploit|inject|spoof|tamper|forge|steal|stolen|leak"
    r"|imperson|hijack|bypass|denial of|exfiltrat"
)
_HARMFUL = re.compile(
    r"(?i)\b(?:threat|vulnerab|expos|disclos|escalat|abus|flood|exhaust|poison|phish|replay|intercept|theft|thie"
    r"|fraud|breach|rogue|insider|outsider|intru|stranger|someone|anyone|fake|guess|brute|overflow|traversal|malware"
    r"|ransom|eavesdrop|sniff|insecure|weak|un(?:encrypted|authenticated|trusted|signed|validated)|repudiat|clon"
    r"|takeover"
    r"|(?:xss|[cs]srf|sqli|rce|idor|d?dos|mitm|can|could|may|might|lost|loss|missing|lacks?)\b)"
)
_DASH = r"\u2013\u2014\u2192>-"
_LABELLED_REMEDY = (
    r"(?:(?:recommended|suggested|proposed|existing|possible) )?"
    r"(?:mitigations?|mitigated(?: by)?|mitigate|countermeasures?|remediations?|recommendations?"
    r"|fix|solutions?|prevention|controls?|defen[cs]es?)"
    r"(?: strateg\w+)?(?: ?:| [\u2013\u2014-] )\s*"
)
_REMEDY_SENTENCE = (
    r"to (?:mitigate|prevent|counter|address) (?:this|these|it)(?: \w+)?, "
    r"|(?:(?:this|it)(?: \w+)? (?:is|can be) )?mitigated? (?:by|with|through|via) "
    r"|mitigations?(?: \w+)? includes? "
)
# A sentence that opens the text is all there is to say, so only a label may stand there.
_REMEDY = re.compile(
    rf"(?im)(?:^|(?<=[.;!?){_DASH}] )|\(){_LABELLED_REMEDY}|(?<=[.;{_DASH}] )(?:{_REMEDY_SENTENCE})"
)
_ARROW = re.compile(r"\s(?:[\u2192\u21d2\u279c\u27a1]\ufe0f?|--?>|=>) ")
_DEFENCE = (
    r".{0,30}\b(?:mfa|2fa|m?tls|rbac|waf|hmac|csp|rate.limit\w*|least.privilege|allow.?list\w*"
    r"|validation|encryption|parameteri[sz]ed|signed|quotas?|audit log\w*)\b"
)
_ADVICE = re.compile(
    r"(?i)(?:use|add|apply|enable|enforce|require|implement|validate|verify|saniti[sz]e|encrypt|sign|hash|pin"
    r"|rotate|restrict|limit|throttle|log|audit|monitor|isolate|redact|ensure|prefer|keep|review)\b"
    rf"(?! (?:in|as|is)\b)|{_DEFENCE}"
)
# An attack's steps are orders too, so these are only the orders that a defender gives.
_ORDER = re.compile(
    r"(?:Always )?(?:(?i:enforce|require|implement|validate|verify|saniti[sz]e|rotate|restrict"
    r"|throttle|redact|isolate|ensure|rate.limit|limit)(?! (?:is|are|was|of)\b) "
    rf"|(?i:use|add|apply|enable) (?i:{_DEFENCE}))"
)
_SENTENCE_END = re.compile(r"(?<=[a-z)\d]{2}\.) (?=[A-Z])")
_TICK = re.compile(r"[\u2705\U0001f6e1]\ufe0f? ")
_WORDS_IN_A_THREAT = 3


def is_hostile(text: str) -> bool:
    """Whether a text speaks of an attack."""
    return _HOSTILE.search(text) is not None


def is_harmful(text: str) -> bool:
    """Whether a text so much as hints that something goes wrong."""
    return is_hostile(text) or _HARMFUL.search(text) is not None


def without_remedy(text: str) -> tuple[str, str]:
    """What a text says of the threat, and the mitigation that it ends with, if any."""
    found = _REMEDY.search(text)
    if found is None:
        return _at_last_arrow(text)
    remedy = text[found.end() :]
    said = text[: found.start()].rstrip(" \n\u2013\u2014\u2192>-")
    return said, remedy.rstrip(").") if found[0].startswith("(") else remedy


def without_orders(text: str) -> tuple[str, str]:
    """What a text says of the threat, and the unlabelled advice that it ends with: `Enforce a quota.`"""
    for end in _SENTENCE_END.finditer(text):
        if _ORDER.match(text, end.end()):
            rest = text[end.end() :]
            is_a_step = is_hostile(rest) or "victim" in rest or "\n" in rest
            return (text, "") if is_a_step else (text[: end.start()], rest)
    return text, ""


def marked_advice(line: str) -> str:
    """The mitigation on a line below a threat that opens with a tick or an arrow, else nothing."""
    if tick := _TICK.match(line):
        return line[tick.end() :]
    arrow = _ARROW.match(f" {line}")
    return rest if arrow and _is_advice(rest := line[arrow.end() - 1 :]) else ""


def _is_advice(text: str) -> bool:
    return _ADVICE.match(text) is not None and not is_harmful(text)


def _at_last_arrow(text: str) -> tuple[str, str]:
    """An arrow also joins a flow's ends and an attack's steps, so what follows it must read as advice."""
    for arrow in list(_ARROW.finditer(text))[-1:]:
        said, rest = text[: arrow.start()], text[arrow.end() :]
        if len(said.split()) >= _WORDS_IN_A_THREAT and _is_advice(rest):
            return said, rest
    return text, ""
