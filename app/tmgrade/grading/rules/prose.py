"""Spotting claims in free prose. That can be wrong, so only warnings use it."""

import re

# Longer prose is judged by its start, which keeps every pattern here cheap.
_MOST_READ = 500

_NEGATIVE = re.compile(r" (?:no|never|without|lack|absen|missing|disabled|un)")
_NOT_DRAWN = re.compile(r" (?:not (?:show|draw|depict)|(?:shows|draws) no)")
_SENTENCE = re.compile(r"[.;:!?](?:\s+|$)|\s[-\u2013\u2014]\s|\u2014|[()]")
_CLAUSE = re.compile(r",?\s+(?:and|but|so|because|therefore|hence|thus|meaning|which means|although)\s+|,\s+")
_HEDGE = re.compile(
    r"\b(?:whether|may|might|could|if|unknown|unclear|cannot|assum\w+"
    r"|(?:not|no|n't|nothing) (?:\w+ )?(?:mean|imply|claim|prove|say|state|evidence|proof|establish)\w*)\b"
)
_DIAGRAM = re.compile(
    r"\b(?:diagram\w*|draw\w*|show\w*|depict\w*|visibl\w+|represent\w+|label\w*|appear\w*|indicat\w+|marked"
    r"|annotat\w+|pictur\w+|image|svg|mermaid|figure|documented|described|mention\w*|seen|evident|modell?ed)\b"
)
_DEPLOYED = r"(?:production|prod|deploy(?:ed|ment)|(?:live|running|real|actual) \w+|reality|practice)"
_LACKS = (
    r"(?:ha(?:s|ve) (?:no|none)|lacks?|(?:is|are) (?:missing|absent|lacking|disabled)|runs? without"
    r"|(?:do|does)(?: not|n't) (?!show|draw|depict|appear|indicate|label|mark|mention)\w+"
    r"|(?:is|are) un(?:encrypted|authenticated|protected|filtered|validated|logged)"
    r"|(?:not|never|n't) (?:been )?(?:implemented|deployed|enforced|enabled|configured|present|in place|used"
    r"|encrypted|authenticated|validated|filtered|logged)"
    r"|there (?:is|are) (?:no|none)"
    r"|(?:no|none)\b[\w -]{0,60} (?:exists?|(?:is|are) (?:deployed|implemented|enforced|in place|used)))"
)
_SAYS_LACKING = re.compile(rf"\b{_LACKS}\b")
_DEPLOYMENT_LACKS = re.compile(
    rf"\b{_DEPLOYED}(?: \w+){{0,2}} {_LACKS}\b"
    rf"|\b(?:{_LACKS}|absent|missing|no)\b(?:(?!shown|drawn)[\w -]){{0,60}}"
    rf"\b(?:in|from) (?:the )?{_DEPLOYED}\b"
    r"(?! (?:diagram|zone|boundary|drawing|view))"
)
_FRAMES = ("in the diagram", "on the diagram", "as drawn")
# A clause with no subject of its own is still about the diagram.
_CARRIES_ON = re.compile(r"(?:ha(?:s|ve)|lacks?|do|does|is|are)\b")

_RATING = re.compile(
    r"\b(?:likelihood|impact|severity|residual[ _-]risk|risk (?:score|rating|level)"
    r"|(?:high|highest|medium|low|lowest|critical)[ -]risk)\b"
)
_DISCLAIMER = re.compile(r"\b(?:not|no|without|never|neither)\b(?: \w+)? (?:a|an|by|on|claim\w*|rank\w*)\b")


def claims_deployed_absence(observation: str) -> str:
    """The clause which says that the real system lacks a control, or nothing."""
    text = observation[:_MOST_READ].lower()
    # Most observations deny nothing but that the control is drawn.
    if "n't" not in text and not _NEGATIVE.search(_NOT_DRAWN.sub(" ", " " + text)):
        return ""
    for sentence in _SENTENCE.split(text):
        about_diagram = False
        framed = sentence.startswith(_FRAMES) or sentence.endswith(_FRAMES)
        for clause in _CLAUSE.split(sentence):
            if _HEDGE.search(clause):
                break
            if _DEPLOYMENT_LACKS.search(clause):
                return clause
            if _DIAGRAM.search(clause):
                about_diagram = True
            elif not (framed or (about_diagram and _CARRIES_ON.match(clause))) and _lacks(clause, text):
                return clause
    return ""


def _lacks(clause: str, observation: str) -> bool:
    """Whether a clause says that a control is absent.

    A bare "no filter" counts, unless the observation mentions the diagram.
    """
    return bool(_SAYS_LACKING.search(clause)) or (
        clause.startswith("no ") and not _DIAGRAM.search(observation)
    )


def mentions_rating(text: str) -> bool:
    """Whether a text may rate a risk. It is a quick test: if false, `rating_in` finds nothing."""
    text = text.lower()
    return any(word in text for word in ("likelihood", "impact", "severity", "risk"))


def rating_in(prose: str) -> str:
    """The words with which prose rates a risk, or nothing. Saying that it gives no rating is none."""
    for sentence in _SENTENCE.split(prose[:_MOST_READ].lower()):
        if (rating := _RATING.search(sentence)) and not _DISCLAIMER.search(sentence, 0, rating.start()):
            return rating[0]
    return ""
