"""From a node that is a threat to its title, text, mitigation and the rest."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from tmgrade.core.text.keys import normalise
from tmgrade.core.text.phrasing import snippet
from tmgrade.formats.dialects.generic.columns import COLUMNS, SAYING, Column, Role
from tmgrade.formats.dialects.generic.headings import category_of, unnumbered
from tmgrade.formats.dialects.generic.markup import ANY_ID, split_id
from tmgrade.formats.dialects.generic.tree import Node
from tmgrade.formats.model.prose import without_remedy
from tmgrade.formats.model.threats import Threat
from tmgrade.formats.model.values import cia_letters, is_dismissal, severity_of, stride_letters, words_of

_NOTHING = re.compile(
    r"(?:na|none|nil|null|tbd|todo|true|false|yes|no"
    r"|(?:n a|none (?:identified|found|known|detected|for|in)"
    r"|not (?:applicable|relevant|a concern|an issue)|does not apply)(?: .*)?"
    r"|no (?:\w+ ){0,3}(?:threats?|risks?|findings|vulnerabilities|components|mitigation provided)"
    r"(?: (?:were |was |are )?(?:identified|found|detected|appl\w+).*)?|no mitigation provided)?"
)
_NO_THREATS = re.compile(r"(?i)no (?:\w+ ){0,2}threats?(?: here)?(?:[.;,:]| [(\u2013\u2014-]| (?:as|since) )")
# `Mitigated` holds a mitigation in one document and a flag in the next, and `Response` a decision.
_FLAG = re.compile(
    r"y|n|\d+|partial(?:ly)?|fully|(?:not )?(?:mitigat|accept|transfer|avoid|reduc)\w*(?: \d+)?"
)
_SET_OFF = re.compile(r"(?:[(\[]|[\u2013\u2014|-] )([^()\[\]\u2013\u2014]{1,60})(?:[)\]]|$)")
_LABELLED_RATING = re.compile(r"\b(?:Severity|Risk|Priority): (\w+(?: \w+)?)(?= ?[.,;|)\n]|$)")
_WORDS_IN_A_RATING = 3
_WORDS_IN_A_SENTENCE = 4
_LONGEST_TITLE = 80
# Every threat of a group repeats it.
_LONGEST_ELEMENT = 500


class Value(NamedTuple):
    """`column` is None where the name is unknown."""

    column: Column | None
    name: str
    text: str

    @property
    def role(self) -> Role | None:
        return self.column.role if self.column else None


def is_rating(value: str) -> bool:
    """Whether a value is a rating, with or without its reason: `High`, `P1` or `Low, since it is slow`."""
    start = re.split(r"[,(]| [\u2013\u2014-] ", value[:80])[0]
    words = words_of(start if severity_of(start) else value).split()
    if not words or len(words) > _WORDS_IN_A_RATING:
        return False
    rest = [word for word in words if not (word.isdigit() or severity_of(word))]
    if ANY_ID.fullmatch(start) and "." in start:  # `Info.1`
        return False
    return set(rest) <= {"very", "to", "risk", "impact"} or bool(re.fullmatch(r"p\d", words[0]))


def is_nothing(value: str) -> bool:
    """Whether a value only says that there is none: a dash, `N/A` or `No threats identified`."""
    return bool(_NOTHING.fullmatch(words_of(value)) or _NO_THREATS.match(value))


def is_references(value: str) -> bool:
    return not re.search(r"[^\W\d]", ANY_ID.sub("", value[:500]))


def is_prose(value: str) -> bool:
    """Whether a value could say what a threat is, as a rating, a category or a list of ids cannot."""
    if value.count(" ", 0, 200) > 3 * _WORDS_IN_A_RATING:
        return not is_nothing(value)
    return not (is_nothing(value) or is_rating(value) or category_of(value) or is_references(value))


def is_sentence(value: str) -> bool:
    """Some scripts have no spaces, and three bytes for a character."""
    return value.count(" ") + (len(value.encode(errors="replace")) - len(value)) // 5 >= _WORDS_IN_A_SENTENCE


def id_key(written: str) -> str:
    """`T-03`, `t3` and `Threat 3` agree."""
    key = re.sub(r"threat(?:-id)?(?:-t(?=-?\d))?", "t", normalise(written))
    return re.sub(r"(?<!\d)0+(?=\d)|(?<!\d)-", "", key)


def series_of(written: str) -> str:
    """`tm` of `TM-003`. A bare number is in no series, since any list may count from 1."""
    return re.sub(r"[\W\d_]+", "", id_key(written)) if re.search(r"\d", written) else ""


def text_of(node: Node) -> str:
    """All that a labelled value says. Of an object in it, such as a mitigation, only its words count."""
    texts = [node.text]
    for child in node.children:
        if child.kind == "value" and child.text == "true":
            texts.append(child.label)
        elif child.kind in ("item", "line") or (child.kind == "section" and not child.source.count("/")):
            texts += [": ".join(filter(None, (child.id or child.label, text_of(child))))]
        elif child.role in (None, "mitigation", node.role, *SAYING) and child.text != "false":
            texts.append(text_of(child))
    return "\n".join(filter(None, texts))


def values_of(node: Node) -> Iterator[Value]:
    """The values below a node. Prose is its text, unless it goes on from a label such as `Mitigation`."""
    going_on = prose = COLUMNS["description"]
    for child in node.children:
        named = [each.kind == "value" for each in child.children if each.column]
        is_object = child.kind == "section" and any(named)
        if child.kind in ("table", "row") or (is_object and child.role in SAYING):
            yield from _of_object(child)
        elif child.column or child.topic == "remedies":
            column = child.column or COLUMNS["measure"]
            has_own = column.role != "mitigation" and not all(named)
            yield Value(column, child.label, child.text if has_own else text_of(child))
            yield from values_of(child) if has_own else ()
            is_open = column.role == "mitigation" or not (child.text or child.children)
            going_on = column if is_open and child.kind != "section" and node.kind != "row" else prose
        elif child.kind == "value" or node.kind == "row" or is_object:
            yield Value(None, child.label, text_of(child))
        elif going_on is prose:
            yield Value(prose, "", " ".join(filter(None, (child.id, child.written))))
            yield from values_of(child)
        else:
            yield Value(going_on, "", ": ".join(filter(None, (child.label, text_of(child)))))


def _of_object(node: Node) -> Iterator[Value]:
    """A table or an object inside a threat. One whose first column is `Control` is all mitigation."""
    first = next((each for each in node.children if each.role != "id"), node)
    if first.role == "mitigation":
        yield Value(first.column, first.label, text_of(node))
    else:
        for each in values_of(node):
            is_action = words_of(each.name) == "action" and node.role in SAYING
            yield each._replace(column=COLUMNS["description"]) if is_action else each


def threat_of(node: Node) -> tuple[Threat, bool]:
    """A node's threat, with its id as written, and whether it is marked as dismissed."""
    values = [each for each in values_of(node) if each.text]
    held = _by_role(values)
    heading = "" if node.column or node.topic == "threats" else unnumbered(node.label)
    heading = "" if category_of(heading) else heading
    titles = [heading, *held["title"]] if heading else held["title"]
    texts = list(filter(is_prose, [node.text] if node.text else [])) + held["text"]
    # A kind of attack that is not one of STRIDE's is the nearest thing to a title.
    sorts = (each for each in values if each.role == "category" and re.search("(?i)threat|attack", each.name))
    titles = titles or [each.text for each in sorts if is_prose(each.text)][:1]
    if not texts and (not titles or (held["mitigation"] and not is_sentence(titles[0]))):
        texts = _first_sentence(values, or_any=not titles)
    if not (titles or texts or any(each.role in SAYING for each in values)):
        # `Denial of service` may be all that a threat says.
        kinds = [each.text for each in values if each.column == COLUMNS["kind"]]
        bare = node.text if node.kind == "item" and not node.label else ""
        titles = list(filter(category_of, kinds or [bare]))[:1]
    written, title = split_id(titles[0]) if titles else ("", "")
    effects = held["effect"] if title or texts else []
    parts = [without_remedy(each) for each in dict.fromkeys([title, *titles[1:], *texts, *effects])]
    title, text = parts[0][0], "\n".join(said for said, _ in parts[1:] if said)
    if not texts and len(title) > _LONGEST_TITLE:  # a lone `Threat` column holds the whole statement
        title, text = "", f"{title}\n{text}".strip()
    tags = [tag for each in (title, node.text, text.partition("\n")[0]) for tag in _tags(each)]
    ends = " to ".join(held["from"][:1] + held["to"][:1]) if held["from"] and held["to"] else ""
    threat = Threat(
        id=node.id or next(iter(held["id"]), written),
        title=title,
        text=text,
        mitigation="\n".join(held["mitigation"] + [remedy for _, remedy in parts if remedy]),
        severity=next(filter(None, map(severity_of, held["severity"] + list(filter(is_rating, tags)))), None),
        stride=next(filter(None, map(stride_letters, held["category"])), node.stride)
        or next(filter(None, map(category_of, tags)), ""),
        cia=cia_letters(" ".join(held["cia"])),
        element=snippet(next(iter(held["element"]), ends), _LONGEST_ELEMENT),
        source=node.source,
        unused=tuple((each.name, each.text) for each in values if _is_unused(each, texts)),
    )
    verdicts = {words_of(each.text) for each in values if each.role == "verdict"}
    is_dismissed = any(is_dismissal(each.text) for each in values if each.role == "status")
    return threat, is_dismissed or not verdicts.isdisjoint(("no", "n", "false", "n a"))


