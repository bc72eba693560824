"""The embedder, all-MiniLM-L6-v2: it turns one text into vectors."""

from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tmgrade.grading.matching.known.pinned import EMBEDDER, EMBEDDER_TOKENIZER
from tmgrade.grading.matching.known.runtime import Floats, Tokens, session

WIDTH = 384
_START, _END = 101, 102
_MOST_TOKENS = 510


class Embedding(NamedTuple):
    """A vector for the whole text and one for each token, all of length 1."""

    whole: Floats
    tokens: Floats
    # Each token's share in the meaning of the whole. They sum to 1.
    shares: Floats


class Embedder:
    def __init__(self, folder: Path | None) -> None:
        self.tokens = Tokens(EMBEDDER_TOKENIZER.checked(folder))
        self._session = session(EMBEDDER.checked(folder).read_bytes())

    def embed(self, text: str) -> Embedding:
        """One text at a time: 8-bit arithmetic is scaled by the batch, so a batch would change the result."""
        ids = np.array([[_START, *self.tokens.of(text)[:_MOST_TOKENS], _END]], dtype=np.int64)
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        vectors = self._session.run(None, feed)[0][0]
        whole = _unit(vectors.sum(axis=0))
        tokens = vectors[1:-1] if len(vectors) > 2 else vectors
        # Every token leans towards its text. Most of that is removed, to leave the token's own sense.
        own = tokens - 0.7 * np.outer(tokens @ whole, whole)
        weights = np.linalg.norm(own, axis=1) ** 2
        return Embedding(whole, _unit(own), weights / weights.sum())


def _unit(vectors: Floats) -> Floats:
    scaled: Floats = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
    return scaled


embedder_in = lru_cache(maxsize=1)(Embedder)
