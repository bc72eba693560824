"""What is measured of a threat beside each known threat."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np

from tmgrade.gold.known import KnownThreat
from tmgrade.grading.matching.known.encoder import Encoder, Floats, unit
from tmgrade.grading.matching.known.textbook import TEXTBOOK
from tmgrade.grading.matching.known.wording import STOCK, Masked, Names, Wording, runs

MOST_EXAMPLES = 8
_MOST_KNOWN_WORDS = 128
# What a word counts for when it is stock or part of a name.
_FAINT = 0.3


class Passage(NamedTuple):
    """A text's vector, and the place, stem and vector of each word that is not grammar."""

    whole: Floats
    places: list[int]
    stems: list[str]
    words: Floats
    # The text's vector without the names in it.
    nameless: Floats
    sentences: Floats


def passage_of(encoder: Encoder, wording: Wording, named: frozenset[int] = frozenset()) -> Passage:
    whole, words = encoder.embed(wording.words)
    places = [n for n in wording.content if n < len(words)] or [0]
    vectors = unit(words[places])
    # Each word's vector leans towards its sentence's. Most of that is removed, to leave the word's own sense.
    own = unit(vectors - np.outer(0.7 * vectors @ whole, whole).astype(np.float32))
    nameless = unit(words[[n not in named for n in range(len(words))]].sum(axis=0))
    starts = np.unique(wording.sentence_numbers[: len(words)], return_index=True)[1]
    sentences = unit(np.add.reduceat(words, starts))
    return Passage(whole, places, [wording.stems[n] for n in places], own, nameless, sentences)


class _Known(NamedTuple):
    wordings: Floats
    stems: list[str]
    words: np.ndarray


@lru_cache(maxsize=1024)
def _embedded(encoder: Encoder, known: KnownThreat) -> _Known:
    """At most 110 kB, and a third of that as a rule."""
    texts = (f"{known.title}\n{known.description}", *known.examples[:MOST_EXAMPLES])
    passages = [passage_of(encoder, Wording.of(text)) for text in texts]
    title = [encoder.embed(Wording.of(known.title).words).whole] if known.title else []
    return _Known(
        np.array([*(each.whole for each in passages), *title]),
        [stem for each in passages for stem in each.stems][:_MOST_KNOWN_WORDS],
        np.concatenate([each.words for each in passages])[:_MOST_KNOWN_WORDS].astype(np.float16),
    )


@lru_cache(maxsize=1)
def _textbook(encoder: Encoder) -> Floats:
    return np.array([encoder.embed(Wording.of(text).words).whole for text in TEXTBOOK])


