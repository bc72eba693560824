"""Finding the gold element that a threat's free text names."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import islice

from tmgrade.core.text.keys import normalise
from tmgrade.core.vocabulary import BOUNDARIES, FLOWS, NODE_CLASSES
from tmgrade.formats.model.inventory import Entry
from tmgrade.gold import Element, Gold
from tmgrade.grading.matching.names import LONGEST_NAME, Fit, Likeness, best_fits, names_of

_ARROW = re.compile(
    r"(?P<both><[-=]+>|[↔⇄⇆⟷⇔])|(?P<back><[-=]+|[←⟵])|[-=\u2013\u2014.]{1,3}>+|\s>\s|[→⟶⇒➔➜]|\sto\s|-to-|から",
    re.IGNORECASE,
)
_BETWEEN = re.compile(r"(.*?)\bbetween\s(.+?)\sand\s(.+)", re.IGNORECASE | re.DOTALL)
_BEFORE_SOURCE = re.compile(r".*(?:\bfrom\s|:|\((?![^(]*\)))", re.IGNORECASE | re.DOTALL)
_AFTER_TARGET = re.compile(r"[()\[:,;]|\s(?:[-\u2013\u2014]|via|over|with|for|and)\s", re.IGNORECASE)
_SEPARATOR = re.compile(
    r"[()\[\]\n:,;|/+&、\uff08\uff09\u2013\u2014]|<br ?/?>|\s(?:-|and|or)\s", re.IGNORECASE
)
# Words that announce an element and are no part of its name.
_LABEL = re.compile(
    r"^\W*(?:data ?flow|flow|component|element|process|store|actor|boundary)s?\W*:", re.IGNORECASE
)
_FLOW_WORD = re.compile(r"\b(?:data ?)?(?:flow|link|connection|channel|traffic|path)s?\b", re.IGNORECASE)
_THINGS = ("components", "data_stores")
_MOST_PARTS = 8
_MOST_ARROWS = 3
_GROUPS = (NODE_CLASSES, (FLOWS,), (BOUNDARIES,))


class Placer:
    """Resolves text against a gold system, and against the names and ids that a prediction gave it."""

    def __init__(self, gold: Gold, stands_for: Mapping[Entry, Element]) -> None:
        self._names = names_of(gold)
        elements = [element for each in gold.elements.values() for element in each]
        self._tables = [
            _table((normalise(name), each) for each in elements for name in (each.name, *each.aliases)),
            _table((entry.name_key, element) for entry, element in stands_for.items()),
            _table((entry.id_key, element) for entry, element in stands_for.items()),
            _table((element.id_key, element) for element in elements),
        ]
        self._leaving = _table((flow.source, flow) for flow in gold.flows)
        self._placed: dict[str, Element | None] = {}

    def place(self, text: str) -> Element | None:
        if text not in self._placed:
            found = self._meanings(text)
            self._placed[text] = found[0] if len(found) == 1 else None
        return self._placed[text]

    def _meanings(self, text: str) -> list[Element]:
        """The elements that a text may name, by the most exact method that finds any."""
        exact, text = self._exact(text), _LABEL.sub("", text[:LONGEST_NAME])
        # Keys drop punctuation, so `Rider -> gateway` has the key of `Rider gateway`.
        if exact and not _ARROW.search(text.replace(" to ", " ")):
            return exact
        flows = self._route(text)
        if flows or exact:
            return flows or exact
        fits = self._fits(text)
        same = _first_group([fit.element for fit in fits if fit.likeness is Likeness.SAME])
        if same or flows is not None:
            return same
        parts = [part for part in _SEPARATOR.split(text) if normalise(part)][:_MOST_PARTS]
        # The first of a list is what a threat is mainly on, and a qualifier follows its name.
        meanings = [self._exact(part) or _meant(self._fits(part)) for part in parts]
        readings = [*meanings[:1], _meant(fits), *meanings[1:]]
        return next((found for found in readings if len(found) == 1), [])

    def _exact(self, text: str) -> list[Element]:
        key = normalise(text)
        return next((_first_group(table[key]) for table in self._tables if key in table), [])

    def _fits(self, text: str) -> list[Fit]:
        # Labels are made of everyday words, so one word of a label does not name its flow.
        flows = [
            fit for fit in self._names.flows.fits(text) if fit.shared > 1 or fit.likeness is Likeness.SAME
        ]
        return [*self._names.nodes.fits(text), *flows, *self._names.boundaries.fits(text)]

    def _route(self, text: str) -> list[Element] | None:
        """The flows between two nodes that the text names. None when it does not name two."""
        found = None
        for source, target, label, either_way in _routes(text):
            sources, targets = self._nodes(source), self._nodes(target)
            if sources and targets and set(sources) != set(targets):
                forth, back = self._between(sources, targets), self._between(targets, sources)
                # A diagram often draws one arrow for a request and its reply.
                found = self._labelled(forth + back if either_way else forth or back, label) or forth or back
                if found:
                    break
        return found

    def _nodes(self, texts: Iterable[str]) -> list[Element]:
        """The nodes that one end of a flow may be. Several will do, if only one of them has the flow."""
        for text in texts:
            exact = [each for each in self._exact(text) if each.kind in NODE_CLASSES]
            if nodes := exact or [fit.element for fit in best_fits(self._names.nodes.fits(text))]:
                return nodes
        return []

    def _between(self, sources: list[Element], targets: list[Element]) -> list[Element]:
        ends = {target.id_key for target in targets}
        return [
            flow for source in sources for flow in self._leaving.get(source.id_key, ()) if flow.target in ends
        ]

    def _labelled(self, flows: list[Element], label: str) -> list[Element]:
        if len(flows) <= 1:
            return flows
        among = set(flows)
        fits = (fit for fit in self._names.flows.fits(label) if fit.element in among)
        return [fit.element for fit in best_fits(fits)]


def _routes(text: str) -> Iterator[tuple[list[str], list[str], str, bool]]:
    """Each way to read a text as a flow: sources, targets, a label, and whether it runs both ways."""
    if between := _BETWEEN.match(text):
        yield *_ends(f"{between[1]}:{between[2]}", between[3]), True
    for arrow in islice(_ARROW.finditer(text), _MOST_ARROWS):
        before, after = text[: arrow.start()], text[arrow.end() :]
        sources, targets, label = _ends(before, after)
        if arrow["back"]:
            sources, targets = targets, sources
        yield sources, targets, label, bool(arrow["both"])


def _ends(before: str, after: str) -> tuple[list[str], list[str], str]:
    lead = _BEFORE_SOURCE.match(before)
    source = before[lead.end() :] if lead else before
    hop = next((after[: each.start()] for each in _ARROW.finditer(after) if each[0] != "-to-"), after)
    target = _AFTER_TARGET.split(hop, maxsplit=1)[0]
    label = f"{lead[0] if lead else ''} {hop[len(target) :]}"
    return _spellings(source), _spellings(target), _FLOW_WORD.sub("", label)


def _spellings(end: str) -> list[str]:
    """An end as written, then without a qualifier, then without a last word such as `upload`."""
    bare = _FLOW_WORD.sub("", _AFTER_TARGET.split(end, maxsplit=1)[0]).strip()
    return [end, bare, bare.rpartition(" ")[0]]


def _meant(fits: list[Fit]) -> list[Element]:
    """The elements that the best fits stand for. `Customer portal` is not taken for the customer."""
    credible = (
        fit
        for fit in best_fits(fits)
        if fit.likeness > Likeness.LOOSE or not fit.adds or fit.shared > 1 or fit.element.kind in _THINGS
    )
    return _first_group([fit.element for fit in credible])


def _first_group(elements: Collection[Element]) -> list[Element]:
    """The nodes among these elements, or else the flows, or else the boundaries."""
    groups = ([each for each in elements if each.kind in kinds] for kinds in _GROUPS)
    return next(filter(None, groups), [])


def _table(pairs: Iterable[tuple[str, Element]]) -> dict[str, set[Element]]:
    table = defaultdict(set)
    for key, element in pairs:
        if key:
            table[key].add(element)
    return dict(table)
