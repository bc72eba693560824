"""Of all that may be threats, each threat once. A summary, a register or an aside only retells them."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from itertools import chain

from tmgrade.core.text.keys import normalise
from tmgrade.core.vocabulary import STRIDE
from tmgrade.formats.dialects.generic.evidence import SERIES_OF_THREATS
from tmgrade.formats.dialects.generic.markup import ANY_ID
from tmgrade.formats.dialects.generic.places import Standing
from tmgrade.formats.dialects.generic.tree import Node
from tmgrade.formats.dialects.generic.values import id_key, is_sentence, series_of
from tmgrade.formats.model.threats import Threat

_BRACKETS = re.compile(r"[(\[][^()\[\]]*[)\]]| [\u2013\u2014-] [A-Z]+$")
# Only so many threats of one id or title are compared, and only so much text is joined, to keep time linear.
_MOST_NAMESAKES = 20
LONGEST_JOINED = 10_000
_LONGEST_DEFINITION = 120


@dataclass(eq=False)
class Telling:
    """A threat as one list has it. `nodes` are the places that tell it, and `header` is its table's."""

    threat: Threat
    nodes: list[Node]
    standing: Standing
    header: list[str]
    is_announced: bool

    def __post_init__(self) -> None:
        node = self.nodes[0]
        columns = [each.column for each in node.children if each.column]
        self.is_row = node.kind == "row"
        self.is_labelled = bool(self.threat.id or node.stride or columns)
        self.is_called = self.is_announced or any(one.of_threats for one in columns)
        self.title = normalise(_BRACKETS.sub("", self.threat.says[:300].partition("\n")[0]))
        self.keys = [key for key in (self.threat.id and f"#{id_key(self.threat.id)}", self.title) if key]


def chosen(lists: list[list[Telling]], *, is_english: bool) -> list[Telling]:
    """The threats of the best standing, and those that other lists add to them."""
    stated = (each.threat.id for each in chain(*lists) if each.standing == Standing.STATED)
    ids = {id_key(each) for each in stated if series_of(each) in SERIES_OF_THREATS}
    for each in chain(*(tellings for tellings in lists if _only_retells(tellings, ids))):
        each.standing = max(each.standing, Standing.SUMMARY)
    _demote_few(lists)
    # Among guesses, mitigations are the surest sign. In another language, so is a table.
    for is_sure in (_is_remedied, lambda each: each[0].is_row and not is_english):
        if any(len(each) > 2 and each[0].standing == Standing.GUESSED and is_sure(each) for each in lists):
            lists = [each for each in lists if is_sure(each) or each[0].standing < Standing.GUESSED]
    best = min((tellings[0].standing for tellings in lists), default=Standing.STATED)
    threats = _Threats()
    for tellings in lists:
        if tellings[0].standing == best:
            threats.add([each for each in tellings if not threats.merges(each)])
    main = list(threats.kept)
    said = ((each.threat, each.is_labelled) for each in main)
    full = (is_sentence(one.says) or all((is_named, one.title, one.text)) for one, is_named in said)
    if best == Standing.GUESSED and 3 * sum(full) < len(main):
        return []
    series = {series_of(each.threat.id) for each in main} - {""}
    is_labelled = 2 * sum(each.is_labelled for each in main) > len(main)
    for tellings in (each for each in lists if each[0].standing > best):
        first, new = tellings[0], [each for each in tellings if not threats.merges(each)]
        overlaps = len(new) < len(tellings)
        # A summary may be the whole list, with details of only the worst.
        is_fuller = first.is_labelled and len(tellings) > (len(main) if overlaps else 2 * len(main) + 2)
        is_own = first.standing == Standing.DERIVED and not is_labelled and first.nodes[0].kind != "line"
        # One or two entries that are not headed as threats do not outrank a longer list.
        is_more = len(main) < min(3, len(tellings)) and not (overlaps or main[0].is_announced)
        is_own |= is_more and (first.standing < Standing.ASIDE or _is_remedied(tellings))
        more = series if overlaps else set()
        if first.standing < Standing.ASIDE or is_own:
            threats.add([each for each in new if is_fuller or is_own or series_of(each.threat.id) in more])
    return threats.kept


def _is_remedied(tellings: list[Telling]) -> bool:
    return 2 * sum(bool(each.threat.mitigation) for each in tellings) > len(tellings)


