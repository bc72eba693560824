"""From a tree to a threat model, with a remark on all that is in no threat."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from operator import attrgetter

from tmgrade.core.limits import Limits
from tmgrade.core.text.phrasing import listing, quote
from tmgrade.formats.dialects.generic.choosing import LONGEST_JOINED, Telling, chosen
from tmgrade.formats.dialects.generic.columns import SAYING, Vocabulary
from tmgrade.formats.dialects.generic.finding import Batch, Finder
from tmgrade.formats.dialects.generic.labelling import label_tree
from tmgrade.formats.dialects.generic.leftovers import description_in, left_out
from tmgrade.formats.dialects.generic.places import Standing
from tmgrade.formats.dialects.generic.remedies import Remedies
from tmgrade.formats.dialects.generic.tree import Node, check_count, check_length
from tmgrade.formats.dialects.generic.values import id_key, is_sentence, series_of, threat_of
from tmgrade.formats.model.dialect import Dialect
from tmgrade.formats.model.threats import Remark, Threat, ThreatModel, on_dismissed
from tmgrade.formats.model.values import severity_of

_ENTRIES_FOR_AN_ITEM = 5
_ENGLISH = re.compile(r"(?i)\b(?:the|with|threats|assets)\b")
_told = attrgetter("id", "says", "element", "stride")


def model_of_tree(root: Node, dialect: Dialect, names: Vocabulary, limits: Limits) -> ThreatModel | None:
    """None if the tree has no threats and does not say so."""
    check_length(max(map(_length, root.walk())), limits)
    label_tree(root, names)
    finder, order = Finder(root), {node: at for at, node in enumerate(root.walk())}
    entries = sum(len(batch.found) for batch in finder.batches.values())
    check_count(entries, _ENTRIES_FOR_AN_ITEM * limits.max_items, "threats and other entries")
    dismissed: list[Telling] = []
    lists = [list(_tellings(batch, dismissed)) for batch in finder.batches.values()]
    lists = [tellings for tellings in lists if any(each.threat.says for each in tellings)]
    is_english = any(_ENGLISH.search(node.written) for node in order)
    kept = sorted(chosen(lists, is_english=is_english), key=lambda each: order[each.nodes[0]])
    if not (kept or finder.says_none or dismissed):
        return None
    is_guess = bool(kept) and kept[0].standing == Standing.GUESSED
    remedies = Remedies(finder.remedies)
    threats = _rated([remedies.given_to(each.threat, each.nodes[0]) for each in kept], list(order))
    used = {node for each in (*kept, *dismissed) for node in each.nodes}
    remarks = [
        *(Remark("unread", f"The item at {node.source} is not a threat.") for node in finder.unread),
        *on_dismissed([each.threat for each in dismissed]),
        *(Remark("left", message) for message in _doubts(kept, names, root, is_guess=is_guess)),
        *left_out(root, used | remedies.used | set(finder.unread)),
    ]
    about = description_in(root, used | {node for node in order if node.is_record})
    return ThreatModel(dialect.name, threats, remarks=remarks, description=about, is_guessed=is_guess)


def _length(node: Node) -> int:
    """The entries of a table or a list. An entry may have many paragraphs and values, but each label once."""
    if not node.children:
        return len(node.grid)
    uses = Counter(each.label for each in node.children if each.kind not in ("line", "value"))
    return max([len(uses), *uses.values()])


def _tellings(batch: Batch, dismissed: list[Telling]) -> Iterator[Telling]:
    header, last = batch.group.grid[0][1] if batch.group.grid else [], None
    for node, place in batch.found:
        own, is_dismissed = threat_of(node)
        stride, element = own.stride or place.stride, own.element or place.element
        threat = replace(own, stride=stride, element=element, severity=own.severity or place.severity)
        told = Telling(threat, [node], batch.standing, header, place.is_announced)
        # An object among threats that says nothing is a fault to report. A blank row is none.
        says = any(each.role in SAYING and each.text for each in node.children)
        is_mute = told.is_row and not (header or says)
        if is_dismissed and threat.says:
            dismissed += [told] * (batch.standing < Standing.ASIDE)
        elif last and _told(last.threat) == _told(threat) and last.threat.mitigation != threat.mitigation:
            # Some tools write a row for each of a threat's mitigations.
            joined = f"{last.threat.mitigation}\n{threat.mitigation}".strip()
            last.threat = replace(last.threat, mitigation=joined[:LONGEST_JOINED])
            last.nodes.append(node)
        elif threat.says or is_mute:
            yield (last := told)


def _rated(threats: list[Threat], nodes: list[Node]) -> list[Threat]:
    """With the severities that a table of ratings gives their ids."""
    rows = (
        {each.role: each.text for each in sorted(node.children, key=_rank, reverse=True)}
        for node in nodes
        if node.kind == "row" and not node.is_record
    )
    ratings = {
        id_key(row["id"]): severity_of(row["severity"]) for row in rows if "id" in row and "severity" in row
    }
    return [
        replace(each, severity=ratings.get(id_key(each.id)))
        if ratings and not each.severity and series_of(each.id)
        else each
        for each in threats
    ]


def _rank(value: Node) -> int:
    return value.column.rank if value.column else 0


def _doubts(kept: list[Telling], names: Vocabulary, root: Node, *, is_guess: bool) -> Iterator[str]:
    if is_guess:
        yield "Nothing is headed as threats, so the document's entries were taken for them."
    unused = {
        name or "no name": None
        for each in kept
        for name, value in each.threat.unused
        if is_sentence(value) or not name
    }
    if unused:
        yield f"What threats say under {listing(map(quote, unused))} was not read."
    taken = {
        value.label: None
        for each in kept
        for value in each.nodes[0].children
        if each.is_row and not value.column and value.text and value.text == each.threat.text
    }
    if taken:
        yield f"The text was taken from {listing(map(quote, taken))}. --field text=NAME names another."
    found = {node.role for node in root.walk() if node.column and node.column.rank < 0}
    for role, name in names.fields.items():
        if role not in found:
            yield f"Nothing is called {quote(name)}, which was given as the field {role}."