def _by_role(values: list[Value]) -> defaultdict[Role, list[str]]:
    """A column that the user has named is the only one of its role."""
    held: defaultdict[Role, list[str]] = defaultdict(list)
    known = [(each.column, each.text) for each in values if each.column]
    users = {column.role for column, _ in known if column.rank < 0}
    for column, text in sorted(
        known, key=lambda each: 0 if each[0].role == "text" and not each[0].of_threats else each[0].rank - 99
    ):
        is_flag = column.role == "mitigation" and _FLAG.fullmatch(words_of(text))
        is_said = column.role in (*SAYING, "effect")
        is_empty = not is_prose(text) if is_said else column.role != "id" and is_nothing(text)
        if not (is_flag or is_empty or (column.role in users and column.rank >= 0)):
            held[column.role].append(text)
    return held


def _first_sentence(values: list[Value], *, or_any: bool) -> list[str]:
    """Under names that are all unknown, the first sentence is the text, or else the longest value."""
    unknown = [each.text for each in values if not each.column and is_prose(each.text)]
    if or_any and not unknown and any(each.role == "mitigation" for each in values):
        unknown = [each.text for each in values if each.column == COLUMNS["capability"]]
    return list(filter(is_sentence, unknown))[:1] or sorted(unknown, key=len)[-1:] * or_any


def _tags(line: str) -> list[str]:
    """What is set off in a line, such as `(Spoofing, High)`, and what stands before its colon."""
    set_off = [
        part.strip() for each in _SET_OFF.findall(line[:300] + line[300:][-80:]) for part in each.split(",")
    ]
    return [*_LABELLED_RATING.findall(line), *set_off, re.split(r":| [\u2013\u2014(-]", line[:80])[0]]


def _is_unused(value: Value, texts: list[str]) -> bool:
    if value.role in ("severity", "category"):
        return not (severity_of if value.role == "severity" else stride_letters)(value.text)
    is_spare = value.role in (None, "other", "likelihood", "status")
    return is_spare and not is_nothing(value.text) and value.text not in texts[:1]
