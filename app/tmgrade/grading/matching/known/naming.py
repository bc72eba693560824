"""The names that a threat model and its gold use for the system's elements, and where a text has them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise, takewhile
from typing import NamedTuple

from tmgrade.formats.model.inventory import Inventory
from tmgrade.formats.model.threats import Threat
from tmgrade.gold import Gold
from tmgrade.grading.matching.known.wording import PASSAGE_CHARACTERS, Stems, Wording, stems_of

# Stands for an element's name among a text's stems.
NAME = "@"
_LONGEST_NAME = 20
_MOST_ENTRIES = 1_000
_LONGEST_FILLER = 8
_MOST_FRAMES = 50
# Between the ends of a flow, its label, and the items of a list.
_BETWEEN = re.compile(r"[-=]+>|[→↔;:()]")


class Masked(NamedTuple):
    """A text with its names picked out."""

    # For each sentence, its stems with `NAME` for each name.
    sentences: tuple[Stems, ...]
    names: frozenset[Stems]

    @property
    def skeleton(self) -> Stems:
        return tuple(stem for sentence in self.sentences for stem in sentence)


class Names:
    def __init__(self, names: Iterable[Stems]) -> None:
        self._names = {name for name in names if 0 < len(name) <= _LONGEST_NAME}
        self._lengths: dict[str, set[int]] = defaultdict(set)
        for name in self._names:
            self._lengths[name[0]].add(len(name))

    def mask(self, wording: Wording) -> Masked:
        sentences, found = [], set()
        for _, stems in wording:
            skeleton, at = [], 0
            while at < len(stems):
                lengths = self._lengths.get(stems[at], ())
                length = max((n for n in lengths if stems[at : at + n] in self._names), default=0)
                found.add(stems[at : at + length])
                skeleton.append(NAME if length else stems[at])
                at += length or 1
            sentences.append(tuple(skeleton))
        return Masked(tuple(sentences), frozenset(found - {()}))


def names_in(gold: Gold, inventory: Inventory, threats: Sequence[Threat], texts: Iterable[Wording]) -> Names:
    elements = {threat.element[:PASSAGE_CHARACTERS] for threat in threats}
    written = elements | {part for element in elements for part in _BETWEEN.split(element, 4)}
    written |= {name for each in gold.by_key.values() for name in (each.name, *each.aliases)}
    written |= {entry.name for entries in inventory.entries.values() for entry in entries[:_MOST_ENTRIES]}
    return Names({stems_of(name[:PASSAGE_CHARACTERS]) for name in written} | _fillers(texts))


def _fillers(texts: Iterable[Wording]) -> set[Stems]:
    """What fills the blank in three or more templates: the names, where nothing else gives them."""
    sentences = {sentence.stems for wording in texts for sentence in wording}
    nominated = Counter(_frames(sentences))
    likeliest = sorted(nominated, key=lambda frame: (-nominated[frame], frame))[:_MOST_FRAMES]
    filled = defaultdict(set)
    for before, after in likeliest:
        for each in sentences:
            start, end = len(before), len(each) - len(after)
            if 0 < end - start <= _LONGEST_FILLER and each[:start] == before and each[end:] == after:
                filled[each[start:end]].add(each)
    return {filler for filler, found_in in filled.items() if len(found_in) >= 3}


def _frames(sentences: set[Stems]) -> Iterator[tuple[Stems, Stems]]:
    """What comes before and after the difference, in sentences that start or end alike."""
    for ordered in (sorted(sentences), sorted(sentences, key=lambda each: each[::-1])):
        for one, other in pairwise(ordered):
            before = _common_start(one, other)
            after = _common_start(one[len(before) :][::-1], other[len(before) :][::-1])[::-1]
            if len(before) + len(after) >= max(2, len(one) - _LONGEST_FILLER):
                yield before, after


def _common_start(one: Stems, other: Stems) -> Stems:
    return tuple(
        each for each, _ in takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False))
    )
