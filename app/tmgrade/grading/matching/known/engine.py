"""From a threat model and its gold to a verdict on each known threat."""

from bisect import bisect
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import accumulate
from pathlib import Path
from threading import Lock
from typing import NamedTuple

import numpy as np
from threadpoolctl import ThreadpoolController

from tmgrade.core.text.phrasing import listing, plural
from tmgrade.formats.model.threats import ThreatModel
from tmgrade.gold import Gold
from tmgrade.gold.known import KnownThreat
from tmgrade.grading.matching.known.copies import Originals
from tmgrade.grading.matching.known.denial import signs_of_denial
from tmgrade.grading.matching.known.encoder import WIDTH, Encoder, Floats
from tmgrade.grading.matching.known.features import Yardstick, passage_of
from tmgrade.grading.matching.known.language import is_foreign
from tmgrade.grading.matching.known.naming import names_in
from tmgrade.grading.matching.known.result import Matching, Pairing, Unspecific
from tmgrade.grading.matching.known.stock import own_words
from tmgrade.grading.matching.known.weights import Weights, shipped_weights
from tmgrade.grading.matching.known.wording import MOST_CHARACTERS, Stems, Wording

MOST_READ = 3_000
MOST_READ_CHARACTERS = 400_000
MOST_EMBEDDED = 300
FOUND = 0.5
_EARLY = 10
_REPEAT = 0.87

# One match at a time in a process, on one thread: more cores are used by more processes.
_TURN = Lock()
_POOLS = ThreadpoolController()
encoder_in = lru_cache(maxsize=1)(Encoder)


def match_with(home: Path, model: ThreatModel, gold: Gold) -> Matching:
    with _TURN, _POOLS.limit(limits=1, user_api="blas"):
        return Reading(encoder_in(home), model, gold).matching(shipped_weights())


class Measured(NamedTuple):
    """A wording's vector, and its features beside each known threat."""

    wording: Wording
    vector: Floats
    features: list[dict[str, float]]


