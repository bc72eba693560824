"""The few pairs of a threat and a known threat that are worth reading together."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from tmgrade.gold.known import KnownThreat
from tmgrade.grading.matching.known.cross_encoder import RELATIONS, CrossEncoder
from tmgrade.grading.matching.known.embedder import Embedder
from tmgrade.grading.matching.known.features import Targets
from tmgrade.grading.matching.known.reading import Passage
from tmgrade.grading.matching.known.weights import Logistic
from tmgrade.grading.matching.known.wording import words_of

_PER_PASSAGE, _PER_KNOWN = 5, 3
_LEAST_CHANCE = 0.02


class Candidate(NamedTuple):
    # The places of the threats that have this passage, and the place of the known threat in its list.
    places: Sequence[int]
    known: int
    passage: str
    known_texts: Sequence[str]
    heading: str
    # The chance that the one states the other, by likeness alone.
    chance: float
    likeness: dict[str, float]

    def features(self, cross_encoder: CrossEncoder) -> Iterator[dict[str, float]]:
        """Its likeness and the cross-encoder's log-odds of each relation, and then a better estimate of them.

        A long description buries its title, so the second also reads the known threat's heading alone.
        """
        odds = max(_odds(cross_encoder, text, self.passage) for text in self.known_texts)
        first = self.likeness | dict(zip(RELATIONS, odds, strict=True))
        yield first
        if self.heading not in self.known_texts:
            states, *_ = _odds(cross_encoder, self.heading, self.passage)
            yield first | {"states": (first["states"] + states) / 2}


def _odds(cross_encoder: CrossEncoder, known: str, passage: str) -> list[float]:
    logits = cross_encoder.read(known, passage)
    return [float(each - logsumexp(np.delete(logits, n))) for n, each in enumerate(logits)]


class Shortlist:
    """The candidates for one list of known threats, gathered a passage at a time."""

    def __init__(self, embedder: Embedder, known: Sequence[KnownThreat], resembles: Logistic) -> None:
        self._targets = Targets(embedder, known) if known else None
        self.known, self._resembles = known, resembles
        self._nominated: list[list[Candidate]] = [[] for _ in known]
        # For each known threat, the highest chance of any passage, and a threat that has it.
        self.nearest: list[tuple[float, int | None]] = [(0.0, None)] * len(known)

    def offer(self, passage: Passage) -> None:
        if self._targets is None:
            return
        columns = self._targets.measure(passage.text, passage.embedding)
        # A lone word is a mere topic, unless it is most of a known threat's heading, as "Clickjacking" is.
        is_phrase = sum(map(str.isalpha, words_of(passage.text))) > 1
        chances = (
            self._resembles.chance(columns) * (is_phrase | (columns["heading_letters"] > 0.5))
        ).tolist()
        for n, chance in enumerate(chances):
            if chance > self.nearest[n][0]:
                self.nearest[n] = chance, passage.places[0]
        for n in np.argsort(chances)[-_PER_PASSAGE:].tolist():
            if chances[n] >= _LEAST_CHANCE:
                texts, heading = self._targets.texts(n, passage.embedding.whole)
                likeness = {name: float(column[n]) for name, column in columns.items()}
                self._nominated[n].append(
                    Candidate(passage.places, n, passage.text, texts, heading, chances[n], likeness)
                )

    def __iter__(self) -> Iterator[Candidate]:
        for candidates in self._nominated:
            yield from sorted(candidates, key=lambda each: (-each.chance, each.passage))[:_PER_KNOWN]
