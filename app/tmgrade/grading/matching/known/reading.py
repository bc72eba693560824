"""A threat model as the matcher reads it, before any known threat is looked for."""

from collections.abc import Collection, Hashable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from tmgrade.formats.model.threats import ThreatModel
from tmgrade.gold import Gold
from tmgrade.grading.matching.known.copies import copies
from tmgrade.grading.matching.known.embedder import WIDTH, Embedder, Embedding
from tmgrade.grading.matching.known.language import is_foreign
from tmgrade.grading.matching.known.naming import names_in
from tmgrade.grading.matching.known.result import Unspecific
from tmgrade.grading.matching.known.runtime import Floats
from tmgrade.grading.matching.known.stock import is_bare, without_templates
from tmgrade.grading.matching.known.task import task_of
from tmgrade.grading.matching.known.weights import Logistic
from tmgrade.grading.matching.known.wording import Wording, passages_of, wording_of, words_of

MOST_THREATS = 3_000
MOST_CHARACTERS = 1_000_000
_REPEAT = 0.87


class Passage(NamedTuple):
    """A piece of the threats at these places, which all have the same words."""

    places: Sequence[int]
    text: str
    embedding: Embedding
    # A template earns nothing, but it does assert what it says.
    is_template: bool


class Reading:
    def __init__(self, embedder: Embedder, model: ThreatModel, gold: Gold) -> None:
        self._embedder, self._gold, self._threats = embedder, gold, model.threats
        self.task = task_of(embedder, gold.task or "", bool(gold.description))
        within = _within_limits(model)
        self.past_limits = sorted(set(model.review_order) - set(within))
        self._written = {n: wording_of(model.threats[n].title, model.threats[n].text) for n in within}
        read = [model.threats[n] for n in within]
        self._names = names_in(gold, model.inventory, read, self._written.values())
        self._name_words = frozenset(word for each in gold.by_key.values() for word in words_of(each.name))
        self._places: dict[Wording, list[int]] = {}
        for place, wording in self._written.items():
            self._places.setdefault(wording, []).append(place)
        self._masked = {each: self._names.mask(each) for each in self._places}
        self._own = without_templates(self._masked)
        self._foreign = {each for each in self._places if any(map(self.is_foreign, passages_of(each)))}
        self.foreign = sorted(place for each in self._foreign for place in self._places[each])
        self._restated: set[Wording] = set()
        self._vectors: dict[Wording, Floats] = {}

    def is_foreign(self, text: str) -> bool:
        return is_foreign(text, self._embedder.tokens, self._name_words)

    def passages(self, restates: Logistic) -> Iterator[Passage]:
        """Those that may state something. They are embedded as they are asked for, to bound the memory."""
        for wording, places in self._places.items():
            own, masked = self._own[wording], self._masked[wording]
            if wording and self.task.is_pasted(own or wording, masked):
                self._restated.add(wording)
            elif own or self._gold.ruled_out:
                yield from self._passages(wording, places, restates)

    def _passages(self, wording: Wording, places: Sequence[int], restates: Logistic) -> Iterator[Passage]:
        own, vectors, paraphrases = self._own[wording], [], []
        for text in passages_of(own or wording):
            if wording in self._foreign and self.is_foreign(text):
                continue
            embedding = self._embedder.embed(text)
            features = self.task.features(self._names.mask(wording_of(text)), embedding.whole)
            vectors.append(embedding.whole)
            paraphrases.append(features is not None and restates.chance(features) >= 0.5)
            yield Passage(places, text, embedding, is_template=not own)
        if vectors:
            self._vectors[wording] = np.sum(vectors, axis=0) / np.linalg.norm(np.sum(vectors, axis=0))
        if paraphrases and all(paraphrases):
            self._restated.add(wording)

    def unspecific(self, earning: Collection[int | None]) -> dict[int, Unspecific]:
        """Ask once the passages are read. One that earns a known threat is neither stock nor restated."""
        marks: dict[int, Unspecific] = {}
        repeats = _Repeats(len(self._vectors))
        for place, threat in enumerate(self._threats):
            wording = self._written.get(place)
            if wording is None or wording in self._foreign:
                original = repeats.original(place, [threat.says])
            elif wording in self._restated and place not in earning:
                marks[place] = Unspecific("restated")
                continue
            elif is_bare(own := self._names.mask(self._own[wording])) and place not in earning:
                marks[place] = Unspecific("stock")
                continue
            else:
                original = repeats.original(place, [threat.says, own.skeleton], self._vectors[wording])
            if original is not None:
                marks[place] = Unspecific("repeat", original)
        return marks

    def copies(self) -> list[int]:
        copied = copies(self._places, self._gold.known_threats, self._names, self.task.phrases)
        return sorted(place for each in copied for place in self._places[each])


class _Repeats:
    """The threats so far that repeat no other."""

    def __init__(self, most: int) -> None:
        self._first: dict[Hashable, int] = {}
        self._places: list[int] = []
        self._vectors = np.zeros((most + 1, WIDTH), np.float32)

    def original(self, place: int, keys: Sequence[Hashable], vector: Floats | None = None) -> int | None:
        """The earlier threat with one of these keys, or with nearly this meaning."""
        if (first := min(self._first.setdefault(key, place) for key in keys)) != place:
            return first
        if vector is not None:
            likeness = self._vectors[: len(self._places) + 1] @ vector
            if likeness.max() >= _REPEAT:
                return self._places[likeness.argmax()]
            self._vectors[len(self._places)] = vector
            self._places.append(place)
        return None


def _within_limits(model: ThreatModel) -> list[int]:
    """The places of the threats that are read: in the order of review, each one for which there is room."""
    places, room = [], MOST_CHARACTERS
    for place in model.review_order[:MOST_THREATS]:
        if (length := len(model.threats[place].says)) <= room:
            places.append(place)
            room -= length
    return places