def _demote_few(lists: list[list[Telling]]) -> None:
    """A few entries that only happen to look like threats must not displace all the others."""
    stated = [tellings for tellings in lists if tellings[0].standing == Standing.STATED]
    kinds = Counter(each.nodes[0].kind for each in chain(*stated))
    others = Counter(each.standing for each in chain(*lists) if each.standing > Standing.STATED)
    rival = min(others.keys() - {Standing.ASIDE}, default=Standing.STATED)
    is_outnumbered = 2 * kinds.total() <= others[rival] and not any(told[0].is_announced for told in stated)
    for told in stated:
        uncalled = [each.nodes[0] for each in told if not each.is_called]
        # Of another form than nearly all, such as a table of packages or an attacker.
        strays = sum(node.is_record and 3 * kinds[node.kind] < kinds.total() for node in uncalled)
        standing = Standing.DERIVED if 2 * strays > len(told) else Standing.STATED
        if is_outnumbered and (rival == Standing.DERIVED or (uncalled and kinds.total() == 1)):
            standing = rival
        for each in told:
            each.standing = standing


def _only_retells(tellings: list[Telling], ids: set[str]) -> bool:
    """Whether a list only defines STRIDE's six categories, or each entry cites the threats that it is on."""
    threats = [each.threat for each in tellings]
    is_legend = "".join(each.stride for each in threats) == STRIDE and not any(
        each.id or each.element or each.mitigation or each.severity or len(each.says) > _LONGEST_DEFINITION
        for each in threats
    )
    return is_legend or all(
        any("threat" in name.lower() and ANY_ID.match(value) for name, value in each.unused)
        or (each.id and id_key(each.id) not in ids and ids & _cited(each.title, *dict(each.unused).values()))
        for each in threats
    )


def _cited(*texts: str) -> set[str]:
    return set(map(id_key, ANY_ID.findall(" ".join(texts)[:LONGEST_JOINED])))


class _Threats:
    """The threats so far, by id and by title."""

    def __init__(self) -> None:
        self.kept: list[Telling] = []
        self._named: defaultdict[str, list[Telling]] = defaultdict(list)

    def add(self, tellings: list[Telling]) -> None:
        self.kept += tellings
        for each in tellings:
            for key in each.keys:
                self._named[key].append(each)

    def merges(self, told: Telling) -> bool:
        """Whether this tells of a threat that is here, which then gains what only this one says."""
        namesakes = (each for key in told.keys for each in self._named[key][:_MOST_NAMESAKES])
        known = next((each for each in namesakes if _is_same(each, told)), None)
        if known:
            is_detail = told.standing == Standing.GUESSED and told.title == known.title
            known.threat = _merged(known.threat, told.threat, is_detail or told.standing < Standing.ASIDE)
            known.nodes += told.nodes
        return known is not None


def _is_same(known: Telling, told: Telling) -> bool:
    """Lists of one form may each count from T1, and may give one title to threats on different elements."""
    one, other = known.threat, told.threat
    is_retold = told.standing > known.standing
    is_of_one_form = (known.is_row, known.header) == (told.is_row, told.header)
    if known.title != told.title:
        words = [set(each.title.split("-")) for each in (known, told)]
        is_alike = 2 * len(words[0] & words[1]) > min(map(len, words))
        is_apart = is_retold or known.is_row != told.is_row
        return is_apart or (is_alike and not is_of_one_form) if series_of(one.id) else is_apart and is_alike
    has_two_ids = one.id and other.id and id_key(one.id) != id_key(other.id)
    if has_two_ids and (is_of_one_form or series_of(one.id) == series_of(other.id)):
        return False
    if is_retold or not is_of_one_form:
        return is_retold or len(known.nodes) < 2 or known.keys == told.keys != [known.title]
    same = (one.says, one.element, one.stride) == (other.says, other.element, other.stride)
    return same and known.nodes[0].label == told.nodes[0].label


def _merged(one: Threat, other: Threat, takes_text: bool) -> Threat:
    fuller, briefer = (other, one) if takes_text and len(other.says) > len(one.says) else (one, other)
    adds = takes_text and len(fuller.text) < LONGEST_JOINED and briefer.text not in fuller.says
    return replace(
        fuller,
        id=one.id or other.id,
        text=f"{fuller.text}\n{briefer.text}".strip() if adds else fuller.text,
        mitigation=fuller.mitigation or briefer.mitigation,
        severity=fuller.severity or briefer.severity,
        stride=fuller.stride or briefer.stride,
        element=one.element or other.element,
    )
