"""Where a threat's text turns to a mitigation that it labels as one."""

import re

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


def without_remedy(text: str) -> tuple[str, str]:
    """What a text says of the threat, and the mitigation that it ends with, if any."""
    found = _REMEDY.search(text)
    if found is None:
        return text, ""
    remedy = text[found.end() :]
    said = text[: found.start()].rstrip(" \n\u2013\u2014\u2192>-")
    return said, remedy.rstrip(").") if found[0].startswith("(") else remedy