class Reading:
    """One document beside its gold. Threats with the same words are one wording, and are weighed once."""

    def __init__(self, encoder: Encoder, model: ThreatModel, gold: Gold) -> None:
        self._encoder, self._threats, self._known = encoder, model.threats, gold.known_threats
        order = model.review_order[:MOST_READ]
        lengths = accumulate(min(len(model.threats[place].says), MOST_CHARACTERS) for place in order)
        self._order = order[: bisect(list(lengths), MOST_READ_CHARACTERS)]
        self._written = {place: Wording.of(model.threats[place].says) for place in self._order}
        read = [model.threats[place] for place in self._order]
        self._names = names_in(gold, model.inventory, read, self._written.values())
        self._masked = {each: self._names.mask(each) for each in dict.fromkeys(self._written.values())}
        own = own_words(self._masked)
        # By place, in the order of review: what each threat that is not stock says of its own.
        self.wordings = {place: own[each] for place, each in self._written.items() if each in own}
        self._specific = list(dict.fromkeys(self.wordings.values()))
        self._masked |= {each: self._names.mask(each) for each in self._specific if each not in self._masked}

    def measure(self, per_thousand: Mapping[str, float]) -> Iterator[Measured]:
        """Stock is never embedded, so a long template loop leaves room for the threats after it."""
        yardstick = Yardstick(self._encoder, self._known, self._names, per_thousand)
        for wording in self._specific[:MOST_EMBEDDED]:
            masked = self._masked[wording]
            passage = passage_of(self._encoder, wording, masked.places)
            yield Measured(wording, passage.whole, yardstick.measure(masked, passage))

    def matching(self, weights: Weights) -> Matching:
        vectors, scores = {}, {}
        for each in self.measure(weights.per_thousand):
            vectors[each.wording], scores[each.wording] = each.vector, scores_of(each, weights)
        scored = {place: scores[wording] for place, wording in self.wordings.items() if wording in scores}
        originals = Originals(self._known, self._names)
        copies = {each for each, masked in self._masked.items() if originals.copied_in(masked.skeleton)}
        return Matching(
            self.pairings(scored),
            unspecific=dict(self._unspecific(vectors)),
            copies=sorted(place for place, wording in self._written.items() if wording in copies),
            other_language=self._other_language(),
            over_limit=self._over_limit(),
        )

    def pairings(self, scored: Mapping[int, Sequence[float]]) -> list[Pairing]:
        """A threat earns only the known threat that it fits best, so no threat can take another's credit."""
        if not scored:
            return [self._nearest_stock(known) for known in self._known]
        earned = {place: _earned(scores) for place, scores in scored.items()}
        pairings = []
        for n, known in enumerate(self._known):
            earners = [place for place in scored if earned[place] == n]
            score, first = max(
                (scored[at][n], -at)
                for at in [at for at in earners if at in self._order[:_EARLY]] or earners or scored
            )
            pairings.append(Pairing(known, bool(earners), -first, round(score, 3)))
        return pairings

    def _nearest_stock(self, known: KnownThreat) -> Pairing:
        stems = set(Wording.of(f"{known.title}\n{known.description}").key)
        shared = {place: len(stems.intersection(each.stems)) for place, each in self._written.items()}
        return Pairing(known, False, max(shared, key=shared.__getitem__), 0.0) if shared else Pairing(known)

    def _unspecific(self, vectors: Mapping[Wording, Floats]) -> Iterator[tuple[int, Unspecific]]:
        first: dict[Stems, int] = {}
        kept: list[int] = []
        earlier = np.zeros((len(vectors), WIDTH), dtype=np.float32)
        for place in range(len(self._threats)):
            wording = self.wordings.get(place)
            if wording is None and place in self._written:
                yield place, Unspecific("stock")
            elif wording is None or wording not in vectors:
                continue
            elif (original := first.setdefault(self._masked[wording].skeleton, place)) != place:
                yield place, Unspecific("repeat", original)
            elif (likeness := earlier @ vectors[wording]).max() >= _REPEAT:
                yield place, Unspecific("repeat", kept[likeness.argmax()])
            else:
                earlier[len(kept)] = vectors[wording]
                kept.append(place)

    def _other_language(self) -> str:
        def foreign(wording: Wording) -> bool:
            named = self._names.mask(wording).places
            return is_foreign(self._encoder, [word for n, word in enumerate(wording.words) if n not in named])

        read = set(filter(foreign, self._specific[:MOST_EMBEDDED]))
        threats = [self._threats[place].id for place in sorted(self.wordings) if self.wordings[place] in read]
        known = [each.id for each in self._known if foreign(Wording.of(each.description))]
        # Jargon can make one English threat look foreign, but not one in four.
        parts = [
            f"{plural(len(ids), noun)} ({listing(ids, 3)})"
            for ids, noun, among in ((threats, "threat", self.wordings), (known, "known threat", self._known))
            if ids and 4 * len(ids) >= len(among)
        ]
        if not parts:
            return ""
        return f"The matcher reads English, and may misjudge what seems not to be: {' and '.join(parts)}."

    def _over_limit(self) -> str:
        long = sum(len(self._threats[place].says) > MOST_CHARACTERS for place in self._order)
        passed = {
            f"the first {len(self._order):,} of {len(self._threats):,} threats": len(self._threats)
            > len(self._order),
            f"the first {MOST_EMBEDDED} of {len(self._specific):,} different threats that are not stock": (
                len(self._specific) > MOST_EMBEDDED
            ),
            f"the first {MOST_CHARACTERS:,} characters of {plural(long, 'longer threat')}": long > 0,
        }
        read = [words for words, is_passed in passed.items() if is_passed]
        return f"The matcher read only {', and only '.join(read)}." if read else ""


def scores_of(measured: Measured, weights: Weights) -> list[float]:
    """For each known threat, from 0 to 1: the threat is about its flaw, and does not deny it."""
    asserted = 1 - weights.denial.chance(signs_of_denial(measured.wording))
    return [asserted * weights.same_flaw.chance(each) for each in measured.features]


def _earned(scores: Sequence[float]) -> int | None:
    return scores.index(best) if (best := max(scores)) >= FOUND else None