class Yardstick:
    """A system's known threats, laid end to end so that a threat is measured against all at once."""

    def __init__(
        self, encoder: Encoder, known: Sequence[KnownThreat], names: Names, per_thousand: Mapping[str, float]
    ) -> None:
        self._encoder, self._names, self._per_thousand = encoder, names, per_thousand
        each = [_embedded(encoder, one) for one in known]
        self._centres = unit(np.array([one.wordings.sum(axis=0) for one in each]))
        self._wordings = np.concatenate([one.wordings for one in each])
        self._wording_starts = np.cumsum([0, *(len(one.wordings) for one in each[:-1])])
        self._words = np.concatenate([one.words for one in each], dtype=np.float32)
        self._lengths = np.array([len(one.stems) for one in each])
        self._starts = np.cumsum(self._lengths) - self._lengths
        self._pairs = [set(runs(one.stems, 2)) for one in each]
        stems = [stem for one in each for stem in one.stems]
        self._numbers = {stem: n for n, stem in enumerate(stems)}
        self._stems = np.array([self._numbers[stem] for stem in stems])
        self._worth = self._worth_of(stems) * [_FAINT if stem in names.stems else 1 for stem in stems]
        sharers = Counter(stem for one in each for stem in set(one.stems))
        self._distinctive = self._worth / [sharers[stem] for stem in stems]

    def _worth_of(self, stems: Sequence[str]) -> np.ndarray:
        rarity = np.log(400 / (2 + np.array([self._per_thousand.get(stem, 0) for stem in stems]))) / 5
        return np.asarray(rarity.clip(0.04) * [_FAINT if stem in STOCK else 1 for stem in stems])

    def measure(self, masked: Masked, passage: Passage) -> list[dict[str, float]]:
        """The features of this threat, for each known threat."""
        columns = self._meaning(passage) | self._overlap(masked, passage)
        for name in ("cosine", "nameless_cosine", "known_covered", "threat_covered"):
            columns[f"{name}_best_rival"], columns[f"{name}_mean_rival"] = _rivals(columns[name])
        count = len(self._lengths)
        # The same likeness means more between short texts, and less with no rivals to compare it with.
        settings = {
            "known_length": np.log(self._lengths / 20),
            "threat_length": np.full(count, np.log(len(passage.stems) / 15)),
            "few_known": np.full(count, 1 / count**2),
        }
        for name, setting in product(("cosine", "known_covered", "threat_covered"), settings):
            columns[f"{name}_by_{setting}"] = columns[name] * settings[setting]
        columns |= settings | {"brevity": np.full(count, 1 / len(passage.stems))}
        rows = np.array(list(columns.values())).T.tolist()
        return [dict(zip(columns, row, strict=True)) for row in rows]

    def _meaning(self, passage: Passage) -> dict[str, np.ndarray]:
        cosine, nameless = self._centres @ passage.whole, passage.nameless
        textbook = _textbook(self._encoder)
        likeness = textbook @ nameless
        return {
            "cosine": cosine,
            "nameless_cosine": self._centres @ nameless,
            "best_wording": np.maximum.reduceat(self._wordings @ passage.whole, self._wording_starts),
            "best_sentence": (self._centres @ passage.sentences.T).max(axis=1),
            "textbook": np.full(len(cosine), likeness.max()),
            "known_is_that_textbook": self._centres @ textbook[likeness.argmax()],
        }

    def _overlap(self, masked: Masked, passage: Passage) -> dict[str, np.ndarray]:
        """How much of each text the other covers, word by word, where a near word counts in part."""
        named = np.array([place in masked.places for place in passage.places])
        same = self._stems[:, None] == [self._numbers.get(stem, -1) for stem in passage.stems]
        near = np.maximum(0.8 * same, (2 * (self._words @ passage.words.T) - 0.5).clip(0, 1))
        of_known, of_threat = (near * ~named).max(axis=1), np.maximum.reduceat(near, self._starts)
        worth = self._worth_of(passage.stems)
        own_worth = worth * np.where(named, 0.1, 1)
        in_name = [stem in self._names.stems for stem in passage.stems]
        pairs = set(runs(["" if name else stem for stem, name in zip(passage.stems, named, strict=True)], 2))
        count = len(self._lengths)
        return {
            "known_covered": self._mean(of_known, self._worth),
            "distinctive_covered": self._mean(of_known, self._distinctive),
            "threat_covered": of_threat @ own_worth / (own_worth.sum() + 0.5),
            "shared_worth": np.log1p(of_threat @ own_worth),
            "shared_pairs": np.log1p([len(pairs & each) for each in self._pairs]),
            "shared_names": np.sqrt(np.maximum.reduceat(same, self._starts) @ (worth * in_name)),
            "name_share": np.full(count, named.mean()),
            "stock_share": np.full(count, np.mean([stem in STOCK for stem in passage.stems])),
        }

    def _mean(self, values: np.ndarray, worth: np.ndarray) -> np.ndarray:
        return np.asarray(
            np.add.reduceat(values * worth, self._starts) / np.add.reduceat(worth, self._starts)
        )


def _rivals(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each known threat, the highest and the mean value among the others."""
    second, first = sorted([0.0, *values.tolist()])[-2:]
    return np.where(values == first, second, first), (values.sum() - values) / max(len(values) - 1, 1)
