"""From the named values of a row, an item or a section to a threat."""

import re
from collections import defaultdict
from collections.abc import Iterable

from tmgrade.core.text.keys import normalise
from tmgrade.core.text.phrasing import snippet
from tmgrade.formats.dialects.generic.columns import Role, column
from tmgrade.formats.dialects.generic.places import Place, category_of
from tmgrade.formats.model.prose import without_orders, without_remedy
from tmgrade.formats.model.threats import Threat
from tmgrade.formats.model.values import cia_letters, severity_of, stride_letters, words_of

Field = tuple[str, str]

ID = (
    r"(?:(?i:threat|risk|finding|scenario)[- ]?#?\d{1,5}(?:-[A-Z]\b)?"
    r"|[A-Z]{1,8}(?:[-_.][A-Z]{1,8}){0,2}[-_.]?\d{1,5}(?:[-.]\d{1,4}){0,2}[a-z]?)"
)
_LEADING_ID = re.compile(
    rf"\[({ID})\]:?\s*|({ID})(?:\s*[:\u2013\u2014|\u00b7\u2022]\s*|[.)]\s+|\s+--?\s+|\s+(?=[A-Z(\[])|$)"
)
# Shaped as ids are, and as likely to start a sentence.
_NO_ID = re.compile(r"(?:S3|EC2|K8s|(?:CVE|CWE|SHA|MD|TLS|HTTP|ISO|RFC|IPV|AES|GPT|SOC)[-\d.]+)\b")
_REFERENCES = re.compile(rf"(?:(?:{ID}|\d+)(?:[\s,;/&+>\u2013\u2192-]+|$)){{1,50}}+")
_NOTHING = re.compile(
    r"(?:na|none|nil|null|tbd|todo"
    r"|(?:n a|none (?:identified|found|known|detected)"
    r"|not (?:applicable|relevant|a concern|an issue)|does not apply)(?: .*)?"
    r"|no (?:\w+ ){0,3}(?:threats?|risks?|findings|components)"
    r"(?: (?:were |was |are )?(?:identified|found|detected|appl\w+).*)?)?"
)
_NO_THREATS = re.compile(
    r"(?i)no (?:\w+ ){0,2}threats?(?: here)?(?:[.;,:]| [(\u2013\u2014-]| (?:as|since|because) )"
)
# `Mitigated` holds a mitigation in one document and a flag in the next, and `Response` a decision.
_FLAG = re.compile(
    r"(?i)\W*(?:true|false|yes|no|y|n|[01]|partial(?:ly)?|partly|fully|exposed"
    r"|(?:not |planned )?(?:mitigat|accept|transfer|avoid|reduc)\w*(?:\W+\d+%)?)\W*"
)
_RATING_WORDS = 3
_WORDS_IN_A_SENTENCE = 6
_SET_OFF = re.compile(r"(?:[(\[]|[\u2013\u2014|-] )([\w :,;/|]{1,60})(?:[)\]]|$)")
_LABELLED_RATING = re.compile(r"\b(Severity|Risk|Priority|Impact): (\w+(?: \w+)?)(?= ?[.,;|)\n]|$)")
# Every row below a merged cell repeats it.
_LONGEST_ELEMENT = 500


def threat_of(fields: Iterable[Field], place: Place, source: str) -> Threat:
    """The id is as written, and may be empty."""
    held = _by_role(fields)
    says = [value for value in held["title"] + held["text"] if not category_of(value)]
    categories = held["category"] + [value for value in held["title"] if value not in says]
    titles = [value for value in held["title"][:2] if value in says]
    written, title = split_id(titles[0]) if titles else ("", "")
    if title:
        says.remove(titles[0])
    elif written:
        says = says[1:]
    effects = [value for value in held["effect"] if not is_rating(value)] if title or says else []
    parts = [without_remedy(value) for value in dict.fromkeys([title, *says, *effects])]
    if not (held["mitigation"] or any(remedy for _, remedy in parts)):
        parts = [without_orders(said) for said, _ in parts]
    title, text = parts[0][0], "\n".join(said for said, _ in parts[1:] if said)
    if not held["text"]:
        # A lone `Threat` column holds the whole statement.
        title, text = (title, text) if len(title) <= 80 else ("", f"{title}\n{text}".strip())
    letters = next(filter(None, map(stride_letters, categories)), "") or _leading_category(title or text)
    letters = letters or _leading_category(text.partition("\n")[0])
    ratings = held["severity"] + [value for value in held["effect"] if is_rating(value)]
    ratings += _ratings_in(title or " ".join(categories)) + _ratings_beside(text)
    ends = " to ".join(held["from"][:1] + held["to"][:1]) if held["from"] and held["to"] else ""
    return Threat(
        id=next(iter(held["id"]), written),
        title=title,
        text=text,
        mitigation="\n".join(held["mitigation"] + [remedy for _, remedy in parts if remedy]),
        severity=next(filter(None, map(severity_of, ratings)), place.severity),
        stride=letters or place.stride,
        cia=cia_letters(" ".join(held["cia"])),
        element=snippet(next(iter(held["element"]), ends or place.element), _LONGEST_ELEMENT),
        source=source,
    )


