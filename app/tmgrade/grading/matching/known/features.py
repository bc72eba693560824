"""How alike a passage of a threat is to each known threat, before the two are read together."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from tmgrade.gold.known import KnownThreat
from tmgrade.grading.matching.known.embedder import Embedder, Embedding
from tmgrade.grading.matching.known.runtime import Floats
from tmgrade.grading.matching.known.wording import GRAMMAR, passages_of, runs, stems_of, wording_of

_MOST_PASSAGES, _MOST_EXAMPLES, _MOST_TOKENS = 8, 8, 64


class _Known(NamedTuple):
    """A known threat as it is compared: about 60 kB."""

    # Its passages, and then its examples.
    texts: list[str]
    vectors: Floats
    heading: str
    heading_vector: Floats
    # The weightiest tokens of its first passage.
    tokens: np.ndarray
    shares: Floats
    letters: frozenset[str]
    heading_letters: frozenset[str]


def texts_of(known: KnownThreat) -> list[str]:
    passages = passages_of(wording_of(known.title, known.description))[:_MOST_PASSAGES] or [""]
    return passages + [
        text for each in known.examples[:_MOST_EXAMPLES] for text in passages_of(wording_of(each))[:1]
    ]


@lru_cache(maxsize=512)
def _embedded(embedder: Embedder, known: KnownThreat) -> _Known:
    texts = texts_of(known)
    first, *_ = embeddings = [embedder.embed(text) for text in texts]
    heading = "".join(passages_of(wording_of(known.title, known.description)[:1]))
    kept = np.argsort(-first.shares)[:_MOST_TOKENS]
    return _Known(
        texts,
        np.array([each.whole for each in embeddings]),
        heading,
        embedder.embed(heading).whole,
        first.tokens[kept].astype(np.float16),
        first.shares[kept] / first.shares[kept].sum(),
        _letters(texts[0]),
        _letters(heading),
    )


def _letters(text: str) -> frozenset[str]:
    """Every three letters in a row within a word that is not grammar."""
    return frozenset(
        "".join(run) for stem in stems_of(text) if stem not in GRAMMAR for run in runs(f" {stem} ", 3)
    )


class Targets:
    """A list of known threats, laid end to end so that a passage is measured against all at once."""

    def __init__(self, embedder: Embedder, known: Sequence[KnownThreat]) -> None:
        self._known = each = [_embedded(embedder, one) for one in known]
        self._vectors = np.concatenate([one.vectors for one in each])
        self._vector_starts = np.cumsum([0, *(len(one.vectors) for one in each[:-1])])
        self._headings = np.array([one.heading_vector for one in each])
        self._tokens = np.concatenate([one.tokens for one in each], dtype=np.float32)
        self._shares = np.concatenate([one.shares for one in each])
        self._token_starts = np.cumsum([0, *(len(one.tokens) for one in each[:-1])])
        self._sizes = np.array([len(one.letters) + 1 for one in each])
        self._heading_sizes = np.array([len(one.heading_letters) + 1 for one in each])

    def measure(self, passage: str, embedding: Embedding) -> dict[str, np.ndarray]:
        """Each feature's value beside each known threat."""
        cosines, letters = self._vectors @ embedding.whole, _letters(passage)
        near = (2 * (self._tokens @ embedding.tokens.T) - 0.5).clip(0, 1)
        shared = np.array([len(letters & one.letters) for one in self._known])
        columns = {
            "cosine": np.maximum.reduceat(cosines, self._vector_starts),
            "heading_cosine": self._headings @ embedding.whole,
            "known_covered": np.add.reduceat(near.max(axis=1) * self._shares, self._token_starts),
            "threat_covered": np.maximum.reduceat(near, self._token_starts) @ embedding.shares,
            "letters": shared / np.sqrt(self._sizes * (len(letters) + 1)),
            "heading_letters": [len(letters & one.heading_letters) for one in self._known]
            / self._heading_sizes,
        }
        margins = {
            f"{name}_margin": _margins(columns[name]) for name in ("cosine", "known_covered", "letters")
        }
        lengths = {
            "known_length": np.log(self._sizes / 100),
            "threat_length": np.full(len(shared), math.log((len(letters) + 1) / 100)),
        }
        return columns | margins | lengths

    def texts(self, known: int, vector: Floats) -> tuple[list[str], str]:
        """What the cross-encoder reads of a known threat: its start and any nearer text; and its heading."""
        one = self._known[known]
        nearest = one.texts[int((one.vectors @ vector).argmax())]
        return list(dict.fromkeys([one.texts[0], nearest])), one.heading


def _margins(values: np.ndarray) -> np.ndarray:
    """How far each value is above the best of the others."""
    if len(values) == 1:
        return np.zeros(1)
    second, first = np.sort(values)[-2:]
    return np.asarray(values - np.where(values == first, second, first))