def split_id(text: str) -> tuple[str, str]:
    """`T3: Forged token` as its id and the rest."""
    found = None if _NO_ID.match(text) else _LEADING_ID.match(text)
    return (found[1] or found[2], text[found.end() :]) if found else ("", text)


def id_key(written: str) -> str:
    """`T-03`, `t3` and `Threat 3` agree."""
    return re.sub(r"(?<!\d)0+(?=\d)|(?<!\d)-", "", normalise(written).replace("threat", "t"))


def series_of(written: str) -> str:
    """`TM` of `TM-003`. A bare number is in no series, since any list may count from 1."""
    return re.sub(r"[\W\d_]+", "", written).casefold() if re.search(r"\d", written) else ""


def is_references(value: str) -> bool:
    return _REFERENCES.fullmatch(value) is not None


def is_rating(value: str) -> bool:
    words = words_of(value).split()
    if not words or len(words) > _RATING_WORDS:
        return False
    rest = [word for word in words if not (word.isdigit() or severity_of(word))]
    return set(rest) <= {"very", "to", "risk", "impact"} or bool(re.fullmatch(r"p\d", words[0]))


def is_nothing(value: str) -> bool:
    """Whether a value only says that there is none: a dash, `N/A` or `No threats identified`."""
    return bool(_NOTHING.fullmatch(words_of(value)) or _NO_THREATS.match(value))


def is_prose(value: str) -> bool:
    """Whether a value could say what a threat is, as a rating, a category or a list of ids cannot."""
    return not (is_nothing(value) or is_rating(value) or category_of(value) or is_references(value))


def is_sentence(value: str) -> bool:
    return value.count(" ") >= _WORDS_IN_A_SENTENCE


def _by_role(fields: Iterable[Field]) -> defaultdict[Role, list[str]]:
    held: defaultdict[Role, list[str]] = defaultdict(list)
    known = [(found, value.strip()) for name, value in fields if value and (found := column(name))]
    for found, value in sorted(known, key=lambda each: each[0].rank):
        if found.role == "other" or (found.role != "id" and is_nothing(value)) or not value:
            continue
        if found.role == "mitigation" and _FLAG.fullmatch(value):
            continue
        # `Risk` is a statement in one table and a rating in the next.
        is_rated = found.role == "title" and (is_rating(value) or _opens_with_rating(value, found.rank))
        held["severity" if is_rated else found.role].append(value)
    return held


def _ratings_in(title: str) -> list[str]:
    """The ratings in `Replay (High)` or `Replay [Spoofing, risk: high]`."""
    return [each for tags in _SET_OFF.findall(title) for each in re.split("[:,;/|]", tags) if is_rating(each)]


def _ratings_beside(text: str) -> list[str]:
    """Those that a text gives after a label, as in `Severity: low.`, or in the brackets that end it."""
    labelled = _LABELLED_RATING.findall(text) if ":" in text else []
    labelled.sort(key=lambda each: each[0] == "Impact")
    closing = _ratings_in(text[text.rfind("(") :]) if text.endswith(")") else []
    return [rating for _, rating in labelled if is_rating(rating)] + closing


def _opens_with_rating(value: str, rank: int) -> bool:
    risk = column("risk")
    return bool(risk and rank == risk.rank) and is_rating(re.split(r"[(:,.\u2013\u2014]| - ", value[:40])[0])


def _leading_category(text: str) -> str:
    """The letters of `Spoofing: a forged token` or `Forged token (Spoofing)`."""
    start = re.split(r"[:)\]\u2013\u2014]| - | \(", text[:80])[0]
    end = re.search(r"[(\[]([^()\[\]]+)[)\]]$", text[-80:])
    return category_of(start) or (category_of(end[1]) if end else "")
